"""An eye's regions, kept small in its patch and drawn at the frame's size on demand."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from eyeseg.patch import PATCH_HEIGHT, PATCH_WIDTH, Box, patch_to_frame

PATCH_CORNERS = np.array([[0, 0, 1], [PATCH_WIDTH, 0, 1], [0, PATCH_HEIGHT, 1], [PATCH_WIDTH, PATCH_HEIGHT, 1]]).T


@dataclass(frozen=True, slots=True)
class Regions:
    box: Box
    logits: np.ndarray  # (3, height, width) of the patch
    kept: tuple[np.ndarray, ...]  # the pixels accepted as opening, then as iris, as far as there are any

    def paint(self, mask: np.ndarray, pupil_radii: Callable[[np.ndarray], np.ndarray] | None) -> None:
        """Raises the frame's mask to this eye's classes. Logits are interpolated, so edges stay smooth at any size."""
        to_frame = patch_to_frame(self.box)
        corners = to_frame @ PATCH_CORNERS
        left, top = np.maximum(corners.min(1), 0).astype(int)
        right, bottom = np.maximum(corners.max(1) + 1, 0).astype(int)
        window = mask[top:bottom, left:right]
        if not window.size:
            return
        to_frame[:, 2] -= left, top
        inside = np.ones(window.shape, bool)
        for number, (logits, kept) in enumerate(zip(self.logits, self.kept, strict=False), 1):
            # Stray blobs go and holes fill, while the edge stays where the network put it.
            near, core = cv2.dilate(kept, None, iterations=2), cv2.erode(kept, None)  # type: ignore[call-overload]
            level = np.where(core, np.maximum(logits, 1), np.where(near, logits, np.minimum(logits, -1)))
            inside &= cv2.warpAffine(level, to_frame, window.shape[::-1], borderValue=(-1,)) > 0
            np.maximum(window, inside * np.uint8(number), out=window)
        if pupil_radii:  # the pupil's class is the visible part of its ellipse, so that mask and table agree
            rows, columns = inside.nonzero()
            pupil = pupil_radii((columns + left) + 1j * (rows + top)) <= 1
            window[rows[pupil], columns[pupil]] = 3
