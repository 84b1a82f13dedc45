"""Proposes eyes, by running the locator on ever larger copies of the frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from eyeseg.model import Network
from eyeseg.patch import Box
from eyeseg.sources.frame import to_grey

# What the locator gives for each cell. "eye", "in_face" and "left" are logits, the five after "eye" are as in
# `Box.offset_to`, and the face's other eye lies at the partner's offset, in eye widths.
CHANNELS = ("eye", "x", "y", "size", "roll_cos", "roll_sin", "in_face", "left", "partner_x", "partner_y")
CELL_PX = 8
TILE_PX = 96  # it is trained on tiles of this size, so smaller levels are padded to it
USUAL_WIDTH_PX = 24  # its sizes are relative to this
LEVELS_PX = (64, 144, 320, 800, 2000)  # long sides. It finds eyes of 6 to 60 px, so neighbouring levels overlap.
MIN_LOGIT = -1.5
TWO_CAMERAS = (1.9, 3.3)  # the shapes of two square to 16:10 pictures together


@dataclass(frozen=True, slots=True)
class Proposal:
    box: Box
    logit: float
    in_face: float = -math.inf
    left: float = 0.0
    partner: complex = 0j


def cell_box(row: int, column: int, width: float) -> Box:
    return Box((column + 0.5) * CELL_PX - 0.5, (row + 0.5) * CELL_PX - 0.5, width)


def propose(image: np.ndarray, locator: Network) -> Iterator[tuple[int, list[Proposal]]]:
    """For each level, coarse to fine: its long side, and its proposals, best first. Each is computed on demand."""
    long_side = max(image.shape[:2])
    for level_px in LEVELS_PX:
        if level_px > max(2.4 * long_side, LEVELS_PX[0]):
            return
        scale = min(level_px / long_side, max(1.5, LEVELS_PX[0] / long_side))
        proposals = _proposals(image, scale, locator)
        yield level_px, _from_halves(image, locator) + proposals if level_px == LEVELS_PX[0] else proposals


def _from_halves(image: np.ndarray, locator: Network) -> list[Proposal]:
    """Headsets put two eye cameras' pictures side by side, and the locator takes those for one large eye."""
    height, width = image.shape[:2]
    if not TWO_CAMERAS[0] < width / height < TWO_CAMERAS[1]:
        return []
    half = width // 2
    return [
        Proposal(replace(proposal.box, x=proposal.box.x + left), proposal.logit)
        for left in (0, half)
        for proposal in _proposals(image[:, left : left + half], LEVELS_PX[0] / max(half, height), locator)
    ]


def _proposals(image: np.ndarray, scale: float, locator: Network) -> list[Proposal]:
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    level = _shrink(image, width, height)
    pad_y, pad_x = (max(TILE_PX - side, -side % 16) for side in (height, width))
    top, left = pad_y // 2, pad_x // 2
    level = cv2.copyMakeBorder(level, top, pad_y - top, left, pad_x - left, cv2.BORDER_REPLICATE)
    (cells,) = locator(level[..., None])
    rows, columns = np.nonzero(cells[0] > MIN_LOGIT)
    votes = cells[:, rows, columns].T.astype(float)
    widths = USUAL_WIDTH_PX * np.exp(votes[:, 3])
    votes[:, 1] = ((columns + 0.5) * CELL_PX + votes[:, 1] * widths - left) * image.shape[1] / width - 0.5
    votes[:, 2] = ((rows + 0.5) * CELL_PX + votes[:, 2] * widths - top) * image.shape[0] / height - 0.5
    votes[:, 3] = widths / scale
    proposals = []
    while len(votes):
        best = votes[votes[:, 0].argmax()]
        agree = np.hypot(votes[:, 1] - best[1], votes[:, 2] - best[2]) <= 0.6 * best[3]
        weights = np.exp(votes[agree, 0] - best[0])
        _, x, y, size, cos, sin, in_face, is_left, dx, dy = (weights @ votes[agree] / weights.sum()).tolist()
        box = Box(x, y, size, math.atan2(sin, cos) / 2).within(image.shape)
        proposals.append(Proposal(box, float(best[0]), in_face, is_left, complex(dx, dy)))
        votes = votes[~agree]
    return proposals


def _shrink(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """A grey copy. Averaging a few samples for each pixel costs the same however large the frame is."""
    samples = 2 if 2 * width <= image.shape[1] else 1
    small = to_grey(cv2.resize(image, (samples * width, samples * height)))
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
