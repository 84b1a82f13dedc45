"""Polygons, whose corners are complex points."""

import math

import numpy as np

from eyeseg.core.result import Ellipse


def polygon_area(corners: np.ndarray) -> float:
    """By the shoelace formula."""
    return abs(float((corners.conjugate() * np.roll(corners, -1)).imag.sum())) / 2


def is_inside(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """For each point, whether a ray from it toward +x crosses an odd number of sides."""
    one = corners - points[:, None]
    other = np.roll(one, -1, 1)
    rises = other.imag > 0
    crosses = ((one.imag > 0) != rises) & (((one.conjugate() * other).imag > 0) == rises)
    return crosses.sum(1) % 2 == 1


def ellipse_through(corners: np.ndarray) -> Ellipse | None:
    """The conic that fits the corners best by least squares, if that is an ellipse."""
    middle = corners.mean()
    x, y = (corners - middle).real, (corners - middle).imag
    a, b, c, *linear = np.linalg.lstsq(np.stack([x * x, 2 * x * y, y * y, x, y], 1), np.ones(len(x)), None)[0]
    form = np.array([[a, b], [b, c]])
    curvatures, axes = np.linalg.eigh(form)
    if curvatures[0] <= 1e-9 * abs(curvatures[1]):
        return None
    shift = np.linalg.solve(form, linear) / -2
    major, minor = (2 * np.sqrt((1 + shift @ form @ shift) / curvatures)).tolist()
    centre = complex(middle) + complex(*shift)
    return Ellipse(centre.real, centre.imag, major, minor, math.degrees(math.atan2(axes[1, 0], axes[0, 0])) % 180)
