"""`eyeseg analyse` and `eyeseg export`, which need only a finished run."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from eyeseg.cli import options
from eyeseg.cli.batch import summary
from eyeseg.cli.terminal import complain, reported_errors, say
from eyeseg.errors import InputError
from eyeseg.report.index import INDEX, is_index, write_index
from eyeseg.sinks.folder import RECORD, read_record
from eyeseg.stored import read

DETAILS = "For BIDS and NWB"


def analyse(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders of results, or the folder of a batch.")],
    mm_per_px: options.MmPerPx = None,
    scale: options.Scale = None,
    events: options.Events = None,
    focal_length: options.FocalLength = None,
    min_closure: Annotated[float | None, typer.Option(min=0.1, max=1, help="Of a blink. At first 0.25.")] = None,
    max_blink: Annotated[float | None, typer.Option(min=0.1, max=30, help="Seconds at half depth. At first 1.")] = None,
    pad: Annotated[float | None, typer.Option(min=0, max=5, help="Seconds around a blink. At first 0.05.")] = None,
    max_gap: Annotated[float | None, typer.Option(min=0, max=60, help="Seconds to fill. At first 1.")] = None,
    response: Annotated[float | None, typer.Option(min=0.1, max=60, help="Seconds after an event. At first 3.")] = None,
) -> None:
    """Redo blinks, scales, clean traces and the report from the stored rows. Settings not given stay as they are."""
    from eyeseg.analyse.again import analyse_again

    given = {"min_closure": min_closure, "max_blink_s": max_blink, "pad_s": pad, "max_gap_s": max_gap}
    given["response_s"] = response
    if any(value != value for value in given.values()):
        raise typer.BadParameter("nan is no setting")
    failed = False
    with reported_errors():
        changes = options.analysis_changes(mm_per_px, scale, events, focal_length)
        changes |= {name: value for name, value in given.items() if value is not None}
        folders = [folder for path in runs for folder in _runs_in(path)]
        for folder in folders:
            try:
                analyse_again(folder, changes)
                say(f"{folder}: {summary(read_record(folder))}")
            except (InputError, OSError) as error:
                complain(error)
                failed = True
        for batch in {folder.parent for folder in folders if is_index(folder.parent / INDEX)}:
            write_index(batch, [])
    if failed:
        raise typer.Exit(1)


def _runs_in(path: Path) -> list[Path]:
    inner = sorted(record.parent for record in path.glob(f"*/{RECORD}"))
    return [path] if (path / RECORD).exists() or not inner else inner


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="One input's folder of results.")],
    to: Annotated[Literal["bids", "nwb", "parquet", "coco"], typer.Option(help="The format.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A folder, or a file ending in .nwb, .parquet or .json.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files of the same names.")] = False,
    subject: Annotated[str | None, typer.Option(help="By default the run's name.", rich_help_panel=DETAILS)] = None,
    session: Annotated[str | None, typer.Option(rich_help_panel=DETAILS)] = None,
    task: Annotated[str, typer.Option(rich_help_panel=DETAILS)] = "eyes",
    track: Annotated[
        list[int] | None, typer.Option(help="Only this track. It may be repeated.", rich_help_panel=DETAILS)
    ] = None,
    side: Annotated[
        Literal["left", "right"] | None, typer.Option(help="Of tracks that have none.", rich_help_panel=DETAILS)
    ] = None,
    origin: Annotated[
        float | None,
        typer.Option(help="The time that counts as 0. By default the first frame's.", rich_help_panel=DETAILS),
    ] = None,
    started: Annotated[
        datetime | None, typer.Option(help="NWB: the local date and time at that origin.", rich_help_panel=DETAILS)
    ] = None,
    species: Annotated[str | None, typer.Option(help="NWB: such as 'Mus musculus'.", rich_help_panel=DETAILS)] = None,
    age: Annotated[str | None, typer.Option(help="NWB: such as P90D.", rich_help_panel=DETAILS)] = None,
    sex: Annotated[Literal["F", "M", "O", "U"], typer.Option(help="NWB.", rich_help_panel=DETAILS)] = "U",
) -> None:
    """Write a run as BIDS, NWB, Parquet or COCO."""
    from eyeseg.exports.details import Details
    from eyeseg.exports.write import write_export

    with reported_errors():
        name = subject or run.absolute().name
        details = Details(name, session, task, tuple(track or ()), side, origin, started, species, age, sex)
        for path in write_export(read(run), to, out, details, overwrite):
            say(path)
