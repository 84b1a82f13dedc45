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
from eyeseg.sources.clock import Clock
from eyeseg.sources.frame import Frame, check_size, to_image, turned


@dataclass(frozen=True)
class Header:
    """What a video says of itself. It may be wrong, so no measurement rests on it."""

    frames: int | None
    rate: float | None


def read_header(path: Path) -> Header:
    with _opened(path) as (_, stream):
        return Header(stream.frames or None, float(stream.guessed_rate) if stream.guessed_rate else None)


def read_video(path: Path, check_clock: bool = True) -> Iterator[Frame]:
    """Every frame that can be decoded. If any cannot, or their times run backward, an InputError follows the last."""
    with _opened(path) as (container, stream):
        clock = Clock(container, stream)
        reformatter, pixel_aspect = VideoReformatter(), float(stream.sample_aspect_ratio or 1)
        number, damaged, matrix = 0, False, None
        for packet in container.demux(stream):
            try:
                decoded = stream.decode(packet)
            except (av.InvalidDataError, av.error.ArgumentError):
                damaged = True
                continue
            damaged |= packet.is_corrupt
            for picture in decoded:
                damaged |= picture.is_corrupt
                matrix = matrix or _display_matrix(picture)
                image = to_image(turned(_pixels(picture, reformatter, pixel_aspect), matrix))
                yield Frame(image, number, clock.time_of(picture), path)
                number += 1
        if not number:
            raise InputError(path, "has no frame that can be decoded")
        if damaged:
            raise InputError(path, f"is damaged or cut off; the {number} frames that could be decoded were read")
        if check_clock and clock.ran_backward:
            raise InputError(path, "has timestamps that run backward, so its times are wrong. Give its rate as --fps")
        if missing_s := clock.missing_s():
            raise InputError(path, f"is cut off: it ends after {number} frames, {missing_s:.1f} s short of its header")


def _pixels(picture: av.VideoFrame, reformatter: VideoReformatter, pixel_aspect: float) -> np.ndarray:
    components = picture.format.components
    grey, deep = len(components) < 3 and not picture.format.has_palette, components[0].bits > 8
    layout = ("gray16le" if deep else "gray") if grey else ("rgb48le" if deep else "rgb24")
    return reformatter.reformat(picture, width=round(picture.width * pixel_aspect), format=layout).to_ndarray()


def _display_matrix(picture: av.VideoFrame) -> tuple[int, int, int, int]:
    """The a, b, c and d of FFmpeg's libavutil/display.h."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
    return a, b, c, d


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        if not path.stat().st_size:
            raise InputError(path, "is empty")
        # The whitelist keeps a playlist that poses as a video from opening a URL.
        # MPEG program streams stamp only some frames, and genpts works out the rest.
        options = {"protocol_whitelist": "file", "fflags": "+genpts"}
        with av.open(str(path.absolute()), container_options=options) as container:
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
