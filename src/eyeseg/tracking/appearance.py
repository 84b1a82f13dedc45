"""Tells whether an eye still belongs to the same person, after a gap or a cut in the film.

This is no face recognition. It compares the fine texture around the eye with that of a moment ago, and asks whether it
has changed far more than it usually does. So the same person in a new shot may count as another.
"""

from dataclasses import dataclass, field

import numpy as np

from eyeseg.core.filters import best_correlation, blurred, gaussian_kernel
from eyeseg.core.geometry import OrientedBox, resample, window_to_frame
from eyeseg.core.image import Pixels, colourless, to_grey
from eyeseg.core.resampling import pyramid_down
from eyeseg.measure.eye import Axis
from eyeseg.tracking.estimates import RunningMean

SIDE_PX, SPAN = 48, 3.0  # of the thumbnail; the span is in eye widths, and takes in the brow and the side of the nose
MARGIN_PX = 3  # by which two thumbnails may be out of line
KEEP_EVERY = 20  # frames in which the eye is open
# Different people, photographed in one studio for the training data, stay under this correlation.
MAX_STRANGER = 0.6
# The share of its usual correlation that an eye must keep. A close-up shows little but the lids, which move.
FACE_SHARE, CLOSE_UP_SHARE = 0.7, 0.4
FIRST_USUAL = 0.8
MAX_RELIGHTING = 50  # grey levels. While the picture is so much brighter or darker, no texture can be judged.
PATIENCE = 30  # frames to wait for the light to come back
SMOOTH, BOX = gaussian_kernel(1.5, 4), np.full(11, 1 / 11, np.float32)


@dataclass
class Appearance:
    texture: np.ndarray | None = None
    brightness: float = 0.0
    box: OrientedBox | None = None  # where it was cut
    usual: RunningMean = field(default_factory=lambda: RunningMean(10, FIRST_USUAL))
    age: int = 0
    in_doubt: bool = False  # since a gap or a possible cut

    def keep(self, image: Pixels, axis: Axis) -> None:
        """For each frame in which the eye is open, and known to be the same person's."""
        if self.age % KEEP_EVERY == 0:
            thumbnail = _thumbnail(image, box := axis.box)
            texture = _texture(thumbnail)
            if self.texture is not None:
                self.usual.add(_correlation(self.texture, texture))
            self.texture, self.brightness, self.box = texture, float(thumbnail.mean()), box
        self.age += 1

    def likeness(self, image: Pixels, box: OrientedBox, close_up: bool) -> float | None:
        """Of an open eye: positive for the same person and negative for another. None if this frame cannot tell."""
        if self.texture is None or self.box is None:
            return 0.0
        thumbnails = [_thumbnail(image, place) for place in (box, self.box)]
        needed = min(MAX_STRANGER, (CLOSE_UP_SHARE if close_up else FACE_SHARE) * self.usual.value)
        likeness = max(_correlation(self.texture, _texture(one)) for one in thumbnails) - needed
        if likeness < 0 and close_up and abs(thumbnails[1].mean() - self.brightness) > MAX_RELIGHTING:
            self.age += 1
            return None if self.age < PATIENCE else likeness
        return likeness

    def doubt(self) -> None:
        self.in_doubt, self.age = True, 0


def _thumbnail(image: Pixels, box: OrientedBox) -> np.ndarray:
    side = 2 * SIDE_PX
    return pyramid_down(to_grey(resample(colourless(image), window_to_frame(box, side, side, SPAN), side, side)))


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    inner = other[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]
    return best_correlation(one, inner)


def _texture(thumbnail: np.ndarray) -> np.ndarray:
    """Fine detail at an even contrast, so that the shapes that all eyes share count for little."""
    levels = np.log(thumbnail + np.float32(10))
    detail = levels - blurred(levels, SMOOTH, SMOOTH)
    return detail / np.sqrt(blurred(detail * detail, BOX, BOX) + 1e-4)
