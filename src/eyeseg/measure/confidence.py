"""The chance that an outline is right.

An opening is right if its IoU with the truth is 0.7 or more. A pupil must also have its diameter within 5%, and it is
near if those figures are 0.5 and 20%. The weights are logistic fits on renders, from `benchmarks/calibrate.py`.
"""

import math

import numpy as np

from eyeseg.measure.rays import MAX_SCATTER, PupilEdge
from eyeseg.result import Ellipse

WEIGHTS = {
    "opening": (-15.41, 22.51),
    "segmenter right": (-4.4, 6.48, 0.88, 0.41, -2.04, 7.05, -3.45, 1.37, -6.9, -1.63, 0.33, -0.49),
    "segmenter near": (-5.57, 8.49, 2.85, 0.75, -1.61, 4.81, -3.86, 3.45, -5.78, -0.26, 0.47, -0.45),
    "refiner right": (1.62, -0.24, 0.69, 0.6, -1.21, 5.02, -2.03, 0.03, -4.81, -6.25, -0.2, 0.51),
    "refiner near": (3.49, 0.83, 0.36, 1.22, -1.43, 1.95, -3.59, 3.5, -4.1, -3.37, 0.28, 0.21),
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
