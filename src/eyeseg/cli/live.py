"""`eyeseg live`."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import click

from eyeseg.api import track
from eyeseg.app.server import serving
from eyeseg.app.workbench import Workbench
from eyeseg.cli import command_named, options
from eyeseg.cli.run import DEMO_CLIP
from eyeseg.cli.terminal import reported_errors, say
from eyeseg.core.jit import waiting_for_compiler
from eyeseg.core.result import Side
from eyeseg.errors import UsageError, needing
from eyeseg.live.session import Session
from eyeseg.models.loading import Device, load_model
from eyeseg.tracking.pipeline import Pipeline


@click.command()
@click.argument("source", metavar="[CAMERA]", default="0")
@click.option("--out", "-o", type=options.PATH, metavar="FILE", help="A new CSV file for the rows.")
@click.option("--record", type=options.PATH, metavar="FILE", help="A new .mkv file for the video, with its times.")
@click.option("--lsl", is_flag=True, help="Publish the numbers to Lab Streaming Layer.")
@click.option("--name", default="eyeseg", help="Of that stream.")
@options.port
@options.hints
@options.networks
def live(port: int, **given: Any) -> None:
    """Measure a camera as it films, with a preview in the browser.

    CAMERA is its number, by default 0, or a video to play in real time. Ctrl-C ends it.
    """
    bench = new_workbench()
    with reported_errors():
        warm_up()
        bench.live = session = _session(**given)
        with serving(bench, port, only_live=True) as address, suppress(KeyboardInterrupt):
            say(f"Preview: {address.url}")
            try:
                session.run()
            finally:
                say(session.summary)


def new_workbench() -> Workbench:
    def session_from(arguments: list[str]) -> Session:
        try:
            given = live.make_context("live", arguments).params
        except click.ClickException as error:
            raise UsageError(error.format_message()) from error
        return _session(**{name: value for name, value in given.items() if name != "port"})

    return Workbench(command_named, session_from)


@cache
def warm_up() -> None:
    """So that no frame waits for compiled code to load."""
    with waiting_for_compiler():
        for _ in track(DEMO_CLIP):
            pass


def _session(
    source: str,
    out: Path | None,
    record: Path | None,
    lsl: bool,
    name: str,
    roi: str | None,
    side: Side | None,
    mirrored: bool,
    model: str,
    threads: int,
    device: Device,
) -> Session:
    try:
        pipeline = Pipeline(load_model(model, threads, device), options.hints_from(roi, side, mirrored))
    except ValueError as error:
        raise UsageError(str(error)) from error
    session = Session(source, pipeline, out, record)
    if lsl:
        with needing("lsl"):
            from eyeseg.live.lsl import Outlet
        session.publish = Outlet(name, source, side_given=bool(side)).push
    return session
