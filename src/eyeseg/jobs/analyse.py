"""The whole analysis of a run: from its measured rows to eyes.csv, the other tables, the report and the figures."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeseg.analysis import tables
from eyeseg.analysis.corrections import Corrections
from eyeseg.analysis.eyes_file import write_recording, write_stills
from eyeseg.analysis.field_tables import block_of, calibration_blocks, movement_blocks, trial_blocks
from eyeseg.analysis.field_warnings import field_warnings
from eyeseg.analysis.figures import run_figures
from eyeseg.analysis.flashes import find_light_events
from eyeseg.analysis.gaze import Sensor
from eyeseg.analysis.lid_clinic import Figures
from eyeseg.analysis.options import Event, Options, unpacked_times
from eyeseg.analysis.resampling import resampled_blocks
from eyeseg.analysis.rows import Rows
from eyeseg.analysis.scale import with_marker
from eyeseg.analysis.sync import Sync
from eyeseg.analysis.tracks import Recording, analyse_tracks
from eyeseg.analysis.warnings import find_warnings
from eyeseg.errors import InputError
from eyeseg.report.page import write_report
from eyeseg.storage.edits import Edits
from eyeseg.storage.run_folder import Record

SAMPLES, CORRECTED = "samples.json", "eyes_corrected.csv"
DERIVED_FILES = ("eyes.csv", CORRECTED, *(f"{name}.csv" for name in tables.COLUMNS), "report.html")


class _Analysed(NamedTuple):
    rows: Rows
    recording: Recording
    time_s: np.ndarray  # of each frame
    is_synced: bool  # whether those times are on another clock than the camera's


def write_analysis(
    measured: Path, samples: Path, record: Record, options: Options, folder: Path, home: Path, edits: Corrections
) -> tuple[Record, dict[str, Path]]:
    """Into an empty folder, from which they go to `home`. Returns the figures for run.json, and the files by name.

    `measured` has the `edits` applied already.
    """
    rows, recording, time_s, is_synced = analysed = _analysed(measured, record, options, edits)
    if _is_timed(record):
        if options.light_events:
            options = options._replace(events=_light_events(rows, time_s, recording, home))
            recording = recording.with_events(options.events)
        _write_tables(folder, recording, options)
    has_scale, faces = _write_eyes(measured, record, options, folder, edits, analysed._replace(recording=recording))
    if faces:
        tables.write_table(folder, "faces", [block_of("faces", faces)])
    analysis = run_figures(rows, recording, record, edits.scaled(options), has_scale)
    analysis["edits"] = edits.summary
    analysis |= {"sync": options.sync if is_synced else None, "warnings": [], "options": options._asdict()}
    of_fields = field_warnings(record, options, recording, len(rows.markers_px))
    analysis["warnings"] = find_warnings(record | {"analysis": analysis}, recording, time_s, of_fields)
    pictures = json.loads(samples.read_bytes()) if samples.exists() else []
    written = [name for name in DERIVED_FILES if (folder / name).exists()]
    whole = record | {"analysis": analysis}
    write_report(folder / "report.html", home, whole, pictures, recording, time_s, written, edits, faces)
    return analysis, {name: folder / name for name in DERIVED_FILES if (folder / name).exists()}


def write_only_eyes(measured: Path, record: Record, options: Options, folder: Path) -> None:
    """The eyes.csv that `write_analysis` would give without any edits."""
    edits = Corrections(Edits([], ""), record, lambda _: [])
    _write_eyes(measured, record, options, folder, edits, _analysed(measured, record, options, edits))


def _analysed(measured: Path, record: Record, options: Options, edits: Corrections) -> _Analysed:
    rows = Rows(measured, record["recording"])
    sync = Sync(**options.sync) if options.sync and _is_timed(record) else None
    time_s = sync.mapped(rows.time_s).round(6) if sync else rows.time_s
    marker_px, sensor = float(np.median(rows.markers_px or [0])), Sensor(record["frame_size_px"], record["cameras"])
    recording = analyse_tracks(
        map(edits.noted_in, rows.series(time_s)), with_marker(edits.scaled(options), marker_px), sensor
    )
    return _Analysed(rows, recording, time_s, bool(sync))


def _write_eyes(
    measured: Path, record: Record, options: Options, folder: Path, edits: Corrections, analysed: _Analysed
) -> tuple[bool, list[Figures]]:
    if not record["recording"]:
        return write_stills(measured, folder / "eyes.csv", options, edits)
    synced_s = analysed.time_s if analysed.is_synced else None
    return write_recording(measured, folder / "eyes.csv", analysed.recording, synced_s), []


def _is_timed(record: Record) -> bool:
    return bool(record["recording"] and record["times"] != "none")


def _write_tables(folder: Path, recording: Recording, options: Options) -> None:
    tables.write_table(folder, "blinks", tables.blink_blocks(recording))
    tables.write_table(folder, "lid_events", tables.lid_event_blocks(recording))
    tables.write_table(folder, "trace", tables.trace_blocks(recording))
    tables.write_table(folder, "movements", movement_blocks(recording))
    if options.targets:
        tables.write_table(folder, "calibration", calibration_blocks(recording))
    if options.events or options.light_events:
        tables.write_table(folder, "trials", trial_blocks(recording))
        means = [(track.series.track, track.series.side, track.responses) for track in recording.tracks.values()]
        tables.write_table(folder, "responses", (block for own in means for block in tables.response_blocks(*own)))
    if options.resample:
        tables.write_table(folder, "resampled", resampled_blocks(recording, unpacked_times(options.resample)))


def _light_events(rows: Rows, time_s: np.ndarray, recording: Recording, home: Path) -> list[Event]:
    if np.isnan(brightness := np.array(rows.brightness)).all():
        raise InputError(home, "has no brightness, which --events light needs. Run it again with --overwrite")
    return find_light_events(time_s, brightness, [track.eye for track in recording.tracks.values()])
