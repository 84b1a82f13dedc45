"""The iris or the pupil as a whole ellipse, from those of its edges that are not lid."""

from dataclasses import dataclass

import cv2
import numpy as np

from eyeseg.measure.edges import edge_of, lookup
from eyeseg.measure.ellipse import fit_ellipse
from eyeseg.result import Ellipse

# A sunflower's seeds fill the unit disc evenly.
SEEDS = np.sqrt((np.arange(200) + 0.5) / 200) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(200))


@dataclass(frozen=True, slots=True)
class Surroundings:
    """Planes of the patch."""

    zones: np.ndarray  # 0 out of frame, 1 on skin, and 2 in the opening
    clear: np.ndarray  # 1 well away from the lids


@dataclass(frozen=True, slots=True)
class Disc:
    ellipse: Ellipse  # in the patch's pixels
    visible: float  # shares of its area
    out_of_frame: float
    arc: float  # the share of its outline that the fit rests on

    @property
    def under_lid(self) -> float:
        return 1 - self.visible - self.out_of_frame

    def overlap(self, blob: np.ndarray) -> float:
        """Near 1 if the region is as large as the ellipse's visible part."""
        areas = cv2.countNonZero(blob), self.visible * np.pi / 4 * self.ellipse.major * self.ellipse.minor
        return min(areas) / max(areas)


def fit_free_edge(
    blob: np.ndarray, logits: np.ndarray, clear: np.ndarray, stiffness: float, like: Ellipse | None = None
) -> tuple[Ellipse | None, float]:
    """The ellipse through the points of a region's outline that are not lid, and the share of it that they cover.

    `stiffness` applies as far as the outline is hidden.
    """
    edge = edge_of(blob, logits)
    points = edge.points[edge.true & clear.view(bool).take(edge.outer)]
    ellipse = fit_ellipse(points, stiffness * (1 - len(points) / len(edge.points)), like)
    # A closed outline crosses between pixels twice for each row and each column that it spans.
    return ellipse, min(len(points) / (2 * (ellipse.major + ellipse.minor)), 1) if ellipse else 0.0


def disc_of(ellipse: Ellipse, arc: float, around: Surroundings) -> Disc:
    shares = np.bincount(lookup(around.zones, ellipse.points(SEEDS)), minlength=3) / len(SEEDS)
    out_of_frame, _, visible = shares.tolist()
    return Disc(ellipse, visible, out_of_frame, arc)
