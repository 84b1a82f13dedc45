"""The two functions that users call."""

from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from eyeseg.errors import InputError
from eyeseg.model import Device, load_model
from eyeseg.result import Result, Side
from eyeseg.search import Roi
from eyeseg.sources.frame import Unreadable, to_image
from eyeseg.sources.inputs import find_inputs, read_frames
from eyeseg.sources.pictures import from_pillow, read_pages
from eyeseg.tracker import Hints, Tracker

MIN_FPS, MAX_FPS = 0.01, 50_000

FilePath = str | PathLike[str]
Picture = FilePath | Image.Image | np.ndarray


def segment(
    picture: Picture,
    *,
    model: FilePath | None = None,
    threads: int = 1,
    device: Device = "cpu",
    roi: Roi | None = None,
    side: Side | None = None,
    mirrored: bool = False,
) -> Result:
    """Finds and measures the eyes in one picture: a path, a Pillow image, or a grey or RGB array.

    The options are those of `eyeseg run`. Raises InputError for a file that cannot be read, and ValueError for an
    array that is no picture.
    """
    return Tracker(load_model(model, threads, device), Hints(roi, side, mirrored)).step(_image(picture))


def track(
    recording: FilePath | Iterable[Picture],
    *,
    model: FilePath | None = None,
    threads: int = 1,
    device: Device = "cpu",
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
    tracker = Tracker(load_model(model, threads, device), Hints(roi, side, mirrored))
    if isinstance(recording, str | PathLike):
        return _track_files(Path(recording), fps, tracker)
    if isinstance(recording, np.ndarray) and (recording.ndim < 3 or (recording.ndim == 3 and recording.shape[2] <= 4)):
        raise ValueError(f"expected frames, but the shape {recording.shape} is that of one picture. Use `segment`")
    return (tracker.step(_image(item), n, n / fps if fps else None) for n, item in enumerate(recording))


def check_fps(fps: float | None) -> None:
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise ValueError(f"fps must be from {MIN_FPS} to {MAX_FPS}, not {fps}")


def _track_files(path: Path, fps: float | None, tracker: Tracker) -> Iterator[Result]:
    source, *others = find_inputs(path)
    if others:
        raise InputError(path, "holds more than one recording. Name one of them")
    error = None
    for number, frame in enumerate(read_frames(source, fps)):
        if isinstance(frame, Unreadable):
            error = error or frame.error
        else:
            yield tracker.step(frame.image, number, frame.time_s)
    if error:
        raise error


def _image(picture: Picture) -> np.ndarray:
    if isinstance(picture, np.ndarray):
        return to_image(picture)
    if isinstance(picture, Image.Image):
        return from_pillow(picture)
    if not isinstance(picture, str | PathLike):
        raise TypeError(f"expected a path, a Pillow image or a NumPy array, not {type(picture).__name__}")
    image, *more = islice(read_pages(Path(picture)), 2)
    if more:
        raise InputError(picture, "is a stack of pages. Use `track`, or pass one page")
    return image
