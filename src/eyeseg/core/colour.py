"""Converts 8-bit pixels between grey, RGB, and a video's luma and chroma."""

from typing import Any

import numpy as np

from eyeseg.core.jit import compiled_loop, inner
from eyeseg.core.resampling import warped


def grey_of_rgb(image: np.ndarray) -> np.ndarray:
    grey = np.empty(image.shape[:2], np.uint8)
    _grey(image.reshape(len(image), 3 * image.shape[1]), grey)
    return grey


def stretched(levels: np.ndarray, black: float, span: float) -> np.ndarray:
    """Rows of levels in 8 bits, so that `black` becomes 0 and what lies `span` above it becomes 255."""
    grey = np.empty(levels.shape, np.uint8)
    _stretch(levels, float(black), 255 / span, grey)
    return grey


def full_chroma(plane: np.ndarray, down: int, across: int) -> np.ndarray:
    """Enlarged by 1 or 2 each way, by bilinear interpolation."""
    large = np.empty((len(plane) * down, plane.shape[1] * across), np.uint8)
    _enlarge(plane, large)
    return large


def rgb_of_yuv(luma: np.ndarray, blue: np.ndarray, red: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The matrix is 3×4, for (Y, Cb, Cr, 1)."""
    image = np.empty((*luma.shape, 3), np.uint8)
    _rgb(luma, blue, red, matrix.astype(np.float32), image.reshape(len(luma), 3 * luma.shape[1]))
    return image


# These functions work alike on one pixel's numbers in the loops, and on arrays of them in NumPy.


@inner
def _luma(red: Any, green: Any, blue: Any) -> Any:
    """With the weights of ITU-R BT.601, in 15 bits."""
    return np.uint32(np.uint32(red) * 9798 + np.uint32(green) * 19235 + np.uint32(blue) * 3735 + 2**14) >> 15


@inner
def _rounded(level: Any) -> Any:
    return np.int32(np.minimum(np.maximum(level + np.float32(0.5), np.float32(0)), np.float32(255)))


@inner
def _stretched(level: Any, black: float, gain: float) -> Any:
    return _rounded((np.float32(level) - np.float32(black)) * np.float32(gain))


@inner
def _mixed(luma: Any, blue: Any, red: Any, weights: tuple[Any, ...]) -> Any:
    chroma = np.float32(blue) * weights[1] + np.float32(red) * weights[2]
    return _rounded(np.float32(luma) * weights[0] + chroma + weights[3])


def _grey_at_once(rows: np.ndarray, grey: np.ndarray) -> None:
    grey[:] = _luma(rows[:, 0::3], rows[:, 1::3], rows[:, 2::3])


@compiled_loop(_grey_at_once)
def _grey(rows: np.ndarray, grey: np.ndarray) -> None:
    for row in range(len(grey)):
        line, out = np.ascontiguousarray(rows[row]), grey[row]
        for column in range(len(out)):
            out[column] = _luma(line[3 * column], line[3 * column + 1], line[3 * column + 2])


def _stretch_at_once(levels: np.ndarray, black: float, gain: float, grey: np.ndarray) -> None:
    grey[:] = _stretched(levels, black, gain)


@compiled_loop(_stretch_at_once)
def _stretch(levels: np.ndarray, black: float, gain: float, grey: np.ndarray) -> None:
    for row in range(len(grey)):
        line, out = np.ascontiguousarray(levels[row]), grey[row]
        for column in range(len(out)):
            out[column] = _stretched(line[column], black, gain)


def _enlarge_at_once(plane: np.ndarray, large: np.ndarray) -> None:
    across, down = plane.shape[1] / large.shape[1], len(plane) / len(large)
    to_plane = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
    large[:] = warped(plane.astype(np.float32), to_plane, large.shape[1], len(large)) + 0.5


@compiled_loop(_enlarge_at_once)
def _enlarge(plane: np.ndarray, large: np.ndarray) -> None:
    """Where it doubles, a pixel takes three parts of its own sample to one of the next."""
    height, width = plane.shape
    line = np.empty(width + 2, np.uint16)
    for row in range(len(large)):
        own = other = row
        if len(large) > height:
            own, other = row // 2, min(max(row // 2 + 2 * (row % 2) - 1, 0), height - 1)
        near, far, out = np.ascontiguousarray(plane[own]), np.ascontiguousarray(plane[other]), large[row]
        for column in range(width):
            line[column + 1] = 3 * near[column] + far[column]
        line[0], line[width + 1] = line[1], line[width]
        if len(out) > width:
            for column in range(width):
                out[2 * column] = (3 * line[column + 1] + line[column] + 8) >> 4
                out[2 * column + 1] = (3 * line[column + 1] + line[column + 2] + 8) >> 4
        else:
            for column in range(width):
                out[column] = (line[column + 1] + 2) >> 2


def _rgb_at_once(luma: np.ndarray, blue: np.ndarray, red: np.ndarray, matrix: np.ndarray, rows: np.ndarray) -> None:
    for channel, weights in enumerate(matrix):
        rows[:, channel::3] = _mixed(luma, blue, red, weights)


@compiled_loop(_rgb_at_once)
def _rgb(luma: np.ndarray, blue: np.ndarray, red: np.ndarray, matrix: np.ndarray, rows: np.ndarray) -> None:
    to_red, to_green, to_blue = _row(matrix, 0), _row(matrix, 1), _row(matrix, 2)
    for row in range(len(rows)):
        y, u, v = np.ascontiguousarray(luma[row]), np.ascontiguousarray(blue[row]), np.ascontiguousarray(red[row])
        out = rows[row]
        for column in range(len(y)):
            out[3 * column] = _mixed(y[column], u[column], v[column], to_red)
            out[3 * column + 1] = _mixed(y[column], u[column], v[column], to_green)
            out[3 * column + 2] = _mixed(y[column], u[column], v[column], to_blue)


@inner
def _row(matrix: np.ndarray, row: int) -> tuple[Any, ...]:
    """As a tuple, which the loop can keep in registers."""
    return matrix[row, 0], matrix[row, 1], matrix[row, 2], matrix[row, 3]
