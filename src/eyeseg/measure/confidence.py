"""The chance that an outline is right, which here means an overlap (IoU) with the truth of 0.7 or more.

The weights are logistic fits on degraded renders. `benchmarks/confidence.py` checks them on others.
"""

import math

import numpy as np

from eyeseg.measure.disc import Disc
from eyeseg.measure.rays import PupilEdge

OPENING_WEIGHTS = (-14.4, 21.9)
PUPIL_WEIGHTS = (-10.0, 8.6, 2.1, 3.0, 1.1)


def chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def opening_chance(logits: np.ndarray) -> float:
    return _logistic(OPENING_WEIGHTS, (1, expected_overlap(logits)))


def pupil_chance(logits: np.ndarray, pupil: Disc, edge: PupilEdge) -> float:
    traced = edge.ellipse is not None
    return _logistic(PUPIL_WEIGHTS, (1, expected_overlap(logits), traced, pupil.overlap, pupil.arc))


def expected_overlap(logits: np.ndarray) -> float:
    """The IoU that the network's own probabilities lead one to expect for a region."""
    level = logits[logits > -4]
    chances, found = 1 / (1 + np.exp(-level)), level > 0
    hits = float(chances @ found)
    return hits / (np.count_nonzero(found) + float(chances.sum()) - hits)


def _logistic(weights: tuple[float, ...], clues: tuple[float, ...]) -> float:
    return chance(sum(weight * clue for weight, clue in zip(weights, clues, strict=True)))
