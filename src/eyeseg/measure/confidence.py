"""The chance that an outline is right.

An opening is right if its IoU with the truth is 0.7 or more. A pupil must also have its diameter within 5%, and it is
near if those figures are 0.5 and 20%. The weights are logistic fits on renders, from `benchmarks/calibrate.py`.
"""

import math
from operator import mul

from eyeseg.measure.ellipse import Oval
from eyeseg.measure.rays import MAX_SCATTER, PupilEdge

WEIGHTS = {
    "opening": (-14.86, 21.91),
    "segmenter right": (-6.3, 7.44, 1.0, 0.82, -0.62, 6.3, -2.81, -0.22, -5.35, -4.42, 0.41, 0.01),
    "segmenter near": (-4.26, 7.37, 1.3, 0.45, -1.23, 6.17, -2.53, -0.62, -2.59, 0.29, 0.32, -0.19),
    "refiner right": (0.76, 0.28, 0.39, 0.54, -1.72, 6.33, -1.62, -2.13, -4.16, -5.15, -0.07, -0.24),
    "refiner near": (3.16, 0.68, 0.47, 1.62, -1.6, 5.06, -2.62, -1.54, -1.87, -4.69, 0.1, -0.24),
}


def chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def opening_chance(expected_overlap: float) -> float:
    return logistic("opening", (expected_overlap,))


def pupil_chances(
    network: str, own_clues: tuple[float, ...], outline: Oval, edge: PupilEdge, scale: float
) -> tuple[float, float]:
    """That it is right, and that it is near: from a network's outline, and what the pixels made of that."""
    moved, arc = abs(math.log(edge.disc.oval.major / outline.major)), edge.disc.arc
    smallness, faintness = min(10 / (outline.minor * scale), 2), 4 / (edge.contrast + 4)
    scatter = edge.scatter / MAX_SCATTER
    clues = (*own_clues, arc > 0, arc, scatter, scatter * arc, edge.softness, moved, smallness, faintness)
    return logistic(f"{network} right", clues), logistic(f"{network} near", clues)


def logistic(name: str, clues: tuple[float, ...]) -> float:
    return chance(sum(map(mul, WEIGHTS[name], (1, *clues))))
