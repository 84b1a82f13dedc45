"""The chance that an outline is right.

An opening is right if its IoU with the truth is 0.7 or more. A pupil must also have its diameter within 5%, and it is
near if those figures are 0.5 and 20%. The weights are logistic fits on renders, from `benchmarks/calibrate.py`.
"""

import math

import numpy as np

from eyeseg.measure.rays import MAX_SCATTER, PupilEdge
from eyeseg.result import Ellipse

WEIGHTS = {
    "opening": (-13.77, 20.3),
    "segmenter right": (-4.82, 5.18, -0.69, 1.13, 0.05, 6.78, -0.8, -3.79, -2.58, -4.92, -0.04, -0.48),
    "segmenter near": (-3.62, 8.79, -1.37, 0.24, -0.16, 5.37, -1.54, -1.18, -2.15, -4.74, 0.6, -0.32),
    "refiner right": (1.48, -0.37, 0.65, 0.5, -0.88, 4.1, -1.41, -1.72, -0.29, -8.04, -0.43, 0.33),
    "refiner near": (1.74, 1.07, 0.16, 1.41, -0.95, 2.55, -2.13, 1.17, -1.07, -7.73, 0.09, 0.32),
}


def chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def opening_chance(logits: np.ndarray) -> float:
    return logistic("opening", (expected_overlap(logits),))


def pupil_chances(
    network: str, own_clues: tuple[float, ...], outline: Ellipse, edge: PupilEdge, scale: float
) -> tuple[float, float]:
    """That it is right, and that it is near: from a network's outline, and what the pixels made of that."""
    moved = abs(math.log(edge.ellipse.major / outline.major)) if edge.ellipse else 0
    smallness, faintness = min(10 / (outline.minor * scale), 2), 4 / (edge.contrast + 4)
    scatter = edge.scatter / MAX_SCATTER
    traced = edge.ellipse is not None, edge.arc, scatter, scatter * edge.arc, edge.softness, moved
    clues = (*own_clues, *traced, smallness, faintness)
    return logistic(f"{network} right", clues), logistic(f"{network} near", clues)


def expected_overlap(logits: np.ndarray) -> float:
    """The IoU that the network's own probabilities lead one to expect for a region."""
    level = logits[logits > -4]
    chances, found = 1 / (1 + np.exp(-level)), level > 0
    hits = float(chances @ found)
    return hits / (np.count_nonzero(found) + float(chances.sum()) - hits)


def logistic(name: str, clues: tuple[float, ...]) -> float:
    return chance(sum(weight * clue for weight, clue in zip(WEIGHTS[name], (1, *clues), strict=True)))
