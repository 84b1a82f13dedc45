"""The corners and the aperture, from the outline of the opening."""

from dataclasses import dataclass

import numpy as np

from eyeseg.measure.edges import edge_of
from eyeseg.patch import PATCH_WIDTH


@dataclass(frozen=True, slots=True)
class Lids:
    """In the patch's pixels."""

    ends: tuple[complex, complex]  # of the opening, as far as the frame shows it
    ends_are_corners: bool
    aperture: float | None  # None if a lid is out of frame where the gap is widest


def measure_lids(opening: np.ndarray, logits: np.ndarray) -> Lids:
    edge = edge_of(opening, logits)
    x = edge.points.real
    first, last = x < x.min() + 0.7, x > x.max() - 0.7
    start, end = (complex(edge.points[tip].sum()) / np.count_nonzero(tip) for tip in (first, last))
    # In each column, the lower margin's y counts as plus and the upper's as minus.
    columns, downward = edge.inner % PATCH_WIDTH, np.fix((edge.outer - edge.inner) / PATCH_WIDTH)
    gaps = np.bincount(columns, edge.points.imag * downward)
    widest = gaps.argmax()
    # Columns are square to the patch, and the aperture is square to the line between the corners.
    aperture = float(gaps[widest]) * (end - start).real / abs(end - start)
    cut = ~edge.true
    if not cut.any():
        return Lids((start, end), True, aperture)
    lid_cut = (cut & (downward != 0) & (np.abs(columns - widest) <= 2)).any()
    return Lids((start, end), not (cut & (first | last)).any(), None if lid_cut else aperture)
