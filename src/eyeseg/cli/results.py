"""`eyeseg analyse` and `eyeseg export`, which need only a finished run."""

import math
import os
import re
from pathlib import Path
from typing import Any

import click

from eyeseg.analyse.again import analyse_again
from eyeseg.analyse.options import ScaleSource
from eyeseg.cli import options
from eyeseg.cli.batch import summary
from eyeseg.cli.terminal import complain, reported_errors, say
from eyeseg.errors import InputError
from eyeseg.exports.details import Details
from eyeseg.exports.write import write_export
from eyeseg.report.index import INDEX, earlier_failures, is_index, write_index
from eyeseg.sinks.folder import RECORD, read_record
from eyeseg.stored import read


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=options.PATH)
@options.analysis
@click.option("--min-closure", type=click.FloatRange(0.1, 1), help="The least closure of a blink. At first 0.25.")
@click.option("--max-blink", "max_blink_s", type=click.FloatRange(0.1, 30), help="Seconds at half depth. At first 1.")
@click.option("--pad", "pad_s", type=click.FloatRange(0, 5), help="Seconds dropped around a blink. At first 0.05.")
@click.option("--max-gap", "max_gap_s", type=click.FloatRange(0, 60), help="Seconds that are filled. At first 1.")
@click.option("--response", "response_s", type=click.FloatRange(0.1, 60), help="Seconds after an event. At first 3.")
def analyse(
    runs: tuple[Path, ...],
    mm_per_px: float | None,
    scale: ScaleSource | None,
    events: Path | None,
    focal_length: float | None,
    **given: float | None,
) -> None:
    """Redo blinks, scales, clean traces and the report, without the video.

    A RUN is one input's results, or the folder of a whole batch. Settings that are not given stay as they are.
    """
    if any(value != value for value in given.values()):
        raise click.UsageError("nan is no setting")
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
        for batch in {Path(os.path.abspath(folder)).parent for folder in folders}:
            if is_index(batch / INDEX):
                write_index(batch, earlier_failures(batch))
    if failed:
        raise SystemExit(1)


def _runs_in(path: Path) -> list[Path]:
    inner = sorted(record.parent for record in path.glob(f"*/{RECORD}"))
    return [path] if (path / RECORD).exists() or not inner else inner


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--to", type=click.Choice(("bids", "nwb", "parquet", "coco")), required=True, help="The format.")
@click.option("--out", "-o", type=options.PATH, required=True, help="A folder, or a .nwb, .parquet or .json file.")
@click.option("--overwrite", is_flag=True, help="Replace files of the same names.")
@click.option("--subject", help="BIDS, NWB: by default the run's name.")
@click.option("--session", help="BIDS, NWB.")
@click.option("--track", "tracks", type=int, multiple=True, help="BIDS, NWB: only this track. It may be repeated.")
@click.option("--side", type=options.SIDE, help="BIDS, NWB: of tracks that have none.")
@click.option(
    "--origin", "origin_s", type=float, help="BIDS, NWB: the time that counts as 0, if not the first frame's."
)
@click.option("--task", default="eyes", help="BIDS.")
@click.option("--started", type=click.DateTime(), help="NWB: the local date and time at the origin.")
@click.option("--species", help="NWB: such as 'Mus musculus'.")
@click.option("--age", help="NWB: such as P90D.")
@click.option("--sex", type=click.Choice(("F", "M", "O", "U")), default="U", help="NWB.")
def export(run: Path, to: str, out: Path, overwrite: bool, subject: str | None, **given: Any) -> None:
    """Write a run as BIDS, NWB, Parquet or COCO."""
    if not math.isfinite(given["origin_s"] or 0):
        raise click.UsageError("--origin must be a number of seconds")
    if given["age"] and not re.fullmatch(r"P(\d+(\.\d+)?[YMWD])+", given["age"]):
        raise click.UsageError("--age must be an ISO 8601 duration, such as P90D or P25Y")
    with reported_errors():
        details = Details(subject or run.absolute().name, **given)
        for path in write_export(read(run), to, out, details, overwrite):
            say(path)
