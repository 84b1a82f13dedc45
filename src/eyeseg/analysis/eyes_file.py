"""Writes eyes.csv: the measured rows, with their millimetres and all else that the analysis adds to them."""

import math
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from eyeseg.analysis.corrections import Corrections
from eyeseg.analysis.derived import derived_columns
from eyeseg.analysis.lid_clinic import Figures, face_figures
from eyeseg.analysis.options import Options
from eyeseg.analysis.rows import (
    MARKER,
    fields_of,
    measured_columns,
    measured_rows,
    named_cells,
    placed_columns,
    rows_by_track,
)
from eyeseg.analysis.scale import still_mm_per_px, with_marker
from eyeseg.analysis.series import FIELDS
from eyeseg.analysis.tracks import Recording
from eyeseg.storage.columns import Columns, as_cells, as_numbers, column_writer
from eyeseg.storage.eyes_table import AT, COLUMNS, DERIVED, FACE, FRAME, SCALED, SOURCE, TIME, TRACK, in_file_order


def write_recording(measured: Path, path: Path, recording: Recording, synced_s: np.ndarray | None) -> bool:
    """`synced_s` are the frames' times on another clock. Returns whether any row has a scale."""
    of_tracks = {n: derived_columns(track) | {"mm_per_px": track.mm_per_px} for n, track in recording.tracks.items()}
    has_scale = False
    with column_writer(path, COLUMNS) as write:
        for columns, frames in placed_columns(measured):
            numbers = _no_numbers(len(frames))
            for track, rows in rows_by_track(columns).items():
                own_frames = frames[rows] - recording.tracks[track].series.first_frame
                for name, values in of_tracks[track].items():
                    numbers[name][rows] = values[own_frames]
            camera_times = [""] * len(frames)
            if synced_s is not None:
                camera_times, columns[TIME] = columns[TIME], as_cells(synced_s[frames], "%.6f")
            write(_in_full(columns, numbers, camera_times))
            has_scale |= bool((numbers["mm_per_px"] > 0).any())
    return has_scale


def write_stills(measured: Path, path: Path, options: Options, edits: Corrections) -> tuple[bool, list[Figures]]:
    """Returns whether any row has a scale, and the figures of each face."""
    scales, faces = _still_scales(measured, options, edits)
    start = 0
    with column_writer(path, COLUMNS) as write:
        for columns in measured_columns(measured):
            count = len(columns[0])
            pupil_px, iris_px = (as_numbers(columns[AT[f"{part}_major_px"]]) for part in ("pupil", "iris"))
            ratio = pupil_px / np.where(pupil_px < iris_px, iris_px, math.nan)  # A single picture gives no more.
            numbers = _no_numbers(count) | {"mm_per_px": scales[start : start + count], "pupil_iris_ratio": ratio}
            write(_in_full(columns, numbers, [""] * count))
            start += count
    return bool((scales > 0).any()), faces


def _still_scales(measured: Path, options: Options, edits: Corrections) -> tuple[np.ndarray, list[Figures]]:
    """The millimetres to a pixel of each row, and the figures of each face."""
    scales, faces = [], []
    for _, group in groupby(measured_rows(measured), itemgetter(SOURCE, FRAME)):
        rows, of_faces = list(group), {}
        scaled = with_marker(edits.scaled(options, Path(rows[0][SOURCE]).name), float(rows[0][MARKER] or "nan"))
        for face in dict.fromkeys(row[FACE] for row in rows if row[FACE]):
            of_faces[face] = _mm_per_px(eyes := [row for row in rows if row[FACE] == face], scaled)
            faces += face_figures(list(map(named_cells, eyes)), of_faces[face])
        scales += [
            of_faces[row[FACE]] if row[FACE] else _mm_per_px([row], scaled) if row[TRACK] else math.nan for row in rows
        ]
    return np.array(scales), faces


def _mm_per_px(eyes: list[list[str]], options: Options) -> float:
    values = dict(zip(FIELDS, np.transpose([fields_of(eye) for eye in eyes]), strict=True))
    return still_mm_per_px(values, bool(eyes[0][FACE]), options) or math.nan


def _no_numbers(rows: int) -> dict[str, np.ndarray]:
    return dict(zip(names := ("mm_per_px", *DERIVED), np.full((len(names), rows), math.nan), strict=True))


def _in_full(measured: Columns, numbers: dict[str, np.ndarray], camera_times: list[str]) -> Columns:
    mm_per_px = np.where(numbers["mm_per_px"] > 0, numbers["mm_per_px"], math.nan)
    lengths = (as_cells(mm_per_px * as_numbers(measured[AT[f"{name}_px"]]), "%.4f") for name in SCALED)
    derived = (as_cells(numbers[name], f"%.{decimals}f") for name, decimals in DERIVED.items())
    return list(in_file_order([*measured, as_cells(mm_per_px, "%.6g"), *lengths, *derived, camera_times]))
