"""Filters and statistics of pictures. Past its edge, a picture is mirrored about its outermost pixels."""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eyeseg.core.jit import compiled_loop, inner


@lru_cache(maxsize=256)
def gaussian_kernel(sigma: float, reach: int | None = None) -> np.ndarray:
    """It reaches so many pixels to each side, by default four standard deviations."""
    reach = round(8 * sigma + 1) // 2 if reach is None else reach
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(sigma, 1e-3)) ** 2)
    return (weights / weights.sum()).astype(np.float32)


def blurred(grey: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """As 32-bit floats, by a separable filter whose kernels are of odd length."""
    smooth = np.empty(grey.shape, np.float32)
    smooth[:] = grey
    _blur(smooth, across, down)
    return smooth


def best_correlation(grey: np.ndarray, template: np.ndarray) -> float:
    """The highest normalised cross-correlation, over all the places at which the template fits in the picture."""
    windows = sliding_window_view(grey - grey.mean(), template.shape).reshape(-1, template.size)
    pattern = (template - template.mean()).ravel()
    spreads = np.einsum("ij,ij->i", windows, windows) - np.einsum("ij->i", windows) ** 2 / template.size
    return float((windows @ pattern / np.sqrt(np.maximum(spreads * (pattern @ pattern), 1e-12))).max())


def means_and_spreads(image: np.ndarray) -> tuple[list[float], list[float]]:
    """The mean and the standard deviation of each channel of an 8-bit picture."""
    channels, count = image.shape[2] if image.ndim == 3 else 1, len(image) * image.shape[1]
    totals = np.empty((2, channels), np.int64)
    _total(image.flatten(), (0,) * channels, totals)
    sums, squares = totals.tolist()
    spreads = [math.sqrt(square * count - one * one) / count for one, square in zip(sums, squares, strict=True)]
    return [one / count for one in sums], spreads


@inner
def mirrored(index: int, size: int) -> int:
    while size > 1 and not 0 <= index < size:
        index = -index if index < 0 else 2 * size - 2 - index
    return index if size > 1 else 0


def _blur_at_once(grey: np.ndarray, across: np.ndarray, down: np.ndarray) -> None:
    for rows, kernel in ((grey, down), (grey.T, across)):
        reach = len(kernel) // 2
        framed = rows[[mirrored(row, len(rows)) for row in range(-reach, len(rows) + reach)]]
        rows[:] = sum(weight * framed[tap : tap + len(rows)] for tap, weight in enumerate(kernel))


@compiled_loop(_blur_at_once)
def _blur(grey: np.ndarray, across: np.ndarray, down: np.ndarray) -> None:
    """In place. The rows lie end to end with their margins, so that each weight is applied in one long loop."""
    (height, width), side, top = grey.shape, len(across) // 2, len(down) // 2
    line = width + 2 * side
    framed = np.empty((height + 2 * top) * line, np.float32)
    for row in range(height + 2 * top):
        source, start = mirrored(row - top, height), row * line + side
        for column in range(width):
            framed[np.uint64(start + column)] = grey[np.uint64(source), column]
        for column in range(1, side + 1):
            framed[start - column] = grey[source, mirrored(-column, width)]
            framed[start + width - 1 + column] = grey[source, mirrored(width - 1 + column, width)]
    smooth = _filtered(_filtered(framed, down, line), across, 1)
    for row in range(height):
        for column in range(width):
            grey[row, column] = smooth[np.uint64(row * line + column)]


@inner
def _filtered(values: np.ndarray, kernel: np.ndarray, step: int) -> np.ndarray:
    sums = np.zeros(len(values) - (len(kernel) - 1) * step, np.float32)
    for tap in range(len(kernel)):
        weight = kernel[tap]
        for index in range(len(sums)):
            sums[index] += weight * values[np.uint64(index + tap * step)]
    return sums


def _total_at_once(levels: np.ndarray, channels: tuple[int, ...], totals: np.ndarray) -> None:
    planes = levels.reshape(-1, len(channels)).T.astype(np.int64, "C")
    totals[:] = planes.sum(1), (planes * planes).sum(1)


@compiled_loop(_total_at_once)
def _total(levels: np.ndarray, channels: tuple[int, ...], totals: np.ndarray) -> None:
    for channel in range(len(channels)):
        total = squares = np.int64(0)
        for pixel in range(len(levels) // len(channels)):
            level = np.int64(levels[np.uint64(pixel * len(channels) + channel)])
            total, squares = total + level, squares + level * level
        totals[0, channel], totals[1, channel] = total, squares
