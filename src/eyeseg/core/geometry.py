"""Where an eye lies in a frame, and the patch that is cut around it. Training and inference share this geometry."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from eyeseg.core.image import Pixels
from eyeseg.core.resampling import halved, warped

PATCH_WIDTH, PATCH_HEIGHT = 128, 96
PATCH_SPAN = 1.4  # the patch's width, in eye widths
MAX_FRAME_SHARE = 0.85  # an eye that overflows the frame gets a box of this share of the frame, along its axis


@dataclass(frozen=True, slots=True)
class OrientedBox:
    """An eye's middle, its width from corner to corner, and the angle of that line in radians."""

    x: float
    y: float
    width: float
    roll: float = 0.0

    @property
    def patch_scale(self) -> float:
        """The frame's pixels to each of the patch's."""
        return self.width * PATCH_SPAN / PATCH_WIDTH

    @property
    def patch_axes(self) -> tuple[complex, complex]:
        return window_axes(self, PATCH_WIDTH, PATCH_HEIGHT, PATCH_SPAN)

    def within(self, shape: tuple[int, ...]) -> "OrientedBox":
        """The box drawn in toward the part of the eye that a frame of this shape shows."""
        height, width = shape[:2]
        along_axis = 1 / max(abs(math.cos(self.roll)) / width, abs(math.sin(self.roll)) / height)
        size = min(self.width, MAX_FRAME_SHARE * min(along_axis, max(height, width)))
        margin = min(0.2 * size, (min(height, width) - 1) / 2)
        x, y = min(max(self.x, margin), width - 1 - margin), min(max(self.y, margin), height - 1 - margin)
        return OrientedBox(x, y, size, self.roll)

    def is_cut(self, shape: tuple[int, ...]) -> bool:
        """Whether a corner of the eye may lie outside a frame of this shape."""
        reach_x, reach_y = (0.6 * self.width * abs(part(self.roll)) for part in (math.cos, math.sin))
        return not (reach_x < self.x < shape[1] - 1 - reach_x and reach_y < self.y < shape[0] - 1 - reach_y)

    def mapped(self, matrix: np.ndarray) -> "OrientedBox":
        """The box after a 2×3 map that shifts, scales, turns or mirrors."""
        (a, b, dx), (c, d, dy) = matrix.tolist()
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        roll = math.atan2(c * cos + d * sin, a * cos + b * sin)
        return OrientedBox(
            a * self.x + b * self.y + dx, c * self.x + d * self.y + dy, self.width * math.hypot(a, c), roll
        )

    def distance(self, other: "OrientedBox") -> float:
        """Between the middles, in widths of the larger eye."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.width, other.width)

    def is_like(self, other: "OrientedBox") -> bool:
        """Whether both describe the same eye about equally well."""
        return self.distance(other) < 0.3 and abs(math.log(self.width / other.width)) < 0.4

    def offset_to(self, other: "OrientedBox") -> tuple[float, float, float, float, float]:
        """Another box as the networks express it. The roll is doubled, as an eye's axis has no direction."""
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        dx, dy, turn = (other.x - self.x) / self.width, (other.y - self.y) / self.width, 2 * (other.roll - self.roll)
        size = math.log(other.width / self.width)
        return cos * dx + sin * dy, cos * dy - sin * dx, size, math.cos(turn), math.sin(turn)

    def moved(self, along: float, across: float, size: float, turn_cos: float, turn_sin: float) -> "OrientedBox":
        """The inverse of `offset_to`."""
        cos, sin = self.width * math.cos(self.roll), self.width * math.sin(self.roll)
        return OrientedBox(
            self.x + cos * along - sin * across,
            self.y + sin * along + cos * across,
            self.width * math.exp(size),
            self.roll + math.atan2(turn_sin, turn_cos) / 2,
        )


def patch_to_frame(box: OrientedBox) -> np.ndarray:
    """The 2×3 map from a patch's pixels to the frame's."""
    return window_to_frame(box, PATCH_WIDTH, PATCH_HEIGHT, PATCH_SPAN)


def window_to_frame(box: OrientedBox, width: int, height: int, span: float) -> np.ndarray:
    """The same for a patch of any size, which is `span` eye widths wide."""
    origin, step = window_axes(box, width, height, span)
    return np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])


def window_axes(box: OrientedBox, width: int, height: int, span: float) -> tuple[complex, complex]:
    """The same map for complex points: the patch's pixel z lies at origin + step × z in the frame."""
    step = cmath.rect(box.width * span / width, box.roll)
    return complex(box.x, box.y) - step * complex(width - 1, height - 1) / 2, step


def cut_patch(image: Pixels, box: OrientedBox) -> np.ndarray:
    return resample(image, patch_to_frame(box), PATCH_WIDTH, PATCH_HEIGHT)


def resample(image: Pixels, to_image: np.ndarray, width: int, height: int) -> np.ndarray:
    """A turned and scaled window on the image, without aliasing. Past the image's edge, the edge repeats."""
    (a, b, x), (c, d, y) = to_image.tolist()
    step = 1 << max(0, math.ceil(math.log2(math.hypot(a, c) / 1.6)))
    step = min(step, 1 << (min(image.shape[:2]).bit_length() - 1))
    if step > 1 or not isinstance(image, np.ndarray):
        # Only the window's own pixels are converted and shrunk, and by halves, which is fastest.
        left, right = _span(x, a * width, b * height, step, image.shape[1])
        top, bottom = _span(y, c * width, d * height, step, image.shape[0])
        image = np.asarray(image[top:bottom, left:right])
        for _ in range(step.bit_length() - 1):
            image = halved(image)
        x, y = x - left - (step - 1) / 2, y - top - (step - 1) / 2
        to_image = np.array(((a / step, b / step, x / step), (c / step, d / step, y / step)))
    return warped(image, to_image, width, height)


def _span(origin: float, first: float, second: float, step: int, size: int) -> tuple[int, int]:
    """The whole number of steps along one axis that covers a parallelogram, as far as the image reaches."""
    low, high = origin + min(first, 0) + min(second, 0), origin + max(first, 0) + max(second, 0)
    start = min(max(int(low) // step - 1, 0), size // step - 1)
    stop = min(max(int(high) // step + 2, start + 1), size // step)
    return start * step, stop * step
