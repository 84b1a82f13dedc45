"""A run's tracks as the eyes of one subject, with a sample for every frame."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pandas import DataFrame, concat

from eyeseg.analysis.run import PART_ROWS, Run, table_parts
from eyeseg.analysis.tables import CLEAN
from eyeseg.core.result import STATE_CODES
from eyeseg.errors import InputError
from eyeseg.exports.metadata import Metadata
from eyeseg.storage.eyes_table import DERIVED

COLUMNS = (  # of eyes.csv, that any format holds
    *("frame", "time_s", "track", "face", "side", "state", "edits", "pupil_confidence", "gaze_x", "gaze_y"),
    *(f"{name}_{unit}" for name in ("pupil_diameter", "aperture") for unit in ("px", "mm")),
    *("pupil_x_px", "pupil_y_px", "glint_x_px", "glint_y_px", "torsion_deg", "torsion_confidence", *DERIVED),
)


class SubjectEye(NamedTuple):
    side: str | None
    samples: DataFrame  # the COLUMNS and the clean trace, with a row for every frame of the recording
    blinks: DataFrame
    lid_events: DataFrame | None  # those in which this eye takes part, unless the run is too old to have them

    @property
    def time_s(self) -> np.ndarray:
        """The same for each eye of a run."""
        return self.samples["time_s"].to_numpy()

    @property
    def unit(self) -> str:
        """Millimetres only if all its lengths have a scale."""
        in_mm, in_px = (self.samples[[f"pupil_diameter_{unit}", f"aperture_{unit}"]].count() for unit in ("mm", "px"))
        return "mm" if in_mm.sum() == in_px.sum() > 0 else "px"


def has_times(run: Run) -> bool:
    return bool(run.record["recording"] and run.record["frames"] > 1 and run.record["times"] != "none")


def subject_eyes(run: Run, metadata: Metadata) -> Iterator[SubjectEye]:
    """Left before right. Tracks of one side, one after another, are one eye that was lost and found again."""
    if not has_times(run):
        raise InputError(run.folder, "is not a recording with times, which this format needs. Run it with --fps")
    name = "eyes_corrected.csv" if "eyes_corrected.csv" in run.record["files"] else "eyes.csv"
    parts = list(table_parts(run, name, PART_ROWS, COLUMNS))
    frames = concat(part[["frame", "time_s"]] for part in parts).drop_duplicates("frame").dropna()
    trace = list(table_parts(run, "trace.csv", PART_ROWS, ("track", "frame", *CLEAN)))
    known = {track["track"]: track["side"] or metadata.side for track in run.record["analysis"]["tracks"]}
    if not known or not known.keys() >= set(metadata.tracks):
        raise InputError(run.folder, f"has only the tracks {', '.join(map(str, known))}" if known else "has no eye")
    sides = {track: known[track] for track in metadata.tracks or known}
    for side in sorted(set(sides.values()), key=str):
        tracks = [track for track in sides if sides[track] == side]
        rows = _taken(parts, tracks).drop(columns="time_s")
        _check_one_at_a_time(run, rows, side)
        lid_events, cleaned = _lid_events(run, rows), _taken(trace, tracks).drop(columns="track")
        samples = frames.merge(rows, how="left", on="frame").merge(cleaned, how="left", on="frame")
        samples["filled"] = samples["filled"].eq(True)
        samples["edited"] = samples["edits"].notna()
        samples["state_code"] = samples["state"].map(STATE_CODES).astype(float)
        blinks = run.blinks[run.blinks["track"].isin(tracks)].sort_values("onset_s")
        yield SubjectEye(side, samples, blinks, lid_events)


def _taken(parts: list[DataFrame], tracks: list[int]) -> DataFrame:
    """The rows of those tracks. They leave the parts, so that no row is in memory twice."""
    own = []
    for index, part in enumerate(parts):
        is_own = part["track"].isin(tracks)
        parts[index] = part[~is_own]
        own.append(part[is_own])
    return concat(own)


def _check_one_at_a_time(run: Run, rows: DataFrame, side: str | None) -> None:
    spans = rows.groupby("track")["frame"].agg(["min", "max"]).sort_values("min")
    for (one, (_, last)), (other, (first, _)) in pairwise(spans.iterrows()):
        if first <= last:
            kind = f"{side} eyes" if side else "eyes of unknown side"
            raise InputError(run.folder, f"has two {kind} at once, tracks {one} and {other}. Choose with --track")


def _lid_events(run: Run, rows: DataFrame) -> DataFrame | None:
    if "lid_events.csv" not in run.record["files"]:
        return None
    events = run.lid_events
    of_face = events["face"].isna() | events["face"].isin(rows["face"].dropna())
    sides = set(rows["side"].dropna())
    return events[of_face & (events["side"].isna() | events["side"].isin({"both", *sides}))]
