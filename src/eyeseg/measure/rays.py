"""Moves a pupil's ellipse onto the edge in the frame's own pixels.

The network knows which edge is the pupil's, but the picture knows best where that edge lies.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from eyeseg.compiled import compiled, inner
from eyeseg.measure.contour import lookup
from eyeseg.measure.disc import Disc, disc_of
from eyeseg.measure.ellipse import NO_OVAL, Oval, fit_ellipse, miss, spoke
from eyeseg.sources.frame import Pixels, to_grey

RAYS = np.exp(2j * np.pi * np.arange(48) / 48)
# The samples along a ray, relative to the network's outline.
SAMPLES, FIRST_RADIUS, SPACING = 27, 0.55, 0.9 / 26
BETWEEN = FIRST_RADIUS + SPACING * (np.arange(SAMPLES - 1) + 0.5)
NEARNESS = 1 - 3 * (BETWEEN - 1) ** 2  # of two edges that are equally strong, the one nearer the network's wins

# Tuned on renders.
MIN_MINOR_PX = 5  # in a smaller pupil the blur of one side reaches the other
MAX_RADIUS_PX = 45  # a larger pupil is shrunk first, which saves time and costs no precision
BLUR = 0.028  # relative to the radius. With any less, the samples are too far apart for a sharp edge.
MIN_RAYS = 12
CREST_SAMPLES = 5  # on each side of a ray's steepest step
CREST_FLOOR = 0.35  # of the steepest step
MAX_STRAY = 0.2  # of one ray's edge from the others', relative to the radius
MAX_SCATTER = 0.03  # of the edge points about their ellipse, relative to its radius
MAX_MOVE = 0.3  # of the diameter, for a whole outline. A short arc that moves it far is some other edge.
OUTLIER = 0.02  # how far a point may be off the ellipse and still count, relative to the diameter
STIFFNESS = 0.06  # applies as far as rays are missing


class PupilEdge(NamedTuple):
    disc: Disc  # the network's, with no arc, if the edge is too faint or ragged to improve on that
    contrast: float  # the median step in grey levels across the outline
    scatter: float
    softness: float  # the width of the edge, relative to the radius


def trace_edge(
    pupil: Oval, image: Pixels, axes: tuple[complex, complex], depth: np.ndarray, clear: np.ndarray
) -> PupilEdge:
    """The ellipses and planes are those of a patch, whose pixel z lies at origin + step × z in the image."""
    origin, step = axes
    scale = abs(step)
    centre, radius = origin + step * pupil.centre, scale * pupil.major / 2
    reach = int(1.55 * radius) + 3
    left = min(max(int(centre.real) - reach, 0), image.shape[1] - 1)
    top = min(max(int(centre.imag) - reach, 0), image.shape[0] - 1)
    grey = to_grey(image[top : top + 2 * reach + 2, left : left + 2 * reach + 2])
    shrink = 1
    while radius > MAX_RADIUS_PX * shrink and min(grey.shape) > 1:
        grey, shrink = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * shrink
    kernel = _gaussian(round(BLUR * scale * pupil.minor / 2 / shrink, 2))
    smooth = cv2.sepFilter2D(grey, cv2.CV_32F, kernel, kernel)
    corner = complex(left, top) + (shrink - 1) * (0.5 + 0.5j)
    sizeable = pupil.minor * scale >= MIN_MINOR_PX
    return _traced(pupil, smooth, (origin - corner) / shrink, step / shrink, depth, clear, sizeable)


@lru_cache(maxsize=256)
def _gaussian(sigma: float) -> np.ndarray:
    return cv2.getGaussianKernel(2 * round(3 * sigma + 0.3) + 1, sigma, cv2.CV_32F)


@compiled
def _traced(
    pupil: Oval, grey: np.ndarray, origin: complex, step: complex, depth: np.ndarray, clear: np.ndarray, sizeable: bool
) -> PupilEdge:
    spokes, levels = _rays(pupil, grey, origin, step, clear)
    rises = np.empty(len(spokes))
    for ray in range(len(spokes)):
        rises[ray] = levels[ray, SAMPLES - 4] - levels[ray, 3]
    rise, oval, arc, scatter, usual = median(rises), NO_OVAL, 0.0, MAX_SCATTER, 0.0
    if sizeable and rise:
        points, usual = _edge_points(pupil.centre, spokes, levels, 1.0 if rise > 0 else -1.0, clear)
        arc = len(points) / len(RAYS)
        oval = fit_ellipse(points, STIFFNESS * (1 - arc) * (1 - arc), pupil, OUTLIER * pupil.major)
        if oval.major:
            misses = np.empty(len(points))
            for index in range(len(points)):
                misses[index] = miss(oval, complex(points[index]))
            scatter = median(misses)
    if not oval.major or abs(math.log(oval.major / pupil.major)) > MAX_MOVE * arc or scatter > MAX_SCATTER:
        return PupilEdge(disc_of(pupil, 0.0, depth), abs(rise), MAX_SCATTER, 0.0)
    return PupilEdge(disc_of(oval, arc, depth), abs(rise), scatter, min(abs(rise) / usual * SPACING, 1.0))


@inner
def _rays(
    pupil: Oval, grey: np.ndarray, origin: complex, step: complex, clear: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The spokes that end clear of the lids, and the grey levels along each."""
    spokes, levels, count = np.empty(len(RAYS), np.complex128), np.empty((len(RAYS), SAMPLES)), 0
    centre, last_x, last_y = origin + step * pupil.centre, grey.shape[1] - 1, grey.shape[0] - 1
    for ray in RAYS:
        radius = spoke(pupil, complex(ray))
        if lookup(clear, pupil.centre + 1.2 * radius):
            along = step * radius
            for sample in range(SAMPLES):
                reach = FIRST_RADIUS + SPACING * sample
                x = min(max(centre.real + reach * along.real, 0.0), last_x)
                y = min(max(centre.imag + reach * along.imag, 0.0), last_y)
                left, top = int(x), int(y)
                right, bottom = min(left + 1, last_x), min(top + 1, last_y)
                above = float(grey[top, left]) * (left + 1 - x) + float(grey[top, right]) * (x - left)
                below = float(grey[bottom, left]) * (left + 1 - x) + float(grey[bottom, right]) * (x - left)
                levels[count, sample] = above + (below - above) * (y - top)
            spokes[count] = radius
            count += 1
    return spokes[:count], levels


@inner
def _edge_points(
    centre: complex, spokes: np.ndarray, levels: np.ndarray, sign: float, clear: np.ndarray
) -> tuple[np.ndarray, float]:
    """Where the rays that can be trusted cross the edge, and the usual slope there."""
    slopes, peaks, steepest = np.zeros((len(spokes), SAMPLES - 1)), np.empty(len(spokes)), [0] * len(spokes)
    for ray in range(len(spokes)):
        radius, peak = complex(spokes[ray]), -math.inf
        inmost, outmost = centre + FIRST_RADIUS * radius, centre + (FIRST_RADIUS + SPACING * (SAMPLES - 1)) * radius
        all_clear = lookup(clear, inmost) and lookup(clear, outmost)
        for gap in range(SAMPLES - 1):
            if all_clear or lookup(clear, centre + (FIRST_RADIUS + SPACING * (gap + 1)) * radius):
                slopes[ray, gap] = (levels[ray, gap + 1] - levels[ray, gap]) * NEARNESS[gap] * sign
            if slopes[ray, gap] > peak:
                peak, steepest[ray] = float(slopes[ray, gap]), gap
        peaks[ray] = peak
    usual = median(peaks)
    points, radii, count, kept = np.empty_like(spokes), np.empty(len(spokes)), 0, 0
    for ray in range(len(spokes)):
        # A ray through a glint or a lash has a far steeper edge than the others, or one that runs the other way.
        clean = 0.3 * abs(usual) < peaks[ray] < 2.5 * usual
        for gap in range(4, SAMPLES - 5):
            clean = clean and slopes[ray, gap] > -0.6 * usual
        if clean:
            radii[count] = _crest(slopes[ray], steepest[ray])
            points[count] = centre + complex(spokes[ray]) * float(radii[count])
            count += 1
    middle = median(radii[:count])
    for index in range(count if count >= MIN_RAYS else 0):
        if abs(radii[index] - middle) < MAX_STRAY:
            points[kept] = points[index]
            kept += 1
    return points[:kept], usual


@inner
def _crest(slopes: np.ndarray, steepest: int) -> float:
    """The radius at the middle of the steep stretch."""
    moment, mass = 0.0, 0.0
    for gap in range(max(steepest - CREST_SAMPLES, 0), min(steepest + CREST_SAMPLES + 1, len(slopes))):
        weight = max(float(slopes[gap] - CREST_FLOOR * slopes[steepest]), 0.0) / float(NEARNESS[gap])
        moment, mass = moment + weight * float(BETWEEN[gap]), mass + weight
    return moment / mass


@inner
def median(values: np.ndarray) -> float:
    """The upper median of a few values, or 0 of none. Numba's own sort takes seconds to compile."""
    ordered = [0.0] * max(len(values), 1)
    for count in range(len(values)):
        value, place = float(values[count]), count
        while place and ordered[place - 1] > value:
            ordered[place] = ordered[place - 1]
            place -= 1
        ordered[place] = value
    return ordered[len(values) // 2]
