"""A run as NWB's objects: PupilTracking and EyeTracking in the behaviour module, and time intervals."""

from collections.abc import Container, Iterator
from itertools import chain, count

import numpy as np
import pandas
from pynwb import H5DataIO, NWBFile, TimeSeries
from pynwb.behavior import EyeTracking, PupilTracking, SpatialSeries
from pynwb.core import VectorData
from pynwb.epoch import TimeIntervals

from eyeseg.analysis.run import Run
from eyeseg.core.result import STATE_CODES
from eyeseg.exports.eyes import SubjectEye
from eyeseg.exports.metadata import recording_id

MODULE = "behavior"
COLUMNS = {
    "start_time": "The start, in seconds",
    "stop_time": "The end, in seconds",
    "kind": "The kind of lid event or eye movement",
    "side": "The eye, both, or unknown",
    "peak_time": "When the lids are nearest, in seconds",
    "closure": "From 0 (open) to 1 (shut)",
    "complete": "Whether the lids meet",
    "cut_off": "Whether it began or ended while the eye was not in view",
    "label": "The kind of event",
    "edited": "Whether a person added it, or corrected one of its frames",
}
OPTIONAL = (
    *("glint", "direction", "turn", "target", "torsion", "torsion_confidence"),
    *("pupil_diameter_corrected", "pupil_iris_ratio"),
)


def mark_of(run: Run, eyes: list[SubjectEye]) -> str:
    """Every object's comments or description end with this, by which a later export knows it."""
    return f"[eyeseg {recording_id(run)} {' '.join(eye.side or 'unknown' for eye in eyes)}]"


def add_run(file: NWBFile, run: Run, eyes: list[SubjectEye], origin_s: float) -> list[str]:
    """Returns the paths of the new objects within the file. Those that it has already keep their names."""
    if MODULE not in file.processing:
        file.create_processing_module(MODULE, "Measurements of the eyes, from video")
    module, mark = file.processing[MODULE], mark_of(run, eyes)
    taken = set(module.data_interfaces)
    pupils, places = PupilTracking(name=_free("PupilTracking", taken)), EyeTracking(name=_free("EyeTracking", taken))
    module.add([pupils, places])
    clock = _clock(eyes[0].time_s - origin_s)
    for series in chain.from_iterable(_series(eye, clock, mark, taken) for eye in eyes):
        if isinstance(series, SpatialSeries):
            places.add_spatial_series(series)
        elif series.name.startswith("pupil"):
            pupils.add_timeseries(series)
        else:
            module.add(series)
    added = [f"processing/{MODULE}/{name}" for name in module.data_interfaces if name not in taken]
    for name, description, table in _intervals(run, eyes):
        if len(table):
            table[table.filter(like="_time").columns] -= origin_s
            intervals = _time_intervals(_free(name, file.intervals), f"{description} {mark}", table)
            file.add_time_intervals(intervals)
            added.append(f"intervals/{intervals.name}")
    return added


def _free(name: str, taken: Container[str]) -> str:
    names = chain((name, f"{name}_eyeseg"), (f"{name}_eyeseg_{number}" for number in count(2)))
    return next(one for one in names if one not in taken)


def _clock(times_s: np.ndarray) -> dict:
    even_s = np.linspace(times_s[0], times_s[-1], len(times_s))
    if times_s[-1] > times_s[0] and np.abs(times_s - even_s).max() < 2e-6:
        return {"starting_time": float(times_s[0]), "rate": float((len(times_s) - 1) / (times_s[-1] - times_s[0]))}
    return {"timestamps": times_s}


def _series(eye: SubjectEye, clock: dict, mark: str, taken: Container[str]) -> list[TimeSeries]:
    samples, found = eye.samples, []
    unit = eye.unit
    length = {"unit": "meters", "conversion": 0.001} if unit == "mm" else {"unit": "pixels"}
    share = {"unit": "n.a."}
    picture = {"unit": "pixels", "reference_frame": "The centre of the picture's top left pixel; y runs down"}
    own = {"unit": "n.a.", "reference_frame": "Midway between the corners, in eye widths; y runs to the lower lid"}
    turns = {"unit": "degrees", "reference_frame": "The camera's axis; toward the picture's right and top"}
    usual = {"unit": "degrees", "reference_frame": "The track's median direction; toward the picture's right and top"}
    targets = {"unit": "n.a.", "reference_frame": "That of the calibration's targets, in their unit"}
    for name, columns, about, description in (
        ("pupil_diameter", f"pupil_diameter_{unit}", length, "The major axis of the pupil's whole ellipse"),
        ("pupil_diameter_clean", f"pupil_diameter_clean_{unit}", length, "The same without blinks and outliers"),
        ("pupil_filled", "filled", share, "True where the clean diameter is interpolated"),
        ("pupil_confidence", "pupil_confidence", share, "The probability that the pupil is outlined right"),
        ("aperture", f"aperture_{unit}", length, "The widest gap between the lids"),
        ("eye_state", "state_code", share, ", ".join(f"{code} {state}" for state, code in STATE_CODES.items())),
        ("edited", "edited", share, "True where a person corrected or excluded the frame"),
        ("pupil_position", ["pupil_x_px", "pupil_y_px"], picture, "The pupil's centre"),
        ("gaze", ["gaze_x", "gaze_y"], own, "The eye's turn in the head"),
        ("glint", ["glint_x_px", "glint_y_px"], picture, "The main corneal glint"),
        ("direction", ["gaze_yaw_deg", "gaze_pitch_deg"], turns, "The optical axis's yaw and pitch"),
        ("turn", ["turn_yaw_deg", "turn_pitch_deg"], usual, "The eye's yaw and pitch"),
        ("target", ["target_x", "target_y"], targets, "The calibrated gaze"),
        ("torsion", "torsion_deg", {"unit": "degrees"}, "The iris's turn since the track began, from +x toward +y"),
        ("torsion_confidence", "torsion_confidence", share, "The correlation of the iris's texture with its first"),
        ("pupil_diameter_corrected", f"pupil_diameter_corrected_{unit}", length, "As if the pupil faced the camera"),
        ("pupil_iris_ratio", "pupil_iris_ratio", share, "The pupil's diameter over the iris's"),
    ):
        if name in OPTIONAL and samples[columns].isna().to_numpy().all():
            continue
        if name == "edited" and not samples[columns].any():
            continue
        kind = SpatialSeries if "reference_frame" in about else TimeSeries
        data = H5DataIO(samples[columns].to_numpy(), compression="gzip")
        named = _free(f"{name}_{eye.side}" if eye.side else name, taken)
        found.append(kind(name=named, data=data, description=description, comments=mark, **about, **clock))
        if "timestamps" in clock:
            clock = {"timestamps": found[0]}  # a link, and not a copy
    return found


def _intervals(run: Run, eyes: list[SubjectEye]) -> Iterator[tuple[str, str, pandas.DataFrame]]:
    """Each table's name, description and rows, with the times on the run's clock."""
    times = {"onset_s": "start_time", "offset_s": "stop_time", "peak_s": "peak_time"}
    flag = ["edited"] * any(eye.samples["edited"].any() for eye in eyes)
    blinks = pandas.concat(eye.blinks.assign(side=eye.side or "unknown") for eye in eyes).rename(columns=times)
    yield "blinks", "Blinks, from the lids", blinks[[*times.values(), "side", "closure", "complete", *flag]].copy()
    if own := [eye.lid_events.fillna({"side": eye.side or "unknown"}) for eye in eyes if eye.lid_events is not None]:
        events = pandas.concat(own).drop_duplicates().rename(columns=times)
        description = "Blinks, winks and long closures, with one row for both eyes"
        yield "lid_events", description, events[[*times.values(), "kind", "side", "closure", "cut_off", *flag]].copy()
    stimuli = run.events.rename(columns={"time_s": "start_time"})
    stimuli["stop_time"] = stimuli["start_time"] + run.record["analysis"]["options"]["response_s"]
    yield "events", "Each stimulus, and the time in which responses are taken", stimuli
    if "trials.csv" in run.record["files"]:
        trials = _of_eyes(run.trials, eyes).rename(columns={"onset_s": "start_time"})
        trials["stop_time"] = trials["start_time"] + run.record["analysis"]["options"]["response_s"]
        yield "pupil_trials", "The response to each stimulus, for each eye", trials
    if "movements.csv" in run.record["files"]:
        movements = _of_eyes(run.movements, eyes).rename(columns=times).drop(columns="duration_s")
        yield "eye_movements", "Saccades, fixations, slow phases and nystagmus", movements


def _of_eyes(table: pandas.DataFrame, eyes: list[SubjectEye]) -> pandas.DataFrame:
    """Their rows, with only plain numbers and text."""
    own = pandas.concat(
        table[table["track"].isin(eye.samples["track"])].assign(side=eye.side or "unknown") for eye in eyes
    )
    texts: list[str] = own.select_dtypes("string").columns.tolist()
    return (
        own.fillna(dict.fromkeys(texts, ""))
        .astype(dict.fromkeys(own.select_dtypes("Int64"), float))
        .drop(columns="track")
    )


def _time_intervals(name: str, description: str, table: pandas.DataFrame) -> TimeIntervals:
    table = table.sort_values("start_time", kind="stable")
    columns = [
        VectorData(
            name=column,
            description=COLUMNS.get(column, f"As in eyeseg's own table: {column}"),
            data=table[column].to_numpy() if table[column].dtype.kind in "fb" else table[column].tolist(),
        )
        for column in dict.fromkeys(("start_time", "stop_time", *table))
    ]
    return TimeIntervals(name=name, description=description, columns=columns)
