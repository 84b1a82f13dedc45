"""Fits a whole ellipse to the part of its outline that shows."""

import cmath
import math

import cv2
import numpy as np

from eyeseg.result import Ellipse

MIN_POINTS = 8
OUTLIER_PX = 0.6


def fit_ellipse(
    points: np.ndarray, stiffness: float, like: Ellipse | None = None, tolerance: float = OUTLIER_PX
) -> Ellipse | None:
    """Least squares on x² + y² = a(x² − y²) + 2bxy + cx + dy + e, for complex points.

    `a` and `b` are the departure from a circle. They are drawn toward those of `like`, or toward 0, with a weight of
    `stiffness` for each point. A whole outline weighs 0.5 a point and overrules that; a short arc leans on it.
    Points further off than `tolerance` count for little.
    """
    if len(points) < MIN_POINTS:
        return None
    middle = points.sum() / len(points)
    centred = points - middle
    scale = math.sqrt(np.vdot(centred, centred).real / len(points))
    if scale < 0.5:
        return None
    unit = centred / scale
    terms = np.empty((len(points), 3), complex)
    terms[:, 0], terms[:, 1], terms[:, 2] = unit * unit, unit, 1 + 1j * np.abs(unit) ** 2
    columns = terms.view(float)  # the five terms on the right, then the left side
    prior = _stretch(like) if like else 0j
    solution = _solve(columns.T @ columns, stiffness * len(points), prior)
    miss = np.abs(columns @ np.append(solution, -1)) * (scale / 2)
    if miss.max() > tolerance:  # a lash or a glint has dented the outline
        weighted = columns / (1 + (miss[:, None] / tolerance) ** 4)
        solution = _solve(weighted.T @ columns, stiffness * weighted[:, 4].sum(), prior)
    a, b, c, d, e = solution.tolist()
    stretch = math.hypot(a, b)
    if stretch > 0.95:
        return None
    x, y = ((1 + a) * c + b * d) / (2 - 2 * stretch**2), (b * c + (1 - a) * d) / (2 - 2 * stretch**2)
    level = e + (c * x + d * y) / 2
    if level <= 0:
        return None
    major, minor = (2 * scale * math.sqrt(level / (1 + sign * stretch)) for sign in (-1, 1))
    centre = complex(middle) + scale * complex(x, y)
    return Ellipse(centre.real, centre.imag, major, minor, half_turn(math.atan2(b, a) / 2))


def mapped(ellipse: Ellipse, origin: complex, step: complex) -> Ellipse:
    """The ellipse after each point z has moved to origin + step × z."""
    centre, scale = origin + step * complex(ellipse.x, ellipse.y), abs(step)
    angle = half_turn(math.radians(ellipse.angle) + cmath.phase(step))
    return Ellipse(centre.real, centre.imag, ellipse.major * scale, ellipse.minor * scale, angle)


def misses(ellipse: Ellipse, points: np.ndarray) -> np.ndarray:
    """How far each point is off the outline, relative to the radius there."""
    return np.abs(ellipse.radii(points) - 1)


def half_turn(radians: float) -> float:
    """In degrees, in [0, 180). The second remainder catches a tiny negative angle, which the first rounds to 180."""
    return math.degrees(radians) % 180 % 180


def _stretch(ellipse: Ellipse) -> complex:
    major, minor = ellipse.major**2, ellipse.minor**2
    return cmath.rect((major - minor) / (major + minor), math.radians(2 * ellipse.angle))


def _solve(moments: np.ndarray, weight: float, prior: complex) -> np.ndarray:
    for index, value in enumerate((prior.real, prior.imag)):
        moments[index, index] += weight
        moments[index, 5] += weight * value
    return cv2.solve(moments[:5, :5], moments[:5, 5:])[1].ravel()
