"""Decides which pixels of a patch are the opening, the iris and the pupil."""

import math
from typing import NamedTuple

import numpy as np

from eyeseg.compiled import compiled, inner
from eyeseg.measure.contour import IRIS, OPENING, PUPIL, SKIN, Bounds, Contour, fill, main_contour, outline_of
from eyeseg.measure.lids import Lids, measure_lids

# In the patch's pixels, where an eye is about 91 wide.
MIN_AREAS = (20, 25, 2)
LASH_LINE_APERTURE = 16  # any wider, and narrow or blurred eyes in the held-out photos count as shut
SURE_LOGIT = 2.2  # a chance of 0.9


class Blob(NamedTuple):
    outline: np.ndarray
    free: np.ndarray  # those of its points that are its own edge, and not a lid's or the frame's
    area: int  # 0 if it does not show
    bounds: Bounds


class Blobs(NamedTuple):
    depth: np.ndarray  # of each pixel, from OUT_OF_FRAME to PUPIL
    clear: np.ndarray  # 1 in the opening, but not next to a lid
    lids: Lids
    opening: Blob
    iris: Blob
    pupil: Blob
    opening_overlap: float  # the IoU that the network's own probabilities lead one to expect
    pupil_overlap: float


@compiled
def nested_blobs(logits: np.ndarray, origin: complex, step: complex, height: int, width: int) -> Blobs:
    """The opening, the iris within it and the pupil within that, as far as each shows in a frame of this size."""
    depth, clear = np.zeros(logits.shape[1:], np.uint8), np.zeros(logits.shape[1:], np.uint8)
    whole = Bounds(0, 0, logits.shape[2], logits.shape[1])
    _mark_frame(depth, origin, step, height, width)
    contour = main_contour(logits[0], depth, SKIN, whole, MIN_AREAS[0])
    _mark_clear(clear, contour)
    opening = _blob(contour, logits[0], depth, clear, OPENING)
    lids = measure_lids(contour, opening.outline, logits[0])
    iris = _nested(logits, depth, clear, IRIS, opening.bounds)
    pupil = _nested(logits, depth, clear, PUPIL, iris.bounds)
    # The lashes of a shut eye pass for a slit of it, but never surely.
    if lids.aperture < LASH_LINE_APERTURE:
        nothing = Blob(iris.outline[:0], iris.free[:0], 0, iris.bounds)
        if not _is_sure(logits[0], depth, OPENING, opening.bounds):
            opening, iris, pupil = nothing, nothing, nothing
        elif not _is_sure(logits[1], depth, IRIS, iris.bounds):
            iris, pupil = nothing, nothing
    opening_overlap = _expected_overlap(logits[0], whole, 4) if opening.area else 0.0
    pupil_overlap = _expected_overlap(logits[2], iris.bounds, 1) if pupil.area else 0.0
    return Blobs(depth, clear, lids, opening, iris, pupil, opening_overlap, pupil_overlap)


@inner
def _nested(logits: np.ndarray, depth: np.ndarray, clear: np.ndarray, value: int, bounds: Bounds) -> Blob:
    region = value - OPENING
    if region >= len(logits):  # the model lacks this class
        region, bounds = 0, Bounds(0, 0, 0, 0)
    contour = main_contour(logits[region], depth, value - 1, bounds, MIN_AREAS[region])
    return _blob(contour, logits[region], depth, clear, value)


@inner
def _blob(contour: Contour, logits: np.ndarray, depth: np.ndarray, clear: np.ndarray, value: int) -> Blob:
    outline, level, is_clear = outline_of(contour, logits), logits.ravel(), clear.ravel()
    free, count = np.empty_like(outline), 0
    for index in range(len(outline)):
        if level[contour.outside[index]] <= 0 and is_clear[contour.outside[index]]:
            free[count] = outline[index]
            count += 1
    return Blob(outline, free[:count], contour.area, fill(depth, contour, value))


@inner
def _mark_frame(depth: np.ndarray, origin: complex, step: complex, height: int, width: int) -> None:
    for row in range(1, len(depth) - 1):
        start, first, last = origin + step * complex(0, row), 1.0, depth.shape[1] - 2.0
        for at, slope, size in ((start.real, step.real, width), (start.imag, step.imag, height)):
            slope = slope if slope else 1e-12
            one, other = (-0.5 - at) / slope, (size - 0.5 - at) / slope
            first, last = max(first, min(one, other)), min(last, max(one, other))
        if first <= last:
            depth[row, math.ceil(first) : math.floor(last) + 1] = SKIN


@inner
def _mark_clear(clear: np.ndarray, opening: Contour) -> None:
    fill(clear, opening, SKIN)
    flat, width = clear.ravel(), clear.shape[1]
    for index in range(len(opening.inside)):
        pixel = int(opening.inside[index])
        beside = width if abs(opening.outside[index] - pixel) == 1 else 1
        flat[pixel - beside] = flat[pixel] = flat[pixel + beside] = 0


@inner
def _is_sure(logits: np.ndarray, depth: np.ndarray, value: int, bounds: Bounds) -> bool:
    count = 0
    for row in range(bounds.top, bounds.bottom):
        for column in range(bounds.left, bounds.right):
            if depth[row, column] >= value and logits[row, column] > SURE_LOGIT:
                count += 1
    return count >= MIN_AREAS[value - OPENING]


@inner
def _expected_overlap(logits: np.ndarray, bounds: Bounds, column_step: int) -> float:
    hits, union = 0.0, 1e-9
    for row in range(bounds.top, bounds.bottom):
        for column in range(bounds.left + row % column_step, bounds.right, column_step):
            logit = float(logits[row, column])
            if logit > 0:
                hits, union = hits + (1 / (1 + math.exp(-logit)) if logit < 8 else 1.0), union + 1
            elif logit > -4:
                union += 1 / (1 + math.exp(-logit))
    return hits / union
