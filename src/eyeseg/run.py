"""One input, from its frames to its output folder."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from eyeseg import __version__
from eyeseg.errors import InputError
from eyeseg.model import Model
from eyeseg.result import Result
from eyeseg.sinks.folder import OutputFolder
from eyeseg.sinks.pictures import recording_sink, stills_sink
from eyeseg.sinks.table import open_table
from eyeseg.sources.frame import Frame, Unreadable
from eyeseg.sources.inputs import Input, read_frames
from eyeseg.tracker import Hints, RoiError, Tracker


@dataclass(frozen=True)
class Settings:
    model: Model
    hints: Hints
    fps: float | None = None
    masks: bool = False
    overlay: bool = False
    overwrite: bool = False


@dataclass
class Summary:
    frames: int = 0
    frames_with_eyes: int = 0
    pupils: int = 0
    states: Counter[str] = field(default_factory=Counter)
    timed: bool = False
    errors: list[InputError] = field(default_factory=list)

    def add(self, result: Result) -> None:
        self.frames += 1
        self.frames_with_eyes += bool(result.eyes)
        self.pupils += sum(eye.pupil is not None for eye in result.eyes)
        self.states.update(eye.state for eye in result.eyes)
        self.timed |= result.time_s is not None


def run(source: Input, out: Path, settings: Settings, progress: Callable[[int, int | None], None]) -> Summary:
    """`progress` is told the frames done, and how many there probably are."""
    expected: int | None = len(source.files)
    rate = settings.fps
    if source.is_video:
        from eyeseg.sources.video import read_header  # PyAV is slow to import

        header = read_header(source.path)
        expected, rate = header.frames, rate or header.rate
    recording = source.is_video or settings.fps is not None
    frames = read_frames(source, settings.fps)
    first = next(frames)
    if isinstance(first, Unreadable) and len(source.files) == 1:
        raise first.error
    summary = Summary()
    with OutputFolder(out, _record(source, settings), settings.overwrite) as folder:
        with ExitStack() as stack:
            table = stack.enter_context(open_table(folder.draft / "eyes.csv"))
            sinks = [
                stack.enter_context(
                    recording_sink(kind, folder.draft, rate) if recording else stills_sink(kind, folder.draft, source)
                )
                for kind, wanted in (("masks", settings.masks), ("overlay", settings.overlay))
                if wanted
            ]
            for outcome in _measured(chain([first], frames), settings, recording):
                if isinstance(outcome, Unreadable):
                    summary.errors.append(outcome.error)
                    table.add_gap(Path(outcome.error.source), outcome.number, outcome.time_s, "unreadable")
                else:
                    frame, result = outcome
                    summary.add(result)
                    table.add(frame.source, result)
                    for sink in sinks[:]:
                        try:
                            sink(frame, result)
                        except InputError as error:  # the table is still worth having
                            summary.errors.append(error)
                            sinks.remove(sink)
                progress(summary.frames, expected)
        times = "fps" if settings.fps else "video timestamps" if summary.timed else "none"
        errors = [str(error) for error in summary.errors]
        folder.publish({"complete": not errors, "errors": errors, "frames": summary.frames, "times": times})
    return summary


def _measured(
    frames: Iterable[Frame | Unreadable], settings: Settings, recording: bool
) -> Iterator[tuple[Frame, Result] | Unreadable]:
    tracker = Tracker(settings.model, settings.hints)
    for frame in frames:
        if isinstance(frame, Unreadable):
            yield frame
            continue
        tracker = tracker if recording else Tracker(settings.model, settings.hints)
        try:
            yield frame, tracker.step(frame.image, frame.number, frame.time_s)
        except RoiError as error:
            if recording:
                raise InputError(frame.source, str(error)) from error
            yield Unreadable(InputError(frame.source, str(error)), frame.number, None)


def _record(source: Input, settings: Settings) -> dict[str, Any]:
    stats = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in source.files if file.exists()]
    model = settings.model
    return {
        "eyeseg_version": __version__,
        "input": {
            "path": os.path.abspath(source.path),
            "fingerprint": hashlib.sha256(ascii(stats).encode()).hexdigest(),
        },
        "model": {"name": model.name, "sha256": model.sha256},
        "settings": {"fps": settings.fps, **asdict(settings.hints)},
    }
