"""Grey or RGB pictures as the bytes of a file."""

import cv2
import numpy as np


def png_bytes(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image if image.ndim == 2 else image[..., ::-1])[1].tobytes()


def jpeg_bytes(image: np.ndarray, quality: int) -> bytes:
    pixels = image if image.ndim == 2 else image[..., ::-1]
    return cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()
