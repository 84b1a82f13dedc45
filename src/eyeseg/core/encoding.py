"""Grey or RGB pictures as the bytes of a file."""

import zlib
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image


def png_bytes(image: np.ndarray) -> bytes:
    return _saved(image, "PNG", compress_level=1, compress_type=zlib.Z_RLE)


def jpeg_bytes(image: np.ndarray, quality: int) -> bytes:
    return _saved(image, "JPEG", quality=quality)


def _saved(image: np.ndarray, kind: str, **settings: Any) -> bytes:
    Image.fromarray(image).save(file := BytesIO(), kind, **settings)
    return file.getvalue()
