"""Opens a finished run, of any format version."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from eyeseg.analysis.rows import measured_rows
from eyeseg.core.result import Result
from eyeseg.errors import InputError, imported
from eyeseg.sources.pictures import PICTURE_SUFFIXES
from eyeseg.storage.eyes_table import COLUMNS, MEASURED, SOURCE, as_text, result_rows
from eyeseg.storage.run_folder import FORMAT_VERSION, RECORD, Record, read_record, runs_in
from eyeseg.storage.study import read_study

if TYPE_CHECKING:
    import mne
    import pandas

TYPES = {
    **dict.fromkeys(("source", "side", "state", "pupil_gap", "dropped", "label", "kind", "edits"), "string"),
    **dict.fromkeys(("excluded", "note", "direction", "mrd_from"), "string"),
    **dict.fromkeys(("frame", "track", "face", "trials", "sample", "beats"), "Int64"),
    **dict.fromkeys(("complete", "filled", "cut_off", "blink", "edited"), "bool"),
}
PART_ROWS = 65_536  # of a table that is read in parts, to save memory
NEEDS = {
    **{"responses.csv": "--events", "trials.csv": "--events", "resampled.csv": "--resample"},
    **{"calibration.csv": "--targets", "faces.csv": "still pictures of faces"},
}


def finished_record(folder: Path) -> Record:
    """As today's format has it. A run of version 1 has no analysis."""
    record = read_record(folder) if (folder / RECORD).is_file() else {}
    if not record:
        inner = min(runs_in(folder, read_study(folder).depth), default=None) if folder.is_dir() else None
        raise InputError(folder, f"is not one input's results, as {inner} is" if inner else "holds no run's results")
    if not record["finished"]:
        raise InputError(folder, "holds a run that did not finish. Repeat its command")
    if record["format_version"] == 1:
        pictures = sorted({Path(name).parts[0].split(".")[0] for name in record["files"]} - {"eyes"})
        recording = record["times"] != "none" or _is_untimed_video(folder, record)
        added = {"retry": False, "recording": recording, "frame_size_px": None, "cameras": 1, "pictures": pictures}
        record |= added
    return record | {"format_version": FORMAT_VERSION}


def _is_untimed_video(folder: Path, record: Record) -> bool:
    """Version 1 did not store this, and the input may be gone. A video is its own rows' source, and a folder is not."""
    source = Path(next(measured_rows(folder / "eyes.csv"), [""])[SOURCE])
    is_file = source.name == Path(record["input"]["path"]).name
    return is_file and source.suffix.lower() not in PICTURE_SUFFIXES


class Run:
    """One input's results, as `eyeseg.run` and `eyeseg.read` give them.

    Each table is a pandas data frame with the columns of its file, and is read on first use. That needs the `tables`
    extra. Each column's name ends in its unit, and what was not measured is missing. To ask for a table that the run
    does not have raises an `InputError` that says what it needs.

    Attributes
    ----------
    folder : pathlib.Path
        Where the results are.
    record : dict
        The contents of run.json: how the results were made, and their figures under "analysis".
    eyes : pandas.DataFrame
        A row for each eye in each frame, as it was measured.
    eyes_corrected : pandas.DataFrame
        The same rows with your corrections, which the column `edits` names. All other tables follow from these.
    blinks : pandas.DataFrame
        A row for each blink of each eye, in a recording with times.
    lid_events : pandas.DataFrame
        A row for each blink, wink and long closure of each person or animal, from both eyes together.
    trace : pandas.DataFrame
        The clean pupil trace of each eye, in a recording with times.
    resampled : pandas.DataFrame
        The traces at the times that `--resample` gave.
    responses : pandas.DataFrame
        The mean response to each kind of event.
    trials : pandas.DataFrame
        The figures of the response to each single event.
    movements : pandas.DataFrame
        Each eye's saccades, fixations, slow phases and nystagmus.
    calibration : pandas.DataFrame
        The error at each of the targets that `--targets` gave.
    faces : pandas.DataFrame
        The figures of the lids of each face, in still pictures.
    events : pandas.DataFrame
        The `time_s` and `label` of each event.

    Examples
    --------
    >>> import eyeseg
    >>> from importlib.resources import files
    >>> (run,) = eyeseg.run(files("eyeseg") / "demo" / "blink.mp4", "results")
    >>> run.record["frames"], len(run.eyes), len(run.blinks)
    (90, 90, 1)
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.record = folder, finished_record(folder)

    @cached_property
    def eyes(self) -> "pandas.DataFrame":
        return self._table("eyes.csv")

    @cached_property
    def eyes_corrected(self) -> "pandas.DataFrame":
        if "eyes_corrected.csv" in self.record["files"]:
            return self._table("eyes_corrected.csv")
        return self.eyes.assign(edits=None).astype({"edits": TYPES["edits"]})

    @cached_property
    def blinks(self) -> "pandas.DataFrame":
        return self._table("blinks.csv")

    @cached_property
    def lid_events(self) -> "pandas.DataFrame":
        return self._table("lid_events.csv")

    @cached_property
    def resampled(self) -> "pandas.DataFrame":
        return self._table("resampled.csv")

    @cached_property
    def trace(self) -> "pandas.DataFrame":
        return self._table("trace.csv")

    @cached_property
    def responses(self) -> "pandas.DataFrame":
        return self._table("responses.csv")

    @cached_property
    def trials(self) -> "pandas.DataFrame":
        return self._table("trials.csv")

    @cached_property
    def movements(self) -> "pandas.DataFrame":
        return self._table("movements.csv")

    @cached_property
    def calibration(self) -> "pandas.DataFrame":
        return self._table("calibration.csv")

    @cached_property
    def faces(self) -> "pandas.DataFrame":
        return self._table("faces.csv")

    @cached_property
    def events(self) -> "pandas.DataFrame":
        events = self.record["analysis"]["options"]["events"] if "analysis" in self.record else []
        return imported("pandas", "tables").DataFrame(events, columns=["time_s", "label"])

    def annotations(self, track: int | None = None, origin_s: float = 0.0) -> "mne.Annotations":
        """The blinks of one track, or of all, as BAD_blink. Times count from `origin_s` on the run's clock."""
        blinks = self.blinks if track is None else self.blinks[self.blinks["track"] == track]
        return imported("mne", "mne").Annotations(blinks["onset_s"] - origin_s, blinks["duration_s"], "BAD_blink")

    def _table(self, name: str) -> "pandas.DataFrame":
        (table,) = table_parts(self, name)
        return table

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r}, {self.record['frames']} frames)"


def table_parts(
    run: Run, name: str, rows: int | None = None, columns: Sequence[str] | None = None
) -> Iterator["pandas.DataFrame"]:
    """So many rows at a time, or else all at once. Of the `columns` that are asked for, those it lacks are empty."""
    if name not in run.record["files"]:
        needs = NEEDS.get(name, "a recording with times")
        raise InputError(run.folder, f"has no {name}, which needs {needs}. `eyeseg analyse` writes what it can")
    pandas, columns = imported("pandas", "tables"), columns or (COLUMNS if name == "eyes.csv" else None)
    stored = pandas.read_csv(run.folder / name, nrows=0).columns
    types = {column: TYPES.get(column, float) for column in stored if not columns or column in columns}
    reading = partial(
        pandas.read_csv, run.folder / name, usecols=list(types), dtype=types, keep_default_na=False, na_values=[""]
    )
    with reading(chunksize=rows) if rows else nullcontext([reading()]) as parts:
        for table in parts:
            if "label" in table:  # as the events have it, and not as it is kept from being a formula
                table["label"] = table["label"].replace({as_text(label): label for label in run.events["label"]})
            yield table.reindex(columns=columns) if columns else table


def read(folder: str | PathLike[str]) -> Run:
    """Opens one input's results, as this release or any earlier one stored them.

    Parameters
    ----------
    folder
        The folder that holds the run's run.json, such as results/trial for trial.mp4.

    Returns
    -------
    Run
        The run's record and tables.

    Raises
    ------
    InputError
        If the folder holds no finished run, or one from a newer release.

    Examples
    --------
    >>> import eyeseg
    >>> from importlib.resources import files
    >>> _ = eyeseg.run(files("eyeseg") / "demo" / "blink.mp4", "results")
    >>> print(eyeseg.read("results/blink").blinks["peak_s"].round().tolist())
    [2.0]
    """
    return Run(Path(folder))


def to_pandas(results: Result | Iterable[Result]) -> "pandas.DataFrame":
    """Makes a table of what `segment` or `track` gives. It needs the `tables` extra.

    Parameters
    ----------
    results
        One result, or any iterable of them. They are taken one at a time, so a video need not fit in memory.

    Returns
    -------
    pandas.DataFrame
        A row for each eye in each frame, and one for a frame with no eye. The columns are those of eyes.csv that are
        measured in single frames, without `source`. Lengths are in pixels, angles in degrees and times in seconds.

    Examples
    --------
    >>> import eyeseg
    >>> from importlib.resources import files
    >>> table = eyeseg.to_pandas(eyeseg.track(files("eyeseg") / "demo" / "blink.mp4"))
    >>> table.loc[[0, 46], ["frame", "state"]].to_numpy().tolist()
    [[0, 'open'], [46, 'closed']]
    """
    each = [results] if isinstance(results, Result) else results
    rows = [[None if c == "" else c for c in row[1:]] for result in each for row in result_rows(Path(), result)]
    table = imported("pandas", "tables").DataFrame(rows, columns=MEASURED[1:])
    return table.astype({column: TYPES.get(column, float) for column in table})
