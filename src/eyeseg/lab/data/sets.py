"""Reads a data set in the project's layout (docs/training.md)."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from eyeseg.errors import InputError
from eyeseg.lab.data.boxes import UNKNOWN, Trust, borrow_boxes, closeup_eye, face_eyes
from eyeseg.lab.data.example import Example, EyeLabel, Kind
from eyeseg.patch import Box

REGIONS = ("opening", "iris", "pupil")
GLINT_LEVELS = 45  # above its surroundings


@dataclass(frozen=True)
class DataSet:
    """A folder of labelled pictures, and how a recipe uses it."""

    name: str
    kind: Kind
    share: float
    model_trust: Trust = (1.0, 1.0, 1.0)  # of `model_masks/`, for the regions that `masks/` lacks
    true_edges: bool = True  # False where `masks/` says only whether a pupil shows, and roughly where
    mended: bool = False  # whether to make up for the faults of such rough masks; see `_mend`


def is_held_out(subject: str) -> bool:
    """One subject in twelve is never trained on, the same ones in every set."""
    return zlib.crc32(subject.encode()) % 12 == 0


def load(root: Path, data_set: DataSet, held_out: bool = False) -> list[Example]:
    folder = root / data_set.name
    with (folder / "index.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if is_held_out(row["subject"]) == held_out]
    examples = [example for row in rows if (example := _example(folder, data_set, row))]
    if examples and data_set.kind in ("human", "mouse"):
        examples = borrow_boxes(examples)
    if not examples and not held_out:
        raise InputError(folder, "has no picture to train on: each subject needs a frame with an opening and an iris")
    return examples


def _example(folder: Path, data_set: DataSet, row: dict[str, str]) -> Example | None:
    image = np.asarray(Image.open(folder / "images" / row["image"]).convert("RGB"))
    if data_set.kind == "scene":
        return Example("scene", image, subject=row["subject"])
    regions, trust = _labels(folder, data_set, row, image.shape)
    if data_set.mended:
        regions, trust = _mend(image, regions, trust, folder / "masks" / f"{Path(row['image']).stem}.png")
    if trust == UNKNOWN:
        return None
    if data_set.kind == "face":
        eyes = face_eyes(image, regions, trust, row)
    else:
        eyes = (closeup_eye(regions, trust, data_set.kind == "human") or EyeLabel(Box(0, 0, 0), trust),)
    return Example(data_set.kind, image, regions, eyes, row["subject"]) if eyes else None


def _labels(folder: Path, data_set: DataSet, row: dict[str, str], shape: tuple[int, ...]) -> tuple[np.ndarray, Trust]:
    """People's labels where there are any, a model's for the other regions, and the trust in each."""
    name = Path(row["image"]).stem + ".png"
    regions, trust = np.zeros(shape, np.uint8), list(UNKNOWN)
    if (path := folder / "model_masks" / name).exists():
        regions, trust = _read_mask(path, shape), list(data_set.model_trust)
    if named := row["regions"].split():
        classes = _read_mask(path := folder / "masks" / name, shape[:2])
        if classes.max() > len(REGIONS):
            raise InputError(path, f"holds the value {classes.max()}, but the classes are 0 to {len(REGIONS)}")
        for index, region in enumerate(REGIONS):
            if region in named and (data_set.true_edges or not classes.any()):
                regions[..., index], trust[index] = 255 * (classes > index), 1.0
        if row.get("blink") == "1" and not regions.any():
            trust[:2] = 0.15, 0.15  # most such frames are shut, but some are caught halfway
    return regions, (trust[0], trust[1], trust[2])


def _mend(image: np.ndarray, regions: np.ndarray, trust: Trust, rough_path: Path) -> tuple[np.ndarray, Trust]:
    """Two faults of rough masks teach a network that an eye looking down is shut.

    Frames that the labelling model failed on have no usable pupil, so the rough one is grown by 2 px to stand in.
    And frames marked as blinks are often half open, which glints on the cornea give away.
    """
    if regions.any():
        return regions, trust
    if (rough := _read_mask(rough_path, image.shape[:2]) == len(REGIONS)).any():
        regions[..., 2] = 255 * cv2.dilate(rough.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
        return regions, (0.0, 0.0, 0.8)
    glint = cv2.morphologyEx(image[..., 0], cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8)).max() > GLINT_LEVELS
    return regions, (0.0, 0.0, 0.25) if glint else trust


def _read_mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.array(Image.open(path))
    if mask.shape != shape:
        raise InputError(path, f"has the shape {mask.shape}, but its picture needs {shape}")
    return mask
