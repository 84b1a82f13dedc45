"""A frame, and the one pixel format that the rest of eyeseg reads."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from eyeseg.errors import InputError

MAX_PIXELS = 150_000_000


@dataclass(frozen=True, slots=True)
class Frame:
    image: np.ndarray  # 8 bits, (height, width) or (height, width, 3) in RGB order, as a viewer shows it
    number: int
    time_s: float | None
    source: Path


@dataclass(frozen=True, slots=True)
class Unreadable:
    """Stands in the place of what could not be decoded."""

    error: InputError
    number: int
    time_s: float | None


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
    low, high = float(array.min()), float(array.max())
    if not np.isfinite(low + high):
        raise ValueError("expected finite pixel values, but some are NaN or infinite")
    low = min(low, 0)
    # Cameras put 10 or 12 bits in 16, so white is taken from the bits in use. Floats may overshoot 1 a little.
    white = (
        max(high - low, 1) if array.dtype.kind == "f" and high < 16 else 2 ** max(int(high - low).bit_length(), 8) - 1
    )
    return cv2.convertScaleAbs(array.astype(np.float32), alpha=255 / white, beta=-low * 255 / white)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width}×{height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")
