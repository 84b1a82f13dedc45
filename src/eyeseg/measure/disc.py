"""The iris or the pupil as a whole ellipse, from those of its edges that are not lid."""

import math
from typing import NamedTuple

import numpy as np

from eyeseg.compiled import compiled, inner
from eyeseg.measure.contour import OPENING, OUT_OF_FRAME, lookup
from eyeseg.measure.ellipse import OUTLIER_PX, Oval, fit_ellipse, spoke

# A sunflower's seeds fill the unit disc evenly.
SEEDS = np.sqrt((np.arange(200) + 0.5) / 200) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(200))


class Disc(NamedTuple):
    oval: Oval  # in the patch's pixels
    visible: float  # shares of its area
    under_lid: float
    arc: float  # the share of its outline that the fit rests on

    def overlap(self, area: int) -> float:
        """Near 1 if a region of this area is as large as the ellipse's visible part."""
        own = self.visible * math.pi / 4 * self.oval.major * self.oval.minor
        return min(area, own) / max(area, own)


@compiled
def fit_disc(free: np.ndarray, all_points: int, stiffness: float, like: Oval, depth: np.ndarray) -> Disc:
    """Through the free points of a region's outline. `stiffness` applies as far as the outline is hidden."""
    oval = fit_ellipse(free, stiffness * (1 - len(free) / all_points), like, OUTLIER_PX)
    # A closed outline crosses between pixels twice for each row and each column that it spans.
    return disc_of(oval, min(len(free) / (2 * (oval.major + oval.minor)), 1.0) if oval.major else 0.0, depth)


@inner
def disc_of(oval: Oval, arc: float, depth: np.ndarray) -> Disc:
    visible, under_lid = 0, 0
    for seed in SEEDS:
        deep = lookup(depth, oval.centre + spoke(oval, complex(seed)))
        if deep >= OPENING:
            visible += 1
        elif deep != OUT_OF_FRAME:
            under_lid += 1
    return Disc(oval, visible / len(SEEDS), under_lid / len(SEEDS), arc)
