"""Scales, turns and samples pictures. A pixel's centre lies at whole coordinates."""

import cv2
import numpy as np


def halved(image: np.ndarray) -> np.ndarray:
    """The mean of each 2×2 block of an 8-bit picture."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def pyramid_down(grey: np.ndarray) -> np.ndarray:
    """The next level of a Gaussian pyramid: every second pixel of every second row, after a 5×5 binomial blur."""
    return cv2.pyrDown(grey)


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """An 8-bit picture by bilinear interpolation, which aliases if it shrinks by more than half."""
    return cv2.resize(image, (width, height))


def shrunk(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """An 8-bit picture, in which each pixel is the mean of the area that it covers."""
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def warped(image: np.ndarray, to_image: np.ndarray, width: int, height: int) -> np.ndarray:
    """A window by bilinear interpolation, given the 2×3 map from its pixels. The image's edge repeats."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def sampled(planes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Floats at a grid of complex places, by bilinear interpolation. They are 0 outside the planes."""
    return cv2.remap(planes, places.real.astype(np.float32), places.imag.astype(np.float32), cv2.INTER_LINEAR)


def padded(image: np.ndarray, top: int, bottom: int, left: int, right: int) -> np.ndarray:
    """With its edge repeated."""
    return cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_REPLICATE)
