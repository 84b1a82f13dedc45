"""`eyeseg train`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeseg.cli import lab
from eyeseg.cli.terminal import say
from eyeseg.model import model_folder


def train(
    data: lab.Data,
    recipe: Annotated[str, typer.Option(metavar="NAME", help="The network to train. `eyeseg models` lists them.")],
    out: Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="Gets the model and its checkpoint.")],
    steps: lab.Steps = None,
    rate: lab.Rate = None,
    renders: lab.Renders = None,
    width: lab.Width = None,
    size: lab.Size = None,
    classes: Annotated[int | None, typer.Option(min=3, max=4, help="4 with the pupil, or 3 without.")] = None,
    prior: Annotated[bool, typer.Option("--prior", help="Train under SCN's shape prior.")] = False,
    start: Annotated[str | None, typer.Option(metavar="NAME_OR_PATH", help="Start from this model's weights.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the first weights and the order of samples.")] = 0,
    without: lab.Without = None,
    device: lab.Device = "cpu",
    threads: lab.Threads = 1,
    compiled: lab.Compiled = False,
) -> None:
    """Train a network. The same command resumes from the last checkpoint."""
    with lab.reported_errors():
        from eyeseg.lab.choices import Choices, base_recipe, chosen_recipe

        choices = Choices(steps, rate, renders, width, size, classes, prior, seed, tuple(without or ()), start)
        base_recipe(recipe, choices)  # so that wrong options are named before the data is read
        workshop = lab.open_workshop(data, without, device, threads, compiled)
        plan = chosen_recipe(recipe, choices, workshop.corpus)
        workshop.make(plan, out, model_folder(start) if start else None)
    say(f"The model is {out / f'{plan.role}.onnx'}. Use it with: eyeseg run INPUT -o results --model {out}")
