"""The iris and pupil of an eye whose iris shows, and what the lids do to them. All in the patch's pixels."""

import math
from typing import NamedTuple

import numpy as np

from eyeseg.compiled import compiled
from eyeseg.measure.blobs import Blobs
from eyeseg.measure.contour import OUT_OF_FRAME, SKIN, lookup
from eyeseg.measure.disc import SEEDS, Disc, fit_disc
from eyeseg.measure.ellipse import NO_OVAL, Oval, spoke
from eyeseg.measure.pupil import find_pupil
from eyeseg.refiner import SecondLook
from eyeseg.result import PupilGap, State
from eyeseg.sources.frame import Pixels, to_grey
from eyeseg.view import View

# The fit is tuned on renders. The limits are set by looking at overlays of renders and real pictures.
IRIS_STIFFNESS = 0.15
MIN_IRIS_ARC, MIN_IRIS_VISIBLE, MIN_IRIS_OVERLAP = 0.1, 0.15, 0.7
NARROW_APERTURE = 21  # half an iris
FLAT_IRIS, LEVEL = 0.55, math.sin(math.radians(25))
MIN_PUPIL_VISIBLE = 0.4
# Under this chance, people saw no pupil in most of MEYE's training frames of humans in which a lid touches ours.
GRAZED_SHARE, MIN_GRAZED_CHANCE = 0.03, 0.2
LARGE_PUPIL_PX = 13  # in the frame's pixels
GLARE_LEVEL = 240
PARTIAL_SHARE = 1 / 3


class Eyeball(NamedTuple):
    state: State
    iris: Disc | None = None
    pupil: Disc | None = None
    pupil_chance: float | None = None
    pupil_gap: PupilGap | None = None


SHUT = Eyeball("closed", pupil_gap="lid")


def measure_eyeball(view: View, blobs: Blobs, image: Pixels, again: SecondLook | None) -> Eyeball:
    found = find_pupil(view, blobs, image, again)
    pupil = found.disc if found else None
    iris = _iris(view, blobs, pupil if found and found.seen else None)
    centre_depth = lookup(blobs.depth, iris.oval.centre) if iris else None
    covered = centre_depth == SKIN or (pupil is not None and pupil.under_lid >= PARTIAL_SHARE)
    if found and found.seen and found.disc.visible >= MIN_PUPIL_VISIBLE:
        state: State = "partial" if covered else "open"
        if again and found.disc.under_lid > GRAZED_SHARE and found.chance < MIN_GRAZED_CHANCE:
            return Eyeball(state, iris, pupil_gap="lid")
        return Eyeball(state, iris, pupil, found.chance)
    if covered or blobs.lids.aperture < NARROW_APERTURE:
        return Eyeball("partial", iris, pupil_gap="lid")
    if centre_depth == OUT_OF_FRAME or (pupil and pupil.visible < MIN_PUPIL_VISIBLE):
        return Eyeball("open", iris, pupil_gap="out_of_frame")
    grey = to_grey(view.patch)
    glare = (pupil and _is_white(pupil.oval, 1.0, grey)) or (iris and _is_white(iris.oval, 0.4, grey))
    return Eyeball("open", iris, pupil_gap="glare" if glare else "low_contrast")


def _iris(view: View, blobs: Blobs, pupil: Disc | None) -> Disc | None:
    # The pupil lies in the iris's plane, so a whole, large one shows how the iris is foreshortened.
    telling = pupil and pupil.arc > 0.8 and pupil.oval.major * view.box.patch_scale > LARGE_PUPIL_PX
    like = pupil.oval if pupil and telling else NO_OVAL
    iris = fit_disc(blobs.iris.free, len(blobs.iris.outline), IRIS_STIFFNESS, like, blobs.depth)
    if not pupil and iris.oval.minor < FLAT_IRIS * iris.oval.major and abs(iris.oval.axis.imag) < LEVEL:
        return None  # flat and lying along the lids, it is the gap between them
    enough = iris.arc > MIN_IRIS_ARC and iris.visible > MIN_IRIS_VISIBLE
    return iris if enough and iris.overlap(blobs.iris.area) > MIN_IRIS_OVERLAP else None


@compiled
def _is_white(place: Oval, reach: float, grey: np.ndarray) -> bool:
    count = 0
    for seed in SEEDS:
        count += int(lookup(grey, place.centre + reach * spoke(place, complex(seed))) >= GLARE_LEVEL)
    return count > 0.3 * len(SEEDS)
