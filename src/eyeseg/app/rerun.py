"""Measures a run's input again with the settings that it has, but with another model or its drawn region."""

from pathlib import Path

from eyeseg.analysis.run import finished_record
from eyeseg.app.forms import arguments_of, fields_of
from eyeseg.app.input_frames import measured_input
from eyeseg.app.workbench import Workbench
from eyeseg.errors import InputError
from eyeseg.sources.inputs import find_inputs
from eyeseg.storage.edits import read_edits
from eyeseg.storage.run_folder import Record


def input_of(folder: Path, record: Record) -> str:
    """The path that gives a command this run's input, and no other."""
    path = measured_input(record, Path(record["input"]["path"])).path
    if path.is_dir() and len(find_inputs(path)) > 1:
        cause = f"shares its folder, {path}, with recordings. Move those to another folder first"
        raise InputError(folder.name, cause)
    return str(path)


def roi_of(folder: Path, record: Record) -> str | None:
    drawn = [edit["roi"] for edit in read_edits(folder).edits if edit["kind"] == "region" and not edit["picture"]]
    roi = drawn[-1] if drawn else record["settings"].get("roi")
    return ",".join(map(str, roi)) if roi else None


def rerun_command(bench: Workbench, out: Path, folder: Path, model: str | None = None) -> list[str]:
    """It keeps the analysis's settings itself, so that they are never lost when it is cancelled."""
    record, command = finished_record(folder), bench.command("run")
    settings, of_analysis = record["settings"], [field["name"] for field in fields_of(bench.command("analyse"))]
    values = {field["name"]: settings.get(field["name"]) for field in fields_of(command, of_analysis)}
    values |= dict.fromkeys(record["pictures"], True)
    values |= {"timestamps": settings["timestamps"] and settings["timestamps"]["path"], "roi": roi_of(folder, record)}
    options = record.get("analysis", {}).get("options", {})
    values |= {"marker": options.get("marker_mm")}  # Only a run looks for it.
    values |= {"out": out, "model": model or record["model"]["name"], "overwrite": True, "keep_analysis": True}
    return ["run", *arguments_of(command, values), "--", input_of(folder, record)]
