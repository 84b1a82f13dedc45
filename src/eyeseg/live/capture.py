"""The newest frame of a camera, or of a file that is played in real time. Frames that come too fast are dropped."""

import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from eyeseg.core.image import Pixels
from eyeseg.sources.video import read_header, read_video

WAKE_S = 0.1  # On Windows, Ctrl-C cannot interrupt a wait that has no end.


class CapturedFrame(NamedTuple):
    pixels: Pixels
    number: int  # among all that were filmed, so a gap shows a dropped frame
    taken: float  # by `time.perf_counter`, since `time.monotonic` steps by 16 ms on Windows before Python 3.13


def played(path: Path) -> Iterator[tuple[Pixels, float]]:
    rate, start = read_header(path).rate or 25, None
    for frame in read_video(path):
        due_s = frame.number / rate if frame.time_s is None else frame.time_s
        start = time.perf_counter() - due_s if start is None else start
        time.sleep(max(start + due_s - time.perf_counter(), 0))
        yield frame.pixels, start + due_s


class Capture:
    def __init__(self, frames: Iterator[tuple[Pixels, float]]) -> None:
        self.dropped, self._frames, self._changed = 0, frames, threading.Condition()
        self._newest: CapturedFrame | None = None
        self._ended = False
        self._error: Exception | None = None

    def __iter__(self) -> Generator[CapturedFrame]:
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        try:
            while True:
                with self._changed:
                    while not (self._newest or self._ended):
                        self._changed.wait(WAKE_S)
                    captured, self._newest = self._newest, None
                if not captured:
                    break
                yield captured
        finally:
            self._ended = True
            reader.join(1)
        if self._error:
            raise self._error

    def stop(self) -> None:
        """From any thread, also while the camera gives no frames."""
        self._ended = True

    def _read(self) -> None:
        try:
            for number, (pixels, taken) in enumerate(self._frames):
                with self._changed:
                    if self._ended:
                        return
                    self.dropped += self._newest is not None
                    self._newest = CapturedFrame(pixels, number, taken)
                    self._changed.notify()
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify()
