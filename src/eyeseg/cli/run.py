"""`eyeseg run` and `eyeseg demo`."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated

import typer

from eyeseg.api import check_timing
from eyeseg.cli import options
from eyeseg.cli.batch import run_batch
from eyeseg.cli.terminal import complain, printable, reported_errors, say
from eyeseg.errors import InputError, UsageError
from eyeseg.jobs import pools
from eyeseg.jobs.plan import Settings
from eyeseg.model import SHIPPED_MODELS, load_model, model_folder
from eyeseg.report.index import INDEX, is_index
from eyeseg.sinks.folder import RECORD
from eyeseg.sources.inputs import Input, find_inputs
from eyeseg.sources.pictures import TIFF_SUFFIXES

DEMO_CLIP = Path(__file__).parent.parent / "demo" / "blink.mp4"
BRIEF_PICTURES = 12  # so few are measured as plain Python sooner than the compiled code is loaded
MANY_PICTURES = 2000  # from here on, processes repay their start
MAX_OWN_WORKERS = 8
SCALE = "Scale"

Out = Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="Gets a folder of results for each input.")]


def run(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", readable=False, help="Pictures, videos, or folders of either.")
    ],
    out: Out,
    masks: Annotated[bool, typer.Option("--masks", help="Also write masks of class numbers.")] = False,
    overlay: Annotated[bool, typer.Option("--overlay", help="Also draw outlines on the input.")] = False,
    model: options.ModelName = "default",
    fps: Annotated[
        float | None,
        typer.Option(help="Read a folder's pictures or a TIFF stack as one recording, or override a video's times."),
    ] = None,
    timestamps: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same, with each frame's time from .npy, .csv or text.")
    ] = None,
    roi: options.Roi = None,
    side: options.Side = None,
    mirrored: options.Mirrored = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace results from another input, model or settings.")
    ] = False,
    mm_per_px: options.MmPerPx = None,
    scale: options.Scale = None,
    events: options.Events = None,
    focal_length: options.FocalLength = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes, for inputs and parts of them.", rich_help_panel=SCALE)
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the parts on this Dask cluster.", rich_help_panel=SCALE)
    ] = None,
    threads: options.Threads = 1,
    device: options.Device = "cpu",
) -> None:
    """Find and measure the eyes in pictures and videos. The same command goes on after an interruption."""
    with reported_errors():
        analysis = options.analysis_changes(mm_per_px, scale, events, focal_length)
        try:
            check_timing(fps, timestamps)
            hints = options.hints_from(roi, side, mirrored)
            sha256 = load_model(model, threads, "cpu" if scheduler else device).sha256
        except ValueError as error:
            raise typer.BadParameter(printable(error)) from error
        if workers and scheduler:
            raise UsageError("give either --workers or --scheduler, not both")
        sources, failures = _found(inputs, out)
        if timestamps and len(sources) > 1:
            raise UsageError(f"--timestamps is for one recording, but there are {len(sources)} inputs")
        pictures = sum(len(source.files) for source in sources if not source.is_video)
        brief = pictures <= BRIEF_PICTURES and not any(
            source.is_video or file.suffix.lower() in TIFF_SUFFIXES for source in sources for file in source.files
        )
        folder = model_folder(model)
        anywhere = model if folder in SHIPPED_MODELS.values() and model in SHIPPED_MODELS else str(folder)
        kinds = ("masks",) * masks + ("overlay",) * overlay
        settings = Settings(
            anywhere, model, sha256, threads, device, hints, fps, timestamps, kinds, overwrite, analysis, brief
        )
        with _pool(workers, scheduler, pictures) as pool:
            all_done = run_batch(sources, failures, out, settings, pool)
    if not all_done:
        raise typer.Exit(1)


def demo(out: Out = Path("eyeseg-demo")) -> None:
    """Run on a short rendered clip with a blink."""
    run([DEMO_CLIP], out, masks=True, overlay=True, overwrite=True)
    folder = out / DEMO_CLIP.stem
    say(f"Open {folder / 'report.html'}: the pupil shrinks in the light, and the lids shut once.")
    say(f"Watch {folder / 'overlay.mp4'}: the lids are blue, the iris yellow and the pupil orange.")
    say(f"The numbers are in {folder / 'eyes.csv'} and {folder / 'blinks.csv'}.")
    say("Then try your own: eyeseg run FILE -o results --overlay")


def _found(paths: list[Path], out: Path) -> tuple[list[Input], list[str]]:
    """The inputs, each once, and the errors. What a pattern such as * takes in of earlier results is left out."""
    found, failures = dict[str, Input](), []
    for path in paths:
        is_out = os.path.abspath(path) == os.path.abspath(out)
        try:
            if path.name != INDEX or not is_index(path):
                found |= {os.path.abspath(source.path): source for source in find_inputs(path)}
        except InputError as error:
            if not (is_out and any(out.glob(f"*/{RECORD}"))):
                complain(error)
                failures.append(str(error))
    return list(found.values()), failures


def _pool(workers: int | None, scheduler: str | None, pictures: int) -> AbstractContextManager[pools.Pool]:
    if scheduler:
        return pools.cluster(scheduler)
    if not workers and pictures >= MANY_PICTURES:
        workers = min(pools.usable_cores(), MAX_OWN_WORKERS)
    return pools.processes(workers) if workers and workers > 1 else pools.threads(workers)
