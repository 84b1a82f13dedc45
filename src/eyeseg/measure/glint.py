"""The main reflection of a lamp or a flash on the cornea."""

import math

import numpy as np

from eyeseg.core.image import Pixels, to_grey
from eyeseg.core.jit import compiled
from eyeseg.measure.components import Components
from eyeseg.measure.contour import IRIS, Bounds, lookup
from eyeseg.segmentation.segmenter import PatchPrediction

# In the patch's pixels, where an iris is about 42 wide. Chosen on renders.
RING_PX = 5
RING = RING_PX * np.exp(2j * np.pi * np.arange(8) / 8)
MIN_RISE = 35  # grey levels over all but the brightest of the ring's points, which may be another glint
MIN_RATIO, SATURATED = 1.6, 250  # of a pale iris's ridges, none is so many times as bright


def find_glint(prediction: PatchPrediction, components: Components, centre: complex, image: Pixels) -> complex | None:
    """In the frame's pixels: the centroid of the spot on the iris that stands out most. `centre` is the pupil's."""
    spot = _brightest_spot(
        prediction.grey, components.label_map, components.eroded_opening, components.iris.bounds, centre
    )
    if not spot:
        return None
    origin, step = prediction.axes
    place, reach = origin + step * spot, math.ceil(0.7 * RING_PX * abs(step))
    left, top = max(round(place.real) - reach, 0), max(round(place.imag) - reach, 0)
    found = _centroid(to_grey(image[top : top + 2 * reach + 1, left : left + 2 * reach + 1]).copy())
    return complex(left, top) + found if found else None


@compiled
def _brightest_spot(
    grey: np.ndarray, label_map: np.ndarray, eroded_opening: np.ndarray, iris: Bounds, centre: complex
) -> complex:
    """0 if there is none. Nearness to the centre decides between equals, such as saturated glints."""
    best, best_score, span = 0j, 0.0, iris.right - iris.left
    left, right = max(iris.left, RING_PX), min(iris.right, grey.shape[1] - RING_PX)
    for row in range(iris.top, iris.bottom):
        levels = grey[row, left - RING_PX : right + RING_PX]
        for at in range(len(levels) - 2 * RING_PX):
            level, column = int(levels[at + RING_PX]), left + at
            if level <= MIN_RISE + int(max(levels[at], levels[at + 2 * RING_PX])):  # Numba keeps levels unsigned
                continue
            cross = level + int(levels[at + RING_PX - 1]) + int(levels[at + RING_PX + 1])
            cross += int(grey[row - 1, column]) + int(grey[row + 1, column])
            hopeful = cross - 5 * int(min(levels[at], levels[at + 2 * RING_PX])) > best_score
            if (
                hopeful and label_map[row, column] >= IRIS and eroded_opening[row + 1, column]
            ):  # the tear line shines too
                place, highest, second = complex(column, row), 0, 0
                for offset in RING:
                    around = lookup(grey, place + complex(offset))
                    highest, second = max(highest, around), max(second, min(highest, around))
                score = (cross - 5 * second) / (1 + abs(place - centre) / span)
                if level - second > MIN_RISE and level > min(MIN_RATIO * second, SATURATED) and score > best_score:
                    best, best_score = place, score
    return best


@compiled
def _centroid(window: np.ndarray) -> complex:
    """Of the top third of its range of levels. 0 if it is flat."""
    darkest, brightest, moment, mass = 255, 0, 0j, 0.0
    for level in window.ravel():
        darkest, brightest = min(darkest, int(level)), max(brightest, int(level))
    for row in range(window.shape[0]):
        for column in range(window.shape[1]):
            excess = 3 * int(window[row, column]) - darkest - 2 * brightest
            if excess > 0:
                moment, mass = moment + excess * complex(column, row), mass + excess
    return moment * (1 / mass) if mass else 0j
