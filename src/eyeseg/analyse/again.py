"""Analyses a finished run again, in place."""

from pathlib import Path
from typing import Any

from eyeseg.analyse.options import Options
from eyeseg.analyse.whole import DERIVED_FILES, SAMPLES, write_analysis
from eyeseg.sinks.folder import locked_folder
from eyeseg.stored import finished_record


def analyse_again(path: Path, changes: dict[str, Any]) -> None:
    """`changes` are fields of `Options`. The others stay as they were."""
    finished_record(path)  # before a lock is left in a folder that holds no run
    with locked_folder(path) as folder:
        record = finished_record(path)
        options = Options(**record.get("analysis", {}).get("options", {}) | changes)
        folder.begin(record, "analysis", overwrite=False)
        try:
            analysis, files = write_analysis(path / "eyes.csv", path / SAMPLES, record, options, folder.staging())
        except BaseException:
            folder.abandon()
            raise
        folder.publish(files, {"analysis": analysis}, stale=DERIVED_FILES)
