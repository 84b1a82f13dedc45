"""eyes.csv."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from eyeseg.result import Ellipse, Eye, Result

DISC_COLUMNS = ("x_px", "y_px", "major_px", "minor_px", "angle_deg", "visible")
COLUMNS = (
    *("source", "frame", "time_s", "track", "face", "side", "state", "confidence", "pupil_confidence"),
    *("eye_x_px", "eye_y_px", "eye_width_px", "aperture_px"),
    *(f"{part}_{column}" for part in ("pupil", "iris") for column in DISC_COLUMNS),
    *("pupil_diameter_px", "pupil_gap"),
)


class Table:
    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(COLUMNS)

    def add(self, source: Path, result: Result) -> None:
        if not result.eyes:
            self.add_gap(source, result.frame, result.time_s, "no_eye")
        for eye in result.eyes:
            self._writer.writerow((*_when(source, result.frame, result.time_s), *_cells(eye)))

    def add_gap(self, source: Path, frame: int, time_s: float | None, state: str) -> None:
        row = (*_when(source, frame, time_s), None, None, None, state)
        self._writer.writerow(row + (None,) * (len(COLUMNS) - len(row)))


@contextmanager
def open_table(path: Path) -> Iterator[Table]:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        yield Table(file)


def as_text(name: str) -> str:
    """A spreadsheet would take some first letters for the start of a formula. With ./ in front a path is the same."""
    return f"./{name}" if name.startswith(tuple("=+-@")) or name[:1].isspace() else name


def _when(source: Path, frame: int, time_s: float | None) -> tuple[object, ...]:
    return as_text(str(source)), frame, None if time_s is None else f"{time_s:.6f}"


def _cells(eye: Eye) -> tuple[object, ...]:
    numbers = (
        *(eye.confidence, eye.pupil_confidence, eye.x_px, eye.y_px, eye.width_px, eye.aperture_px),
        *_disc(eye.pupil, eye.pupil_visible),
        *_disc(eye.iris, eye.iris_visible),
        eye.pupil_diameter_px,
    )
    texts = [None if number is None else f"{number:.3f}" for number in numbers]
    return eye.track, eye.face, eye.side, eye.state, *texts, eye.pupil_gap


def _disc(ellipse: Ellipse | None, visible: float | None) -> tuple[float | None, ...]:
    if not ellipse:
        return (None,) * len(DISC_COLUMNS)
    return ellipse.x, ellipse.y, ellipse.major, ellipse.minor, round(ellipse.angle, 3) % 180, visible
