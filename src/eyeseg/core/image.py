"""The one pixel format that the rest of eyeseg reads."""

from dataclasses import replace

import numpy as np

from eyeseg.core.colour import grey_of_rgb, stretched
from eyeseg.core.filters import means_and_spreads
from eyeseg.core.yuv import Planes

MAX_PIXELS = 150_000_000
OVER_LIMIT = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
Pixels = np.ndarray | Planes  # 8 bits, (height, width) or (height, width, 3) in RGB order, as a viewer shows it


def to_image(array: np.ndarray) -> np.ndarray:
    """Grey, RGB or RGBA of any depth, as 8 bits without alpha."""
    if array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size or array.dtype.kind not in "uif":
        raise ValueError(
            "expected integers or floats in the shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {array.dtype} in the shape {array.shape}"
        )
    check_size(array.shape[1], array.shape[0])
    if array.ndim == 3:
        array = array[..., :3] if array.shape[2] >= 3 else array[..., 0]
    if array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    values = array.astype(np.float32)
    if not np.isfinite(values.sum(dtype=float)):
        raise ValueError("expected finite pixel values, but some are NaN or infinite")
    # Cameras put 10 or 12 bits in 16, so white is taken from the bits in use, but not by a few hot pixels.
    sample = np.sort(values.ravel()[:: values.size // 20_000 | 1])
    low, high = min(float(values.min()), 0), float(sample[-1 - len(sample) // 1000])
    unit = array.dtype.kind == "f" and high < 2  # floats from 0 to 1 may overshoot a little
    white = 1 - low if unit else 2 ** max(int(high - low).bit_length(), 8) - 1
    return stretched(values.reshape(len(values), -1), low, white).reshape(values.shape)


def to_grey(image: Pixels) -> np.ndarray:
    if isinstance(image, Planes):
        return image.grey()
    return image if image.ndim == 2 else grey_of_rgb(image)


def mean_grey(image: Pixels) -> float:
    """From 0 to 255, of about 50 evenly spaced rows."""
    rows = slice(None, None, image.shape[0] // 50 | 1)
    sample = replace(image, luma=image.luma[rows]) if isinstance(image, Planes) else image[rows]
    return means_and_spreads(to_grey(sample))[0][0]


def colourless(image: Pixels) -> Pixels:
    """For a caller that will take `to_grey` of a window. It spares a decoder's planes the conversion to RGB."""
    return replace(image, chroma=()) if isinstance(image, Planes) else image


def to_rgb(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else np.stack([image] * 3, 2)


def turned(array: np.ndarray, matrix: tuple[int, int, int, int]) -> np.ndarray:
    """With the matrix (a, b, c, d), a stored pixel (x, y) is shown at (ax + cy, bx + dy). Only right angles count."""
    a, b, c, d = matrix
    if abs(b) > abs(a):
        array, a, d = array.swapaxes(0, 1), c, b
    return array[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width}×{height} pixels is {OVER_LIMIT}")
