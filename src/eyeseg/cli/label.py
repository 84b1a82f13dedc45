"""`eyeseg label`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeseg.cli import lab
from eyeseg.cli.terminal import complain, progress_bar, say
from eyeseg.errors import InputError, UsageError
from eyeseg.model import load_model


def label(
    inputs: lab.Inputs,
    out: Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="A new folder for the data set.")],
    model: Annotated[str, typer.Option(metavar="NAME_OR_PATH", help="A model from `train --recipe teacher`.")],
    every: Annotated[int, typer.Option(min=1, help="Take every Nth frame of a recording.")] = 30,
    threads: lab.Threads = 1,
) -> None:
    """Make a data set with a model's soft masks, to train on."""
    errors: list[InputError] = []
    with lab.reported_errors(), progress_bar() as bar:
        from eyeseg.lab.label import items_of, label

        if (teacher := load_model(model, threads)).outliner:
            raise UsageError(f"{model} is one of the papers' networks, but labels come from a teacher or a segmenter")
        try:
            count, labelled = label(
                bar.track(items_of(inputs, every, errors.append), description="pictures"), out, teacher
            )
        finally:
            for error in errors:
                complain(error)
    say(f"{out} has {count} pictures, and {labelled} of them are model-labelled")
    raise typer.Exit(1 if errors else 0)
