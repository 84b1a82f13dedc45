"""The Start page: choosing inputs, measuring them, the study's list, and the tasks that every page shows."""

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from eyeseg.app.forms import arguments_of, fields_of
from eyeseg.app.pages import rendered
from eyeseg.app.workbench import Workbench
from eyeseg.errors import UsageError
from eyeseg.jobs.overview import entries_of
from eyeseg.report.index import verdict_of
from eyeseg.sources.numbering import in_order
from eyeseg.storage.run_folder import RECORD, has_results
from eyeseg.storage.study import read_study, study_of

MAX_LISTED = 2000
NOT_OFFERED = ("out", "scheduler", "threads")
LAST_COMMAND = ".last-run.json"  # so that a batch can be resumed with its settings after the app has been closed


def first_view(bench: Workbench) -> dict[str, Any]:
    return bench.first | {"fields": fields_of(bench.command("run"), NOT_OFFERED)}


def open_results(bench: Workbench, path: str) -> dict[str, str]:
    """A study's folder, which need not exist yet, or one run's."""
    folder = Path(os.path.abspath(os.path.expanduser(path)))
    if folder.is_file():
        raise UsageError(f"{folder} is a file, and results need a folder.")
    if (folder / RECORD).exists():
        return {"study": bench.add_study(study_of(folder) or folder.parent), "run": bench.add_run(folder)}
    return {"study": bench.add_study(folder)}


def study_list(bench: Workbench, study: str) -> dict[str, Any]:
    out = bench.study(study)
    entries = entries_of(out, read_study(out))
    # A run that was to be measured again keeps its earlier results if that is cancelled, or fails.
    names = (entry.name for entry in entries if entry.name and (entry.record or has_results(out / entry.name)))
    runs = {name: bench.add_run(out / name) for name in names}
    rows = sorted(map(verdict_of, entries), key=lambda row: -row.weight)
    if is_busy := any(task.is_busy for task in list(bench.tasks.values())):
        rows = [row._replace(verdict="measuring", reasons=[]) if row.verdict == "unfinished" else row for row in rows]
    return {
        "path": str(out),
        "html": rendered("study.html", rows=rows, runs=runs, study=study),
        "runs": [{"key": runs[name], "name": name} for name in dict.fromkeys(row.name for row in rows) if name in runs],
        "can_resume": not is_busy
        and any(row.verdict == "unfinished" for row in rows)
        and (out / LAST_COMMAND).exists(),
    }


def browse(bench: Workbench, path: str) -> dict[str, Any]:
    """Only names. Nothing in a file is sent unless it is the input of a run that is open."""
    folder = Path(os.path.abspath(os.path.expanduser(path)))
    with os.scandir(folder) as found:
        is_folder = {entry.name: os.path.isdir(entry) for entry in found if not entry.name.startswith(".")}
    names = sorted(in_order(is_folder), key=lambda name: not is_folder[name])
    return {
        "path": str(folder),
        "parent": str(folder.parent),
        "entries": [
            {"name": name, "path": str(folder / name), "folder": is_folder[name]} for name in names[:MAX_LISTED]
        ],
        "more": max(len(names) - MAX_LISTED, 0),
    }


def measure(bench: Workbench, study: str, inputs: list[str], values: dict[str, Any]) -> int:
    if not inputs:
        raise UsageError("Choose at least one video, photo or folder.")
    out, paths = bench.study(study), [os.path.abspath(path) for path in inputs]
    arguments = ["run", *arguments_of(bench.command("run"), values, NOT_OFFERED), f"--out={out}", "--", *paths]
    out.mkdir(parents=True, exist_ok=True)
    (out / LAST_COMMAND).write_text(json.dumps({"inputs": paths, "values": values}))
    title = f"Measuring {Path(paths[0]).name}" + f" and {len(paths) - 1} more" * (len(paths) > 1)
    return bench.begin(title, [arguments, partial((out / LAST_COMMAND).unlink, missing_ok=True)])


def last_batch(bench: Workbench, study: str) -> Any:
    """The inputs and the form of the batch that did not finish."""
    return json.loads((bench.study(study) / LAST_COMMAND).read_bytes())


def status(bench: Workbench, run: str | None = None) -> dict[str, Any]:
    """The page asks for this every second, and so also learns when the server has stopped."""
    reply: dict[str, Any] = {"tasks": [task.status() | {"number": n} for n, task in list(bench.tasks.items())]}
    with suppress(ValueError, OSError):  # The page that shows the run says what is wrong with it.
        if run and (opened := bench.run(run)):
            busy = {"analysing": opened.is_analysing, "failure": opened.failure}
            reply["run"] = {"key": run, "version": opened.version, "revision": opened.edits.revision, **busy}
    return reply


def steer_task(bench: Workbench, number: int, action: str) -> None:
    if not (task := bench.tasks.get(number)):
        return
    if action == "resume":
        task.start()
    elif action == "cancel":
        task.cancel()
    elif not task.is_busy:
        del bench.tasks[number]
