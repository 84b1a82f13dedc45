"""The tables that the analysis gives: their columns, and their contents as arrays for a file or a data frame."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from eyeseg.analysis import lid_clinic, trials
from eyeseg.analysis.blinks import Blink
from eyeseg.analysis.lid_events import LidEvent
from eyeseg.analysis.pupil_trace import DROPPED
from eyeseg.analysis.responses import Response
from eyeseg.analysis.tracks import Recording
from eyeseg.storage.columns import CHUNK_ROWS, as_cells, column_writer
from eyeseg.storage.eyes_table import as_text

EVENT_TIMES = dict.fromkeys(("onset_s", "peak_s", "offset_s", "duration_s"), 4)
SPEEDS = dict.fromkeys(("closing_speed_px_s", "opening_speed_px_s", "closing_speed_mm_s", "opening_speed_mm_s"), 1)
TRACK = dict.fromkeys(("track", "side"))
CLEAN = {"pupil_diameter_clean_px": 3, "pupil_diameter_clean_mm": 4, "filled": None}
EDITED = {"edited": None}
UNITS = {"px": 3, "mm": 4}
TRIAL_SIZES = (*trials.SIZES, "baseline_difference_{}", "amplitude_difference_{}")
# Each column has its number of decimals, or None if it holds no real numbers.
COLUMNS: dict[str, dict[str, Any]] = {
    "blinks": {**TRACK, **EVENT_TIMES, "closure": 3, "complete": None, **SPEEDS, **EDITED},
    "lid_events": {**dict.fromkeys(("face", "kind", "side")), **EVENT_TIMES, "closure": 3, "cut_off": None, **EDITED},
    "trace": {**TRACK, "frame": None, "time_s": 6, "pupil_diameter_px": 3, **CLEAN, "dropped": None, **EDITED},
    "responses": {**TRACK, "label": None, "trials": None, **dict.fromkeys(Response._fields[2:], 4)},
    "trials": {
        **{**TRACK, "onset_s": 6, "label": None, "baseline_px": 3, "amplitude_px": 3, "amplitude_share": 4},
        **dict.fromkeys(("latency_s", "peak_s", "recovery_75_s"), 4),
        **{size.format(unit): decimals for unit, decimals in UNITS.items() for size in TRIAL_SIZES},
        **{"filled_share": 3, "excluded": None, "note": None},
    },
    "movements": {
        **{**TRACK, "kind": None, **dict.fromkeys(("onset_s", "offset_s", "duration_s"), 4)},
        **dict.fromkeys(("yaw_deg", "pitch_deg", "amplitude_deg", "velocity_deg_s", "peak_velocity_deg_s"), 3),
        **{"direction": None, "direction_deg": 1, "torsion_velocity_deg_s": 3},
        **{"beats": None, "beat_rate_hz": 3, "slow_phase_velocity_deg_s": 3},
    },
    "calibration": {
        **{**TRACK, **dict.fromkeys(("onset_s", "offset_s", "x", "y", "left_out_x", "left_out_y", "error"), 4)},
        "excluded": None,
    },
    "faces": {
        **dict.fromkeys(("source", "frame", "face", "side", "mrd_from")),
        **{size.format("mm"): 3 for size in lid_clinic.SIZES},
        **{"canthal_tilt_deg": 2, **{size.format("px"): 3 for size in lid_clinic.SIZES}, "mm_per_px": 6, "note": None},
    },
    "resampled": {
        **{**TRACK, "sample": None, "time_s": 6, **CLEAN, "blink": None, "aperture_px": 3, "aperture_mm": 4},
        **{"pupil_x_px": 3, "pupil_y_px": 3, "gaze_x": 4, "gaze_y": 4},
    },
}
CONDITION_COLUMNS = {**dict.fromkeys(("label", "measure", "subjects", "trials")), "mean": 5, "standard_error": 5}

Block = dict[str, Any]  # some rows of a table, by column: an array, or one value for all of them


def blink_blocks(recording: Recording) -> Iterator[Block]:
    for track in recording.tracks.values():
        series, blinks = track.series, _by_field(track.eye.blinks, Blink._fields)
        mm_per_px = np.interp(blinks["peak_s"], series.steady_s, track.mm_per_px)
        speeds = blinks["closing_px_s"], blinks["opening_px_s"]
        speeds_by_name = dict(zip(SPEEDS, (*speeds, *(speed * mm_per_px for speed in speeds)), strict=True))
        edited = series.edited_within([blink.span_s for blink in track.eye.blinks])
        yield {"track": series.track, "side": series.side, **blinks, **speeds_by_name, "edited": edited}


def lid_event_blocks(recording: Recording) -> Iterator[Block]:
    events = []
    for subject, own in recording.events.items():
        spans_s = [(event.onset_s, event.offset_s) for event in own]
        edited = np.any([eye.series.edited_within(spans_s) for eye in subject.eyes], 0)
        events += [(*event, subject.face, flag) for event, flag in zip(own, edited, strict=True)]
    yield _by_field(sorted(events, key=lambda event: event[0]), (*LidEvent._fields, "face", "edited"))


def trace_blocks(recording: Recording) -> Iterator[Block]:
    for track in recording.tracks.values():
        series = track.series
        yield {
            **{"track": series.track, "side": series.side, "frame": np.arange(series.first_frame, series.end_frame)},
            **dict(zip(("time_s", *CLEAN), track.trace, strict=True)),
            "pupil_diameter_px": series.values["pupil_major_px"],
            "dropped": np.array([reason or None for reason in DROPPED])[track.clean.dropped],
            "edited": series.edited(),
        }


def response_blocks(track: int, side: str | None, means: Iterable[Response]) -> Iterator[Block]:
    return ({"track": track, "side": side, **mean._asdict()} for mean in means)


def _by_field(events: list[Any], fields: tuple[str, ...]) -> Block:
    block = {name: np.array([event[place] for event in events]) for place, name in enumerate(fields)}
    return block | {"duration_s": block["offset_s"] - block["onset_s"]}


def block_columns(name: str, block: Block) -> list[np.ndarray]:
    """In the table's order, and all of one length."""
    return list(np.broadcast_arrays(*(block[column] for column in COLUMNS[name])))


def write_table(folder: Path, name: str, blocks: Iterable[Block]) -> None:
    with column_writer(folder / f"{name}.csv", COLUMNS[name]) as write:
        for block in blocks:
            columns = block_columns(name, block | ({"label": _as_texts(block["label"])} if "label" in block else {}))
            for start in range(0, len(columns[0]), CHUNK_ROWS):
                chunks = (column[start : start + CHUNK_ROWS] for column in columns)
                write(list(map(cells, chunks, COLUMNS[name].values())))


def _as_texts(labels: str | np.ndarray) -> str | np.ndarray:
    return as_text(labels) if isinstance(labels, str) else np.array(list(map(as_text, labels)), object)


def cells(values: np.ndarray, decimals: int | None) -> list[str]:
    if decimals is not None:
        return as_cells(values, f"%.{decimals}f")
    if values.dtype == bool:
        return ["true" if value else "false" for value in values.tolist()]
    return ["" if value is None else str(value) for value in values.tolist()]
