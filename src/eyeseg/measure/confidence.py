"""The chance that an outline is right.

An opening is right if its IoU with the truth is 0.7 or more. A pupil must also have its diameter within 5%, and it is
near if those figures are 0.5 and 20%. The weights are logistic fits on renders, from `benchmarks/calibrate.py`.
"""

import math
from operator import mul

from eyeseg.measure.ellipse import Oval
from eyeseg.measure.rays import MAX_SCATTER, PupilEdge

WEIGHTS = {
    "opening": (-15.41, 22.51),
    "segmenter right": (-4.4, 6.48, 0.88, 0.41, -2.04, 7.05, -3.45, 1.37, -6.9, -1.63, 0.33, -0.49),
    "segmenter near": (-5.57, 8.49, 2.85, 0.75, -1.61, 4.81, -3.86, 3.45, -5.78, -0.26, 0.47, -0.45),
    "refiner right": (1.62, -0.24, 0.69, 0.6, -1.21, 5.02, -2.03, 0.03, -4.81, -6.25, -0.2, 0.51),
    "refiner near": (3.49, 0.83, 0.36, 1.22, -1.43, 1.95, -3.59, 3.5, -4.1, -3.37, 0.28, 0.21),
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
