"""A round of teaching, as `eyeseg adapt` keeps it: picked frames with LabelMe's files, and the model made from them."""

import hashlib
import json
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np

from eyeseg.core.polygons import ellipse_through, polygon_area
from eyeseg.core.result import CIRCLE, Ellipse
from eyeseg.errors import InputError, UsageError
from eyeseg.storage.atomic import write_whole
from eyeseg.storage.edits import LOCK_WAIT_S, Conflict
from eyeseg.storage.locks import locked

TEACHING, START = "teaching", "start.json"
PARTS = {"opening": "lids", "iris": "iris", "pupil": "pupil"}  # by LabelMe's labels
CORNER_TO_CENTRE = 0.5  # LabelMe's (0, 0) is the first pixel's corner, and eyeseg's is its centre.
ELLIPSE_TOLERANCE = 0.01  # of the radius. A polygon that is so near to an ellipse is dragged as one.

Shape = dict[str, Any]  # its `part`, and an `ellipse` or the `points` of a polygon


class Round:
    def __init__(self, folder: Path) -> None:
        self.folder, self.frames, self.model = folder, folder / "frames", folder / "model"

    @classmethod
    def newest(cls, out: Path) -> "Round | None":
        """Of those that have their frames."""
        rounds = (
            path
            for path in (out / TEACHING).glob("[0-9]*")
            if path.name.isdecimal() and any(path.glob("frames/images"))
        )
        return cls(folder) if (folder := max(rounds, key=lambda path: int(path.name), default=None)) else None

    @classmethod
    def new(cls, out: Path, start: dict[str, Any]) -> "Round":
        taken = [int(path.name) for path in (out / TEACHING).glob("[0-9]*") if path.name.isdecimal()]
        (folder := out / TEACHING / str(max(taken, default=0) + 1)).mkdir(parents=True)
        (folder / START).write_text(json.dumps(start))
        return cls(folder)

    @property
    def start(self) -> Any:
        """The `model` that is taught, and the `roi` and the names of the `runs` that it was asked for."""
        return json.loads((self.folder / START).read_bytes())

    @property
    def names(self) -> list[str]:
        return sorted(path.stem for path in (self.frames / "images").glob("*.png"))

    def picture(self, name: str) -> Path:
        if name not in self.names:
            raise UsageError(f"No frame {name} was picked.")
        return self.frames / "images" / f"{name}.png"

    def checked(self) -> list[str]:
        labels = {name: json.loads((self.frames / "images" / f"{name}.json").read_bytes()) for name in self.names}
        return [name for name, own in labels.items() if (own.get("flags") or {}).get("checked")]

    def shapes(self, name: str) -> tuple[list[Shape], str]:
        """With their revision."""
        stored = (path := self.picture(name).with_suffix(".json")).read_bytes()
        shapes = json.loads(stored)["shapes"]
        if any(shape["shape_type"] != "polygon" or shape["label"] not in PARTS for shape in shapes):
            raise InputError(path, "has shapes that another tool drew. Go on with that tool, and `eyeseg adapt tune`")
        return list(map(_as_shape, shapes)), hashlib.sha256(stored).hexdigest()

    def save(self, name: str, shapes: list[Shape] | None, replacing: str) -> None:
        """Marks the frame as checked. Without `shapes`, its outlines stay exactly as they are."""
        path = self.picture(name).with_suffix(".json")
        with locked(self.folder / ".lock", LOCK_WAIT_S):
            if hashlib.sha256(stored := path.read_bytes()).hexdigest() != replacing:
                raise Conflict(path, "was changed in another tab or program, so this correction was not saved")
            changes = {"flags": {"checked": True}} | (
                {} if shapes is None else {"shapes": list(map(_as_label, shapes))}
            )
            write_whole(path, json.dumps(json.loads(stored) | changes, indent=2, allow_nan=False).encode())


def _as_shape(label: dict[str, Any]) -> Shape:
    points, part = np.array(label["points"], float) - CORNER_TO_CENTRE, PARTS[label["label"]]
    corners = points @ np.array([1, 1j])
    ellipse = ellipse_through(corners) if part != "lids" and len(points) > 8 else None
    if ellipse and np.abs(ellipse.radii(corners) - 1).max() < ELLIPSE_TOLERANCE:
        # The polygon has the area of the ellipse that it stands for, so its corners lie a little outside that.
        shrunk = (polygon_area(corners) / (np.pi * ellipse.major * ellipse.minor / 4)) ** 0.5
        ellipse = replace(ellipse, major=shrunk * ellipse.major, minor=shrunk * ellipse.minor)
        return {"part": part, "ellipse": astuple(ellipse)}
    return {"part": part, "points": points.tolist()}


def _as_label(shape: Shape) -> dict[str, Any]:
    try:
        label = {part: label for label, part in PARTS.items()}[shape["part"]]
        outline = (
            Ellipse(*shape["ellipse"]).points(CIRCLE) if "ellipse" in shape else np.array(shape["points"]) @ (1, 1j)
        )
        if len(outline) < 3:
            raise ValueError("it has under three points")
    except (LookupError, TypeError, ValueError) as error:
        raise UsageError(f"An outline cannot be used: {error}") from error
    points = (np.stack([outline.real, outline.imag], 1) + CORNER_TO_CENTRE).round(2).tolist()
    return {"label": label, "points": points, "group_id": None, "shape_type": "polygon", "flags": {}}
