"""Decides which pixels of a patch are the opening, the iris and the pupil."""

import numpy as np

from eyeseg.measure.edges import main_blob
from eyeseg.measure.lids import Lids, measure_lids

# In the patch's pixels, where an eye is about 91 wide.
MIN_AREAS = (20, 25, 2)
LASH_LINE_APERTURE = 16  # any wider, and narrow or blurred eyes in the held-out photos count as shut
SURE_LOGIT = 2.2  # a chance of 0.9


def nested_blobs(logits: np.ndarray, in_frame: np.ndarray) -> tuple[list[np.ndarray], Lids | None]:
    """The opening, the iris within it and the pupil within that, as far as each shows; and the opening's lids."""
    blobs: list[np.ndarray] = []
    for plane, min_area in zip(logits, MIN_AREAS, strict=False):
        if (blob := main_blob(plane, blobs[-1] if blobs else in_frame, min_area)) is None:
            break
        blobs.append(blob)
    lids = measure_lids(blobs[0], logits[0]) if blobs else None
    if lids and lids.aperture is not None and lids.aperture < LASH_LINE_APERTURE:
        # The lashes of a shut eye pass for a slit of it, but never surely.
        for index, blob in enumerate(blobs[:2]):
            if np.count_nonzero(blob & (logits[index] > SURE_LOGIT)) < MIN_AREAS[index]:
                return blobs[:index], lids if index else None
    return blobs, lids
