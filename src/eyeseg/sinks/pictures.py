"""Masks and overlays: a file for each still picture, or one video for a recording."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np

from eyeseg.errors import InputError
from eyeseg.result import Result
from eyeseg.sinks.overlay import draw_overlay
from eyeseg.sources.frame import Frame
from eyeseg.sources.inputs import Input, distinct_names
from eyeseg.sources.pictures import is_stack

Sink = Callable[[Frame, Result], None]


def _picture(kind: str, frame: Frame, result: Result) -> np.ndarray:
    return result.mask if kind == "masks" else draw_overlay(frame.image, result)


@contextmanager
def stills_sink(kind: str, folder: Path, source: Input) -> Iterator[Sink]:
    names = dict(zip(source.files, distinct_names(source.files), strict=True))
    (folder / kind).mkdir()

    def write(frame: Frame, result: Result) -> None:
        name = names[frame.source]
        if frame.number or is_stack(frame.source):
            name = f"{name}/{frame.number:06d}"
        path = folder / kind / f"{name}.png"
        path.parent.mkdir(exist_ok=True)
        picture = _picture(kind, frame, result)
        path.write_bytes(cv2.imencode(".png", picture if picture.ndim == 2 else picture[..., ::-1])[1].tobytes())

    yield write


@contextmanager
def recording_sink(kind: str, folder: Path, rate: float | None) -> Iterator[Sink]:
    from eyeseg.sinks.movie import Movie  # PyAV is slow to import

    shape: tuple[int, int] | None = None

    def write(frame: Frame, result: Result) -> None:
        nonlocal shape
        if result.shape != (shape := shape or result.shape):
            sizes = f"{result.shape[1]}×{result.shape[0]} pixels after frames of {shape[1]}×{shape[0]}"
            raise InputError(frame.source, f"has {sizes}, so the video for --{kind} ends before it")
        movie.add(_picture(kind, frame, result), frame.time_s)

    with closing(Movie(folder / ("masks.mkv" if kind == "masks" else "overlay.mp4"), rate)) as movie:
        yield write
