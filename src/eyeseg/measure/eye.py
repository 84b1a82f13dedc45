"""Everything that is reported about one eye in one frame, in the frame's pixels."""

import cmath
import math
from typing import Literal, NamedTuple

from eyeseg.core.geometry import OrientedBox
from eyeseg.core.image import Pixels
from eyeseg.core.regions import Regions
from eyeseg.core.result import Eye, Side
from eyeseg.measure.components import Components
from eyeseg.measure.confidence import Calibration, opening_probability, sigmoid
from eyeseg.measure.ellipse_fit import EllipseFit, as_ellipse, mapped
from eyeseg.measure.glint import find_glint
from eyeseg.measure.lids import margin_distances
from eyeseg.measure.pupil import Pupil
from eyeseg.measure.state import Eyeball
from eyeseg.segmentation.segmenter import PatchPrediction

SLIT_APERTURE = 10  # in the patch's pixels. So thin an opening fades out before the corners.
UPSIDE_DOWN_LOGIT = 3.0  # past this, the patch's top is no guide to which lid is the upper

GazeSource = Literal["pupil", "iris"]


class Axis(NamedTuple):
    """An eye's corners are middle − half and middle + half. As a map, it takes z to middle + half × z."""

    middle: complex
    half: complex

    def at(self, point: complex) -> complex:
        return self.middle + self.half * point

    def then(self, inner: "Axis") -> "Axis":
        """An axis that is given in this one's coordinates."""
        return Axis(self.middle + self.half * inner.middle, self.half * inner.half)

    @property
    def inverse(self) -> "Axis":
        return Axis(-self.middle / self.half, 1 / self.half)

    @property
    def box(self) -> OrientedBox:
        return OrientedBox(self.middle.real, self.middle.imag, 2 * abs(self.half), cmath.phase(self.half))

    def toward(self, other: "Axis", share: float) -> "Axis":
        return Axis(self.middle + share * (other.middle - self.middle), self.half + share * (other.half - self.half))

    def distance(self, other: "Axis") -> float:
        """The root mean square of the corners' distances, in half widths of this eye."""
        return math.hypot(abs(other.middle - self.middle), abs(other.half - self.half)) / abs(self.half)


class Observation(NamedTuple):
    """What one frame shows of an eye."""

    prediction: PatchPrediction
    components: Components
    ball: Eyeball
    own_pupil: Pupil | None  # as this frame alone gives them, with nothing taken from earlier ones
    own_iris: EllipseFit | None
    aperture_px: float  # NaN if a lid is out of frame
    axis: Axis  # where the frame cuts a corner off, this is the segmenter's box
    cut_middle: complex | None  # and this is then the middle of what shows


def measure_opening(
    prediction: PatchPrediction, components: Components, shape: tuple[int, ...]
) -> tuple[float, Axis, complex | None]:
    """The last three fields of `Observation`."""
    lids, box, patch = components.lids, prediction.eye_box, Axis(*prediction.axes)
    aperture = lids.aperture if components.opening.area else 0.0
    aperture_px = aperture * prediction.box.patch_scale
    of_box = Axis(complex(box.x, box.y), cmath.rect(box.width / 2, box.roll))
    if aperture <= SLIT_APERTURE:
        return aperture_px, of_box, of_box.middle if box.is_cut(shape) else None
    ends = patch.then(Axis((lids.start + lids.end) / 2, (lids.end - lids.start) / 2))
    return (aperture_px, ends, None) if lids.ends_are_corners else (aperture_px, of_box, ends.middle)


def measure_eye(
    seen: Observation,
    axis: Axis,
    gaze_source: GazeSource,
    image: Pixels,
    calibration: Calibration,
    identity: tuple[int, int | None, Side | None],
) -> Eye:
    """`axis` holds the corners to report, and `identity` the track, the face and the side."""
    prediction, components, ball = seen.prediction, seen.components, seen.ball
    (origin, step), scale = prediction.axes, prediction.box.patch_scale
    gaze, glint, margins = None, None, (math.nan, math.nan)
    if inmost := ball.pupil or ball.iris:
        glint = find_glint(prediction, components, inmost.ellipse.centre, image)
        if prediction.upside_down < UPSIDE_DOWN_LOGIT:
            margins = margin_distances(components.lids, inmost.ellipse.centre)
            if source := ball.pupil if gaze_source == "pupil" else ball.iris:
                gaze = (origin + step * source.ellipse.centre - axis.middle) / (2 * axis.half)
    hidden = ball.state == "hidden"
    has_corners, middle = seen.cut_middle is None and not hidden, seen.cut_middle or axis.middle
    start, end = (axis.at(-1), axis.at(1)) if axis.half.real >= 0 else (axis.at(1), axis.at(-1))
    outlined = opening_probability(components.opening_iou, calibration) if components.opening.area else 1
    return Eye(
        state=ball.state,
        confidence=sigmoid(prediction.objectness) * outlined,
        x_px=middle.real,
        y_px=middle.imag,
        width_px=abs(end - start) if has_corners else None,
        aperture_px=None if hidden else _scaled(seen.aperture_px, 1),
        corners=((start.real, start.imag), (end.real, end.imag)) if has_corners else None,
        iris=as_ellipse(mapped(ball.iris.ellipse, origin, step)) if ball.iris else None,
        iris_visible=ball.iris.visible if ball.iris else None,
        pupil=as_ellipse(mapped(ball.pupil.ellipse, origin, step)) if ball.pupil else None,
        pupil_visible=ball.pupil.visible if ball.pupil else None,
        pupil_confidence=ball.pupil_probability,
        pupil_gap=ball.pupil_gap if len(prediction.logits) > 2 else None,
        track=identity[0],
        face=identity[1],
        side=identity[2],
        regions=Regions(prediction.box, prediction.patch, components.opening.outline, components.iris.outline),
        mrd1_px=_scaled(margins[0], scale),
        mrd2_px=_scaled(margins[1], scale),
        gaze=None if gaze is None else (gaze.real, gaze.imag),
        glint=None if glint is None else (glint.real, glint.imag),
        angle_deg=math.degrees(cmath.phase(axis.half)) if has_corners else None,
        area_px2=components.opening_area * scale**2 if has_corners and seen.aperture_px >= 0 else None,
    )


def _scaled(length: float, scale: float) -> float | None:
    return None if math.isnan(length) else length * scale
