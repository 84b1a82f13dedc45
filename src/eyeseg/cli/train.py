"""`eyeseg train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import cv2
import typer

from eyeseg.cli.terminal import complain, printable, progress_bar, say
from eyeseg.errors import InputError

REPORT_STEPS = 500


def train(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A folder with the recipe's data sets.")],
    recipe: Annotated[Literal["locator", "segmenter"], typer.Option(help="The network to train.")],
    out: Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="Gets the model and its checkpoint.")],
    steps: Annotated[int | None, typer.Option(min=1, help="Instead of the recipe's number.")] = None,
    without: Annotated[list[str] | None, typer.Option(metavar="SET", help="Leave this data set out.")] = None,
    device: Annotated[str, typer.Option(help="A PyTorch device, such as cuda.")] = "cpu",
    threads: Annotated[int, typer.Option(min=1, help="CPU threads.")] = 1,
    compiled: Annotated[bool, typer.Option("--compile", help="Compile the loss. It needs a C++ compiler.")] = False,
) -> None:
    """Train a network. The same command resumes from the last checkpoint."""
    try:
        import torch

        from eyeseg.lab import export, recipes
        from eyeseg.lab import train as trainer
        from eyeseg.lab.data.mix import Mix
    except ModuleNotFoundError as error:
        complain(f"training needs {error.name}. In eyeseg's source folder, run: pip install '.[train]'")
        raise typer.Exit(2) from error
    plan = recipes.RECIPES[recipe]
    if unknown := set(without or ()) - {data_set.name for data_set in plan.data_sets}:
        raise typer.BadParameter(printable(f"the recipe has no data set {', '.join(sorted(unknown))}"))
    data_sets = tuple(data_set for data_set in plan.data_sets if data_set.name not in (without or ()))
    plan = replace(plan, steps=steps or plan.steps, data_sets=data_sets)
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    try:
        network = trainer.new_network(plan, device)
    except (RuntimeError, AssertionError) as error:  # PyTorch asserts that it was built with CUDA
        raise typer.BadParameter(printable(f"the device {device} cannot be used: {error}")) from error
    checkpoint, losses = out / f"{recipe}.checkpoint", []
    try:
        if (out / f"{recipe}.onnx").exists() and not checkpoint.exists():
            raise InputError(out / f"{recipe}.onnx", "exists already. Train into another folder")
        out.mkdir(parents=True, exist_ok=True)
        mix = Mix(data, plan.data_sets, plan.renders, device)
        with progress_bar() as bar:
            task = bar.add_task(recipe, total=plan.steps)
            for step, terms in trainer.train(plan, network, mix, checkpoint, compiled):
                bar.update(task, completed=step)
                losses.append(terms)
                if step % REPORT_STEPS == 0:
                    means = (f"{name} {sum(loss[name] for loss in losses) / len(losses):.3f}" for name in terms)
                    say(f"step {step}: {', '.join(means)}")
                    losses.clear()
        export.export(plan, network, mix, out)
    except (InputError, OSError) as error:
        complain(error)
        raise typer.Exit(1) from error
    say(f"Wrote {out / f'{recipe}.onnx'}. Use it with: eyeseg run INPUT -o results --model {out}")
