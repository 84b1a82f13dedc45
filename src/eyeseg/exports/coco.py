"""COCO: the stored masks, as a run-length annotation for each class of each eye."""

import json
import shutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from pycocotools import mask as run_lengths

from eyeseg.analysis.corrected_row import CorrectedRow
from eyeseg.analysis.corrections import corrections_of
from eyeseg.analysis.rows import measured_rows
from eyeseg.analysis.run import Run
from eyeseg.errors import InputError
from eyeseg.exports.corrected_masks import corrected_mask
from eyeseg.exports.metadata import software
from eyeseg.sources.inputs import distinct_names
from eyeseg.sources.pictures import read_pages
from eyeseg.sources.video import read_video
from eyeseg.storage.eyes_table import AT, CONFIDENCE, FRAME, SIDE, SOURCE, STATE, TRACK

CLASSES = {1: "sclera", 2: "iris", 3: "pupil"}
OUR_START = b'{"info": {"description": "Model-labelled by eyeseg '

Rows = list[tuple[list[str], CorrectedRow]]  # of one frame, each as measured and as corrected


def write_coco(run: Run, path: Path) -> None:
    if "masks" not in run.record["pictures"]:
        raise InputError(run.folder, "has no masks, which COCO needs. Run it again with --masks")
    about = {
        "info": {"description": f"Model-labelled by {software(run)}"},
        "licenses": [],
        "categories": [{"id": value, "name": name, "supercategory": "eye"} for value, name in CLASSES.items()],
    }
    count = 0
    # Both lists go straight to the disk, as a long recording's would fill the memory.
    with (
        path.open("w", encoding="utf-8") as file,
        TemporaryFile("w+", encoding="utf-8", dir=path.parent) as annotations,
    ):
        file.write(json.dumps(about).removesuffix("}") + ', "images": [')
        for image, (rows, mask) in enumerate(_masked_frames(run), 1):
            where = {"id": image, "file_name": Path(rows[0][0][SOURCE]).name, "frame": int(rows[0][0][FRAME])}
            file.write(", " * (image > 1) + json.dumps(where | {"height": len(mask), "width": mask.shape[1]}))
            for annotation in _annotations(rows, mask):
                count += 1
                annotations.write(", " * (count > 1) + json.dumps({"id": count, "image_id": image, **annotation}))
        file.write('], "annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
        file.write("]}")


def is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(OUR_START)) == OUR_START


def _masked_frames(run: Run) -> Iterator[tuple[Rows, np.ndarray]]:
    table = run.folder / "eyes.csv"
    both = zip(measured_rows(table), corrections_of(run.folder, table, run.record).rows(table), strict=True)
    read = (pair for pair in both if pair[0][STATE] != "unreadable")
    frames = (list(rows) for _, rows in groupby(read, lambda pair: (pair[0][SOURCE], pair[0][FRAME])))
    if run.record["recording"]:  # whose masks end early if the frames' size changes
        yield from zip(frames, (frame.image for frame in read_video(run.folder / "masks.mkv")), strict=False)
        return
    sources = list(dict.fromkeys(row[SOURCE] for row in measured_rows(table)))
    names = dict(zip(sources, distinct_names([Path(source) for source in sources]), strict=True))
    for rows in frames:
        stem = run.folder / "masks" / names[rows[0][0][SOURCE]]
        page = stem / f"{int(rows[0][0][FRAME]):06d}.png"
        yield rows, next(read_pages(page if page.exists() else Path(f"{stem}.png")))


def _annotations(frame: Rows, mask: np.ndarray) -> Iterator[dict]:
    """Each pixel goes to the nearest eye, as it was measured."""
    eyes = [(row, corrected) for row, corrected in frame if row[TRACK] and row[STATE] != "hidden"]
    rows, columns = np.divmod(np.flatnonzero(mask > 0), mask.shape[1])  # many times as fast as mask.nonzero()
    owners, least = np.zeros(len(rows), int), np.full(len(rows), np.inf)
    for index, (row, _) in enumerate(eyes):
        distances = np.hypot(columns - float(row[AT["eye_x_px"]]), rows - float(row[AT["eye_y_px"]]))
        owners[distances < least], least = index, np.minimum(distances, least)
    for index, (_, corrected) in enumerate(eyes):
        own, eye = np.zeros_like(mask, order="F"), corrected.cells  # COCO's runs go down the columns.
        pixels = rows[owners == index], columns[owners == index]
        own[pixels] = mask[pixels]
        own = corrected_mask(np.ascontiguousarray(own), corrected) if corrected.kinds else own
        for value in CLASSES:
            if area := np.count_nonzero(region := own == value):
                encoded = run_lengths.encode(np.asfortranarray(region).view(np.uint8))
                yield {
                    "category_id": value,
                    "segmentation": {"size": list(mask.shape), "counts": encoded["counts"].decode()},
                    "area": int(area),
                    "bbox": run_lengths.toBbox(encoded).tolist(),
                    "iscrowd": 0,
                    "score": float(eye[AT["pupil_confidence"] if CLASSES[value] == "pupil" else CONFIDENCE] or 0),
                    "track": int(eye[TRACK]),
                    "side": eye[SIDE] or None,
                    **({"edits": corrected.kinds} if corrected.kinds else {}),
                }
