"""Fits a whole ellipse to the part of its outline that shows. Points are complex numbers, x + iy."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from eyeseg.compiled import inner
from eyeseg.result import Ellipse

MIN_POINTS = 8
OUTLIER_PX = 0.6


class Oval(NamedTuple):
    """An `Ellipse` as compiled code can hold it."""

    centre: complex
    major: float  # 0 if there is none
    minor: float
    axis: complex  # the major axis's direction, of length 1


NO_OVAL = Oval(0j, 0.0, 0.0, 1 + 0j)


def as_ellipse(oval: Oval) -> Ellipse:
    angle = math.degrees(cmath.phase(oval.axis)) % 180 % 180  # the first remainder rounds a tiny negative angle to 180
    return Ellipse(oval.centre.real, oval.centre.imag, oval.major, oval.minor, angle)


def as_oval(ellipse: Ellipse) -> Oval:
    axis = cmath.rect(1, math.radians(ellipse.angle))
    return Oval(complex(ellipse.x, ellipse.y), float(ellipse.major), float(ellipse.minor), axis)


@inner
def mapped(oval: Oval, origin: complex, step: complex) -> Oval:
    """After each point z has moved to origin + step × z."""
    scale = abs(step)
    return Oval(origin + step * oval.centre, oval.major * scale, oval.minor * scale, oval.axis * step / scale)


@inner
def spoke(oval: Oval, unit: complex) -> complex:
    """From the centre to where a point of the unit disc falls."""
    return oval.axis * complex(0.5 * oval.major * unit.real, 0.5 * oval.minor * unit.imag)


@inner
def miss(oval: Oval, point: complex) -> float:
    """How far a point is off the outline, relative to the radius there."""
    local = (point - oval.centre) * oval.axis.conjugate()
    along, across = local.real / oval.major, local.imag / oval.minor
    return abs(2 * math.sqrt(along * along + across * across) - 1)


@inner
def fit_ellipse(points: np.ndarray, stiffness: float, like: Oval, tolerance: float) -> Oval:
    """Least squares on x² + y² = a(x² − y²) + 2bxy + cx + dy + e.

    `a` and `b` are the departure from a circle. They are drawn toward those of `like`, or toward 0, with a weight of
    `stiffness` for each point. A whole outline weighs 0.5 a point and overrules that; a short arc leans on it.
    Points further off than `tolerance` count for little.
    """
    if len(points) < MIN_POINTS:
        return NO_OVAL
    middle, spread = 0j, 0.0
    for point in points:
        middle += complex(point) * (1 / len(points))
    for point in points:
        offset = complex(point) - middle
        spread += offset.real * offset.real + offset.imag * offset.imag
    scale = math.sqrt(spread / len(points))
    if scale < 0.5:
        return NO_OVAL
    like_major, like_minor = like.major * like.major, like.minor * like.minor
    prior = like.axis * like.axis * ((like_major - like_minor) / (like_major + like_minor) if like.major else 0.0)
    weights = np.ones(len(points))
    for _ in range(2):
        a, b, c, d, e = _conic(points, middle, scale, weights, stiffness, prior)
        worst = 0.0
        for index in range(len(points)):
            terms = _terms(points[index], middle, scale)
            off = (a * terms[0] + b * terms[1] + c * terms[2] + d * terms[3] + e - terms[5]) * scale / 2 / tolerance
            worst, weights[index] = max(worst, abs(off)), 1 / (1 + off * off * off * off)
        if worst <= 1:  # otherwise a lash or a glint has dented the outline
            break
    stretch = abs(complex(a, b))
    if stretch > 0.95:
        return NO_OVAL
    x, y = ((1 + a) * c + b * d) / (2 - 2 * stretch * stretch), (b * c + (1 - a) * d) / (2 - 2 * stretch * stretch)
    level = e + (c * x + d * y) / 2
    if level <= 0:
        return NO_OVAL
    major, minor = 2 * scale * math.sqrt(level / (1 - stretch)), 2 * scale * math.sqrt(level / (1 + stretch))
    turn = math.atan2(b, a) / 2
    return Oval(middle + scale * complex(x, y), major, minor, complex(math.cos(turn), math.sin(turn)))


@inner
def _terms(point: complex, middle: complex, scale: float) -> tuple[float, float, float, float, float, float]:
    """The five on the right of the conic's equation, then its left side."""
    x, y = (float(point.real) - middle.real) / scale, (float(point.imag) - middle.imag) / scale
    return x * x - y * y, 2 * x * y, x, y, 1.0, x * x + y * y


@inner
def _conic(
    points: np.ndarray, middle: complex, scale: float, weights: np.ndarray, stiffness: float, prior: complex
) -> tuple[float, float, float, float, float]:
    """Solves the normal equations by elimination. All zeros if the points settle nothing."""
    sums = [0.0] * 30  # five rows of six, of which the upper triangle is used
    for index in range(len(points)):
        terms, weight = _terms(points[index], middle, scale), float(weights[index])
        for row in range(5):
            weighted = weight * terms[row]
            for column in range(row, 6):
                sums[6 * row + column] += weighted * terms[column]
    pull = stiffness * sums[28]
    sums[0], sums[5] = sums[0] + pull, sums[5] + pull * prior.real
    sums[7], sums[11] = sums[7] + pull, sums[11] + pull * prior.imag
    for row in range(5):
        if sums[7 * row] < 1e-9:
            return 0.0, 0.0, 0.0, 0.0, 0.0
        for lower in range(row + 1, 5):
            for column in range(lower, 6):
                sums[6 * lower + column] -= sums[6 * row + lower] / sums[7 * row] * sums[6 * row + column]
    for row in range(4, -1, -1):
        for column in range(row + 1, 5):
            sums[6 * row + 5] -= sums[6 * row + column] * sums[6 * column + 5]
        sums[6 * row + 5] /= sums[7 * row]
    return sums[5], sums[11], sums[17], sums[23], sums[29]
