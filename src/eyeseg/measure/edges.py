"""Regions of a patch, and their edges to a fraction of a pixel. Points are complex numbers, x + iy."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from eyeseg.patch import PATCH_HEIGHT, PATCH_WIDTH

ROWS, COLUMNS = np.mgrid[:PATCH_HEIGHT, :PATCH_WIDTH].astype(np.float32)
# Without its rim, so that no region touches the patch's edge, and a step from a row's end to the next row is no edge.
WHOLE_PATCH = np.pad(np.ones((PATCH_HEIGHT - 2, PATCH_WIDTH - 2), np.uint8), 1)


def pictured(to_frame: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """1 where the patch shows the frame, and 0 past the frame's edge."""
    seen = WHOLE_PATCH
    for (a, b, origin), size in zip(to_frame.tolist(), shape[::-1], strict=True):
        reach = (a * PATCH_WIDTH, b * PATCH_HEIGHT)
        if origin + sum(min(r, 0) for r in reach) < -0.5 or origin + sum(max(r, 0) for r in reach) > size - 0.5:
            seen = seen & (np.abs(a * COLUMNS + b * ROWS + (origin - (size - 1) / 2)) <= size / 2)
    return seen


def main_blob(logits: np.ndarray, within: np.ndarray, min_area: float) -> np.ndarray | None:
    """The largest connected region inside `within`, with its holes filled."""
    contours, _ = cv2.findContours(within & (logits > 0), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < min_area:
        return None
    return cv2.fillPoly(np.zeros_like(within), [largest], (1,))


@dataclass(frozen=True, slots=True)
class Edge:
    """Where a region's outline passes between two neighbouring pixels."""

    points: np.ndarray
    inner: np.ndarray  # the flat index of the pixel inside
    outer: np.ndarray
    true: np.ndarray  # whether the logits change sign here; if not, something else cut the region off


def edge_of(blob: np.ndarray, logits: np.ndarray) -> Edge:
    inside, level, width = blob.view(bool).ravel(), logits.ravel(), blob.shape[1]
    across = (inside[:-1] != inside[1:]).nonzero()[0]
    down = (inside[:-width] != inside[width:]).nonzero()[0]
    first, second = np.concatenate((across, down)), np.concatenate((across + 1, down + width))
    inner = np.where(inside[first], first, second)
    outer = first + second - inner
    high, low = np.maximum(level[inner], 1e-6), level[outer]
    places = _places(blob.shape)
    start = places[inner]
    return Edge(start + (places[outer] - start) * (high / (high + np.abs(low))), inner, outer, low <= 0)


@cache
def _places(shape: tuple[int, int]) -> np.ndarray:
    return np.add.outer(1j * np.arange(shape[0]), np.arange(shape[1])).ravel()


def lookup(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The nearest pixel's value for each point, or the rim's for a point outside."""
    nearest = (points + (0.5 + 0.5j)).view(float).astype(np.intp)
    return plane.take(np.ravel_multi_index((nearest[1::2], nearest[::2]), plane.shape, mode="clip"))
