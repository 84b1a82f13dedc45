"""summary.csv: a row for each input and track of a study, with its main figures or the reason why it has none."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

from eyeseg.report.warnings import sentence, warnings_of
from eyeseg.storage.eyes_table import as_text
from eyeseg.storage.run_folder import Record

SUMMARY = "summary.csv"
UNFINISHED = "did not finish. Its command is still running, or was stopped and should be repeated"
OF_TRACK = (
    *("seen_s", "rate_hz", "confidence", "data_loss", "median_diameter_px", "median_diameter_mm"),
    *("precision_diameter_px", "blinks", "blinks_per_minute", "perclos"),
)
OF_NYSTAGMUS = ("direction", "beat_rate_hz", "slow_phase_velocity_deg_s")
COLUMNS = (
    *("run", "input", "status", "frames", "frames_with_eyes", "track", "face", "side", "track_frames", *OF_TRACK),
    *("mm_per_px", "warning_codes", "warnings", "error"),
    *(
        "saccades",
        "fixations",
        *(f"nystagmus_{name}" for name in OF_NYSTAGMUS),
        "calibration_error",
        "pupil_difference_mm",
    ),
)


class Entry(NamedTuple):
    """One input of a study."""

    name: str | None  # of its folder, if it has one
    path: str
    record: Record | None  # if it has results
    error: str | None  # of the last attempt, if that failed

    @property
    def status(self) -> str:
        if self.error or not self.record:
            return "failed" if self.error else "unfinished"
        return "done" if self.record["complete"] else "incomplete"

    @property
    def failure(self) -> str | None:
        return self.error or (None if self.record else f"{self.path}: {UNFINISHED}")


def summary_table(entries: list[Entry]) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), COLUMNS, lineterminator="\n")
    writer.writeheader()
    for entry in entries:
        writer.writerows({column: _inert(value) for column, value in row.items()} for row in _rows(entry))
    return text.getvalue().encode(errors="backslashreplace")


def _rows(entry: Entry) -> Iterator[Record]:
    row: Record = {"run": entry.name, "input": entry.path, "status": entry.status, "error": entry.failure}
    if entry.error or not (record := entry.record):  # earlier results must not pass for the ones that were asked for
        yield row
        return
    row |= {"frames": record["frames"], "error": "; ".join(record["errors"])}
    if not (figures := record.get("analysis")):
        yield row
        return
    row |= {"frames_with_eyes": figures["frames_with_eyes"]}
    if not figures["tracks"]:
        yield row | {"confidence": figures["confidence"], "data_loss": figures["data_loss"]} | _warnings(record, None)
    subjects = {track: subject for subject in figures.get("subjects", ()) for track in subject["tracks"]}
    for track in figures["tracks"]:
        own = {name: track.get(name) for name in ("track", "face", "side", *OF_TRACK)}
        own |= {"track_frames": track["frames"], "mm_per_px": track["scale"]["mm_per_px"]}
        yield row | own | _field_figures(subjects.get(track["track"], {}), track) | _warnings(record, track["track"])


def _field_figures(subject: Record, track: Record) -> Record:
    return {
        **{name: track.get(name) for name in ("saccades", "fixations")},
        **{f"nystagmus_{name}": (track.get("nystagmus") or {}).get(name) for name in OF_NYSTAGMUS},
        "calibration_error": (track.get("calibration") or {}).get("mean_error"),
        "pupil_difference_mm": subject.get("pupil_difference_mm"),
    }


def _warnings(record: Record, track: int | None) -> Record:
    own = [warning for warning in warnings_of(record) if warning["track"] in (None, track)]
    return {
        "warning_codes": "; ".join(dict.fromkeys(warning["code"] for warning in own)),
        "warnings": "; ".join(map(sentence, own)),
    }


def _inert(value: object) -> object:
    """Text stays in one cell, and is no formula."""
    return as_text(" ".join(value.splitlines())) if isinstance(value, str) else value
