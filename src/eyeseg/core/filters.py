"""Filters and statistics of pictures. Past its edge, a picture is mirrored about its outermost pixels."""

from functools import lru_cache

import cv2
import numpy as np


@lru_cache(maxsize=256)
def gaussian_kernel(sigma: float, reach: int | None = None) -> np.ndarray:
    """It reaches so many pixels to each side, by default four standard deviations."""
    size = round(8 * sigma + 1) | 1 if reach is None else 2 * reach + 1
    return cv2.getGaussianKernel(size, sigma, cv2.CV_32F).ravel()


def blurred(grey: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """As 32-bit floats, by a separable filter whose kernels are of odd length."""
    return cv2.sepFilter2D(grey, cv2.CV_32F, across, down)


def best_correlation(grey: np.ndarray, template: np.ndarray) -> float:
    """The highest normalised cross-correlation, over all the places at which the template fits in the picture."""
    return float(cv2.matchTemplate(grey, template, cv2.TM_CCOEFF_NORMED).max())


def means_and_spreads(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of each channel of an 8-bit picture."""
    means, spreads = cv2.meanStdDev(image)
    return means.ravel(), spreads.ravel()
