"""What the commands of the train extra share: options, start-up, progress and errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eyeseg.app.progress import tell_progress
from eyeseg.cli import options, terminal
from eyeseg.cli.terminal import printable, progress_bar, say
from eyeseg.errors import needing

if TYPE_CHECKING:
    from eyeseg.lab.training.trainer import Trainer

REPORT_STEPS = 500

data = click.argument("data", type=options.EXISTING_FOLDER)
training = options.together(
    click.option("--steps", type=options.COUNT, help="Instead of the recipe's number."),
    click.option("--rate", type=click.FloatRange(1e-7, 1), help="Instead of the recipe's learning rate."),
    click.option("--renders", type=click.FloatRange(0, 1), help="The share of samples that are rendered."),
    click.option("--width", type=click.FloatRange(0.01, 2), help="The share of the paper's channels."),
    click.option("--size", "size_px", type=click.IntRange(64, 1024), help="A padded frame's side, instead of 512."),
    click.option("--without", metavar="SET", multiple=True, help="Leave this data set out."),
    click.option(
        "--device", default="cpu", help="A PyTorch device. With cuda, the default recipes take larger batches."
    ),
    click.option("--threads", type=options.COUNT, default=1, help="CPU threads, or for a GPU, processes that feed it."),
    click.option("--compile", "compiled", is_flag=True, help="Train faster. It needs a C++ compiler."),
)


@contextmanager
def reported_errors() -> Iterator[None]:
    with terminal.reported_errors(), needing("train"):
        yield


def use_threads(threads: int) -> None:
    import cv2
    import torch

    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)


def open_trainer(data: Path, without: tuple[str, ...], device: str, threads: int, compiled: bool) -> "Trainer":
    import torch

    from eyeseg.lab.datasets.collection import Collection
    from eyeseg.lab.training.trainer import Trainer

    use_threads(threads)
    try:
        if (chosen := torch.zeros(1, device=device)).is_cuda:
            torch.cuda.set_device(chosen.device)  # streams and graphs belong to the current one
    except (RuntimeError, AssertionError) as error:  # PyTorch asserts that it was built with CUDA
        raise click.UsageError(printable(f"the device {device} cannot be used: {error}")) from error
    return Trainer(Collection(data, without), device, compiled, watch, say, threads)


def watch(name: str, total: int, steps: Iterator[tuple[int, dict[str, float]]]) -> None:
    losses = []
    with progress_bar() as bar:
        task = bar.add_task(printable(name), total=total)
        for step, terms in steps:
            bar.update(task, completed=step)
            tell_progress(name, step, total)
            losses.append(terms)
            if step % REPORT_STEPS == 0 or step == total:
                means = (f"{term} {sum(loss[term] for loss in losses) / len(losses):.3f}" for term in terms)
                say(f"{name}, step {step}: {', '.join(means)}")
                losses.clear()
