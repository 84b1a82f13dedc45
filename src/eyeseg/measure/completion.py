"""Completes a pupil that a lid or lashes cut off, with the shape that it is known to have. All in the patch's pixels.

Earlier frames give only the shape, and a place to start looking. The size and the place come from this frame's pixels.
"""

import math

import numpy as np

from eyeseg.core.image import Pixels
from eyeseg.core.jit import compiled, inner
from eyeseg.measure.components import Components
from eyeseg.measure.confidence import sigmoid
from eyeseg.measure.contour import lookup
from eyeseg.measure.edge_refinement import OUTLIER, RAYS, edge_crossings, median, smoothed_window
from eyeseg.measure.ellipse_fit import (
    NO_ELLIPSE,
    SEEDS,
    EllipseFit,
    JitEllipse,
    fit_ellipse,
    radius_vector,
    residual,
    stretch_of,
    with_visibility,
)
from eyeseg.measure.pupil import SURE_PROBABILITY, Pupil
from eyeseg.segmentation.segmenter import PatchPrediction

SHAPE_WEIGHT = 3.0  # applies as far as the edge is missing
TOLERANCES = (0.16, 0.1, 0.06, 0.04, 0.03, 0.03)  # of a point from the outline, relative to the radius, in each round
ON_OUTLINE = 0.045
MIN_ARC, AMPLE_ARC = 0.3, 0.6
MIN_ARC_KEPT = 0.6  # of that of a likely pupil. With any less, the shape does not fit this frame.
LIKELY_PROBABILITY = 0.5
MAX_FLATTENING = 0.3  # which takes a quarter off a circle's height
REACH = 1.8  # in radii around a start, which leaves room for the rays to start again from another centre
MIN_CONTRAST = 12  # grey levels
# The probability that such a pupil is right: a logistic fit to its arc, on rendered recordings.
EVEN_ARC, ARC_SLOPE, MAX_PROBABILITY = 0.18, 7.5, 0.97


def completed(
    own: Pupil | None, known: JitEllipse, prediction: PatchPrediction, components: Components, image: Pixels
) -> Pupil | None:
    """`own` is what this frame alone gave, and `known` the last likely pupil. None if the pixels do not bear it out."""
    best, best_points = NO_ELLIPSE, np.empty(0, np.complex128)
    starts = _starts(own, known, components)
    window = smoothed_window(starts, REACH, image, prediction.axes)
    for start in starts:
        found, points = _traced_shape(start, *window, components.eroded_opening)
        if len(points) > len(best_points):
            best, best_points = found, points
        if len(best_points) >= AMPLE_ARC * len(RAYS):
            break
    arc = len(best_points) / len(RAYS)
    if arc < MIN_ARC or (own and own.probability >= LIKELY_PROBABILITY and arc < MIN_ARC_KEPT * own.edge_arc):
        return None
    fit = _with_cover(best, best_points, prediction.grey, components.label_map)
    return Pupil(fit, min(sigmoid(ARC_SLOPE * (arc - EVEN_ARC)), MAX_PROBABILITY), True, arc)


def is_flattened(own: Pupil, known: JitEllipse) -> bool:
    """Whether a doubtful pupil is so much flatter than its known shape that a lid must have cut it off."""
    flatter = (stretch_of(own.fit.ellipse) - stretch_of(known)).real
    return flatter > MAX_FLATTENING and own.probability < SURE_PROBABILITY and own.edge_arc > 0


def _starts(own: Pupil | None, known: JitEllipse, components: Components) -> list[JitEllipse]:
    """The known pupil where the networks show its lower edge, and where it was. Then their own, in its shape."""
    starts = [known]
    if components.pupil.area:
        left, _, right, bottom = components.pupil.bounds
        height = math.hypot(known.major * known.axis.imag, known.minor * known.axis.real)
        starts.insert(0, known._replace(centre=complex(left + right - 1, 2 * bottom - 1 - height) / 2))
    if own and own.seen:
        centre, major = own.fit.ellipse[:2]
        starts.append(JitEllipse(centre, major, major * known.minor / known.major, known.axis))
    return starts


@compiled
def _traced_shape(
    start: JitEllipse, grey: np.ndarray, origin: complex, step: complex, eroded_opening: np.ndarray
) -> tuple[JitEllipse, np.ndarray]:
    """The ellipse of this shape on the edge near it, and its points there. There are none if no such edge shows."""
    for _ in range(2):  # the second time, the rays start from the pupil's true centre
        points, rise, _usual = edge_crossings(start, grey, origin, step, eroded_opening)
        if abs(rise) < MIN_CONTRAST:
            return NO_ELLIPSE, points[:0]
        start, points = _fit_shape(points, start)
        if not start.major:
            break
    return start, points


@inner
def _fit_shape(points: np.ndarray, start: JitEllipse) -> tuple[JitEllipse, np.ndarray]:
    """The ellipse of this shape on which most of the points lie, and those points. The others are a lid's edge."""
    units = np.empty_like(points)  # where the start is the unit circle
    for index in range(len(points)):
        local = (complex(points[index]) - start.centre) * start.axis.conjugate()
        units[index] = complex(2 * local.real / start.major, 2 * local.imag / start.minor)
    centre, radius = 0j, 1.0
    for tolerance in TOLERANCES:
        centre, radius = _fit_circle(units, centre, radius, tolerance)
    if not 0.5 < radius < 2:
        return NO_ELLIPSE, points[:0]
    found = JitEllipse(
        start.centre + radius_vector(start, centre), start.major * radius, start.minor * radius, start.axis
    )
    kept, count = np.empty_like(points), 0
    for point in points:
        if residual(found, complex(point)) < ON_OUTLINE:
            kept[count] = point
            count += 1
    return found, kept[:count]


@inner
def _fit_circle(points: np.ndarray, centre: complex, radius: float, tolerance: float) -> tuple[complex, float]:
    """One round of Kåsa's least squares, in which points count less the further they are from the last circle."""
    weights, total, mean, mean_square = np.empty(len(points)), 1e-9, 0j, 0.0
    for index in range(len(points)):
        point = complex(points[index])
        weights[index] = weight = 1 / (1 + ((math.sqrt(_square(point - centre)) / radius - 1) / tolerance) ** 4)
        total, mean, mean_square = total + weight, mean + weight * point, mean_square + weight * _square(point)
    mean, mean_square = mean * (1 / total), mean_square / total
    xx, xy, yy, pull = 0.0, 0.0, 0.0, 0j
    for index in range(len(points)):
        offset, weight = complex(points[index]) - mean, float(weights[index])
        xx, xy, yy = xx + weight * offset.real**2, xy + weight * offset.real * offset.imag, yy + weight * offset.imag**2
        pull += weight * offset * (_square(complex(points[index])) - mean_square) / 2
    if xx * yy - xy * xy < 1e-6:
        return centre, 9.0
    centre = complex(yy * pull.real - xy * pull.imag, xx * pull.imag - xy * pull.real) * (1 / (xx * yy - xy * xy))
    return centre, math.sqrt((xx + yy) / total + abs(mean - centre) ** 2)


@inner
def _square(point: complex) -> float:
    """Of its length. `abs` guards against overflow, which takes several times as long."""
    return point.real * point.real + point.imag * point.imag


@compiled
def _with_cover(shaped: JitEllipse, points: np.ndarray, grey: np.ndarray, label_map: np.ndarray) -> EllipseFit:
    """The final fit. A band of lashes may pass for the opening, so the pixels also say how much of it is covered."""
    arc = len(points) / len(RAYS)
    ellipse = fit_ellipse(points, SHAPE_WEIGHT * (1 - arc) * (1 - arc), shaped, OUTLIER * shaped.major)
    fit = with_visibility(ellipse if ellipse.major else shaped, arc, label_map)
    centre, inside, outside = fit.ellipse.centre, np.empty(len(points)), np.empty(len(points))
    for index in range(len(points)):
        radius = complex(points[index]) - centre
        inside[index], outside[index] = lookup(grey, centre + 0.8 * radius), lookup(grey, centre + 1.2 * radius)
    tone, step = median(inside), abs(median(outside) - median(inside))
    top, covered = math.inf, 0  # the highest place that has the pupil's tone, and how many lie above it
    for seed in SEEDS:
        place = centre + radius_vector(fit.ellipse, complex(seed))
        top = min(top, place.imag) if abs(lookup(grey, place) - tone) < step / 3 else top
    for seed in SEEDS:
        covered += int((centre + radius_vector(fit.ellipse, complex(seed))).imag < top)
    extra = max(covered / len(SEEDS) - (1 - fit.visible), 0.0)
    return EllipseFit(fit.ellipse, fit.visible - extra, fit.under_lid + extra, arc)
