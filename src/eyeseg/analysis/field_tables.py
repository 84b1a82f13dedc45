"""The contents of trials.csv, movements.csv and calibration.csv."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eyeseg.analysis.calibration import Calibration
from eyeseg.analysis.tables import COLUMNS, Block
from eyeseg.analysis.tracks import Recording, Track
from eyeseg.analysis.trials import Trial


def block_of(name: str, rows: Sequence[dict[str, Any]]) -> Block:
    """From rows that may lack some of the table's columns."""
    given, block = set[str]().union(*rows), Block()
    for column, decimals in COLUMNS[name].items():
        block[column] = np.full(len(rows), None if decimals is None else math.nan)
        if column in given:
            block[column][:] = [row.get(column) for row in rows]
    return block


def _track_block(name: str, track: Track, rows: Sequence[dict[str, Any]]) -> Block:
    return block_of(name, rows) | {"track": track.series.track, "side": track.series.side}


def trial_blocks(recording: Recording) -> Iterator[Block]:
    for subject in recording.events:
        add_differences([recording.tracks[eye.series.track].trials for eye in subject.eyes])
    return (_track_block("trials", track, track.trials) for track in recording.tracks.values())


def add_differences(tracks: Sequence[list[Trial]]) -> None:
    """To the trials of one subject's tracks: each eye's figure less the other's, where just two have one."""
    for event in zip(*tracks, strict=True):
        if len(pair := [trial for trial in event if not trial.get("excluded")]) == 2:
            for own, other in (pair, pair[::-1]):
                for size, unit in ((size, unit) for size in ("baseline", "amplitude") for unit in ("px", "mm")):
                    own[f"{size}_difference_{unit}"] = own[f"{size}_{unit}"] - other[f"{size}_{unit}"]


def movement_blocks(recording: Recording) -> Iterator[Block]:
    return (_track_block("movements", track, track.movements) for track in recording.tracks.values())


def calibration_blocks(recording: Recording) -> Iterator[Block]:
    for track in recording.tracks.values():
        if isinstance(found := track.calibration, Calibration) and (targets := track.targets):
            yield {
                **{"track": track.series.track, "side": track.series.side, **targets._asdict()},
                **{"left_out_x": found.left_out.real, "left_out_y": found.left_out.imag},
                **{"error": np.abs(found.left_out - targets.places), "excluded": np.array(found.excluded, object)},
            }
