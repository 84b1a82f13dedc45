"""Moves a pupil's ellipse onto the edge in the frame's own pixels.

The network knows which edge is the pupil's, but the picture knows best where that edge lies.
"""

import math
from typing import NamedTuple

import numpy as np

from eyeseg.core.filters import blurred, gaussian_kernel
from eyeseg.core.image import Pixels, to_grey
from eyeseg.core.jit import compiled, inner
from eyeseg.core.resampling import halved
from eyeseg.measure.contour import lookup
from eyeseg.measure.ellipse_fit import (
    NO_ELLIPSE,
    EllipseFit,
    JitEllipse,
    fit_ellipse,
    radius_vector,
    residual,
    with_visibility,
)

RAYS = np.exp(2j * np.pi * np.arange(48) / 48)
# The samples along a ray, relative to the network's outline.
SAMPLES, FIRST_RADIUS, SPACING = 27, 0.55, 0.9 / 26
BETWEEN = FIRST_RADIUS + SPACING * (np.arange(SAMPLES - 1) + 0.5)
NEARNESS = 1 - 3 * (BETWEEN - 1) ** 2  # of two edges that are equally strong, the one nearer the network's wins
REACH = 1.55  # of the window in which they are taken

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
PRIOR_WEIGHT = 0.06  # applies as far as rays are missing


class PupilEdge(NamedTuple):
    fit: EllipseFit  # the network's, with no arc, if the edge is too faint or ragged to improve on that
    contrast: float  # the median step in grey levels across the outline
    scatter: float
    softness: float  # the width of the edge, relative to the radius


def trace_edge(
    pupil: JitEllipse, image: Pixels, axes: tuple[complex, complex], label_map: np.ndarray, eroded_opening: np.ndarray
) -> PupilEdge:
    """The ellipses and planes are those of a patch, whose pixel z lies at origin + step × z in the image."""
    sizeable = pupil.minor * abs(axes[1]) >= MIN_MINOR_PX
    return _traced(pupil, *smoothed_window([pupil], REACH, image, axes), label_map, eroded_opening, sizeable)


def smoothed_window(
    pupils: list[JitEllipse], reach: float, image: Pixels, axes: tuple[complex, complex]
) -> tuple[np.ndarray, complex, complex]:
    """The grey levels within so many radii of these pupils, smoothed to suit the first, and the patch's axes there."""
    (origin, step), pupil = axes, pupils[0]
    scale, left, top, right, bottom = abs(step), image.shape[1] - 1, image.shape[0] - 1, 1, 1
    for one in pupils:
        centre, margin = origin + step * one.centre, int(reach * scale * one.major / 2) + 3
        x, y = int(centre.real), int(centre.imag)
        left, top = min(left, x - margin), min(top, y - margin)
        right, bottom = max(right, x + margin + 2), max(bottom, y + margin + 2)
    left, top, radius = max(left, 0), max(top, 0), scale * pupil.major / 2
    grey = to_grey(image[top:bottom, left:right])
    shrink = 1
    while radius > MAX_RADIUS_PX * shrink and min(grey.shape) > 1:
        grey, shrink = halved(grey), 2 * shrink
    sigma = round(BLUR * scale * pupil.minor / 2 / shrink, 2)
    kernel = gaussian_kernel(sigma, round(3 * sigma + 0.3))
    smooth = blurred(grey, kernel, kernel)
    corner = complex(left, top) + (shrink - 1) * (0.5 + 0.5j)
    return smooth, (origin - corner) / shrink, step / shrink


@compiled
def _traced(
    pupil: JitEllipse,
    grey: np.ndarray,
    origin: complex,
    step: complex,
    label_map: np.ndarray,
    eroded_opening: np.ndarray,
    sizeable: bool,
) -> PupilEdge:
    points, rise, usual = edge_crossings(pupil, grey, origin, step, eroded_opening)
    ellipse, arc, scatter = NO_ELLIPSE, 0.0, MAX_SCATTER
    if sizeable and rise:
        arc = len(points) / len(RAYS)
        ellipse = fit_ellipse(points, PRIOR_WEIGHT * (1 - arc) * (1 - arc), pupil, OUTLIER * pupil.major)
        if ellipse.major:
            residuals = np.empty(len(points))
            for index in range(len(points)):
                residuals[index] = residual(ellipse, complex(points[index]))
            scatter = median(residuals)
    if not ellipse.major or abs(math.log(ellipse.major / pupil.major)) > MAX_MOVE * arc or scatter > MAX_SCATTER:
        return PupilEdge(with_visibility(pupil, 0.0, label_map), abs(rise), MAX_SCATTER, 0.0)
    softness = min(abs(rise) / usual * SPACING, 1.0)
    return PupilEdge(with_visibility(ellipse, arc, label_map), abs(rise), scatter, softness)


@inner
def edge_crossings(
    pupil: JitEllipse, grey: np.ndarray, origin: complex, step: complex, eroded_opening: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """The edge's points, the median rise in grey across it, and the usual slope there."""
    radius_vectors, levels = _rays(pupil, grey, origin, step, eroded_opening)
    rises = np.empty(len(radius_vectors))
    for ray in range(len(radius_vectors)):
        rises[ray] = levels[ray, SAMPLES - 4] - levels[ray, 3]
    rise = median(rises)
    points, usual = _edge_points(pupil.centre, radius_vectors, levels, 1.0 if rise > 0 else -1.0, eroded_opening)
    return points, rise, usual


@inner
def _rays(
    pupil: JitEllipse, grey: np.ndarray, origin: complex, step: complex, eroded_opening: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The radius vectors that end clear of the lids, and the grey levels along each."""
    radius_vectors, levels, count = np.empty(len(RAYS), np.complex128), np.empty((len(RAYS), SAMPLES)), 0
    centre, last_x, last_y = origin + step * pupil.centre, grey.shape[1] - 1, grey.shape[0] - 1
    for ray in RAYS:
        radius = radius_vector(pupil, complex(ray))
        if lookup(eroded_opening, pupil.centre + 1.2 * radius):
            along = step * radius
            for sample in range(SAMPLES):
                reach = FIRST_RADIUS + SPACING * sample
                x = min(max(centre.real + reach * along.real, 0.0), last_x)
                y = min(max(centre.imag + reach * along.imag, 0.0), last_y)
                left, top = max(int(x), 0), max(int(y), 0)  # so that Numba needs no test for a negative index
                right, bottom = left + (left < last_x), top + (top < last_y)
                above = float(grey[top, left]) * (left + 1 - x) + float(grey[top, right]) * (x - left)
                below = float(grey[bottom, left]) * (left + 1 - x) + float(grey[bottom, right]) * (x - left)
                levels[count, sample] = above + (below - above) * (y - top)
            radius_vectors[count] = radius
            count += 1
    return radius_vectors[:count], levels


@inner
def _edge_points(
    centre: complex, radius_vectors: np.ndarray, levels: np.ndarray, sign: float, eroded_opening: np.ndarray
) -> tuple[np.ndarray, float]:
    """Where the rays that can be trusted cross the edge, and the usual slope there."""
    slopes, peaks, steepest = (
        np.zeros((len(radius_vectors), SAMPLES - 1)),
        np.empty(len(radius_vectors)),
        [0] * len(radius_vectors),
    )
    for ray in range(len(radius_vectors)):
        radius, peak = complex(radius_vectors[ray]), -math.inf
        inmost, outmost = centre + FIRST_RADIUS * radius, centre + (FIRST_RADIUS + SPACING * (SAMPLES - 1)) * radius
        all_inside = lookup(eroded_opening, inmost) and lookup(eroded_opening, outmost)
        for gap in range(SAMPLES - 1):
            if all_inside or lookup(eroded_opening, centre + (FIRST_RADIUS + SPACING * (gap + 1)) * radius):
                slopes[ray, gap] = (levels[ray, gap + 1] - levels[ray, gap]) * NEARNESS[gap] * sign
            if slopes[ray, gap] > peak:
                peak, steepest[ray] = float(slopes[ray, gap]), gap
        peaks[ray] = peak
    usual = median(peaks)
    points, radii, count, kept = np.empty_like(radius_vectors), np.empty(len(radius_vectors)), 0, 0
    for ray in range(len(radius_vectors)):
        # A ray through a glint or a lash has a far steeper edge than the others, or one that runs the other way.
        clean = 0.3 * abs(usual) < peaks[ray] < 2.5 * usual
        for gap in range(4, SAMPLES - 5):
            clean = clean and slopes[ray, gap] > -0.6 * usual
        if clean:
            radii[count] = _crest(slopes[ray], steepest[ray])
            points[count] = centre + complex(radius_vectors[ray]) * float(radii[count])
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
