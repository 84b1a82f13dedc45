"""`eyeseg adapt pick` and `eyeseg adapt tune`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from eyeseg.cli import lab
from eyeseg.cli.terminal import complain, progress_bar, say
from eyeseg.errors import InputError
from eyeseg.model import load_model
from eyeseg.sources.frame import Unreadable
from eyeseg.sources.inputs import find_inputs, read_frames

adapt = typer.Typer(no_args_is_help=True, help="Teach the model your rig: pick frames, correct them, then tune.")
Start = Annotated[str, typer.Option("--model", metavar="NAME_OR_PATH", help="The model to teach.")]


@adapt.command()
def pick(
    inputs: lab.Inputs,
    out: Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="A new folder for the frames.")],
    count: Annotated[int, typer.Option("--frames", min=4, max=500, help="How many to pick.")] = 20,
    tool: Annotated[Literal["labelme", "cvat"], typer.Option("--for", help="The labelling tool.")] = "labelme",
    pupil_only: Annotated[bool, typer.Option("--pupil-only", help="Leave out the lids and the iris.")] = False,
    model: Start = "default",
) -> None:
    """Pick the most useful frames, and pre-label them."""
    errors: dict[str, InputError] = {}

    def frames() -> Iterator[np.ndarray]:
        with progress_bar() as bar:
            for frame in bar.track((one for source in sources for one in read_frames(source)), description="frames"):
                if isinstance(frame, Unreadable):
                    errors[str(frame.error)] = frame.error
                else:
                    yield frame.image

    with lab.reported_errors():
        from eyeseg.lab.adapt.pick import pick
        from eyeseg.lab.adapt.tune import starting_networks

        starting_networks(model)  # so that a model that cannot be tuned is named before anyone labels for it
        sources = [source for path in inputs for source in find_inputs(path)]
        try:
            picked = pick(frames, out, load_model(model), count, tool, pupil_only)
        finally:
            for error in errors.values():
                complain(error)
    if tool == "labelme":
        say(f"Picked {picked} frames. Open {out / 'images'} in LabelMe, and correct the outlines.")
    else:
        say(f"Picked {picked} frames. Make a CVAT task of {out / 'images'}, with the labels opening, iris and pupil.")
        say(f"Upload {out / 'annotations.xml'} to it as CVAT 1.1.")
        say('Correct the outlines, export them as "CVAT for images 1.1", and put that annotations.xml in its place.')
    say(f"Then run: eyeseg adapt tune {out} -o MODEL" + (f" --model {model}" if model != "default" else ""))
    raise typer.Exit(1 if errors else 0)


@adapt.command()
def tune(
    frames: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Corrected frames, or any data set.")],
    out: Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="A new folder for the model.")],
    model: Start = "default",
    steps: Annotated[int | None, typer.Option(min=1, help="For each network, instead of 500.")] = None,
    threads: lab.Threads = 1,
) -> None:
    """Fine-tune on the corrected frames, and compare before and after."""
    with lab.reported_errors():
        from eyeseg.lab.adapt.tune import STEPS, tune

        lab.use_threads(threads)
        report = tune(frames, out, model, steps or STEPS, lab.watch)
    if report.untouched:
        say(f"{report.untouched} frames still have the model's own outlines, and were taken to be right.")
    say(f"Trained on {report.trained_on} frames. Mean IoU on the {report.held_back} held back:")
    for region, before in report.before.items():
        say(f"  {region}: {before:.1f} before, {report.after[region]:.1f} after")
    if sum(report.after.values()) <= sum(report.before.values()):
        say(f"That is no gain. Compare overlays before you use {out}, or correct more frames.")
    else:
        say(f"Use it with: eyeseg run INPUT -o results --model {out}")
