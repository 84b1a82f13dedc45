"""What the commands of the train extra share: options, start-up, progress and errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import cv2
import typer

from eyeseg.cli import terminal
from eyeseg.cli.terminal import printable, progress_bar, say
from eyeseg.errors import needing

if TYPE_CHECKING:
    from eyeseg.lab.workshop import Workshop

REPORT_STEPS = 500

Data = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A data set, or a folder of data sets.")]
Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Pictures, videos, or folders of either.")]
Steps = Annotated[int | None, typer.Option(min=1, help="Instead of the recipe's number.")]
Rate = Annotated[float | None, typer.Option(min=1e-7, max=1, help="Instead of the recipe's learning rate.")]
Renders = Annotated[float | None, typer.Option(min=0, max=1, help="The share of samples that are rendered.")]
Width = Annotated[float | None, typer.Option(min=0.01, max=2, help="The share of the paper's channels.")]
Size = Annotated[int | None, typer.Option(min=64, max=1024, help="A padded frame's side, instead of 512.")]
Without = Annotated[list[str] | None, typer.Option(metavar="SET", help="Leave this data set out.")]
Device = Annotated[str, typer.Option(help="A PyTorch device, such as cuda.")]
Threads = Annotated[int, typer.Option(min=1, help="CPU threads.")]
Compiled = Annotated[bool, typer.Option("--compile", help="Train faster. It needs a C++ compiler.")]


@contextmanager
def reported_errors() -> Iterator[None]:
    with terminal.reported_errors(), needing("train"):
        yield


def use_threads(threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)


def open_workshop(data: Path, without: list[str] | None, device: str, threads: int, compiled: bool) -> "Workshop":
    import torch

    from eyeseg.lab.data.corpus import Corpus
    from eyeseg.lab.workshop import Workshop

    use_threads(threads)
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:  # PyTorch asserts that it was built with CUDA
        raise typer.BadParameter(printable(f"the device {device} cannot be used: {error}")) from error
    return Workshop(Corpus(data, without or ()), device, compiled, watch, say)


def watch(name: str, total: int, steps: Iterator[tuple[int, dict[str, float]]]) -> None:
    losses = []
    with progress_bar() as bar:
        task = bar.add_task(printable(name), total=total)
        for step, terms in steps:
            bar.update(task, completed=step)
            losses.append(terms)
            if step % REPORT_STEPS == 0 or step == total:
                means = (f"{term} {sum(loss[term] for loss in losses) / len(losses):.3f}" for term in terms)
                say(f"{name}, step {step}: {', '.join(means)}")
                losses.clear()
