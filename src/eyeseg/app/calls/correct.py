"""The Correct page: a run's edits."""

from typing import Any

from eyeseg.app.rerun import rerun_command
from eyeseg.app.workbench import Workbench
from eyeseg.report.corrections import described, where
from eyeseg.storage.edits import Edit, write_edits


def run_edits(bench: Workbench, run: str) -> dict[str, Any]:
    edits = bench.run(run).edits
    return {"revision": edits.revision, "edits": edits.edits, "words": [(described(e), where(e)) for e in edits.edits]}


def save_edits(bench: Workbench, run: str, edits: list[Edit], replacing: str) -> dict[str, Any]:
    opened = bench.run(run)
    write_edits(opened.folder, opened.record, edits, replacing)
    opened.apply_edits()
    return run_edits(bench, run)


def measure_again(bench: Workbench, study: str, run: str) -> int:
    opened = bench.run(run)
    command = rerun_command(bench, bench.study(study), opened.folder)
    return bench.begin(f"Measuring {opened.folder.name} again", [opened.wait_for_edits, command])
