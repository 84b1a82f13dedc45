"""Reads a stored eyes.csv back: counts for any run, and a series for each track of a recording."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress
from operator import itemgetter, ne
from pathlib import Path
from typing import Any

import numpy as np

from eyeseg.analysis.series import FIELDS, NUMBERS, STATE_NUMBERS, Series, series_of
from eyeseg.errors import InputError
from eyeseg.storage.columns import Columns, RaggedRow, as_numbers, table_columns
from eyeseg.storage.eyes_table import (
    AT,
    COLUMNS,
    CONFIDENCE,
    FACE,
    FRAME,
    MEASURED,
    SIDE,
    SOURCE,
    STATE,
    TIME,
    TRACK,
    table_rows,
)

FIRST_COLUMNS = COLUMNS[: AT["pupil_gap"] + 1]  # which every version of the format has
NUMBER_CELLS = itemgetter(*(AT[name] for name in NUMBERS))
TEXTS = ("source", "frame", "face", "side", "state", "pupil_gap")
BRIGHTNESS, MARKER, PUPIL = AT["brightness"], AT["marker_px"], AT["pupil_diameter_px"]
ADVICE = "Run again, and edit only a copy"


def measured_columns(path: Path) -> Iterator[Columns]:
    """The MEASURED ones, with times on the camera's own clock. Those that an older format lacks are empty."""
    try:
        header = next(table_rows(path), [])
        if tuple(header[: len(FIRST_COLUMNS)]) != FIRST_COLUMNS or not set(header) <= {*COLUMNS, "edits"}:
            raise InputError(path, f"has other columns than eyeseg wrote. {ADVICE}")
        for columns in table_columns(path):
            named = dict(zip(header, columns, strict=True))
            if any(camera_times := named.get("camera_time_s", ())):
                named["time_s"] = [own or other for own, other in zip(camera_times, columns[TIME], strict=True)]
            yield [named.get(name) or [""] * len(columns[0]) for name in MEASURED]
    except RaggedRow as error:
        raise InputError(path, f"has a row that is cut off or edited. {ADVICE}") from error
    except UnicodeDecodeError as error:
        raise InputError(path, f"is no longer UTF-8. {ADVICE}") from error


def measured_rows(path: Path) -> Iterator[list[str]]:
    """The same, row by row."""
    for columns in measured_columns(path):
        yield from map(list, zip(*columns, strict=True))


def placed_columns(path: Path) -> Iterator[tuple[Columns, np.ndarray]]:
    """With each row's place, which counts the frames from 0, or the still pictures and their pages."""
    last, place = ("", ""), -1
    for columns in measured_columns(path):
        keys = list(zip(columns[SOURCE], columns[FRAME], strict=True))
        places = place + np.cumsum(list(map(ne, keys, [last, *keys])))
        yield columns, places
        last, place = keys[-1], int(places[-1])


def rows_by_track(columns: Columns) -> dict[int, np.ndarray]:
    """The indices of each track's rows among these."""
    tracks = np.array(columns[TRACK])
    return {int(track): np.flatnonzero(tracks == track) for track in dict.fromkeys(columns[TRACK]) if track}


def fields_of(row: list[str]) -> list[float]:
    """The FIELDS of a row with an eye."""
    return [*[float(cell) if cell else math.nan for cell in NUMBER_CELLS(row)], STATE_NUMBERS.get(row[STATE], math.nan)]


def named_cells(row: list[str]) -> dict[str, Any]:
    """The MEASURED cells by name, with NaN for a number that is missing."""
    return {name: cell if name in TEXTS else float(cell or "nan") for name, cell in zip(MEASURED, row, strict=False)}


class Rows:
    """All that the analysis needs of one eyes.csv, from a single pass over it."""

    def __init__(self, path: Path, recording: bool) -> None:
        self.counts: Counter[str] = Counter()  # of rows by state, and of "pupils" and the frames with eyes or pupils
        self.confidence_sum = 0.0
        self.brightness, self.markers_px = array("d"), array("d")  # of each frame of a recording; and of each marker
        self._times_s = array("d")
        self._frames: dict[int, array[int]] = defaultdict(lambda: array("i"))
        self._values: dict[int, array[float]] = defaultdict(lambda: array("f"))
        self._names: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._last_counted: dict[str, int] = {}
        last_place = -1
        try:
            for columns, places in placed_columns(path):
                is_new, last_place = np.diff(places, prepend=last_place).tolist(), places[-1]
                self._count(columns, places)
                self.markers_px.extend(map(float, filter(None, compress(columns[MARKER], is_new))))
                if recording:
                    for numbers, column in ((self._times_s, TIME), (self.brightness, BRIGHTNESS)):
                        numbers.frombytes(as_numbers(list(compress(columns[column], is_new))).tobytes())
                    self._add_tracks(columns, places)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(path, f"has a cell that eyeseg did not write ({error})") from error

    def _count(self, columns: Columns, places: np.ndarray) -> None:
        seen, has_pupil = list(map(STATE_NUMBERS.__contains__, columns[STATE])), list(map(bool, columns[PUPIL]))
        self.counts.update(columns[STATE])
        self.counts.update(pupils=sum(has_pupil), eyes_in_faces=sum(map(bool, compress(columns[FACE], seen))))
        self.confidence_sum += sum(map(float, compress(columns[CONFIDENCE], seen)))
        accounted = np.array(seen) | np.array(list(map("excluded".__eq__, columns[STATE])))
        for name, has in (("eyes", seen), ("eyes_or_excluded", accounted), ("pupils", has_pupil)):
            own = np.append(self._last_counted.get(name, -1), places[has])
            self.counts[f"frames_with_{name}"] += int(np.count_nonzero(np.diff(own)))
            self._last_counted[name] = own[-1]

    def _add_tracks(self, columns: Columns, places: np.ndarray) -> None:
        if (is_misplaced := (as_numbers(columns[FRAME]) != places) & list(map(bool, columns[TRACK]))).any():
            raise ValueError(f"frame {columns[FRAME][is_misplaced.argmax()]} is out of order")
        values = np.empty((len(places), len(FIELDS)), np.float32)
        values[:, :-1] = np.transpose(list(map(as_numbers, NUMBER_CELLS(columns))))
        values[:, -1] = [STATE_NUMBERS.get(state, math.nan) for state in columns[STATE]]
        for track, rows in rows_by_track(columns).items():
            self._frames[track].frombytes(places[rows].astype(np.intc).tobytes())
            self._values[track].frombytes(values[rows].tobytes())
        for (number, side, face), count in Counter(zip(*itemgetter(TRACK, SIDE, FACE)(columns), strict=True)).items():
            if number:
                self._names[int(number)][side, face] += count

    @property
    def time_s(self) -> np.ndarray:
        """Of each frame of a recording, on the camera's clock."""
        return np.frombuffer(self._times_s)

    def series(self, time_s: np.ndarray) -> Iterator[Series]:
        """Each track once, since its rows are let go. `time_s` are the times to give the recording's frames."""
        for track in sorted(self._frames):
            frames, names = np.frombuffer(self._frames.pop(track), np.int32), self._names[track]
            values = np.frombuffer(self._values.pop(track), np.float32).reshape(len(frames), -1)
            side, face = max(names, key=lambda key: (bool(key[1]), bool(key[0]), names[key]))
            own_s = time_s[frames[0] : frames[-1] + 1]
            yield series_of(track, side or None, int(face) if face else None, frames, values, own_s)
