"""Masks and overlays: a file for each still picture, or a video for a recording."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from eyeseg.core.drawing import draw_overlay
from eyeseg.core.encoding import png_bytes
from eyeseg.core.result import Result
from eyeseg.errors import InputError
from eyeseg.sources.frame import Frame
from eyeseg.sources.pictures import is_stack

VIDEO_NAMES = {"masks": "masks.mkv", "overlay": "overlay.mp4"}
MAX_H264_PX = 16_384

Sink = Callable[[Frame, Result], None]


def _picture(kind: str, frame: Frame, result: Result, numbered: bool) -> np.ndarray:
    return result.mask if kind == "masks" else draw_overlay(frame.image, result, numbered)


@contextmanager
def stills_sink(kind: str, folder: Path, names: dict[Path, str]) -> Iterator[Sink]:
    (folder / kind).mkdir()

    def write(frame: Frame, result: Result) -> None:
        name = names[frame.source]
        if frame.number or is_stack(frame.source):
            (folder / kind / name).mkdir(exist_ok=True)
            name = f"{name}/{frame.number:06d}"
        picture = _picture(kind, frame, result, numbered=True)
        (folder / kind / f"{name}.png").write_bytes(png_bytes(picture))

    yield write


@contextmanager
def recording_sink(kind: str, path: Path, rate: float | None, origin_s: float) -> Iterator[Sink]:
    """It is also shown the warm-up frames, so that a change of size between two chunks is noticed."""
    from eyeseg.sinks.video import VideoWriter

    shape: tuple[int, int] | None = None

    def write(frame: Frame, result: Result) -> None:
        nonlocal shape
        if result.shape != (shape := shape or result.shape):
            sizes = f"{result.shape[1]}×{result.shape[0]} pixels after frames of {shape[1]}×{shape[0]}"
            raise InputError(frame.source, f"has {sizes}, so the video for --{kind} ends before it")
        if not frame.warm_up:  # A chunk does not know its tracks' final numbers.
            time_s = None if frame.time_s is None else frame.time_s - origin_s
            if kind == "overlay" and max(shape) > MAX_H264_PX:
                raise InputError(
                    frame.source, f"has a side over {MAX_H264_PX} pixels, so it gets no video for --overlay"
                )
            video.add(_picture(kind, frame, result, numbered=False), time_s)

    with closing(VideoWriter(path, rate)) as video:
        yield write
