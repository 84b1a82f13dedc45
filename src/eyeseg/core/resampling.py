"""Scales, turns and samples pictures. A pixel's centre lies at whole coordinates.

In the loops, `channels` is a tuple with an item for each channel. Its length is then part of its type, so the compiler
unrolls them.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from eyeseg.core.filters import blurred, mirrored
from eyeseg.core.jit import compiled_loop, inner

BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16
BAND_PX = 2**15  # NumPy warps so many pixels at a time, so that its temporary arrays stay in the processor's cache.
WORDS: dict[int, np.dtype] = {1: np.dtype("<u2"), 3: np.dtype("<u4")}  # by the number of channels
WHOLE = 2048  # a weight of 1, in fixed point


def halved(image: np.ndarray) -> np.ndarray:
    """The mean of each 2×2 block. A last odd row or column is left out."""
    rows, channels = image.reshape(len(image), -1), _channels(image)
    half = np.empty((len(image) // 2, image.shape[1] // 2, *image.shape[2:]), image.dtype)
    if image.dtype != np.uint8:
        return warped(image, np.array([[2, 0, 0.5], [0, 2, 0.5]]), half.shape[1], len(half))
    _halve(rows, channels, half.reshape(len(half), half.shape[1] * len(channels)))
    return half


def pyramid_down(grey: np.ndarray) -> np.ndarray:
    """The next level of a Gaussian pyramid: every second pixel of every second row, after a 5×5 binomial blur."""
    small = np.empty(((len(grey) + 1) // 2, (grey.shape[1] + 1) // 2), np.uint8)
    _reduce(np.ascontiguousarray(grey), small)
    return small


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """An 8-bit picture by bilinear interpolation, which aliases if it shrinks by more than half."""
    if image.shape[:2] == (2 * height, 2 * width):
        return halved(image)
    if min(image.shape[:2]) < 2:
        image = padded(image, 0, len(image) < 2, 0, image.shape[1] < 2)
    channels, scaled = _channels(image), np.empty((height, width, *image.shape[2:]), np.uint8)
    columns, rows = _taps(image.shape[1], width), _taps(len(image), height)
    _resize(_words(image), image.shape[1], channels, columns, rows, scaled.reshape(height, -1))
    return scaled


def shrunk(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Each pixel is the mean of the area that it covers."""
    means = _area_means(_area_means(image, height).swapaxes(0, 1), width).swapaxes(0, 1)
    return np.ascontiguousarray(means + 0.5 if image.dtype == np.uint8 else means, image.dtype)


def warped(image: np.ndarray, to_image: np.ndarray, width: int, height: int) -> np.ndarray:
    """A window by bilinear interpolation, given the 2×3 map from its pixels. The image's edge repeats."""
    if min(image.shape[:2]) < 2:
        image = padded(image, 0, 1, 0, 1)
    channels = _channels(image)
    if image.dtype != np.uint8 or len(channels) not in WORDS:
        x, y = (a * np.arange(width) + b * np.arange(height)[:, None] + c for a, b, c in to_image)
        levels = _interpolated(image, x.astype(np.float32), y.astype(np.float32))
        return (levels + 0.5 if image.dtype == np.uint8 else levels).astype(image.dtype)
    window = np.empty((height, width, *image.shape[2:]), np.uint8)
    _warp(_words(image), image.shape[:2], channels, to_image.astype(np.float32, "C"), window.reshape(height, -1))
    return window


def sampled(planes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Floats at a grid of complex places, by bilinear interpolation. They are 0 outside the planes."""
    framed = np.zeros((len(planes) + 2, planes.shape[1] + 2, *planes.shape[2:]), np.float32)
    framed[1:-1, 1:-1] = planes
    return _interpolated(framed, places.real.astype(np.float32) + 1, places.imag.astype(np.float32) + 1)


def padded(image: np.ndarray, top: int, bottom: int, left: int, right: int) -> np.ndarray:
    """With its edge repeated. This takes a fifth of the time of `np.pad`."""
    low, far = top + len(image), left + image.shape[1]
    canvas = np.empty((low + bottom, far + right, *image.shape[2:]), image.dtype)
    canvas[top:low, :left], canvas[top:low, left:far], canvas[top:low, far:] = image[:, :1], image, image[:, -1:]
    canvas[:top], canvas[low:] = canvas[top], canvas[low - 1]
    return canvas


def _channels(image: np.ndarray) -> tuple[int, ...]:
    return (0,) * (image.shape[2] if image.ndim == 3 else 1)


def _words(image: np.ndarray) -> np.ndarray:
    """A word starts at each byte, so that one load fetches two grey pixels, or all of an RGB one."""
    word = WORDS[len(_channels(image))]
    return np.ndarray(image.size - word.itemsize + 1, word, np.ascontiguousarray(image), strides=(1,))


@lru_cache(maxsize=64)
def _taps(size: int, count: int) -> np.ndarray:
    """For each of so many even places along an axis, the pixel before it and the weight of the next."""
    first, share = _cell(((np.arange(count) + 0.5) * (size / count) - 0.5).astype(np.float32), size)
    return np.array([first, np.rint(share * WHOLE)], np.int32)


def _area_means(rows: np.ndarray, count: int) -> np.ndarray:
    """Of so many equal bands. A row that a band's edge cuts counts in part."""
    edges = np.linspace(0, len(rows), count + 1)
    means = np.zeros((count, *rows.shape[1:]), np.float32)
    for step in range(int(edges[1]) + 2):
        row = edges[:-1].astype(int) + step
        share = (np.minimum(row + 1, edges[1:]) - np.maximum(row, edges[:-1])).clip(0) / edges[1]
        means += rows.take(row, 0, mode="clip") * share.astype(np.float32).reshape(-1, *[1] * (rows.ndim - 1))
    return means


def _interpolated(image: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    planes = np.ascontiguousarray(image, np.float32).reshape(*image.shape[:2], -1)
    levels = np.empty((*x.shape, *image.shape[2:]), np.float32)
    _interpolate(planes, x.ravel(), y.ravel(), levels.reshape(x.size, -1))
    return levels


# These functions work alike on one pixel's numbers in the loops, and on arrays of them in NumPy.


@inner
def _mean_of_four(a: Any, b: Any, c: Any, d: Any) -> Any:
    return (np.uint16(a) + b + c + d + 2) >> 2


@inner
def _cell(at: Any, size: int) -> tuple[Any, Any]:
    """The first of the two pixels around a place on one axis, and the share of the second."""
    at = np.fmin(np.fmax(at, np.float32(0)), np.float32(size - 1))
    first = np.int32(np.minimum(at, np.float32(size - 2)))
    return first, at - np.float32(first)


@inner
def _bilinear(a: Any, b: Any, c: Any, d: Any, across: Any, down: Any) -> Any:
    """From the upper pair of pixels and the lower one."""
    above, below = a + (b - a) * across, c + (d - c) * across
    return above + (below - above) * down


@inner
def _byte(word: Any, index: int) -> Any:
    return np.int32((word >> 8 * index) & 255)


@inner
def _level(a: Any, b: Any, c: Any, d: Any, channel: int, across: Any, down: Any) -> Any:
    """From four words. Those of the right-hand pixels start one byte early, so that none reaches past the image."""
    a, b = np.float32(_byte(a, channel)), np.float32(_byte(b, channel + 1))
    c, d = np.float32(_byte(c, channel)), np.float32(_byte(d, channel + 1))
    return np.int32(np.rint(_bilinear(a, b, c, d, across, down)))


@inner
def _fixed_level(a: Any, b: Any, c: Any, d: Any, channel: int, across: Any, down: Any) -> Any:
    """The same in fixed point, which rounds as OpenCV's `resize` does."""
    left, up = np.uint16(WHOLE - across), np.uint16(WHOLE - down)
    above = np.uint16((_byte(a, channel) * left + _byte(b, channel + 1) * np.uint16(across)) >> 4)
    below = np.uint16((_byte(c, channel) * left + _byte(d, channel + 1) * np.uint16(across)) >> 4)
    return (np.uint16(np.uint32(above) * up >> 16) + np.uint16(np.uint32(below) * np.uint16(down) >> 16) + 2) >> 2


@inner
def _gather(words: np.ndarray, starts: np.ndarray, line: int, channels: tuple[int, ...], corners: np.ndarray) -> None:
    """The four words around each place, in a pass of its own, so that the others can use vector instructions."""
    side, below = np.uint64(len(channels) - 1), np.uint64(line)
    for column in range(len(starts)):
        start = np.uint64(starts[column])
        corners[0, column], corners[2, column] = words[start], words[start + below]
        if len(channels) > 1:
            corners[1, column], corners[3, column] = words[start + side], words[start + below + side]


def _gathered(words: np.ndarray, starts: np.ndarray, line: int, count: int) -> list[np.ndarray]:
    return [words[starts + (below + side)] for below in (0, line) for side in (0, count - 1)]


def _halve_at_once(rows: np.ndarray, channels: tuple[int, ...], half: np.ndarray) -> None:
    blocks = rows[: 2 * len(half), : 2 * half.shape[1]].reshape(len(half), 2, -1, 2, len(channels))
    half[:] = _mean_of_four(*(blocks[:, row, :, column] for row in (0, 1) for column in (0, 1))).reshape(half.shape)


@compiled_loop(_halve_at_once)
def _halve(rows: np.ndarray, channels: tuple[int, ...], half: np.ndarray) -> None:
    count = len(channels)
    for row in range(len(half)):
        above, below, out = np.ascontiguousarray(rows[2 * row]), np.ascontiguousarray(rows[2 * row + 1]), half[row]
        for column in range(len(out) // count):
            for channel in range(count):
                # An unsigned index cannot count from the end, so the compiler needs no test for that.
                left, right = np.uint64(2 * column * count + channel), np.uint64((2 * column + 1) * count + channel)
                out[column * count + channel] = _mean_of_four(above[left], above[right], below[left], below[right])


def _reduce_at_once(grey: np.ndarray, small: np.ndarray) -> None:
    small[:] = blurred(grey, BINOMIAL, BINOMIAL)[::2, ::2] + 0.5


@compiled_loop(_reduce_at_once)
def _reduce(grey: np.ndarray, small: np.ndarray) -> None:
    height, width = grey.shape
    line = np.empty(width + 4, np.uint16)
    for row in range(len(small)):
        a, b = grey[mirrored(2 * row - 2, height)], grey[mirrored(2 * row - 1, height)]
        c, d, e = grey[2 * row], grey[mirrored(2 * row + 1, height)], grey[mirrored(2 * row + 2, height)]
        for at in range(width):
            line[at + 2] = _binomial(a[at], b[at], c[at], d[at], e[at])
        for at in (-2, -1, width, width + 1):
            line[at + 2] = line[mirrored(at, width) + 2]
        out = small[row]
        for at in range(len(out)):
            total = _binomial(line[2 * at], line[2 * at + 1], line[2 * at + 2], line[2 * at + 3], line[2 * at + 4])
            out[at] = (total + 128) >> 8


@inner
def _binomial(a: int, b: int, c: int, d: int, e: int) -> int:
    return a + e + 4 * (b + d) + 6 * c


def _warp_at_once(
    words: np.ndarray, shape: tuple[int, int], channels: tuple[int, ...], to_image: np.ndarray, window: np.ndarray
) -> None:
    count, band = len(channels), max(BAND_PX // window.shape[1], 1)
    columns, rows = np.arange(window.shape[1] // count, dtype=np.float32), np.arange(len(window), dtype=np.float32)
    for first in range(0, len(window), band):
        x, y = (a * columns + (b * rows[first : first + band, None] + c) for a, b, c in to_image)
        (left, across), (top, down) = _cell(x, shape[1]), _cell(y, shape[0])
        start = (top * shape[1] + left).astype(np.intp) * count
        a, b, c, d = _gathered(words, start, shape[1] * count, count)
        for channel in range(count):
            window[first : first + band, channel::count] = _level(a, b, c, d, channel, across, down)


@compiled_loop(_warp_at_once)
def _warp(
    words: np.ndarray, shape: tuple[int, int], channels: tuple[int, ...], to_image: np.ndarray, window: np.ndarray
) -> None:
    count, width = len(channels), window.shape[1] // len(channels)
    starts, across, down = np.empty(width, np.uint32), np.empty(width, np.float32), np.empty(width, np.float32)
    corners, x_step, y_step = np.empty((4, width), np.uint32), to_image[0, 0], to_image[1, 0]
    a, b, c, d = corners[0], corners[int(count > 1)], corners[2], corners[2 + int(count > 1)]
    for row in range(len(window)):
        x, y = to_image[0, 1] * np.float32(row) + to_image[0, 2], to_image[1, 1] * np.float32(row) + to_image[1, 2]
        for column in range(width):
            left, across[column] = _cell(x_step * np.float32(np.int32(column)) + x, shape[1])
            top, down[column] = _cell(y_step * np.float32(np.int32(column)) + y, shape[0])
            starts[column] = (top * shape[1] + left) * count
        _gather(words, starts, shape[1] * count, channels, corners)
        out = window[row]
        for at in range(width):
            for channel in range(count):
                out[at * count + channel] = _level(a[at], b[at], c[at], d[at], channel, across[at], down[at])


def _resize_at_once(
    words: np.ndarray, width: int, channels: tuple[int, ...], columns: np.ndarray, rows: np.ndarray, scaled: np.ndarray
) -> None:
    count, band = len(channels), max(BAND_PX // scaled.shape[1], 1)
    for first in range(0, len(scaled), band):
        top, down = rows[:, first : first + band, None]
        a, b, c, d = _gathered(words, (top * width + columns[0]).astype(np.intp) * count, width * count, count)
        for channel in range(count):
            scaled[first : first + band, channel::count] = _fixed_level(a, b, c, d, channel, columns[1], down)


@compiled_loop(_resize_at_once)
def _resize(
    words: np.ndarray, width: int, channels: tuple[int, ...], columns: np.ndarray, rows: np.ndarray, scaled: np.ndarray
) -> None:
    count, lefts, across = len(channels), columns[0], columns[1]
    starts, corners = np.empty(len(lefts), np.uint32), np.empty((4, len(lefts)), np.uint32)
    a, b, c, d = corners[0], corners[int(count > 1)], corners[2], corners[2 + int(count > 1)]
    for row in range(len(scaled)):
        top, down, out = rows[0, row], rows[1, row], scaled[row]
        for at in range(len(starts)):
            starts[at] = (top * width + lefts[at]) * count
        _gather(words, starts, width * count, channels, corners)
        for at in range(len(starts)):
            for channel in range(count):
                out[at * count + channel] = _fixed_level(a[at], b[at], c[at], d[at], channel, across[at], down)


def _interpolate_at_once(planes: np.ndarray, x: np.ndarray, y: np.ndarray, levels: np.ndarray) -> None:
    (left, across), (top, down) = _cell(x, planes.shape[1]), _cell(y, len(planes))
    a, b, c, d = (planes[top + row, left + column] for row in (0, 1) for column in (0, 1))
    levels[:] = _bilinear(a, b, c, d, across[:, None], down[:, None])


@compiled_loop(_interpolate_at_once)
def _interpolate(planes: np.ndarray, x: np.ndarray, y: np.ndarray, levels: np.ndarray) -> None:
    for index in range(len(x)):
        (left, across), (top, down) = _cell(x[index], planes.shape[1]), _cell(y[index], len(planes))
        for plane in range(planes.shape[2]):
            a, b = planes[top, left, plane], planes[top, left + 1, plane]
            c, d = planes[top + 1, left, plane], planes[top + 1, left + 1, plane]
            levels[index, plane] = _bilinear(a, b, c, d, across, down)
