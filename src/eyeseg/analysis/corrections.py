"""A user's edits, matched to the rows and the tracks that they are about."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress, count
from pathlib import Path

import numpy as np

from eyeseg.analysis.corrected_row import CorrectedRow
from eyeseg.analysis.options import Options
from eyeseg.analysis.rows import measured_columns, measured_rows
from eyeseg.analysis.series import Series
from eyeseg.analysis.signals import lie_within
from eyeseg.storage.columns import Columns, as_numbers
from eyeseg.storage.edits import Edit, Edits, read_edits
from eyeseg.storage.eyes_table import AT, FRAME, SOURCE, TRACK
from eyeseg.storage.lid_outlines import read_outline
from eyeseg.storage.run_folder import Record

SAME_EYE, LEAST_REACH_PX = (
    0.5,
    20,
)  # An edit is about the nearest eye, if that is within so many of its widths or pixels.
BLOCK = 256  # frames whose edits are looked up together
OUTLINE_KINDS = {"pupil", "iris", "lids"}

Place = tuple[str | None, int]  # the name of a still picture, or None in a recording; and the frame
RowsAt = Callable[[Place], list[list[str]]]


def place_of(row: list[str], recording: bool) -> Place:
    return None if recording else Path(row[SOURCE]).name, int(row[FRAME])


class Corrections:
    """It is false if there are no edits. `rows_at` gives the measured rows of a frame."""

    def __init__(self, edits: Edits, record: Record, rows_at: RowsAt) -> None:
        self._edits, self._recording = edits, record["recording"]
        self.matched: list[tuple[Edit, str | None]] = []  # each with its track, or None if it is about all eyes
        self._blocks: dict[Place, list[tuple[Edit, str | None]]] = {}
        for edit in edits.edits if edits.are_for(record) else ():
            track = (eye := edit.get("eye")) and _nearest(eye, rows_at((edit["picture"], eye["frame"])))
            if (track or not eye) and not (self._recording and edit["picture"]):
                self.matched.append((edit, track))

    def __bool__(self) -> bool:
        return bool(self._edits.edits)

    @property
    def summary(self) -> Record | None:
        """For run.json."""
        kinds, unmatched = Counter(edit["kind"] for edit, _ in self.matched), len(self._edits.edits) - len(self.matched)
        return {"revision": self._edits.revision, "applied": dict(kinds), "unmatched": unmatched} if self else None

    def of_row(self, row: list[str]) -> list[Edit]:
        picture, frame = place_of(row, self._recording)
        if (key := (picture, frame // BLOCK)) not in self._blocks:
            own = (one for one in self.matched if one[0]["picture"] in (None, picture) and one[0]["kind"] != "scale")
            self._blocks[key] = [one for one in own if _overlaps(one[0], key[1] * BLOCK, (key[1] + 1) * BLOCK - 1)]
        near = self._blocks[key]
        return [edit for edit, track in near if track in (None, row[TRACK]) and _overlaps(edit, frame, frame)]

    def corrected(self, row: list[str], folder: Path, index: int, with_lids: bool = False) -> CorrectedRow:
        """`index` is the row's number in the folder's table. Its lids are read only if they are needed or asked for."""
        edits = self.of_row(row)
        with_lids = with_lids or any(edit["kind"] in OUTLINE_KINDS for edit in edits)
        result = CorrectedRow(list(row), read_outline(folder, index) if with_lids else None)
        for edit in edits:
            result.apply(edit)
        return result

    def rows(self, measured: Path) -> Iterator[CorrectedRow]:
        return (self.corrected(row, measured.parent, index) for index, row in enumerate(measured_rows(measured)))

    def columns(self, measured: Path) -> Iterator[tuple[Columns, list[str]]]:
        """The same by column, with the kinds of each row's edits. Rows that no edit reaches are passed on unread."""
        spans = np.array([edit.get("frames", (0, math.inf)) for edit, _ in self.matched if edit["kind"] != "scale"])
        start = 0
        for columns in measured_columns(measured):
            frames, kinds = as_numbers(columns[FRAME]), [""] * len(columns[FRAME])
            for index in np.flatnonzero(lie_within(frames, spans)).tolist():
                cells = [column[index] for column in columns]
                row = self.corrected(cells, measured.parent, start + index)
                kinds[index] = " ".join(row.kinds)
                for column, cell in zip(columns, row.cells, strict=True) if row.cells != cells else ():
                    column[index] = cell
            yield columns, kinds
            start += len(kinds)

    def scaled(self, options: Options, picture: str | None = None) -> Options:
        """With the last scale that was set for the whole run, or for that picture."""
        scales = [edit for edit, _ in self.matched if edit["kind"] == "scale" and edit["picture"] in (None, picture)]
        if not scales:
            return options
        return options._replace(mm_per_px=scales[-1]["mm"] / math.dist(*scales[-1]["points"]), marker_mm=None)

    def noted_in(self, series: Series) -> Series:
        """The series of corrected rows, which then also knows where it was edited."""
        spans = (
            (edit["kind"], edit["frames"][0] - series.first_frame, edit["frames"][1] + 1 - series.first_frame)
            for edit, track in self.matched
            if "frames" in edit and track in (None, str(series.track))
        )
        own = ((kind, max(start, 0), min(stop, len(series.time_s))) for kind, start, stop in spans)
        return replace(series, edits=tuple(edit for edit in own if edit[1] < edit[2]))


def corrections_of(folder: Path, measured: Path, record: Record) -> Corrections:
    """The edits in a run's folder, matched to a table of measured rows."""
    edits = read_edits(folder)
    rows: dict[Place, list[list[str]]] = {(e["picture"], e["eye"]["frame"]): [] for e in edits.edits if e.get("eye")}
    frames = {str(frame) for _, frame in rows}
    for columns in measured_columns(measured) if rows else ():
        for index in compress(count(), map(frames.__contains__, columns[FRAME])):
            row = [column[index] for column in columns]
            rows.get(place_of(row, record["recording"]), []).append(row)
    return Corrections(edits, record, rows.__getitem__)


def _overlaps(edit: Edit, first: int, last: int) -> bool:
    return "frames" not in edit or bool(edit["frames"][0] <= last and first <= edit["frames"][1])


def _nearest(eye: dict[str, float], rows: list[list[str]]) -> str | None:
    def reaches(row: list[str]) -> float:
        place, width = [float(row[AT[f"eye_{axis}_px"]]) for axis in "xy"], float(row[AT["eye_width_px"]] or 0)
        return math.dist(place, (eye["x_px"], eye["y_px"])) / max(SAME_EYE * width, LEAST_REACH_PX)

    nearest = min((row for row in rows if row[TRACK]), key=reaches, default=None)
    return nearest[TRACK] if nearest and reaches(nearest) <= 1 else None
