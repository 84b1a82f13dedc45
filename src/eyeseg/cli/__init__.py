"""The `eyeseg` command."""

from typing import Annotated

import typer

from eyeseg import __version__
from eyeseg.cli.adapt import adapt
from eyeseg.cli.evaluate import evaluate, experiment
from eyeseg.cli.label import label
from eyeseg.cli.live import live
from eyeseg.cli.models import models
from eyeseg.cli.results import analyse, export
from eyeseg.cli.run import demo, run
from eyeseg.cli.train import train

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (run, analyse, export, live, demo, models, train, label, evaluate, experiment):
    app.command()(command)
app.add_typer(adapt, name="adapt")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"eyeseg {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Sclera, iris and pupil masks, ellipses and lid aperture from any picture or video of eyes."""
