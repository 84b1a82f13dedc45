"""Proposes eyes, by running the locator on ever larger copies of the frame."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eyeseg.core.geometry import OrientedBox
from eyeseg.core.image import Pixels, to_grey
from eyeseg.core.jit import compiled
from eyeseg.core.resampling import halved, padded, resized
from eyeseg.core.yuv import Planes
from eyeseg.models.loading import Network
from eyeseg.models.outputs import EYE_CHANNELS

CELL_PX = 8
TILE_PX = 96  # it is trained on tiles of this size, so smaller levels are padded to it
USUAL_WIDTH_PX = 24  # its sizes are relative to this
LEVELS_PX = (64, 144, 320, 800, 2000)  # long sides. It finds eyes of 6 to 60 px, so neighbouring levels overlap.
MIN_LOGIT = -1.5
SMALL_FACE_LOGIT = -5.25  # so low that no held-out face is lost by it, though most clutter passes it too


class Proposal(NamedTuple):
    box: OrientedBox
    logit: float
    in_face: float = -math.inf
    left: float = 0.0
    partner: complex = 0j

    def shifted(self, x: float, y: float) -> "Proposal":
        return self._replace(box=replace(self.box, x=self.box.x + x, y=self.box.y + y))


class Level(NamedTuple):
    long_side_px: int
    proposals: list[Proposal]  # best first
    small_faces: Iterator[complex]  # where the next level may find more


def cell_box(row: int, column: int, width: float) -> OrientedBox:
    return OrientedBox((column + 0.5) * CELL_PX - 0.5, (row + 0.5) * CELL_PX - 0.5, width)


def propose(image: Pixels, locator: Network) -> Iterator[Level]:
    """From coarse to fine. Each is computed on demand."""
    for level_px in LEVELS_PX:
        if level_px <= max(2.4 * max(image.shape[:2]), LEVELS_PX[0]):
            yield _level(image, level_px, locator)


def _level(image: Pixels, level_px: int, locator: Network) -> Level:
    long_side = max(image.shape[:2])
    scale = min(level_px / long_side, max(1.5, LEVELS_PX[0] / long_side))
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    level = _shrink(image, width, height)
    pad_y, pad_x = (max(TILE_PX - side, -side % 16) for side in (height, width))
    top, left = pad_y // 2, pad_x // 2
    level = padded(level, top, pad_y - top, left, pad_x - left)
    (cells,) = locator(level)
    across, down, proposals = image.shape[1] / width, image.shape[0] / height, []
    for logit, x, y, size, cos, sin, in_face, is_left, dx, dy in _weighted_nms(cells[: len(EYE_CHANNELS)]).tolist():
        box = OrientedBox((x - left) * across - 0.5, (y - top) * down - 0.5, size / scale, math.atan2(sin, cos) / 2)
        proposals.append(Proposal(box.within(image.shape), logit, in_face, is_left, complex(dx, dy)))
    marks = (complex((x - left) * across, (y - top) * down) for x, y in _small_faces(cells))
    return Level(level_px, proposals, marks)


def _small_faces(cells: np.ndarray) -> Iterator[tuple[float, float]]:
    """The middles of the cells that are marked."""
    marked = cells[-1] > SMALL_FACE_LOGIT
    for row, column in zip(*(axis.tolist() for axis in marked.nonzero()), strict=True):
        yield (column + 0.5) * CELL_PX, (row + 0.5) * CELL_PX


@compiled
def _weighted_nms(cells: np.ndarray) -> np.ndarray:
    """A row of EYE_CHANNELS for each eye, best first: the top logit, and the mean of the cells that agree with it.

    Place and size are in the level's pixels, from its corner.
    """
    votes, count = np.empty((cells[0].size, len(cells))), 0
    for row in range(cells.shape[1]):
        for column in range(cells.shape[2]):
            if cells[0, row, column] > MIN_LOGIT:
                for channel in range(len(cells)):
                    votes[count, channel] = cells[channel, row, column]
                votes[count, 3] = size = USUAL_WIDTH_PX * math.exp(votes[count, 3])
                votes[count, 1] = (column + 0.5) * CELL_PX + votes[count, 1] * size
                votes[count, 2] = (row + 0.5) * CELL_PX + votes[count, 2] * size
                count += 1
    eyes, found = np.zeros((count, len(cells))), 0
    while count:
        best, total, left = 0, 0.0, 0
        for vote in range(count):
            best = vote if votes[vote, 0] > votes[best, 0] else best
        logit, x, y, reach = votes[best, 0], votes[best, 1], votes[best, 2], 0.6 * votes[best, 3]
        for vote in range(count):
            if abs(complex(votes[vote, 1] - x, votes[vote, 2] - y)) > reach:
                for channel in range(len(cells)):
                    votes[left, channel] = votes[vote, channel]
                left += 1
            else:
                weight = math.exp(votes[vote, 0] - logit)
                total += weight
                for channel in range(len(cells)):
                    eyes[found, channel] += (votes[vote, channel] - eyes[found, channel]) * weight / total
        eyes[found, 0], found, count = logit, found + 1, left
    return eyes[:found]


def _shrink(image: Pixels, width: int, height: int) -> np.ndarray:
    """A grey copy. Averaging a few samples for each pixel costs the same however large the frame is."""
    samples = 2 if 2 * width <= image.shape[1] else 1
    size = samples * width, samples * height
    if isinstance(image, Planes):
        small = replace(image, luma=resized(image.luma, *size)).grey()
    else:
        small = to_grey(resized(image, *size))
    return halved(small) if samples == 2 else small
