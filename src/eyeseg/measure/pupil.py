"""The pupil: the segmenter's if it is sure, or else the better of that and the refiner's. All in the patch's pixels."""

import math
from typing import NamedTuple

import numpy as np

from eyeseg.core.image import Pixels
from eyeseg.core.jit import compiled
from eyeseg.measure.components import Components
from eyeseg.measure.confidence import Calibration, pupil_probabilities
from eyeseg.measure.contour import SKIN, Bounds, lookup, main_contour, outline_of
from eyeseg.measure.edge_refinement import RAYS, PupilEdge, median, trace_edge
from eyeseg.measure.ellipse_fit import (
    NO_ELLIPSE,
    OUTLIER_PX,
    EllipseFit,
    JitEllipse,
    fit_ellipse,
    fit_outline,
    mapped,
    radius_vector,
)
from eyeseg.segmentation.refiner import CROP_PX, CROP_SPAN, RefinerOutput
from eyeseg.segmentation.segmenter import PatchPrediction

# Chosen on renders.
PRIOR_WEIGHT = 0.3
SURE_PROBABILITY = 0.93
MIN_NEAR_PROBABILITY = 0.5
MIN_SOLE_PROBABILITY = 0.1  # for a model without a refiner, whose probabilities come out too low
MAX_IRIS_SHARE = 0.9  # any wider, and the refiner has taken a plain iris for the pupil
MIN_COLOUR_STEP = 1.5
RED_EYE_LEVELS = 70  # of red over green. A brown iris has less.
MIN_CONTRAST, SMALL_EYE_CONTRAST = 2.5, 15  # grey levels of 255
MIN_EYE_PX, SMALL_EYE_PX = 24, 55  # in the frame's pixels


class Pupil(NamedTuple):
    fit: EllipseFit
    probability: float
    seen: bool  # False if it is only a guess
    edge_arc: float  # the share of its outline that was found in the frame's own pixels


def better_pupil(*pupils: Pupil | None) -> Pupil | None:
    return max(filter(None, pupils), key=lambda pupil: (pupil.seen, pupil.probability), default=None)


def segmenter_pupil(
    prediction: PatchPrediction, components: Components, image: Pixels, calibration: Calibration, calibrated: bool
) -> Pupil | None:
    """`calibrated` says whether the probabilities were fitted to this model."""
    if not components.pupil.area:
        return None
    outline, _, _, arc = fit_outline(
        components.pupil.unoccluded_points,
        len(components.pupil.outline),
        PRIOR_WEIGHT,
        NO_ELLIPSE,
        components.label_map,
    )
    if not outline.major:
        return None
    edge = _edge(outline, prediction, components, image)
    fit = EllipseFit(*edge.fit[:3], arc)
    features = components.pupil_iou, fit.area_ratio(components.pupil.area), arc
    right, near = pupil_probabilities("segmenter", features, outline, edge, prediction.box.patch_scale, calibration)
    least = MIN_NEAR_PROBABILITY if calibrated else MIN_SOLE_PROBABILITY
    return Pupil(fit, right, near >= least and _edge_shows(edge, prediction.box.width), edge.fit.arc)


def refiner_pupil(
    output: RefinerOutput,
    first: Pupil | None,
    prediction: PatchPrediction,
    components: Components,
    image: Pixels,
    calibration: Calibration,
) -> Pupil | None:
    in_crop = _whole_outline(output.logits)
    if not in_crop.major:
        return None
    (origin, step), (crop_origin, crop_step) = prediction.axes, output.axes
    outline = mapped(in_crop, (crop_origin - origin) / step, crop_step / step)
    edge = _edge(outline, prediction, components, image)
    ellipse = edge.fit.ellipse
    if ellipse.major * abs(step / crop_step) > MAX_IRIS_SHARE * CROP_PX / CROP_SPAN:
        return None
    agreement = _agreement(first.fit.ellipse, ellipse) if first else 0.0
    right, near = pupil_probabilities(
        "refiner", (output.iou, output.exact, agreement), outline, edge, abs(step), calibration
    )
    shows = edge.contrast >= MIN_CONTRAST or any(
        _step_across(ellipse, plane, components.eroded_opening) >= MIN_COLOUR_STEP
        for plane in np.ascontiguousarray(np.atleast_3d(prediction.patch).transpose(2, 0, 1))
    )
    return Pupil(edge.fit, right, near >= MIN_NEAR_PROBABILITY and shows, edge.fit.arc)


def _edge(outline: JitEllipse, prediction: PatchPrediction, components: Components, image: Pixels) -> PupilEdge:
    """A flash lights the pupil red. In grey, it is then often as bright as its iris."""
    if not prediction.is_grey and _is_red(outline, prediction.patch):
        image = np.asarray(image)[..., 0]
    return trace_edge(outline, image, prediction.axes, components.label_map, components.eroded_opening)


@compiled
def _is_red(pupil: JitEllipse, patch: np.ndarray) -> bool:
    redness = np.empty(len(RAYS))
    for index, ray in enumerate(RAYS):
        point = pupil.centre + 0.7 * radius_vector(pupil, complex(ray))
        redness[index] = float(lookup(patch[:, :, 0], point)) - float(lookup(patch[:, :, 1], point))
    return median(redness) > RED_EYE_LEVELS


@compiled
def _whole_outline(logits: np.ndarray) -> JitEllipse:
    label_map = np.zeros(logits.shape, np.uint8)
    label_map[1:-1, 1:-1] = SKIN
    contour = main_contour(logits, label_map, SKIN, Bounds(0, 0, logits.shape[1], logits.shape[0]), 4)
    return fit_ellipse(outline_of(contour, logits), 0.0, NO_ELLIPSE, OUTLIER_PX)


@compiled
def _step_across(pupil: JitEllipse, plane: np.ndarray, eroded_opening: np.ndarray) -> float:
    """Of one colour, from inside the outline to outside. An iris that is crushed to one tone has none."""
    steps, count = np.empty(len(RAYS)), 0
    for ray in RAYS:
        radius = radius_vector(pupil, complex(ray))
        if lookup(eroded_opening, pupil.centre + 1.2 * radius):
            steps[count] = lookup(plane, pupil.centre + 1.2 * radius) - lookup(plane, pupil.centre + 0.7 * radius)
            count += 1
    return abs(median(steps[:count]))


def _agreement(one: JitEllipse, other: JitEllipse) -> float:
    """1 for the same place and size, and 0 from a fifth of the diameter apart."""
    apart = math.hypot(abs(one.centre - other.centre), one.major - other.major)
    return max(1 - 5 * apart / other.major, 0)


def _edge_shows(edge: PupilEdge, eye_width_px: float) -> bool:
    """The segmenter guesses a pupil in any dark iris, so the pixels must bear it out."""
    if eye_width_px >= SMALL_EYE_PX:
        return edge.contrast >= MIN_CONTRAST
    # In so small an eye, the blurred limbus alone makes a step in grey.
    return eye_width_px >= MIN_EYE_PX and edge.fit.arc > 0 and edge.contrast >= SMALL_EYE_CONTRAST
