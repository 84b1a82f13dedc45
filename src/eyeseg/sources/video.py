"""Videos, decoded a frame at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from eyeseg.errors import InputError
from eyeseg.sources.frame import Frame, check_size, to_image

MISSING_END_S = 0.5  # a header's duration may be off by a frame or two without any being lost


@dataclass(frozen=True)
class Header:
    """What a video says of itself. It may be wrong, so no measurement rests on it."""

    frames: int | None
    rate: float | None


def read_header(path: Path) -> Header:
    with _opened(path) as (_, stream):
        return Header(stream.frames or None, float(stream.guessed_rate) if stream.guessed_rate else None)


def read_video(path: Path) -> Iterator[Frame]:
    """Every frame that can be decoded. If any cannot, an InputError follows the last."""
    with _opened(path) as (container, stream):
        start_s = (container.start_time or 0) / av.time_base
        timed = av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)
        reformatter, pixel_aspect = VideoReformatter(), float(stream.sample_aspect_ratio or 1)
        number, damaged, end_s, turn = 0, False, 0.0, None
        for packet in container.demux(stream):
            try:
                decoded = stream.decode(packet)
            except av.InvalidDataError:
                damaged = True
                continue
            damaged |= packet.is_corrupt
            for picture in decoded:
                time_s = picture.time - start_s if timed and picture.pts is not None else None
                end_s = max(end_s, (time_s or 0) + float((picture.duration or 0) * (picture.time_base or 0)))
                damaged |= picture.is_corrupt
                turn = turn or _display_matrix(picture)
                yield Frame(to_image(_turned(_pixels(picture, reformatter, pixel_aspect), turn)), number, time_s, path)
                number += 1
        if not number:
            raise InputError(path, "has no frame that can be decoded")
        if damaged:
            raise InputError(path, f"is damaged or cut off; the {number} frames that could be decoded were read")
        if timed and end_s < (promised_s := _duration_s(container, stream)) - MISSING_END_S:
            raise InputError(path, f"is cut off: it ends at {end_s:.1f} s, but its header says {promised_s:.1f} s")


def _duration_s(container: InputContainer, stream: av.VideoStream) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    alone = len(container.streams) == 1  # a sound track may outlast the pictures
    return max((container.duration or 0) - (container.start_time or 0), 0) / av.time_base if alone else 0


def _pixels(picture: av.VideoFrame, reformatter: VideoReformatter, pixel_aspect: float) -> np.ndarray:
    components = picture.format.components
    grey, deep = len(components) < 3 and not picture.format.has_palette, components[0].bits > 8
    layout = ("gray16le" if deep else "gray") if grey else ("rgb48le" if deep else "rgb24")
    return reformatter.reformat(picture, width=round(picture.width * pixel_aspect), format=layout).to_ndarray()


def _display_matrix(picture: av.VideoFrame) -> tuple[int, int, int, int]:
    """FFmpeg's a, b, c and d (libavutil/display.h): a stored pixel (x, y) is shown at (ax + cy, bx + dy)."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
    return a, b, c, d


def _turned(array: np.ndarray, matrix: tuple[int, int, int, int]) -> np.ndarray:
    a, b, c, d = matrix
    if abs(b) > abs(a):
        array, a, d = array.swapaxes(0, 1), c, b
    return array[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        if not path.stat().st_size:
            raise InputError(path, "is empty")
        # The whitelist keeps a playlist that poses as a video from opening a URL.
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.absolute()), container_options=options, metadata_errors="replace") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or container.format.name == "tty":  # FFmpeg can play text
                raise InputError(path, "holds no video")
            check_size(stream.width, stream.height)
            yield container, stream
    except InputError:
        raise
    except av.InvalidDataError as error:
        raise InputError(path, "is not a picture or video that can be decoded, or its index is missing") from error
    except (av.FFmpegError, OSError, ValueError) as error:
        raise InputError(path, getattr(error, "strerror", None) or str(error)) from error
