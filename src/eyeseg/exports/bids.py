"""BIDS 1.11 eye tracking: for each eye a physio table and its blinks, and the stimuli as events."""

import gzip
import json
import warnings
from pathlib import Path

import numpy as np
import pandas
import pyarrow
from pyarrow import compute, csv

from eyeseg.analysis.run import PART_ROWS, Run
from eyeseg.analysis.signals import lie_within
from eyeseg.core.result import STATE_CODES
from eyeseg.errors import EyesegWarning, InputError
from eyeseg.exports.bids_layout import CHECKSUM_KEY, LID_EVENTS, SOURCE_KEY, Source, find_place, is_ours
from eyeseg.exports.draft import checked_moves, draft_in, move
from eyeseg.exports.eyes import SubjectEye, subject_eyes
from eyeseg.exports.grid import Grid, regular_grid
from eyeseg.exports.metadata import Metadata, default_origin_s, digest, folder_id, is_synced, recording_id, software

BIDS_VERSION = "1.11.0"
GZIP_LEVEL = 4
ALONG, ACROSS = "The eye's turn along the line between its corners, in eye widths", "The same toward the lower lid"
YAW, PITCH = "The optical axis, from the camera's toward the picture's right", "The same toward the picture's top"
COORDINATES = "The eye's direction in the head, as the camera sees it. It is not calibrated to a screen or a scene."
FRAME_TIME = "The time of the frame that was measured"


def write_bids(run: Run, metadata: Metadata, root: Path, overwrite: bool) -> list[Path]:
    """Adds to the data set at `root`. Returns the files written."""
    eyes = list(subject_eyes(run, metadata))
    if not all(eye.side for eye in eyes):
        raise InputError(run.folder, "does not say which eye it shows, and BIDS must. Give --side")
    grid, source = _grid(run, eyes[0].time_s), _source(run, eyes[0].time_s)
    place = find_place(root, metadata, source, [str(eye.side) for eye in eyes], overwrite)
    origin_s = next(one for one in (metadata.origin_s, place.origin_s, source.Origin) if one is not None)
    about = {"TaskName": metadata.task, "SoftwareVersions": software(run)}
    in_degrees = bool(run.record["analysis"]["options"]["focal_length_px"])
    with draft_in(root) as draft:
        (draft / place.stem).parent.mkdir(parents=True)
        optional = []
        for eye in eyes:
            stem = f"{place.stem}_recording-eye{place.eyes[str(eye.side)]}"
            _write_physio(f"{draft / stem}_physio", eye, grid, source._replace(Origin=origin_s), about, in_degrees)
            _write_lid_events(f"{draft / stem}_physioevents", eye, origin_s, about)
            optional += [f"{stem}_physioevents{suffix}" for suffix in (".tsv.gz", ".json")]
        if len(run.events) and _may_write_events(root / place.stem):
            _write_events(f"{draft / place.stem}_events", run, origin_s, about)
        if not (root / "dataset_description.json").exists():
            description = {"Name": root.absolute().name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
            _write_json(f"{draft}/dataset_description", description)
        gone = [root / name for name in optional if (root / name).exists() and not (draft / name).exists()]
        outdated = list(filter(is_ours, gone))
        moves = checked_moves(draft, root, is_ours, overwrite, outdated)
        for path in outdated:
            path.unlink()
        if move(place.renames) and not metadata.in_study:
            _warn(f"{(root / place.stem).parent} now has two runs of this task, so the first is renamed to run-1")
        return move(moves)


def _warn(message: str) -> None:
    warnings.warn(message, EyesegWarning, stacklevel=3)


def _grid(run: Run, time_s: np.ndarray) -> Grid:
    try:
        grid = regular_grid(time_s)
    except ValueError as error:
        raise InputError(run.folder, f"{error}, but BIDS needs a fixed rate. Export it as NWB or Parquet") from error
    if left_out := len(time_s) - np.count_nonzero(grid.frames >= 0):
        _warn(
            f"{run.folder}: {left_out} of its frames came too soon for a fixed rate of {grid.rate_hz:g} Hz, "
            "and are left out of BIDS. NWB and Parquet keep every frame"
        )
    return grid


def _source(run: Run, time_s: np.ndarray) -> Source:
    span = [float(time_s[0]), float(time_s[-1])] if run.record["times"] == "sidecar" or is_synced(run) else None
    return Source(recording_id(run), folder_id(run), default_origin_s(run, float(time_s[0])), span)


def _columns(eye: SubjectEye, origin_s: float, in_degrees: bool) -> dict[str, tuple[pandas.Series, str | None, str]]:
    """The values, unit and description of each."""
    samples, unit = eye.samples, eye.unit
    units = "mm" if unit == "mm" else "pixel"
    in_eye = (samples["gaze_x"], "arbitrary", ALONG), (samples["gaze_y"], "arbitrary", ACROSS)
    turn = (samples["gaze_yaw_deg"], "deg", YAW), (samples["gaze_pitch_deg"], "deg", PITCH)
    clean = samples[f"pupil_diameter_clean_{unit}"]
    columns = {
        **dict(
            zip(("x_coordinate", "y_coordinate"), turn if in_degrees and turn[0][0].count() else in_eye, strict=True)
        ),
        "pupil_size": (samples[f"pupil_diameter_{unit}"], units, "The pupil's diameter: its ellipse's major axis"),
        "pupil_size_clean": (clean, units, "The diameter without blinks and outliers"),
        "pupil_filled": (samples["filled"].astype("Int64"), None, "1 where the clean diameter is interpolated"),
        "pupil_confidence": (samples["pupil_confidence"], None, "The probability that the pupil is outlined right"),
        "aperture": (samples[f"aperture_{unit}"], units, "The widest gap between the lids"),
        "gaze_x": in_eye[0],
        "gaze_y": in_eye[1],
        "pupil_x": (samples["pupil_x_px"], "pixel", "The pupil's centre in the camera's picture, from the left"),
        "pupil_y": (samples["pupil_y_px"], "pixel", "The same from the top"),
        "eye_state": (samples["state_code"].astype("Int64"), None, "How much of the eye shows"),
        "frame": (samples["frame"], None, "The number of the frame that was measured, from 0"),
        "frame_time": ((samples["time_s"] - origin_s).round(6), "s", FRAME_TIME),
    }
    sometimes = {
        "glint_x": (samples["glint_x_px"], "pixel", "The main corneal glint, from the picture's left"),
        "glint_y": (samples["glint_y_px"], "pixel", "The same from the top"),
        "gaze_yaw": turn[0],
        "gaze_pitch": turn[1],
        "turn_yaw": (
            samples["turn_yaw_deg"],
            "deg",
            "The eye's turn from its median direction, to the picture's right",
        ),
        "turn_pitch": (samples["turn_pitch_deg"], "deg", "The same toward the picture's top"),
        "torsion": (samples["torsion_deg"], "deg", "The iris's turn since the track began, clockwise in the picture"),
        "torsion_confidence": (samples["torsion_confidence"], None, "The correlation of the iris's texture"),
        "pupil_size_corrected": (samples[f"pupil_diameter_corrected_{unit}"], units, "As if it faced the camera"),
        "pupil_iris_ratio": (samples["pupil_iris_ratio"], None, "The pupil's diameter over the iris's"),
        "target_x": (samples["target_x"], "arbitrary", "The calibrated gaze, in the unit of the targets"),
        "target_y": (samples["target_y"], "arbitrary", "The same along their y"),
    }
    if samples["edited"].any():
        columns["edited"] = samples["edited"].astype("Int64"), None, "1 where a person corrected or excluded the frame"
    return columns | {name: column for name, column in sometimes.items() if column[0].count()}


def _write_physio(stem: str, eye: SubjectEye, grid: Grid, source: Source, about: dict, in_degrees: bool) -> None:
    columns = _columns(eye, source.Origin, in_degrees)
    table = pandas.DataFrame({name: values for name, (values, _, _) in columns.items()}).reindex(grid.frames)
    start_s = round(grid.start_s - source.Origin, 6)
    table.insert(0, "timestamp", grid._replace(start_s=start_s).times_s.round(6))
    _write_tsv(stem, table)
    sidecar: dict = about | {
        "PhysioType": "eyetrack",
        "RecordedEye": eye.side,
        "SampleCoordinateSystem": "custom",
        "SampleCoordinateSystemDescription": COORDINATES,
        "SamplingFrequency": grid.rate_hz,
        "StartTime": start_s,
        "EyeTrackingMethod": "video segmentation",
        "PupilFitMethod": "ellipse",
        SOURCE_KEY: source._asdict(),
        "Columns": list(table),
        "timestamp": {"Description": "The sample's time, at the fixed rate", "Units": "s"},
        **{name: {"Description": text, **({"Units": u} if u else {})} for name, (_, u, text) in columns.items()},
    }
    sidecar["eye_state"]["Levels"] = {code: state for state, code in STATE_CODES.items()}
    _write_json(stem, sidecar)


def _write_lid_events(stem: str, eye: SubjectEye, origin_s: float, about: dict) -> None:
    """The eye's blinks, winks and long closures, each once. BIDS allows no empty table."""
    events = eye.blinks.assign(kind=np.where(eye.blinks["complete"], "blink", "partial_blink"))
    if eye.lid_events is not None:
        others = eye.lid_events.query("kind != 'blink'")
        events = events[~lie_within(events["peak_s"], others[["onset_s", "offset_s"]])]
        events = pandas.concat([events, others]).sort_values("onset_s")
    if not len(events):
        return
    columns = {
        "onset": (events["onset_s"] - origin_s).round(4),
        "duration": events["duration_s"],
        "trial_type": events["kind"],
        "closure": events["closure"],
    }
    described = {"closure": {"Description": "From 0 (open) to 1 (shut)"}}
    if eye.samples["edited"].any():
        columns["edited"] = events["edited"].astype(int)
        described["edited"] = {"Description": "1 if a person added it, or corrected one of its frames"}
    _write_tsv(stem, pandas.DataFrame({name: values.to_numpy() for name, values in columns.items()}))
    sidecar = {"Description": f"{LID_EVENTS}, with winks and long closures", "OnsetSource": "timestamp"}
    _write_json(stem, about | sidecar | {"Columns": list(columns), **described})


def _may_write_events(stem: Path) -> bool:
    paths = (Path(f"{stem}_events{suffix}") for suffix in (".tsv", ".json"))
    if theirs := next((path for path in paths if path.exists() and not is_ours(path)), None):
        _warn(f"{theirs} is not as eyeseg wrote it, so it is kept in place of the run's events")
    return not theirs


def _write_events(stem: str, run: Run, origin_s: float, about: dict) -> None:
    events = {"onset": (run.events["time_s"] - origin_s).round(6), "duration": "n/a", "trial_type": run.events["label"]}
    pandas.DataFrame(events).to_csv(f"{stem}.tsv", sep="\t", index=False, lineterminator="\n")
    _write_json(stem, about | {CHECKSUM_KEY: digest(Path(f"{stem}.tsv").read_bytes())})


def _write_tsv(stem: str, table: pandas.DataFrame) -> None:
    """Through Arrow, which turns numbers into text several times as fast as pandas."""
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with gzip.GzipFile(f"{stem}.tsv.gz", "wb", GZIP_LEVEL, mtime=0) as file:
        for start in range(0, len(table), PART_ROWS):
            part = pyarrow.Table.from_pandas(table[start : start + PART_ROWS], preserve_index=False)
            csv.write_csv(pyarrow.table(list(map(_as_text, part.columns)), part.column_names), file, options)


def _as_text(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    text = column.cast(pyarrow.string())
    if pyarrow.types.is_floating(column.type):  # A reader may take a column that starts with 0 to hold only integers.
        is_whole = compute.utf8_is_digit(compute.utf8_ltrim(text, "-"))
        text = compute.if_else(is_whole, compute.binary_join_element_wise(text, "0", "."), text)
    return text.fill_null("n/a")


def _write_json(stem: str, content: dict) -> None:
    Path(f"{stem}.json").write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
