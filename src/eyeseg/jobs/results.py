"""A run's analysed files, with the user's edits applied to all but eyes.csv."""

from itertools import islice
from pathlib import Path
from typing import Any

from eyeseg.analysis.corrections import corrections_of
from eyeseg.analysis.options import Options
from eyeseg.analysis.run import finished_record
from eyeseg.errors import InputError
from eyeseg.jobs.analyse import CORRECTED, DERIVED_FILES, SAMPLES, write_analysis, write_only_eyes
from eyeseg.storage.columns import column_writer, table_columns
from eyeseg.storage.edits import EDITS, read_edits
from eyeseg.storage.eyes_table import COLUMNS, MEASURED
from eyeseg.storage.run_folder import Record, locked_folder


def write_results(
    measured: Path, record: Record, options: Options, folder: Path, home: Path, with_eyes: bool = True
) -> tuple[Record, dict[str, Path]]:
    """As `write_analysis`, with the edits in `home`. If there are any, eyes.csv is written only `with_eyes`."""
    samples, edits = measured.with_name(SAMPLES), corrections_of(home, measured, record)
    if not edits:
        return write_analysis(measured, samples, record, options, folder, home, edits)
    corrected, kinds = folder / "corrected.csv", []
    with column_writer(corrected, MEASURED) as write:
        for columns, own in edits.columns(measured):
            write(columns)
            kinds += own
    (folder / CORRECTED).touch()  # so that the report links to it
    analysis, files = write_analysis(corrected, samples, record, options, folder, home, edits)
    with column_writer(folder / CORRECTED, (*COLUMNS, "edits")) as write:
        remaining = iter(kinds)
        for columns in table_columns(files["eyes.csv"]):
            write([*columns, list(islice(remaining, len(columns[0])))])
    if with_eyes:
        write_only_eyes(measured, record, options, folder)
    else:
        del files["eyes.csv"]
    return analysis, files


def analyse_again(path: Path, changes: dict[str, Any], only_edits: bool = False) -> None:
    """`changes` are fields of `Options`. The others stay as they were. If `only_edits` are new, eyes.csv can stay."""
    finished_record(path)  # before a lock is left in a folder that holds no run
    is_scaled = any(edit["kind"] == "scale" and not edit["picture"] for edit in read_edits(path).edits)
    with locked_folder(path) as folder:
        record = finished_record(path)
        earlier = Options(**record.get("analysis", {}).get("options", {}))
        options = earlier._replace(**changes)
        if is_scaled and (options.mm_per_px, options.scale) != (earlier.mm_per_px, earlier.scale):
            raise InputError(path / EDITS, "sets the scale from two points. Remove that correction to give another")
        folder.begin(record, "analysis", overwrite=False)
        try:
            analysis, files = write_results(path / "eyes.csv", record, options, folder.staging(), path, not only_edits)
            stale = tuple(name for name in DERIVED_FILES if name != "eyes.csv")
            folder.publish(files, {"analysis": analysis}, stale)
        except BaseException:
            folder.abandon()
            raise
