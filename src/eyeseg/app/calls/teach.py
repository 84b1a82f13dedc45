"""The Teach page: `eyeseg adapt pick`, the user's corrections, `eyeseg adapt tune`, and a rerun."""

import json
import shutil
from functools import partial
from importlib.util import find_spec
from typing import Any

from eyeseg.analysis.run import finished_record
from eyeseg.api import draw, segment
from eyeseg.app.forms import arguments_of
from eyeseg.app.rerun import input_of, rerun_command, roi_of
from eyeseg.app.shown import shown_image
from eyeseg.app.teaching import Round, Shape
from eyeseg.app.workbench import Workbench
from eyeseg.errors import UsageError
from eyeseg.sources.pictures import read_pages

TRAIN_EXTRA = ("torch", "onnx", "onnxscript", "safetensors", "scipy")
TUNING = "tuning.json"


def _round(bench: Workbench, study: str) -> Round:
    if not (found := Round.newest(bench.study(study))):
        raise UsageError("No frames have been picked yet.")
    return found


def teach_view(bench: Workbench, study: str) -> dict[str, Any]:
    reply: dict[str, Any] = {"missing": [name for name in TRAIN_EXTRA if not find_spec(name)], "round": None}
    if found := Round.newest(bench.study(study)):
        tuning = json.loads(path.read_bytes()) if (path := found.model / TUNING).exists() else None
        about = {"frames": found.names, "checked": found.checked(), "model": str(found.model), "tuning": tuning}
        reply["round"] = about | {"runs": found.start["runs"]}
    return reply


def pick_frames(bench: Workbench, study: str, runs: list[str], count: str, pupil_only: bool) -> int:
    if not (records := {bench.folder(run): finished_record(bench.folder(run)) for run in runs}):
        raise UsageError("Choose the runs that the model should learn from.")
    settings = {(record["model"]["name"], roi_of(folder, record)) for folder, record in records.items()}
    if len(settings) > 1:
        raise UsageError("These runs differ in their model or their region. Choose runs that share both.")
    (model, roi), inputs = settings.pop(), [input_of(*run) for run in records.items()]
    new = Round.new(bench.study(study), {"model": model, "roi": roi, "runs": runs})
    values = {"out": new.frames, "count": count, "pupil_only": pupil_only, "model": model, "roi": roi}
    arguments = arguments_of(bench.command("adapt pick"), values)
    return bench.begin("Picking the most useful frames", [["adapt", "pick", *arguments, "--", *inputs]])


def picked_frame(bench: Workbench, study: str, name: str) -> dict[str, Any]:
    found = _round(bench, study)
    shapes, revision = found.shapes(name)
    return {"image": shown_image(next(read_pages(found.picture(name)))), "shapes": shapes, "revision": revision}


def save_outlines(bench: Workbench, study: str, name: str, shapes: list[Shape] | None, replacing: str) -> str:
    (found := _round(bench, study)).save(name, shapes, replacing)
    return found.shapes(name)[1]


def leave_out(bench: Workbench, study: str, name: str) -> None:
    """`tune` passes over labels that have no picture. This one is only a copy of a frame."""
    _round(bench, study).picture(name).unlink()


def tune(bench: Workbench, study: str, steps: str) -> int:
    found = _round(bench, study)
    if unchecked := len(found.names) - len(found.checked()):
        raise UsageError(f"{unchecked} of the frames have not been checked. Correct, confirm or leave out each first.")
    if (found.model / TUNING).exists():  # Runs may have been measured with that model, so it stays.
        earlier, found = found, Round.new(bench.study(study), found.start)
        shutil.copytree(earlier.frames, found.frames)
    values = {"out": found.model, "model": found.start["model"], "steps": steps}
    command = ["adapt", "tune", *arguments_of(bench.command("adapt tune"), values), "--", str(found.frames)]
    return bench.begin("Tuning the model", [partial(shutil.rmtree, found.model, ignore_errors=True), command])


def before_and_after(bench: Workbench, study: str, name: str) -> list[dict[str, Any]]:
    found = _round(bench, study)
    image = next(read_pages(found.picture(name)))
    roi = found.start["roi"] and tuple(map(int, found.start["roi"].split(",")))
    results = (segment(image, model=model, roi=roi) for model in (found.start["model"], found.model))
    return [shown_image(draw(image, result), 640) for result in results]


def use_model(bench: Workbench, study: str, runs: list[str]) -> int:
    if not runs:
        raise UsageError("Choose the runs to measure again.")
    out, model = bench.study(study), str(_round(bench, study).model)
    steps = [rerun_command(bench, out, bench.folder(run), model) for run in runs]
    return bench.begin("Measuring again with the taught model", steps)
