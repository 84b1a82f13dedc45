"""The iris and pupil of an eye whose iris shows, and what the lids do to them. All in the patch's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from eyeseg.measure.disc import SEEDS, Disc, Surroundings, disc_of, fit_free_edge
from eyeseg.measure.edges import lookup
from eyeseg.measure.pupil import find_pupil
from eyeseg.refiner import SecondLook
from eyeseg.result import Ellipse, PupilGap, State
from eyeseg.sources.frame import to_grey
from eyeseg.view import View

# The fit is tuned on renders. The limits are set by looking at overlays of renders and real pictures.
LID_MARGIN = np.ones((3, 3), np.uint8)
IRIS_STIFFNESS = 0.15
MIN_IRIS_ARC, MIN_IRIS_VISIBLE, MIN_IRIS_OVERLAP = 0.1, 0.15, 0.7
NARROW_APERTURE = 21  # half an iris
FLAT_IRIS, LEVEL_DEG = 0.55, 25
MIN_PUPIL_VISIBLE = 0.4
# Under this chance, people saw no pupil in most of MEYE's training frames of humans in which a lid touches ours.
GRAZED_SHARE, MIN_GRAZED_CHANCE = 0.03, 0.2
LARGE_PUPIL_PX = 13  # in the frame's pixels
GLARE_LEVEL = 240
PARTIAL_SHARE = 1 / 3


@dataclass(frozen=True, slots=True)
class Eyeball:
    state: State
    iris: Disc | None = None
    pupil: Disc | None = None
    pupil_chance: float | None = None
    pupil_gap: PupilGap | None = None


SHUT = Eyeball("closed", pupil_gap="lid")


def measure_eyeball(
    view: View,
    blobs: list[np.ndarray],
    in_frame: np.ndarray,
    aperture: float | None,
    image: np.ndarray,
    again: SecondLook | None,
) -> Eyeball:
    around = Surroundings(in_frame + blobs[0], cv2.erode(blobs[0], LID_MARGIN))
    found = find_pupil(view, blobs, around, image, again)
    pupil = found.disc if found else None
    iris = _iris(view, blobs[1], around, pupil if found and found.seen else None)
    centre_zone = lookup(around.zones, np.array([complex(iris.ellipse.x, iris.ellipse.y)]))[0] if iris else None
    covered = centre_zone == 1 or (pupil is not None and pupil.under_lid >= PARTIAL_SHARE)
    if found and found.seen and found.disc.visible >= MIN_PUPIL_VISIBLE:
        state: State = "partial" if covered else "open"
        if again and found.disc.under_lid > GRAZED_SHARE and found.chance < MIN_GRAZED_CHANCE:
            return Eyeball(state, iris, pupil_gap="lid")
        return Eyeball(state, iris, pupil, found.chance)
    if covered or (aperture is not None and aperture < NARROW_APERTURE):
        return Eyeball("partial", iris, pupil_gap="lid")
    if centre_zone == 0 or (pupil and pupil.visible < MIN_PUPIL_VISIBLE):
        return Eyeball("open", iris, pupil_gap="out_of_frame")
    grey = to_grey(view.patch)
    glare = (pupil and _is_white(pupil.ellipse, 1, grey)) or (iris and _is_white(iris.ellipse, 0.4, grey))
    return Eyeball("open", iris, pupil_gap="glare" if glare else "low_contrast")


def _iris(view: View, blob: np.ndarray, around: Surroundings, pupil: Disc | None) -> Disc | None:
    # The pupil lies in the iris's plane, so a whole, large one shows how the iris is foreshortened.
    telling = pupil and pupil.arc > 0.8 and pupil.ellipse.major * view.box.patch_scale > LARGE_PUPIL_PX
    like = pupil.ellipse if pupil and telling else None
    ellipse, arc = fit_free_edge(blob, view.logits[1], around.clear, IRIS_STIFFNESS, like)
    if not ellipse:
        return None
    if not pupil and ellipse.minor < FLAT_IRIS * ellipse.major and abs(ellipse.angle - 90) > 90 - LEVEL_DEG:
        return None  # flat and lying along the lids, it is the gap between them
    iris = disc_of(ellipse, arc, around)
    enough = iris.arc > MIN_IRIS_ARC and iris.visible > MIN_IRIS_VISIBLE and iris.overlap(blob) > MIN_IRIS_OVERLAP
    return iris if enough else None


def _is_white(place: Ellipse, reach: float, grey: np.ndarray) -> bool:
    return bool((lookup(grey, place.points(reach * SEEDS)) >= GLARE_LEVEL).mean() > 0.3)
