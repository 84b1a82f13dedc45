"""`eyeseg run` and `eyeseg demo`."""

import logging
import os
import time
from pathlib import Path
from typing import Annotated, Literal

import cv2
import typer

from eyeseg import run as runner
from eyeseg.api import check_fps
from eyeseg.cli.terminal import complain, printable, progress_bar, say
from eyeseg.errors import InputError
from eyeseg.model import load_model
from eyeseg.search import Roi
from eyeseg.sources.inputs import Input, distinct_names, find_inputs
from eyeseg.tracker import Hints

DEMO_CLIP = Path(__file__).parent.parent / "demo" / "blink.mp4"

Out = Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="Gets a folder of results for each input.")]


def run(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", readable=False, help="Pictures, videos, or folders of either.")
    ],
    out: Out,
    masks: Annotated[bool, typer.Option("--masks", help="Also write masks of class numbers.")] = False,
    overlay: Annotated[bool, typer.Option("--overlay", help="Also draw outlines on the input.")] = False,
    model: Annotated[
        str, typer.Option(metavar="NAME_OR_PATH", help="default, minenet, or a folder from `eyeseg train`.")
    ] = "default",
    fps: Annotated[
        float | None,
        typer.Option(help="Read a folder's pictures or a TIFF stack as one recording, or override a video's times."),
    ] = None,
    threads: Annotated[int, typer.Option(min=1, help="Threads for the networks.")] = 1,
    roi: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Look for eyes only here, in pixels.")] = None,
    side: Annotated[
        Literal["left", "right"] | None, typer.Option(help="Which eye a close-up shows. In a face, keep only this one.")
    ] = None,
    mirrored: Annotated[bool, typer.Option("--mirrored", help="The picture is mirrored, so sides swap.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace results from another input, model or settings.")
    ] = False,
) -> None:
    """Find and measure the eyes in pictures and videos."""
    try:
        check_fps(fps)
        hints = Hints(_parse_roi(roi), side, mirrored)
        settings = runner.Settings(load_model(model, threads), hints, fps, masks, overlay, overwrite)
    except ValueError as error:
        raise typer.BadParameter(printable(error)) from error
    logging.getLogger("tifffile").disabled = True  # its complaints repeat ours
    cv2.setNumThreads(threads)
    started = time.perf_counter()
    failed, found = 0, dict[str, Input]()
    for path in inputs:
        try:
            found |= {os.path.abspath(source.path): source for source in find_inputs(path)}
        except InputError as error:
            complain(error)
            failed += 1
    sources = list(found.values())
    names = distinct_names([source.path for source in sources])
    done = sum(_run_one(source, out / name, settings) for source, name in zip(sources, names, strict=True))
    failed += len(sources) - done
    outcome = f"{_count(done, 'input')} done" + (f", {failed} failed or incomplete" if failed else "")
    say(f"{outcome}, in {time.perf_counter() - started:.1f} s.")
    if failed:
        raise typer.Exit(1)


def demo(out: Out = Path("eyeseg-demo")) -> None:
    """Run on a short rendered clip with a blink."""
    run([DEMO_CLIP], out, masks=True, overlay=True, overwrite=True)
    folder = out / DEMO_CLIP.stem
    say(f"Watch {folder / 'overlay.mp4'}: the lids are blue, the iris yellow and the pupil orange.")
    say(f"Open {folder / 'eyes.csv'}: pupil_diameter_px shrinks in the light, and state turns to closed in the blink.")
    say("Then try your own: eyeseg run FILE -o results --overlay")


def _parse_roi(text: str | None) -> Roi | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise ValueError(f"--roi must be four whole numbers, X,Y,W,H, not {text!r}") from None
    return x, y, width, height


def _run_one(source: Input, out: Path, settings: runner.Settings) -> bool:
    try:
        with progress_bar() as bar:
            task = bar.add_task(printable(out.name), total=None)

            def progress(done: int, total: int | None) -> None:
                bar.update(task, completed=done, total=max(total, done) if total else None)

            summary = runner.run(source, out, settings, progress)
    except InputError as error:
        complain(error)
        return False
    except OSError as error:
        complain(f"{source.path}: could not write its results to {out}: {error.strerror or error}")
        return False
    for problem in summary.errors:
        complain(problem)
    states = ", ".join(f"{summary.states[state]} {state}" for state in ("open", "partial", "closed"))
    found = f"eyes in {summary.frames_with_eyes} ({states}; {summary.pupils} with a pupil)"
    if summary.frames:
        say(f"{source.path}: {_count(summary.frames, 'frame')}, {found if summary.states else 'no eye'} -> {out}")
    return not summary.errors


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
