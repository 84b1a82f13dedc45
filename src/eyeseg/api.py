"""The public functions on pictures: to measure one, to follow a recording, and to draw a result."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from eyeseg.core.drawing import draw_overlay
from eyeseg.core.image import to_image
from eyeseg.core.result import Result, Side
from eyeseg.detection.search import Roi
from eyeseg.errors import EyesegWarning, InputError
from eyeseg.models.loading import Device, Model, load_model
from eyeseg.sources.frame import Frame, Unreadable
from eyeseg.sources.headsets import headset_of
from eyeseg.sources.inputs import file_input, find_inputs
from eyeseg.sources.pictures import from_pillow, read_pages
from eyeseg.sources.reading import read_frames
from eyeseg.sources.series import chosen_frames
from eyeseg.sources.stack import Channel
from eyeseg.sources.timing import Timing, match_frames, read_timing, timing_of
from eyeseg.tracking.batches import BATCH_FRAMES, recording_results
from eyeseg.tracking.hints import Hints
from eyeseg.tracking.pipeline import Pipeline, measure_still

MIN_FPS, MAX_FPS = 0.01, 50_000
UNNAMED = Path("the recording")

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
    """Finds and measures the eyes in one picture.

    Several threads may call it at once. For the frames of a recording, `track` is faster and follows shut eyes better.

    Parameters
    ----------
    picture
        The path of a picture, a Pillow image, or an array. An array is grey or RGB, so give a frame from OpenCV as
        `frame[..., ::-1]`.
    model
        The name of a shipped model, or a folder that `eyeseg adapt` or `eyeseg train` wrote.
    threads
        The number of threads for each network. The networks are so small that more than one seldom helps.
    device
        `"cpu"`, or `"cuda"` with `onnxruntime-gpu` installed.
    roi
        A rectangle `(x, y, width, height)` in pixels. Only eyes whose middle lies in it are reported. The results are
        still in the pixels of the whole picture.
    side
        `"left"` or `"right"`, as the person would say it. It names an eye whose side is unknown, as in a close-up. In
        a face, only the eye of this side is reported.
    mirrored
        Whether the picture is mirrored, as selfies often are. The sides that are found in a face then swap.

    Returns
    -------
    Result
        The eyes, from the picture's left to its right, and their mask.

    Raises
    ------
    InputError
        If the file or the model cannot be read.
    ValueError
        If the array is no picture, or the rectangle lies outside it.

    Examples
    --------
    >>> from importlib.resources import files
    >>> import av
    >>> import eyeseg
    >>> clip = files("eyeseg") / "demo" / "blink.mp4"
    >>> with av.open(clip) as video:
    ...     picture = next(video.decode(video=0)).to_image()
    >>> (eye,) = eyeseg.segment(picture, side="left").eyes
    >>> eye.side, eye.state
    ('left', 'open')
    """
    return measure_still(_image(picture), load_model(model, threads, device), Hints(roi, side, mirrored))


def track(
    recording: FilePath | Iterable[Picture],
    *,
    model: FilePath | None = None,
    threads: int = 1,
    device: Device = "cpu",
    fps: float | None = None,
    timestamps: FilePath | None = None,
    channel: Channel = None,
    roi: Roi | None = None,
    side: Side | None = None,
    mirrored: bool = False,
    torsion: bool = False,
) -> Iterator[Result]:
    """Follows the eyes through a recording, and measures them in each frame.

    Frames are read as results are asked for, and are not kept, so a recording may be of any length. A file, a list or
    an array is read up to 16 frames ahead, which is faster and gives the same results. Any other iterable, such as a
    generator of a camera's frames, is never read ahead.

    Each frame's time comes from `timestamps` or `fps`, or else from a file of times beside the video, or else from the
    file itself. With none of these, the times are None.

    Parameters
    ----------
    recording
        The path of a video, of a stack (TIFF, DICOM, NumPy or HDF5) or of a folder of frames, or any iterable of the
        pictures that `segment` takes.
    model, threads, device, roi, side, mirrored
        These mean what they mean for `segment`.
    fps
        The frame rate in frames per second. It replaces a video's own times.
    timestamps
        The path of a file with the time of each frame. Give either this or `fps`.
    channel
        The channel with the eye, in a stack that has several: its number from 0, or its name.
    torsion
        Whether to also measure each iris's turn about the line of sight, as `torsion_deg`.

    Returns
    -------
    Iterator[Result]
        One result for each frame that can be read. An eye keeps its `track` number from frame to frame.

    Raises
    ------
    InputError
        If the recording cannot be read. If it is damaged, or if there are more or fewer times than frames, the error
        comes after the last frame that could be read.

    Examples
    --------
    >>> from importlib.resources import files
    >>> import eyeseg
    >>> clip = files("eyeseg") / "demo" / "blink.mp4"
    >>> results = list(eyeseg.track(clip))
    >>> len(results), results[30].time_s
    (90, 1.0)
    >>> [results[frame].eyes[0].state for frame in (30, 46, 70)]
    ['open', 'closed', 'open']
    """
    check_timing(fps, timestamps)
    networks, hints = load_model(model, threads, device), Hints(roi, side, mirrored, torsion)
    sidecar = None if timestamps is None else Path(timestamps)
    if isinstance(recording, str | PathLike):
        return _track_files(Path(recording), fps, sidecar, channel, networks, hints)
    if isinstance(recording, np.ndarray) and (recording.ndim < 3 or (recording.ndim == 3 and recording.shape[2] <= 4)):
        raise ValueError(f"expected frames, but the shape {recording.shape} is that of one picture. Use `segment`")
    timing = read_timing(fps, sidecar)
    frames = (Frame(_image(item), n, timing.of(n), UNNAMED) for n, item in enumerate(recording))
    is_stored = isinstance(recording, list | tuple | np.ndarray)
    return _tracked(frames, Pipeline(networks, hints), timing, UNNAMED, BATCH_FRAMES if is_stored else 1)


def draw(picture: Picture, result: Result) -> np.ndarray:
    """Draws the outlines of a result's eyes on its picture, as `--overlay` does.

    The lids are blue, the iris is yellow and the pupil orange. Each eye is labelled with its track, side and state.

    Parameters
    ----------
    picture
        The picture or frame that gave the result: a path, a Pillow image, or a grey or RGB array. It is not changed.
    result
        From `segment` or `track`.

    Returns
    -------
    numpy.ndarray
        An RGB picture of the same size, with 8 bits a channel.

    Raises
    ------
    ValueError
        If the picture has another size than the one that gave the result.

    Examples
    --------
    >>> import av, eyeseg
    >>> from importlib.resources import files
    >>> with av.open(str(files("eyeseg") / "demo" / "blink.mp4")) as video:
    ...     frame = next(video.decode(video=0)).to_ndarray(format="gray")
    >>> eyeseg.draw(frame, eyeseg.segment(frame)).shape
    (240, 320, 3)
    """
    image = _image(picture)
    if image.shape[:2] != result.shape:
        raise ValueError(f"the picture has the shape {image.shape[:2]}, but the result is of one of {result.shape}")
    return draw_overlay(image, result)


def check_timing(fps: float | None, timestamps: FilePath | None) -> None:
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise ValueError(f"fps must be from {MIN_FPS} to {MAX_FPS}, not {fps}")
    if fps is not None and timestamps is not None:
        raise ValueError("give either fps or timestamps, not both")


def _track_files(
    path: Path, fps: float | None, sidecar: Path | None, channel: Channel, model: Model, hints: Hints
) -> Iterator[Result]:
    sources = find_inputs(path) if path.is_dir() else [file_input(path)]
    if len(sources) != 1:
        raise InputError(path, "holds more than one recording. Name one of them" if sources else "holds only results")
    source = chosen_frames(sources[0], channel, is_recording=True)
    timing = match_frames(source, timing_of(source, fps, sidecar))
    for note in timing.notes:
        warnings.warn(f"{source.path}: {note}", EyesegWarning, stacklevel=2)
    frames = (replace(frame, number=number) for number, frame in enumerate(read_frames(source, timing)))
    yield from _tracked(frames, Pipeline(model, hints, headset_of(source.path)), timing, source.path, BATCH_FRAMES)


def _tracked(
    frames: Iterable[Frame | Unreadable], pipeline: Pipeline, timing: Timing, path: Path, batch_frames: int
) -> Iterator[Result]:
    error, places = None, 0
    for item in recording_results(frames, pipeline, batch_frames):
        places += 1
        if isinstance(item, Unreadable):
            error = error or item.error
        else:
            yield item[1]
    if error:
        raise error
    timing.check_count(path, places)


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
