"""A network that draws an eye's regions in the segmenter's place, such as SCN or MinENet."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eyeseg.core.framing import Framing
from eyeseg.core.geometry import OrientedBox, resample
from eyeseg.core.image import Pixels, to_rgb

OUTSIDE_LOGIT = -20.0


@dataclass(frozen=True)
class BaselineSegmenter:
    framing: Framing
    regions: Callable[[np.ndarray], np.ndarray]  # from an RGB input to nested logits (regions, height, width)

    def draw(self, image: Pixels, box: OrientedBox, window_to_frame: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """The logits of the eye in the box, on a window of the picture that has this shape."""
        pixels, input_to_frame = self.framing.cut(image, box)
        to_input = np.linalg.solve(*(np.vstack([one, (0, 0, 1)]) for one in (input_to_frame, window_to_frame)))[:2]
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        x, y = (np.rint(a * columns + b * rows + c) for a, b, c in to_input)
        seen = (x >= 0) & (x < pixels.shape[1]) & (y >= 0) & (y < pixels.shape[0])
        planes = [resample(plane, to_input, shape[1], shape[0]) for plane in self.regions(to_rgb(pixels))]
        return np.where(seen, planes, np.float32(OUTSIDE_LOGIT))


def nested(scores: np.ndarray) -> np.ndarray:
    """The classes' scores as logits of the opening, iris and pupil. Each is positive where such a class is the best."""
    return np.stack([scores[first:].max(0) - scores[:first].max(0) for first in range(1, len(scores))])
