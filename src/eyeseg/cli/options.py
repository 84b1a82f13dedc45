"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from eyeseg.analyse.options import ScaleSource, read_events
from eyeseg.analyse.recording import direction_module
from eyeseg.errors import UsageError
from eyeseg.tracker import Hints

ANALYSIS = "Analysis"

ModelName = Annotated[
    str, typer.Option("--model", metavar="NAME_OR_PATH", help="default, minenet, or a folder from `eyeseg train`.")
]
Threads = Annotated[int, typer.Option(min=1, help="Threads for each network.")]
Device = Annotated[Literal["cpu", "cuda"], typer.Option(help="Where the networks run.")]
Roi = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Look for eyes only here, in pixels.")]
Side = Annotated[
    Literal["left", "right"] | None, typer.Option(help="Which eye a close-up shows. In a face, keep only this one.")
]
Mirrored = Annotated[bool, typer.Option("--mirrored", help="The picture is mirrored, so sides swap.")]
MmPerPx = Annotated[float | None, typer.Option(help="The picture's scale at the eye.", rich_help_panel=ANALYSIS)]
Scale = Annotated[
    ScaleSource | None,
    typer.Option(help="Millimetres from a person's iris: in faces (auto), always, or never.", rich_help_panel=ANALYSIS),
]
Events = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of stimulus times.", rich_help_panel=ANALYSIS)
]
FocalLength = Annotated[
    float | None,
    typer.Option(metavar="PX", help="Of a head-mounted camera, for a 3D direction.", rich_help_panel=ANALYSIS),
]


def hints_from(roi: str | None, side: Literal["left", "right"] | None, mirrored: bool) -> Hints:
    try:
        x, y, width, height = map(int, (roi or "0,0,1,1").split(","))
    except ValueError:
        raise ValueError(f"--roi must be four whole numbers, X,Y,W,H, not {roi!r}") from None
    return Hints(None if roi is None else (x, y, width, height), side, mirrored)


def analysis_changes(
    mm_per_px: float | None, scale: ScaleSource | None, events: Path | None, focal_length: float | None
) -> dict[str, Any]:
    """The fields of `analyse.Options` that were given."""
    if mm_per_px is not None and scale:
        raise UsageError("give either --mm-per-px or --scale, not both")
    for name, value in (("--mm-per-px", mm_per_px), ("--focal-length", focal_length)):
        if value is not None and not 0 < value < math.inf:
            raise UsageError(f"{name} must be over 0, not {value}")
    changes: dict[str, Any] = {"mm_per_px": mm_per_px, "scale": scale or "auto"} if mm_per_px or scale else {}
    if focal_length:
        direction_module()
        changes["focal_length_px"] = focal_length
    return changes | ({"events": read_events(events)} if events else {})
