"""The state of an eye, and why it has no pupil. All in the patch's pixels."""

from typing import NamedTuple

import numpy as np

from eyeseg.core.jit import compiled
from eyeseg.core.result import PupilGap, State
from eyeseg.measure.components import Components
from eyeseg.measure.contour import OUT_OF_FRAME, SKIN, lookup
from eyeseg.measure.ellipse_fit import SEEDS, EllipseFit, JitEllipse, radius_vector
from eyeseg.measure.pupil import Pupil
from eyeseg.segmentation.segmenter import PatchPrediction

# Set by looking at overlays of renders and real pictures.
NARROW_APERTURE = 21  # half an iris
MIN_PUPIL_VISIBLE = 0.4
# Under this probability, people saw no pupil in most of MEYE's training frames of humans in which a lid touches ours.
GRAZED_SHARE, MIN_GRAZED_PROBABILITY = 0.03, 0.2
GLARE_LEVEL = 240
PARTIAL_SHARE = 1 / 3


class Eyeball(NamedTuple):
    state: State
    iris: EllipseFit | None = None
    pupil: EllipseFit | None = None
    pupil_probability: float | None = None
    pupil_gap: PupilGap | None = None


SHUT = Eyeball("closed", pupil_gap="lid")
ROLLED_AWAY = Eyeball("partial", pupil_gap="lid")  # only the sclera shows
HIDDEN = Eyeball("hidden")


def judge_eyeball(
    prediction: PatchPrediction,
    components: Components,
    found: Pupil | None,
    iris: EllipseFit | None,
    calibrated: bool,
    lowered: bool,
) -> Eyeball:
    """For an eye whose iris shows. `calibrated` says whether the probabilities were fitted to this model.

    `lowered` says that the lids are narrower than usual, over a pupil that is otherwise plain to see.
    """
    pupil = found.fit if found else None
    centre_label = lookup(components.label_map, iris.ellipse.centre) if iris else None
    covered = centre_label == SKIN or (pupil is not None and pupil.under_lid >= PARTIAL_SHARE)
    if found and found.seen and found.fit.visible >= MIN_PUPIL_VISIBLE:
        state: State = "partial" if covered else "open"
        if calibrated and found.fit.under_lid > GRAZED_SHARE and found.probability < MIN_GRAZED_PROBABILITY:
            return Eyeball(state, iris, pupil_gap="lid")
        return Eyeball(state, iris, pupil, found.probability)
    if covered or lowered or components.lids.aperture < NARROW_APERTURE:
        return Eyeball("partial", iris, pupil_gap="lid")
    if centre_label == OUT_OF_FRAME or (pupil and pupil.visible < MIN_PUPIL_VISIBLE):
        return Eyeball("open", iris, pupil_gap="out_of_frame")
    grey = prediction.grey
    glare = (pupil and _is_white(pupil.ellipse, 1.0, grey)) or (iris and _is_white(iris.ellipse, 0.4, grey))
    return Eyeball("open", iris, pupil_gap="glare" if glare else "low_contrast")


@compiled
def _is_white(place: JitEllipse, reach: float, grey: np.ndarray) -> bool:
    count = 0
    for seed in SEEDS:
        count += int(lookup(grey, place.centre + reach * radius_vector(place, complex(seed))) >= GLARE_LEVEL)
    return count > 0.3 * len(SEEDS)
