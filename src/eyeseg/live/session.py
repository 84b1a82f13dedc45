"""One camera, from its first frame until it is stopped."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from eyeseg.core.image import Pixels
from eyeseg.core.result import Result, Side
from eyeseg.errors import FrameError, InputError, UsageError
from eyeseg.live.capture import Capture, played
from eyeseg.live.recorder import Recorder, times_beside
from eyeseg.sources.camera import camera
from eyeseg.storage.eyes_table import MEASURED, result_rows, table_writer
from eyeseg.tracking.pipeline import Pipeline

HISTORY = 4000  # frames whose values are kept for a page that asks late


class Newest(NamedTuple):
    pixels: Pixels
    result: Result
    taken: float  # by `time.perf_counter`


class Sample(NamedTuple):
    frame: int
    time_s: float
    eyes: list[tuple[int, Side | None, float | None, float | None]]  # track, side, pupil and aperture in pixels


@dataclass
class Session:
    """`run` does the work. Other threads may read the fields after `began`, and `stop` it."""

    source: str  # a camera's number, or a video
    pipeline: Pipeline
    table: Path | None = None
    video: Path | None = None
    publish: Callable[[Result, float], None] | None = None
    began: float = field(default_factory=time.time)
    newest: Newest | None = None
    history: deque[Sample] = field(default_factory=lambda: deque(maxlen=HISTORY))
    is_over: bool = False
    error: str | None = None
    _measured: int = 0
    _capture: Capture | None = None
    _stopping: bool = False
    _start: float = 0.0

    def __post_init__(self) -> None:
        if self.video and self.video.suffix.lower() != ".mkv":
            raise UsageError("--record needs a name that ends in .mkv, as such a video outlasts a crash")
        for path in filter(None, (self.table, self.video, self.video and times_beside(self.video))):
            if path.exists():
                raise InputError(path, "exists already, and a live recording cannot be made again. Use another name")
            if not path.absolute().parent.is_dir():
                raise InputError(path, "is in a folder that does not exist")

    @property
    def summary(self) -> str:
        dropped = self._capture.dropped if self._capture else 0
        return f"{self._measured} frame{'s' * (self._measured != 1)} measured, {dropped} dropped."

    def stop(self) -> None:
        self._stopping = True
        if self._capture:
            self._capture.stop()

    def run(self) -> None:
        """On the main thread, where alone macOS lets a camera be opened."""
        try:
            with ExitStack() as stack:
                self._measure(stack)
        except (InputError, OSError) as error:
            self.error = str(error)
            raise
        finally:
            self.is_over = True

    def _measure(self, stack: ExitStack) -> None:
        frames = self._noting_start(camera(int(self.source)) if self.source.isdecimal() else played(Path(self.source)))
        if self.video:
            frames = stack.enter_context(closing(Recorder(self.video))).passing(frames)
        self._capture, table = Capture(frames), None
        for captured in stack.enter_context(closing(self._capture.__iter__())):
            if self._stopping:
                return
            time_s = captured.taken - self._start
            try:
                result = replace(self.pipeline.step(captured.pixels, self._measured, time_s), frame=captured.number)
            except FrameError as error:
                raise InputError(self.source, str(error)) from error
            eyes = [(eye.track, eye.side, eye.pupil_diameter_px, eye.aperture_px) for eye in result.eyes]
            self.history.append(Sample(result.frame, time_s, eyes))
            self._measured, self.newest = self._measured + 1, Newest(captured.pixels, result, captured.taken)
            if self.publish:
                self.publish(result, captured.taken)
            if self.table:
                table = table or stack.enter_context(table_writer(self.table, MEASURED, "x"))
                table.writerows(result_rows(Path(self.source), result))

    def _noting_start(self, frames: Iterator[tuple[Pixels, float]]) -> Iterator[tuple[Pixels, float]]:
        """Times count from the first frame that was filmed, in the table as in the video."""
        for number, frame in enumerate(frames):
            self._start = self._start if number else frame[1]
            yield frame
