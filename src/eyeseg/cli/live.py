"""`eyeseg live`."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import cv2
import typer

from eyeseg.api import track
from eyeseg.cli import options
from eyeseg.cli.run import DEMO_CLIP
from eyeseg.cli.terminal import counted, printable, reported_errors, say
from eyeseg.errors import FrameError, InputError, needing
from eyeseg.model import load_model
from eyeseg.sinks.table import MEASURED, result_rows, table_writer
from eyeseg.tracker import Tracker


def live(
    source: Annotated[
        str, typer.Argument(metavar="[CAMERA]", help="Its number, or a video to play in real time.")
    ] = "0",
    out: Annotated[
        Path | None, typer.Option("--out", "-o", dir_okay=False, help="A new CSV file for the rows.")
    ] = None,
    lsl: Annotated[bool, typer.Option("--lsl", help="Publish the numbers to Lab Streaming Layer.")] = False,
    name: Annotated[str, typer.Option(help="Of that stream.")] = "eyeseg",
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of the preview. 0 takes a free one.")] = 0,
    model: options.ModelName = "default",
    roi: options.Roi = None,
    side: options.Side = None,
    mirrored: options.Mirrored = False,
    threads: options.Threads = 1,
    device: options.Device = "cpu",
) -> None:
    """Measure a camera as it films, with a preview in the browser. Ctrl-C ends it."""
    from eyeseg.live.feed import Feed, camera, played
    from eyeseg.live.preview import serving

    try:
        tracker = Tracker(load_model(model, threads, device), options.hints_from(roi, side, mirrored))
    except ValueError as error:
        raise typer.BadParameter(printable(error)) from error
    cv2.setNumThreads(threads)
    with reported_errors(), ExitStack() as stack:
        if out and out.exists():
            raise InputError(out, "exists already, and a live recording cannot be made again. Use another -o")
        for _ in track(DEMO_CLIP):  # so that no frame waits for compiled code to load
            pass
        outlet, table, start, measured = None, None, None, 0
        if lsl:
            with needing("lsl"):
                from eyeseg.live.outlet import Outlet
            outlet = Outlet(name, source)
        preview = stack.enter_context(serving(port))
        say(f"Preview: {preview.url}")
        feed = Feed(camera(int(source)) if source.isdecimal() else played(Path(source)))
        stack.callback(lambda: say(f"{counted(measured, 'frame')} measured, {feed.dropped} dropped."))
        with suppress(KeyboardInterrupt):
            for shot in feed:
                start = shot.taken if start is None else start
                try:
                    result = replace(tracker.step(shot.pixels, measured, shot.taken - start), frame=shot.number)
                except FrameError as error:
                    raise InputError(source, str(error)) from error
                measured, preview.newest = measured + 1, (shot.pixels, result, feed.dropped)
                if outlet:
                    outlet.push(result, shot.taken)
                if out:
                    table = table or stack.enter_context(table_writer(out, MEASURED, "x"))
                    table.writerows(result_rows(Path(source), result))
