"""Decides whether a pupil can really be seen, and how far its outline can be trusted."""

import numpy as np

from eyeseg.measure.disc import SEEDS, Disc
from eyeseg.measure.edges import lookup
from eyeseg.result import Ellipse, PupilGap

MIN_VISIBLE = 0.4
MIN_DIAMETER_PX = 4.0
MIN_CONTRAST = 2.5  # grey levels of 255
MIN_CONFIDENCE = 0.3
GLARE_LEVEL = 240


def certainty(logits: np.ndarray) -> float:
    """The overlap (IoU) with the truth that the network's own probabilities lead one to expect for a region."""
    level = logits[logits > -4]
    chance = 1 / (1 + np.exp(-level))
    found = level > 0
    hits = float(chance @ found)
    return hits / max(np.count_nonzero(found) + float(chance.sum()) - hits, 1)


def gap_of(pupil: Disc, frame_px_per_px: float, step: float, confidence: float, grey: np.ndarray) -> PupilGap | None:
    """Why a fitted pupil must not be reported, if it must not."""
    if pupil.visible < MIN_VISIBLE:
        return "lid" if pupil.under_lid >= pupil.out_of_frame else "out_of_frame"
    small = pupil.ellipse.major * frame_px_per_px < MIN_DIAMETER_PX
    if small or step < MIN_CONTRAST or confidence < MIN_CONFIDENCE:
        return "lid" if pupil.under_lid >= 1 / 3 else unseen(pupil.ellipse, grey, 1)
    return None


def unseen(place: Ellipse, grey: np.ndarray, reach: float) -> PupilGap:
    """The reason for a pupil that no lid hides, from the pixels in the middle of `place`."""
    return "glare" if (lookup(grey, place.points(reach * SEEDS)) >= GLARE_LEVEL).mean() > 0.3 else "low_contrast"
