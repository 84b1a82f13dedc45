"""Sorts what a user names into inputs, each with an output name of its own."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eyeseg.errors import InputError
from eyeseg.sources.frame import Frame, Unreadable
from eyeseg.sources.pictures import PICTURE_SUFFIXES, read_pages

VIDEO_SUFFIXES = {
    ".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv", ".flv", ".ogv",
    ".3gp", ".mxf", ".mj2", ".mjpeg", ".mjpg", ".h264", ".hevc", ".y4m", ".gif",
}  # fmt: skip


@dataclass(frozen=True)
class Input:
    """One video, or the pictures that share an output folder."""

    path: Path  # the file or folder
    files: tuple[Path, ...]
    is_video: bool


def find_inputs(path: Path) -> list[Input]:
    """A file; or a folder's pictures together and each of its videos. Subfolders and hidden files are passed over."""
    try:
        if not path.is_dir():
            path.stat()
            return [Input(path, (path,), path.suffix.lower() not in PICTURE_SUFFIXES)]
        files = sorted((f for f in path.iterdir() if not f.name.startswith(".") and not f.is_dir()), key=_natural)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    pictures = tuple(file for file in files if file.suffix.lower() in PICTURE_SUFFIXES)
    inputs = [Input(path, pictures, False)] if pictures else []
    inputs += [Input(file, (file,), True) for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    if not inputs:
        raise InputError(path, "holds no picture or video (subfolders are not searched: name them)")
    return inputs


def read_frames(source: Input, fps: float | None) -> Iterator[Frame | Unreadable]:
    """The frames in order. Without `fps`, each picture file is numbered by itself."""
    number = 0
    for file in source.files:
        number = number if fps else 0
        try:
            for frame in _video_frames(file, check_clock=not fps) if source.is_video else _pages(file):
                yield replace(frame, number=number, time_s=number / fps) if fps else frame
                number += 1
        except InputError as error:
            yield Unreadable(error, number, number / fps if fps else None)
            number += 1


def _video_frames(file: Path, check_clock: bool) -> Iterator[Frame]:
    from eyeseg.sources.video import read_video  # PyAV is slow to import

    return read_video(file, check_clock)


def _pages(file: Path) -> Iterator[Frame]:
    return (Frame(image, page, None, file) for page, image in enumerate(read_pages(file)))


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Stems; where they clash, names with their suffix; where those clash, with as many parent folders as it takes."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    names = [(path.name if path.is_dir() or not path.stem.strip(".") else path.stem) or "root" for path in whole]

    def lengthen(longer: Callable[[int], str]) -> None:
        # Without regard to case, as the usual file systems of Windows and macOS are.
        uses = Counter(name.casefold() for name in names)
        names[:] = [longer(index) if uses[name.casefold()] > 1 else name for index, name in enumerate(names)]

    for depth in range(1, max((len(path.parts) for path in whole), default=0)):
        lengthen(lambda index, depth=depth: "_".join(whole[index].parts[1:][-depth:]))  # type: ignore[misc]
    while len({name.casefold() for name in names}) < len(names):
        lengthen(lambda index: f"{names[index]}_{index}")
    return names


def _natural(path: Path) -> tuple[list[str | int], str]:
    """Puts img2 before img10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
