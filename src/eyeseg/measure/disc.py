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
class Disc:
    ellipse: Ellipse  # in the patch's pixels
    visible: float  # shares of its area
    out_of_frame: float
    arc: float  # the share of its outline that the fit rests on
    overlap: float  # near 1 if the region is as large as the ellipse's visible part

    @property
    def under_lid(self) -> float:
        return 1 - self.visible - self.out_of_frame


def fit_free_edge(
    blob: np.ndarray, logits: np.ndarray, clear: np.ndarray, stiffness: float, like: Ellipse | None = None
) -> tuple[Ellipse | None, int]:
    """The ellipse through the points of a region's outline that are not lid, and how many those are.

    `clear` marks the pixels well away from the lids. `stiffness` applies as far as the outline is hidden.
    """
    edge = edge_of(blob, logits)
    points = edge.points[edge.true & clear.view(bool).take(edge.outer)]
    return fit_ellipse(points, stiffness * (1 - len(points) / len(edge.points)), like), len(points)


def disc_of(ellipse: Ellipse, edge_points: int, blob: np.ndarray, zones: np.ndarray) -> Disc:
    """`zones` is 0 out of frame, 1 on skin, and 2 in the opening."""
    out_of_frame, _, visible = (np.bincount(lookup(zones, ellipse.points(SEEDS)), minlength=3) / len(SEEDS)).tolist()
    areas = cv2.countNonZero(blob), visible * np.pi / 4 * ellipse.major * ellipse.minor
    # A closed outline crosses between pixels twice for each row and each column that it spans.
    arc = edge_points / (2 * (ellipse.major + ellipse.minor))
    return Disc(ellipse, visible, out_of_frame, min(arc, 1), min(areas) / max(areas))
