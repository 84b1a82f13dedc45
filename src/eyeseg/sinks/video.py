"""Writes frames as a video, at their true times, and joins such videos end to end."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter

from eyeseg.core.resampling import padded

TICK = Fraction(1, 90_000)
PLAIN_RATE = 25  # for playing frames that have no times
SMPTE_170M = 6  # the code of the BT.601 matrix


class VideoWriter:
    """Grey frames are kept exactly (FFV1), and RGB frames are compressed for viewing (H.264)."""

    def __init__(self, path: Path, rate: float | None) -> None:
        self._path, self._rate = path, rate or PLAIN_RATE
        self._stream: av.VideoStream | None = None
        self._count, self._last_tick, self._reformatter = 0, -1, VideoReformatter()

    def add(self, image: np.ndarray, time_s: float | None) -> None:
        if image.ndim == 2:
            frame = av.VideoFrame.from_numpy_buffer(image, "gray")
        else:
            if len(image) % 2 or image.shape[1] % 2:  # the H.264 that every player shows needs even sides
                image = padded(image, 0, len(image) % 2, 0, image.shape[1] % 2)
            rgb = av.VideoFrame.from_numpy_buffer(image, "rgb24")
            frame = self._reformatter.reformat(
                rgb, format="yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG", threads=1
            )
        stream = self._stream or self._open(frame)
        tick = round((self._count / self._rate if time_s is None else time_s) / float(TICK))
        frame.pts = self._last_tick = max(tick, self._last_tick + 1)
        frame.time_base = TICK
        self._container.mux(stream.encode(frame))
        self._count += 1

    def _open(self, frame: av.VideoFrame) -> av.VideoStream:
        self._container = _created(self._path)
        rate = Fraction(self._rate).limit_denominator(1001) or PLAIN_RATE
        if frame.format.name == "gray":
            stream = self._container.add_stream("ffv1", rate)
        else:  # Without B-frames, packets are in the order shown, so videos can be joined.
            stream = self._container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20", "bf": "0"})
            stream.codec_context.colorspace = SMPTE_170M
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, frame.format.name
        encoder.time_base, encoder.thread_count = TICK, 1  # so that the bytes do not depend on the machine's cores
        self._stream = stream
        return stream

    def close(self) -> None:
        if self._stream:
            with self._container:
                self._container.mux(self._stream.encode(None))


def join_videos(pieces: list[Path], path: Path, rate: float | None) -> None:
    """Without encoding again."""
    stream, last = None, -1
    with _created(path) as joined:
        for piece in pieces:
            with av.open(str(piece.absolute())) as container:
                source = container.streams.video[0]
                stream = stream or joined.add_stream_from_template(source)
                for packet in container.demux(source):
                    if packet.pts is not None and source.time_base:
                        packet.pts = packet.dts = last = max(packet.pts, last + 1)
                        packet.duration = round(1 / (rate or PLAIN_RATE) / float(source.time_base))
                        packet.stream = stream
                        joined.mux(packet)


def _created(path: Path) -> OutputContainer:
    return av.open(str(path.absolute()), "w", container_options={"fflags": "bitexact"})
