"""Picks the frames of a recording that a model can learn most from, and pre-labels them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from eyeseg.errors import InputError
from eyeseg.lab.data.cvat import write_cvat
from eyeseg.lab.data.drawings import REGIONS, Drawing, Outline, around_ellipse, around_mask
from eyeseg.lab.data.labelme import write_labelme
from eyeseg.lab.data.layouts import read_records
from eyeseg.lab.staging import staged
from eyeseg.model import Model
from eyeseg.patch import cut_patch
from eyeseg.result import Result
from eyeseg.sources.frame import to_grey
from eyeseg.tracker import Hints, Tracker

WRITERS = {"labelme": write_labelme, "cvat": write_cvat}
PRELABELS_FILE = "prelabels.sha256"
MAX_CANDIDATES = 1000
THUMBNAIL_PX = 24
PUPIL_POINTS = 12
EASY_WEIGHT, SHUT_WEIGHT = 0.5, 0.7  # of a frame, beside 1.5 for one in which the model is lost


@dataclass(frozen=True)
class Candidate:
    index: int
    looks: np.ndarray
    weight: float


def pick(
    frames: Callable[[], Iterator[np.ndarray]], out: Path, model: Model, count: int, tool: str, pupil_only: bool
) -> int:
    """`frames` is called twice, so that no picture has to be kept. Returns how many were picked."""
    with staged(out) as folder:
        chosen = most_useful(_candidates(frames(), model), count)
        if not chosen:
            raise InputError(out, "would be empty, as no frame could be read")
        (folder / "images").mkdir()
        drawings = []
        for index, image in zip(range(max(chosen) + 1), frames(), strict=False):
            if index in chosen:
                Image.fromarray(image).save(picture := folder / "images" / f"{index:06}.png")
                result = Tracker(model, Hints()).step(image)
                drawings.append(Drawing(picture, picture, result.shape, _outlines(result, pupil_only)))
        WRITERS[tool](drawings, folder)
        (folder / PRELABELS_FILE).write_text(labels_digest(folder))
    return len(chosen)


def labels_digest(folder: Path) -> str:
    """Tells corrected outlines from those that were handed out, however a tool has saved them."""
    drawings = (record.drawing for record in read_records(folder) if record.drawing)
    outlines = sorted((one.region, np.round(one.points, 1).tobytes()) for each in drawings for one in each.outlines)
    return hashlib.sha256(ascii(outlines).encode()).hexdigest()


def most_useful(candidates: list[Candidate], count: int) -> set[int]:
    """Again and again, the frame that best stands for those not yet covered. Doubtful frames count for more.

    This is greedy facility location. Picking the most unusual frames instead would give twenty with a hand in the way.
    """
    if len(candidates) <= count:
        return {one.index for one in candidates}
    looks, weights = np.array([one.looks for one in candidates]), np.array([one.weight for one in candidates])
    lengths = np.square(looks).sum(1)
    apart = np.sqrt(np.maximum(lengths + lengths[:, None] - 2 * looks @ looks.T, 0))
    nearest, chosen = np.full(len(candidates), apart.max()), list[int]()
    for _ in range(count):
        gains = np.maximum(nearest - apart, 0) @ weights
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        nearest = np.minimum(nearest, apart[chosen[-1]])
    return {candidates[place].index for place in chosen}


def _candidates(frames: Iterable[np.ndarray], model: Model) -> list[Candidate]:
    """Evenly spaced over a recording of unknown length: whenever there are too many, every other one goes."""
    candidates, stride = list[Candidate](), 1
    for index, image in enumerate(frames):
        if index % stride == 0:
            candidates.append(_candidate(index, image, Tracker(model, Hints()).step(image)))
            if len(candidates) == MAX_CANDIDATES:
                candidates, stride = candidates[::2], 2 * stride
    return candidates


def _candidate(index: int, image: np.ndarray, result: Result) -> Candidate:
    eye = min(result.eyes, key=lambda eye: eye.pupil_confidence or 0, default=None)
    looks = np.concatenate([_thumbnail(image), 2 * _thumbnail(cut_patch(image, eye.regions.box) if eye else image)])
    if eye and eye.state == "closed":
        return Candidate(index, looks, SHUT_WEIGHT)
    return Candidate(index, looks, EASY_WEIGHT + 1 - ((eye and eye.pupil_confidence) or 0))


def _thumbnail(image: np.ndarray) -> np.ndarray:
    small = cv2.resize(to_grey(image), (THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
    return (small - small.mean()) / (small.std() + 4)


def _outlines(result: Result, pupil_only: bool) -> tuple[Outline, ...]:
    """With few points, since each may have to be dragged."""
    tolerance_px = max([0.6, *(0.012 * eye.regions.box.width for eye in result.eyes)])
    polygons = [
        (region, polygon)
        for number, region in enumerate(() if pupil_only else REGIONS[:2], 1)
        for polygon in around_mask(result.mask >= number, tolerance_px)
    ]
    polygons += [("pupil", around_ellipse(eye.pupil, PUPIL_POINTS)) for eye in result.eyes if eye.pupil]
    return tuple(Outline(region, tuple(polygon.tolist())) for region, polygon in polygons)
