"""Decides which pixels of a patch are the opening, the iris and the pupil."""

import math
from typing import NamedTuple

import numpy as np

from eyeseg.core.jit import compiled, inner
from eyeseg.measure.contour import IRIS, OPENING, PUPIL, SKIN, Bounds, Contour, fill, main_contour, outline_of
from eyeseg.measure.lids import Lids, measure_lids

# In the patch's pixels, where an eye is about 91 wide.
MIN_AREAS = (20, 25, 2)
LASH_LINE_APERTURE = 16  # any wider, and narrow or blurred eyes in the held-out photos count as shut
SURE_LOGIT = 2.2  # a chance of 0.9


class Component(NamedTuple):
    outline: np.ndarray
    unoccluded_points: np.ndarray  # those of its points that are its own edge, and not a lid's or the frame's
    area: int  # 0 if it does not show
    bounds: Bounds


class Components(NamedTuple):
    label_map: np.ndarray  # of each pixel, from OUT_OF_FRAME to PUPIL
    eroded_opening: np.ndarray  # 1 in the opening, but not next to a lid
    lids: Lids
    opening: Component
    iris: Component
    pupil: Component
    opening_area: float  # within its outline
    opening_iou: float  # the IoU that the network's own probabilities lead one to expect
    iris_iou: float
    pupil_iou: float


@compiled
def nested_components(logits: np.ndarray, origin: complex, step: complex, height: int, width: int) -> Components:
    """The opening, the iris within it and the pupil within that, as far as each shows in a frame of this size."""
    label_map, eroded_opening = np.zeros(logits.shape[1:], np.uint8), np.zeros(logits.shape[1:], np.uint8)
    whole = Bounds(0, 0, logits.shape[2], logits.shape[1])
    _mark_frame(label_map, origin, step, height, width)
    contour = main_contour(logits[0], label_map, SKIN, whole, MIN_AREAS[0])
    _mark_eroded(eroded_opening, contour)
    opening = _component(contour, logits[0], label_map, eroded_opening, OPENING)
    lids = measure_lids(contour, opening.outline, logits[0])
    iris = _nested(logits, label_map, eroded_opening, IRIS, opening.bounds)
    pupil = _nested(logits, label_map, eroded_opening, PUPIL, iris.bounds)
    # The lashes of a shut eye pass for a slit of it, but never surely.
    if lids.aperture < LASH_LINE_APERTURE:
        nothing = Component(iris.outline[:0], iris.unoccluded_points[:0], 0, iris.bounds)
        if not _is_sure(logits[0], label_map, OPENING, opening.bounds):
            opening, iris, pupil = nothing, nothing, nothing
        elif not _is_sure(logits[1], label_map, IRIS, iris.bounds):
            iris, pupil = nothing, nothing
    opening_iou = _expected_iou(logits[0], whole, 4) if opening.area else 0.0
    iris_iou = _expected_iou(logits[1], opening.bounds, 4) if iris.area else 0.0
    pupil_iou = _expected_iou(logits[2], iris.bounds, 1) if pupil.area else 0.0
    return Components(
        label_map, eroded_opening, lids, opening, iris, pupil, _area(opening.outline), opening_iou, iris_iou, pupil_iou
    )


@inner
def _nested(
    logits: np.ndarray, label_map: np.ndarray, eroded_opening: np.ndarray, value: int, bounds: Bounds
) -> Component:
    region = value - OPENING
    if region >= len(logits):  # the model lacks this class
        region, bounds = 0, Bounds(0, 0, 0, 0)
    contour = main_contour(logits[region], label_map, value - 1, bounds, MIN_AREAS[region])
    return _component(contour, logits[region], label_map, eroded_opening, value)


@inner
def _component(
    contour: Contour, logits: np.ndarray, label_map: np.ndarray, eroded_opening: np.ndarray, value: int
) -> Component:
    outline, level, is_eroded = outline_of(contour, logits), logits.ravel(), eroded_opening.ravel()
    unoccluded_points, count = np.empty_like(outline), 0
    for index in range(len(outline)):
        if level[contour.outside[index]] <= 0 and is_eroded[contour.outside[index]]:
            unoccluded_points[count] = outline[index]
            count += 1
    return Component(outline, unoccluded_points[:count], contour.area, fill(label_map, contour, value))


@inner
def _mark_frame(label_map: np.ndarray, origin: complex, step: complex, height: int, width: int) -> None:
    for row in range(1, len(label_map) - 1):
        start, first, last = origin + step * complex(0, row), 1.0, label_map.shape[1] - 2.0
        for at, slope, size in ((start.real, step.real, width), (start.imag, step.imag, height)):
            slope = slope if slope else 1e-12
            one, other = (-0.5 - at) / slope, (size - 0.5 - at) / slope
            first, last = max(first, min(one, other)), min(last, max(one, other))
        if first <= last:
            label_map[row, math.ceil(first) : math.floor(last) + 1] = SKIN


@inner
def _mark_eroded(eroded_opening: np.ndarray, opening: Contour) -> None:
    fill(eroded_opening, opening, SKIN)
    flat, width = eroded_opening.ravel(), eroded_opening.shape[1]
    for index in range(len(opening.inside)):
        pixel = int(opening.inside[index])
        beside = width if abs(opening.outside[index] - pixel) == 1 else 1
        flat[pixel - beside] = flat[pixel] = flat[pixel + beside] = 0


@inner
def _area(outline: np.ndarray) -> float:
    """By the shoelace formula."""
    doubled = 0.0
    for index in range(len(outline)):
        doubled += (complex(outline[index - 1]).conjugate() * complex(outline[index])).imag
    return abs(doubled) / 2


@inner
def _is_sure(logits: np.ndarray, label_map: np.ndarray, value: int, bounds: Bounds) -> bool:
    count = 0
    for row in range(bounds.top, bounds.bottom):
        for column in range(bounds.left, bounds.right):
            if label_map[row, column] >= value and logits[row, column] > SURE_LOGIT:
                count += 1
    return count >= MIN_AREAS[value - OPENING]


@inner
def _expected_iou(logits: np.ndarray, bounds: Bounds, column_step: int) -> float:
    hits, union = 0.0, 1e-9
    for row in range(bounds.top, bounds.bottom):
        for column in range(bounds.left + row % column_step, bounds.right, column_step):
            logit = float(logits[row, column])
            if logit > 0:
                hits, union = hits + (1 / (1 + math.exp(-logit)) if logit < 8 else 1.0), union + 1
            elif logit > -4:
                union += 1 / (1 + math.exp(-logit))
    return hits / union
