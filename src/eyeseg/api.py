"""The two functions that users call."""

import math
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from eyeseg.errors import InputError
from eyeseg.model import load_model
from eyeseg.result import Result, Side
from eyeseg.search import Roi
from eyeseg.sources.frame import Unreadable, to_image
from eyeseg.sources.inputs import find_inputs, read_frames
from eyeseg.sources.pictures import count_pages, from_pillow, read_pages
from eyeseg.tracker import Hints, Tracker

FilePath = str | PathLike[str]
Picture = FilePath | Image.Image | np.ndarray


def segment(
    picture: Picture,
    *,
    model: FilePath | None = None,
    threads: int = 1,
    roi: Roi | None = None,
    side: Side | None = None,
    mirrored: bool = False,
) -> Result:
    """Finds and measures the eyes in one picture: a path, a Pillow image, or a grey or RGB array.

    The options are those of `eyeseg run`. Raises InputError for a file that cannot be read, and ValueError for an
    array that is no picture.
    """
    return Tracker(load_model(model, threads), Hints(roi, side, mirrored)).step(_image(picture))


def track(
    recording: FilePath | Iterable[Picture],
    *,
    model: FilePath | None = None,
    threads: int = 1,
    fps: float | None = None,
    roi: Roi | None = None,
    side: Side | None = None,
    mirrored: bool = False,
) -> Iterator[Result]:
    """Follows the eyes through a video, a TIFF stack, a folder of frames, or any iterable of pictures.

    It is lazy, and keeps no frame. Times are a video's own, or follow from `fps`; with neither they are None.
    A damaged video raises InputError after the last frame that can be decoded.
    """
    check_fps(fps)
    tracker = Tracker(load_model(model, threads), Hints(roi, side, mirrored))
    if isinstance(recording, str | PathLike):
        frames = _file_frames(Path(recording), fps)
    else:
        frames = ((_image(item), n / fps if fps else None) for n, item in enumerate(recording))
    return (tracker.step(image, number, time_s) for number, (image, time_s) in enumerate(frames))


def check_fps(fps: float | None) -> None:
    if fps is not None and not 0 < fps < math.inf:
        raise ValueError(f"fps must be a number above 0, not {fps}")


def _file_frames(path: Path, fps: float | None) -> Iterator[tuple[np.ndarray, float | None]]:
    source, *others = find_inputs(path)
    if others:
        raise InputError(path, "holds more than one recording. Name one of them")
    for frame in read_frames(source, fps):
        if isinstance(frame, Unreadable):
            raise frame.error
        yield frame.image, frame.time_s


def _image(picture: Picture) -> np.ndarray:
    if isinstance(picture, np.ndarray):
        return to_image(picture)
    if isinstance(picture, Image.Image):
        return from_pillow(picture)
    if not isinstance(picture, str | PathLike):
        raise TypeError(f"expected a path, a Pillow image or a NumPy array, not {type(picture).__name__}")
    if (pages := count_pages(Path(picture))) > 1:
        raise InputError(picture, f"is a stack of {pages} pages. Use `track`, or pass one page")
    (image,) = read_pages(Path(picture))
    return image
