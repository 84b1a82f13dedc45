"""The iris or the pupil as a whole ellipse, from those of its edges that are not lid."""

from dataclasses import dataclass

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


def fit_disc(
    blob: np.ndarray,
    logits: np.ndarray,
    clear: np.ndarray,
    zones: np.ndarray,
    stiffness: float,
    like: Ellipse | None = None,
) -> Disc | None:
    """`clear` marks pixels that are well away from the lids. `zones` is 0 out of frame, 1 on skin, 2 in the opening."""
    edge = edge_of(blob, logits)
    points = edge.points[edge.true & clear.view(bool).take(edge.outer)]
    if not (ellipse := fit_ellipse(points, stiffness, like)):
        return None
    out_of_frame, _, visible = (np.bincount(lookup(zones, ellipse.points(SEEDS)), minlength=3) / len(SEEDS)).tolist()
    areas = np.count_nonzero(blob), visible * np.pi / 4 * ellipse.major * ellipse.minor
    # A closed outline crosses between pixels twice for each row and each column that it spans.
    arc = len(points) / (2 * (ellipse.major + ellipse.minor))
    return Disc(ellipse, visible, out_of_frame, min(arc, 1), float(min(areas) / max(areas)))
