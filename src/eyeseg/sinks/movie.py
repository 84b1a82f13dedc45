"""Writes frames as a video, at their true times."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

TICK = Fraction(1, 90_000)
PLAIN_RATE = 25  # for playing frames that have no times


class Movie:
    """Grey frames are kept exactly (FFV1), and RGB frames are compressed for viewing (H.264)."""

    def __init__(self, path: Path, rate: float | None) -> None:
        self._path, self._rate = path, rate or PLAIN_RATE
        self._stream: av.VideoStream | None = None
        self._reformatter = VideoReformatter()
        self._count, self._last_tick = 0, -1

    def add(self, image: np.ndarray, time_s: float | None) -> None:
        exact = image.ndim == 2
        if not exact:  # the H.264 that every player shows needs even sides
            image = cv2.copyMakeBorder(image, 0, len(image) % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE)
        stream = self._stream or self._open(image, exact)
        frame = av.VideoFrame.from_ndarray(image, "gray" if exact else "rgb24")
        frame = self._reformatter.reformat(frame, format=stream.pix_fmt)
        tick = round((self._count / self._rate if time_s is None else time_s) / TICK)
        frame.pts = self._last_tick = max(tick, self._last_tick + 1)
        frame.time_base = TICK
        self._container.mux(stream.encode(frame))
        self._count += 1

    def _open(self, image: np.ndarray, exact: bool) -> av.VideoStream:
        self._container = av.open(str(self._path.absolute()), "w", container_options={"fflags": "bitexact"})
        rate = Fraction(self._rate).limit_denominator(1001) or PLAIN_RATE
        if exact:
            stream = self._container.add_stream("ffv1", rate)
        else:
            stream = self._container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width = image.shape[:2]
        stream.pix_fmt = "gray" if exact else "yuv420p"
        stream.codec_context.time_base = TICK
        self._stream = stream
        return stream

    def close(self) -> None:
        if self._stream:
            with self._container:
                self._container.mux(self._stream.encode(None))
