"""`eyeseg run` and `eyeseg demo`."""

from pathlib import Path
from typing import Any

import click

from eyeseg import study
from eyeseg.cli import options
from eyeseg.cli.outcomes import Reporter
from eyeseg.cli.terminal import reported_errors, say

DEMO_CLIP = Path(__file__).parent.parent / "demo" / "blink.mp4"


@click.command()
@options.inputs
@options.out("Gets a folder of results for each input.")
@click.option("--recursive", "-r", is_flag=True, help="Also read subfolders. The results mirror their tree.")
@click.option("--masks", is_flag=True, help="Also write masks of class numbers.")
@click.option("--overlay", is_flag=True, help="Also draw outlines on the input.")
@click.option("--fps", type=float, help="Read a folder or a stack as one recording, or override a video's times.")
@click.option("--timestamps", type=options.PATH, metavar="FILE", help="The same, with each frame's time from a file.")
@click.option("--channel", metavar="NUMBER_OR_NAME", help="The one with the eye, in a stack that has several. From 0.")
@options.hints
@click.option("--torsion", is_flag=True, help="Also measure the iris's turn about the line of sight.")
@options.analysis
@click.option("--overwrite", is_flag=True, help="Replace results from another input, model or settings.")
@click.option("--keep-analysis", is_flag=True, help="Results that are replaced pass on their events, scale and such.")
@click.option("--workers", type=options.COUNT, help="Processes, for inputs and their chunks. By default as suits.")
@click.option("--scheduler", metavar="ADDRESS", help="Measure on this Dask cluster.")
@options.networks
def run(inputs: tuple[Path, ...], out: Path, roi: str | None, workers: int | None, **given: Any) -> None:
    """Find and measure the eyes in pictures and videos.

    An INPUT is a picture, a video, or a folder of either. After an interruption, the same command goes on.
    """
    with reported_errors(), Reporter() as reporter:
        given |= {"roi": options.roi_from(roi), "workers": workers or "auto"}
        study.run(inputs, out, check=False, on_outcome=reporter.tell, on_progress=reporter.advance, **given)
    say(reporter.total())
    if reporter.failed:
        raise SystemExit(1)


@click.command()
@options.out("Gets the results.", "eyeseg-demo")
def demo(out: Path) -> None:
    """Run on a short rendered clip with a blink."""
    run.main([str(DEMO_CLIP), f"--out={out}", "--masks", "--overlay", "--overwrite"], standalone_mode=False)
    folder = out / DEMO_CLIP.stem
    say(f"Open {folder / 'report.html'}: the pupil shrinks in the light, and the lids shut once.")
    say(f"Watch {folder / 'overlay.mp4'}: the lids are blue, the iris yellow and the pupil orange.")
    say(f"The numbers are in {folder / 'eyes.csv'} and {folder / 'blinks.csv'}.")
    say("Then try your own: eyeseg run FILE -o results --overlay")
