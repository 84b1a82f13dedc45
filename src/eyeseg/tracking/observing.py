"""Measures one eye in one frame. Where the frame is in doubt, the refiner and the track's model help to settle it."""

import math
from dataclasses import replace

import numpy as np

from eyeseg.core.geometry import OrientedBox
from eyeseg.core.image import Pixels
from eyeseg.measure.completion import LIKELY_PROBABILITY, completed, is_flattened
from eyeseg.measure.components import Components, nested_components
from eyeseg.measure.ellipse_fit import mapped
from eyeseg.measure.eye import Axis, Observation, measure_opening
from eyeseg.measure.iris import fills, fit_iris, iris_of_size
from eyeseg.measure.pupil import SURE_PROBABILITY, Pupil, better_pupil, refiner_pupil, segmenter_pupil
from eyeseg.measure.state import HIDDEN, NARROW_APERTURE, ROLLED_AWAY, SHUT, judge_eyeball
from eyeseg.models.loading import Model
from eyeseg.segmentation.refiner import iris_box, is_worthwhile, refine
from eyeseg.segmentation.segmenter import PatchPrediction
from eyeseg.tracking.eye_model import EyeModel

WHOLE_ARC, WHOLE_PROBABILITY = 0.85, 0.9  # of a pupil that needs no completing
TRACED_ARC, TRACED_PROBABILITY = 0.6, 0.85  # of one whose diameter the refiner would move by about 1%
MIN_COMPLETED_PX = 12
MAX_SHRINKAGE = 0.85  # of an unlikely pupil since the last likely one. Any smaller, and it is only a part.
MAX_CROP_ERROR = 0.2  # as a logarithm. An iris that is so far from its known size would mislead the refiner.


def observe(
    prediction: PatchPrediction, image: Pixels, model: Model, known: EyeModel, in_face: bool, judges_limbus: bool
) -> Observation:
    """`judges_limbus` holds for a close-up in a recording, after its first frame."""
    components = _components(prediction, image, prediction.hidden > 0 or prediction.shut > 0)
    # A slit without an iris is lashes. So is any such opening in an eye that shows its iris whenever it is open.
    is_slit = known.aperture.value or not components.lids.aperture >= NARROW_APERTURE
    if components.opening.area and not components.iris.area and is_slit:
        components = _components(prediction, image, True)
    opening = measure_opening(prediction, components, image.shape)
    if not components.iris.area:
        ball = HIDDEN if prediction.hidden > 0 else ROLLED_AWAY if components.opening.area else SHUT
        return Observation(prediction, components, ball, None, None, *opening)
    if judges_limbus:
        known.iris_iou.add(components.iris_iou)
    step, iris_px = prediction.axes[1], known.iris_px
    own_pupil = _pupil(prediction, components, image, model, known, in_face)
    pupil = _settled(own_pupil, prediction, components, image, known)
    shown = pupil.fit if pupil and pupil.seen else None
    iris = own_iris = fit_iris(components, shown, abs(step)) if known.has_limbus else None
    if shown and iris and fills(shown, iris):
        if prediction.is_grey:  # In infrared the limbus may be faint. In colour, the pupil's edge is.
            iris = own_iris = None
        else:
            pupil = own_pupil = shown = None
    if iris and iris_px:
        iris = iris_of_size(iris, iris_px / abs(step), shown, components)
    lowered = known.gaze_source == "pupil" and known.is_narrow(*opening[:2])
    ball = judge_eyeball(prediction, components, pupil, iris, model.refiner is not None, lowered)
    return Observation(prediction, components, ball, own_pupil, own_iris, *opening)


def _components(prediction: PatchPrediction, image: Pixels, empty: bool) -> Components:
    logits = np.full_like(prediction.logits, -1) if empty else prediction.logits
    return nested_components(logits, *prediction.axes, image.shape[0], image.shape[1])


def _pupil(
    prediction: PatchPrediction,
    components: Components,
    image: Pixels,
    model: Model,
    known: EyeModel,
    in_face: bool,
) -> Pupil | None:
    first = segmenter_pupil(prediction, components, image, model.calibration, calibrated=model.refiner is not None)
    # The track's known shape can check a pupil whose edge mostly shows, which is far quicker than the refiner.
    is_traced = first and known.last_pupil and first.edge_arc >= TRACED_ARC
    is_sure = first and first.probability >= (TRACED_PROBABILITY if is_traced else SURE_PROBABILITY)
    if not model.refiner or is_sure or not is_worthwhile(prediction.box, in_face):
        return first
    output = refine(image, _crop(prediction, components, known.iris_px), model.refiner)
    return better_pupil(first, refiner_pupil(output, first, prediction, components, image, model.calibration))


def _settled(
    own: Pupil | None, prediction: PatchPrediction, components: Components, image: Pixels, known: EyeModel
) -> Pupil | None:
    """A pupil that is missing, cut off or in doubt is sought again from what the track knows of it."""
    if own and own.seen and own.probability >= WHOLE_PROBABILITY and own.edge_arc >= WHOLE_ARC:
        return own
    patch = Axis(*prediction.axes)
    likely = own and own.probability >= LIKELY_PROBABILITY
    expected = known.expected_pupil(patch.at(own.fit.ellipse.centre) if own and likely else None)
    if not expected or expected.minor < MIN_COMPLETED_PX:
        return own
    expected = mapped(expected, *patch.inverse)
    is_cut = bool(own and is_flattened(own, expected))
    if whole := completed(None if is_cut else own, expected, prediction, components, image):
        return whole
    if own and known.gaze_source == "pupil":
        if is_cut:
            return own._replace(fit=own.fit._replace(visible=0.0, under_lid=1.0), seen=False)
        if not likely and own.fit.ellipse.major < MAX_SHRINKAGE * expected.major:
            return own._replace(seen=False)
    return own


def _crop(prediction: PatchPrediction, components: Components, iris_px: float | None) -> OrientedBox:
    """For the refiner. The segmenter may have drawn the iris around a dilated pupil alone, or over the sclera."""
    box = iris_box(components.iris.bounds, prediction.box)
    return replace(box, width=iris_px) if iris_px and abs(math.log(box.width / iris_px)) > MAX_CROP_ERROR else box
