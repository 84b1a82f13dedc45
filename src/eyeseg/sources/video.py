"""Videos, decoded a frame at a time."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, dropwhile
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter

from eyeseg.core.image import Pixels, check_size, to_image, turned
from eyeseg.core.yuv import Planes, colour_matrix, is_grey
from eyeseg.errors import BACKWARD, DAMAGED, InputError, cause_of
from eyeseg.sources.containers import is_cut_off
from eyeseg.sources.conversions import how_to_convert
from eyeseg.sources.frame import Frame, Span
from eyeseg.sources.inputs import VIDEO_SUFFIXES
from eyeseg.sources.timestamps import Clock

# The rows and columns of luma to each sample of chroma.
PLANAR = {
    f"yuv{kind}{layout}p": chroma_px
    for kind in ("", "j")
    for layout, chroma_px in (("420", (2, 2)), ("422", (1, 2)), ("444", (1, 1)))
}
INDEX_BYTES, TRAILER_BYTES = 100, 2**20  # the most that follows an AVI's last frame: for each frame, and besides
BARE_STREAMS = {"mjpeg": b"\xff\xd8", "jpeg_pipe": b"\xff\xd8", "h264": b"\0\0", "hevc": b"\0\0"}  # and how each starts
TEXT_ART = ("tty", "bin", "adf", "idf", "xbin")  # FFmpeg plays any bytes as text, given one of these suffixes
SMALL_PIXELS = 400 * 400  # a grey frame up to this size is converted sooner whole than window by window
FULL_RANGE = 2  # FFmpeg's AVCOL_RANGE_JPEG


class Header(NamedTuple):
    """What a video says of itself. It may be wrong, so no measurement rests on it."""

    frames: float
    rate: float | None


def read_header(path: Path) -> Header:
    with opened(path) as (container, stream):
        rate = float(stream.guessed_rate or 0)
        return Header(stream.frames or rate * (container.duration or 0) / av.time_base, rate or None)


def read_video(path: Path, check_clock: bool = True, span: Span = Span()) -> Iterator[Frame]:  # noqa: B008
    """Every frame that can be decoded. If any cannot, or their times run backward, an InputError follows the last."""
    with opened(path) as (container, stream):
        clock = Clock(container, stream, span.origin)
        reformatter, pixel_aspect = VideoReformatter(), float(stream.sample_aspect_ratio or 1)
        number, damaged, warm_up, matrix = span.number, False, span.start is not None, None
        for picture, whole in _progressive(_from_key(path, container, stream, clock, span)):
            if picture is None or whole is None:
                damaged |= not warm_up
                continue
            ticks = clock.ticks_of(picture)
            if ticks is not None and span.stop is not None and ticks >= span.stop:
                break
            warm_up &= ticks is not None and span.start is not None and ticks < span.start
            damaged |= picture.is_corrupt and not warm_up
            matrix = matrix or _display_matrix(picture)
            pixels = pixels_of(whole, reformatter, pixel_aspect, matrix)
            yield Frame(pixels, number, clock.time_of(picture), path, warm_up, ticks)
            number += 1
        if number == span.number and span.key is None:
            raise InputError(path, f"has no frame that can be decoded{_advice(path)}")
        if damaged:
            raise InputError(path, DAMAGED)
        if check_clock and clock.ran_backward:
            raise InputError(path, BACKWARD)
        if span.stop is None and (missing_s := clock.missing_s()):
            raise InputError(path, f"is cut off: it ends {missing_s:.1f} s short of its header")
        if span.stop is None and is_cut_off(path, container.format.name):
            raise InputError(path, "is cut off; the frames up to there were read")


def _decoded(packets: Iterator[av.Packet], stream: av.VideoStream) -> Iterator[av.VideoFrame | None]:
    """None marks damage."""
    try:
        for packet in packets:
            try:
                yield from stream.decode(packet)
            except (av.InvalidDataError, av.error.ArgumentError, av.error.PatchWelcomeError):
                yield None
            if packet.is_corrupt:
                yield None
    except av.InvalidDataError:  # the container itself breaks off, with the last frames still in the decoder
        yield from stream.decode(None)
        yield None


def _from_key(
    path: Path, container: InputContainer, stream: av.VideoStream, clock: Clock, span: Span
) -> Iterator[av.VideoFrame | None]:
    if span.key is None or span.start is None:
        yield from _decoded(container.demux(stream), stream)
        return
    (seek_ticks, key), first = span.key, None

    def is_early(picture: av.VideoFrame | None) -> bool:
        return picture is None or (clock.ticks_of(picture) or 0) < key

    with suppress(av.FFmpegError):
        container.seek(seek_ticks, stream=stream)
        packets = dropwhile(
            lambda one: not one.is_keyframe or (clock.ticks_of(one) or 0) < key, container.demux(stream)
        )
        pictures = dropwhile(is_early, _decoded(packets, stream))
        first = next(pictures, None)
    if first is not None and (clock.ticks_of(first) or 0) < span.start:
        yield from chain([first], pictures)
    else:  # The file's index is wrong, or its key frames are not whole pictures.
        with opened(path) as (container, stream):
            yield from dropwhile(is_early, _decoded(container.demux(stream), stream))


def _progressive(
    pictures: Iterator[av.VideoFrame | None],
) -> Iterator[tuple[av.VideoFrame, av.VideoFrame] | tuple[None, None]]:
    """Each picture, and the same as it was at its first field's moment."""
    for picture in pictures:
        if picture is not None and picture.interlaced_frame:
            break
        yield (None, None) if picture is None else (picture, picture)
    else:
        return
    graph, waiting = Graph(), deque[av.VideoFrame]()
    graph.threads = 1
    deinterlacer = graph.add("bwdif", mode="send_frame", deint="interlaced")
    graph.link_nodes(graph.add_buffer(picture), deinterlacer, graph.add("buffersink")).configure()
    for later in chain([picture], pictures):
        if later is None:
            yield None, None
            continue
        graph.vpush(later)
        waiting.append(later)
        if len(waiting) > 1:  # the filter looks one frame ahead
            yield waiting.popleft(), graph.vpull()
    graph.vpush(None)
    yield waiting.popleft(), graph.vpull()


def pixels_of(
    picture: av.VideoFrame,
    reformatter: VideoReformatter,
    pixel_aspect: float = 1,
    matrix: tuple[int, int, int, int] = (1, 0, 0, 1),
) -> Pixels:
    name, width = picture.format.name, round(picture.width * pixel_aspect)
    if name in PLANAR and width == picture.width:
        luma, blue, red = (turned(_plane(plane), matrix) for plane in picture.planes)
        down, across = PLANAR[name]
        chroma_px = (across, down) if abs(matrix[1]) > abs(matrix[0]) else (down, across)
        to_rgb = colour_matrix(picture.colorspace, "j" in name or picture.color_range == FULL_RANGE)
        planes = Planes(luma, () if is_grey(blue) and is_grey(red) else (blue, red), chroma_px, to_rgb)
        return planes if planes.chroma or luma.size > SMALL_PIXELS else planes.grey()
    components = picture.format.components
    grey, deep = len(components) < 3 and not picture.format.has_palette, components[0].bits > 8
    layout = ("gray16le" if deep else "gray") if grey else ("rgb48le" if deep else "rgb24")
    return to_image(turned(reformatter.reformat(picture, width=width, format=layout, threads=1).to_ndarray(), matrix))


def _plane(plane: VideoPlane) -> np.ndarray:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]


def _display_matrix(picture: av.VideoFrame) -> tuple[int, int, int, int]:
    """The a, b, c and d of FFmpeg's libavutil/display.h."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
    return a, b, c, d


def _container(path: Path) -> InputContainer:
    def open_with(flags: str) -> InputContainer:
        # The whitelist keeps a playlist that poses as a video from opening a URL.
        return av.open(str(path.absolute()), container_options={"protocol_whitelist": "file", "fflags": flags})

    # MPEG program streams stamp only some frames, and genpts works out the rest.
    container = open_with("+genpts")
    if (
        container.format.name == "avi"
        and container.streams.video
        and (index := container.streams.video[0].index_entries)
    ):
        # An AVI's times are its frames' places in line. Read straight on, it skips damage unseen, and later times are
        # early. With sortdts it is read by its index, which is right unless a crash left frames past the index's end.
        last = index[len(index) - 1]
        if path.stat().st_size - last.pos - last.size < INDEX_BYTES * len(index) + TRAILER_BYTES:
            container.close()
            return open_with("+genpts+sortdts")
    return container


def _advice(path: Path) -> str:
    return "" if path.suffix.lower() in VIDEO_SUFFIXES else f". {how_to_convert(path)}"


def _is_found_inside(path: Path, format_name: str) -> bool:
    """FFmpeg finds bare frames inside a file of an unknown format, but it loses some of them, and their times."""
    if format_name not in BARE_STREAMS or path.suffix.lower() in VIDEO_SUFFIXES:
        return False
    with path.open("rb") as file:
        return not file.read(2).startswith(BARE_STREAMS[format_name])


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    advice = _advice(path)
    try:
        if not path.stat().st_size:
            raise InputError(path, "is empty")
        with _container(path) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or container.format.name in TEXT_ART:
                raise InputError(path, f"holds no video{advice}")
            if _is_found_inside(path, container.format.name):
                raise InputError(path, f"is in a format that eyeseg does not read. {how_to_convert(path)}")
            if (decoder := stream.codec_context) is None:
                raise InputError(path, "holds a video in a codec that FFmpeg cannot decode")
            check_size(decoder.width, decoder.height)
            decoder.thread_count = 1  # with more, what damage does to a picture depends on the machine
            yield container, stream
    except InputError:
        raise
    except av.InvalidDataError as error:
        cause = "is not a picture or video that can be decoded" + (advice or ", or its index is missing")
        raise InputError(path, cause) from error
    except (av.FFmpegError, OSError, ValueError) as error:
        unknown = isinstance(error, av.FFmpegError) and not isinstance(error, OSError | MemoryError)
        raise InputError(path, cause_of(error) + advice * unknown) from error
