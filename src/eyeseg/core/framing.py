"""How a picture becomes an outliner's input. Training, evaluation and inference share this geometry."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eyeseg.core.geometry import OrientedBox, resample, window_to_frame
from eyeseg.core.image import Pixels
from eyeseg.core.resampling import resized, shrunk


@dataclass(frozen=True)
class Framing:
    """A patch is centred on the eye and turned with it. A frame is scaled whole, and padded with black."""

    input: Literal["patch", "frame"]
    width_px: int
    height_px: int
    eye_widths: float  # a patch's width, or the most of a frame that is kept around a small eye

    def cut(self, image: Pixels, box: OrientedBox) -> tuple[np.ndarray, np.ndarray]:
        """The input, and the 2×3 map from its pixels to the picture's."""
        if self.input == "patch":
            to_frame = window_to_frame(box, self.width_px, self.height_px, self.eye_widths)
            return resample(image, to_frame, self.width_px, self.height_px), to_frame
        rows, columns = self.window(image.shape, box)
        padded, to_window = self.padded(np.asarray(image[rows, columns]))
        to_window[:, 2] += columns.start, rows.start
        return padded, to_window

    def window(self, shape: tuple[int, ...], box: OrientedBox) -> tuple[slice, slice]:
        """The part of a frame that is kept: all of it, in a close-up or for a box without a width."""
        side = round(self.eye_widths * box.width) or max(shape)
        top, left = (
            max(min(round(c - side / 2), size - side), 0) for c, size in ((box.y, shape[0]), (box.x, shape[1]))
        )
        return slice(top, top + side), slice(left, left + side)

    def padded(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scale = min(self.height_px / image.shape[0], self.width_px / image.shape[1])
        height, width = (max(round(side * scale), 1) for side in image.shape[:2])
        top, left = (self.height_px - height) // 2, (self.width_px - width) // 2
        canvas = np.zeros((self.height_px, self.width_px, *image.shape[2:]), image.dtype)
        scaled = (shrunk if scale < 1 else resized)(image, width, height)
        canvas[top : top + height, left : left + width] = np.maximum(scaled, 1)  # 0 is padding, and never a pupil
        across, down = image.shape[1] / width, image.shape[0] / height
        return canvas, np.array([[across, 0, (0.5 - left) * across - 0.5], [0, down, (0.5 - top) * down - 0.5]])
