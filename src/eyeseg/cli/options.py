"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from eyeseg.core.result import Side
from eyeseg.detection.search import Roi
from eyeseg.errors import UsageError
from eyeseg.tracking.hints import Hints

PATH = click.Path(readable=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
SIDE = click.Choice(("left", "right"))
COUNT = click.IntRange(min=1)


def together(*options: Callable) -> Callable:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def out(text: str, default: str | None = None) -> Callable:
    given: dict[str, Any] = {"default": default} if default else {"required": True}
    return click.option("--out", "-o", type=FOLDER, help=text, **given)


def model(text: str = "default, minenet, scn, or a folder from `eyeseg train`.") -> Callable:
    return click.option("--model", metavar="NAME_OR_PATH", default="default", help=text)


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
threads = click.option("--threads", type=COUNT, default=1, help="CPU threads for a network.")
device = click.option("--device", type=click.Choice(("cpu", "cuda")), default="cpu", help="Where the networks run.")
port = click.option("--port", type=click.IntRange(0, 65535), default=0, help="Of the page. 0 takes a free one.")
networks = together(model(), threads, device)
roi = click.option("--roi", metavar="X,Y,W,H", help="Look for eyes only here, in pixels.")
hints = together(
    roi,
    click.option("--side", type=SIDE, help="Which eye a close-up shows. In a face, keep only this one."),
    click.option("--mirrored", is_flag=True, help="The picture is mirrored, so sides swap."),
)
analysis = together(
    click.option("--mm-per-px", type=float, help="The picture's scale at the eye."),
    click.option(
        "--scale",
        type=click.Choice(("auto", "iris", "none")),
        help="Millimetres from a person's iris: in faces only (the default), in close-ups too, or never.",
    ),
    click.option("--marker", type=float, metavar="MM", help="The side of the printed marker that gives the scale."),
    click.option("--events", type=PATH, metavar="FILE", help="A table of stimulus times, light (flashes), or none."),
    click.option("--window", metavar="START,END", help="Seconds from an event, for a trial's mean. At first 0.5,2.5."),
    click.option(
        "--diameter",
        type=click.Choice(("major", "corrected")),
        help="Of the clean trace and the trials: the major axis (the default), or corrected for the gaze.",
    ),
    click.option("--sync", type=PATH, metavar="FILE", help="Pulse times on the camera's and another clock, or none."),
    click.option("--resample", type=PATH, metavar="FILE", help="Times at which to also give the traces, or none."),
    click.option("--focal-length", type=float, metavar="PX", help="Of a camera near the eye, for exact degrees; or 0."),
    click.option(
        "--gaze-from",
        type=click.Choice(("eyeball", "glint")),
        help="Degrees from a fitted eyeball (the default), or from the pupil less the glint of one lamp.",
    ),
    click.option("--eye-radius", type=float, metavar="PX", help="The radius on which the pupil turns, if known; or 0."),
    click.option("--targets", type=PATH, metavar="FILE", help="A table of calibration targets, or none."),
)


def roi_from(text: str | None) -> Roi | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise UsageError(f"--roi must be four whole numbers, X,Y,W,H, not {text!r}") from None
    return x, y, width, height


def hints_from(roi: str | None, side: Side | None, mirrored: bool) -> Hints:
    return Hints(roi_from(roi), side, mirrored)
