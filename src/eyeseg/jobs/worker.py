"""Measures one chunk, into a folder that appears only when it is whole. That folder is the checkpoint."""

import gc
import json
import logging
import shutil
import tempfile
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from eyeseg.core.jit import uncompiled
from eyeseg.core.result import Result
from eyeseg.errors import FrameError, InputError, MissingExtra, is_out_of_memory
from eyeseg.jobs.plan import Chunk, Settings
from eyeseg.models.loading import load_model
from eyeseg.sinks.pictures import Sink, recording_sink, stills_sink
from eyeseg.sinks.thumbnails import Sample, ThumbnailPicker
from eyeseg.sources.frame import Frame, Unreadable
from eyeseg.sources.headsets import headset_of
from eyeseg.sources.reading import read_frames
from eyeseg.storage.eyes_table import MEASURED, gap_row, result_rows, table_writer
from eyeseg.storage.lid_outlines import NO_OUTLINE, outline_bytes
from eyeseg.tracking.batches import Measured, recording_results, still_results
from eyeseg.tracking.pipeline import Pipeline
from eyeseg.tracking.state import from_json, to_json
from eyeseg.tracking.stitch import same_eyes, with_irises
from eyeseg.tracking.tracker import TrackerState

ROWS, OUTLINES, OUTCOME = "rows.csv", "outlines.bin", "outcome.json"
STATES = ("at_boundary", "at_end")


class Job(NamedTuple):
    chunk: Chunk
    settings: Settings
    folder: Path  # absolute
    recording: bool
    rate: float | None
    origin_s: float  # the time at which its recording's videos start
    before: TrackerState | None = None  # what the chunk before ended with, if that is known yet
    base: Path = Path()  # what the chunk's paths are relative to
    irises: TrackerState | None = None  # an earlier state, if warm-up frames have proved too few to size the irises


@dataclass
class Outcome:
    first: int | None = None  # the number that it gave its first frame
    places: int = 0  # frames and unreadable pictures
    frames: int = 0
    timed: bool = False
    shape: tuple[int, int] | None = None
    errors: list[tuple[str, str]] = field(default_factory=list)  # the file and the cause
    has_gap: bool = False  # whether something could not be read
    may_pass: bool = False  # whether the fault may be the machine's, and not the file's
    lacked_irises: bool = False  # whether only their sizes kept its warm-up frames from being enough
    cut_short: list[str] = field(default_factory=list)  # the kinds of video that end in this chunk
    at_boundary: TrackerState = field(default_factory=lambda: TrackerState({}))
    at_end: TrackerState = field(default_factory=lambda: TrackerState({}))
    samples: list[Sample] = field(default_factory=list)
    files: dict[str, int] = field(default_factory=dict)  # and their sizes

    def add_error(self, error: InputError) -> None:
        self.errors.append((str(error.source), error.cause))
        cause = error.__cause__
        refused = isinstance(cause, OSError) and bool(cause.errno)
        self.may_pass |= refused or isinstance(cause, MissingExtra) or (cause is not None and is_out_of_memory(cause))


def stored_outcome(folder: Path) -> Outcome | None:
    """None unless the chunk is done, and all its files are whole, which after a power cut they may not be."""
    try:
        fields = json.loads((folder / OUTCOME).read_bytes())
        outcome = Outcome(**fields | {name: from_json(fields[name]) for name in STATES})
    except (FileNotFoundError, ValueError):
        return None
    return outcome if _sizes(folder) == outcome.files else None


def _sizes(folder: Path) -> dict[str, int]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != OUTCOME)
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in paths}


def work(job: Job, on_frame: Callable[[], None] = lambda: None) -> Outcome:
    logging.getLogger("tifffile").disabled = True  # the decoders' complaints repeat ours
    warnings.filterwarnings("ignore", module="PIL")
    draft = Path(tempfile.mkdtemp(dir=job.folder.parent))
    try:
        with uncompiled(job.settings.brief), ExitStack() as stack:
            outcome = _Measuring(job, draft, stack).outcome(on_frame)
        outcome.files = _sizes(draft)
        states = {name: to_json(getattr(outcome, name)) for name in STATES}
        (draft / OUTCOME).write_text(json.dumps(vars(outcome) | states), encoding="utf-8")
        if not job.folder.exists():  # or else a worker that was given up for lost has done it after all
            draft.rename(job.folder)
        return outcome
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if job.chunk.source.is_video:
            gc.collect()  # PyAV's objects refer to each other, and hold the decoder's frames until this


class _Measuring:
    def __init__(self, job: Job, draft: Path, stack: ExitStack) -> None:
        settings, source = job.settings, job.chunk.source
        self._job, self._outcome, self._thumbnails = job, Outcome(), ThumbnailPicker(job.recording)
        model = load_model(settings.model, settings.threads, settings.device)
        if model.sha256 != settings.sha256:
            raise InputError(settings.model_name, "has changed since the run began, or is another model on a worker")
        self._shown = {job.base / file: file for file in source.files}
        self._source = replace(source, path=job.base / source.path, files=tuple(self._shown))
        self._pipeline = Pipeline(model, settings.hints, headset_of(self._source.path))
        self._tracker = self._pipeline.tracker
        self._waiting: deque[Path] = deque()  # the files of the frames that have been read, and not yet measured
        self._table = stack.enter_context(table_writer(draft / ROWS, MEASURED))
        self._outlines = stack.enter_context((draft / OUTLINES).open("wb"))
        names = dict(zip(self._shown, job.chunk.names, strict=False))
        self._sinks: dict[str, Sink] = {
            kind: stack.enter_context(
                recording_sink(kind, draft / f"{kind}.nut", job.rate, job.origin_s)
                if job.recording
                else stills_sink(kind, draft, names)
            )
            for kind in settings.kinds
        }

    def outcome(self, on_frame: Callable[[], None]) -> Outcome:
        outcome = self._outcome
        try:
            for item in self._results():
                if isinstance(item, Unreadable):
                    self._note_gap(item)
                elif item[0].warm_up:
                    self._draw(*item)
                    continue
                else:
                    self._store(*item)
                on_frame()
        except FrameError as error:
            raise InputError(
                self._shown[self._waiting[0] if self._waiting else self._source.path], str(error)
            ) from error
        first = self._source.span.number if outcome.first is None else outcome.first
        outcome.at_end, outcome.samples = self._tracker.state(first + outcome.places), self._thumbnails.samples()
        return outcome

    def _results(self) -> Iterator[Measured]:
        """The chunk's frames. The boundary is crossed after the last warm-up frame has been measured."""
        results = recording_results if self._job.recording else still_results
        frames = read_frames(self._source, self._job.chunk.timing)
        for warm_up, stretch in groupby(frames, lambda item: isinstance(item, Frame) and item.warm_up):
            for item in results(self._noted(stretch, warm_up), self._pipeline):
                self._waiting.popleft()
                yield item

    def _noted(self, items: Iterator[Frame | Unreadable], warm_up: bool) -> Iterator[Frame | Unreadable]:
        for item in items:
            self._waiting.append(item.source if isinstance(item, Frame) else self._source.path)
            if self._outcome.first is None and not warm_up:
                self._cross_boundary(item.number)
            yield item

    def _cross_boundary(self, number: int) -> None:
        before, irises, found = self._job.before, self._job.irises, self._tracker.state(number)
        if irises:
            self._tracker.restore(found := with_irises(found, irises), number)
        if before and not same_eyes(before, found):
            self._outcome.lacked_irises = bool(same_eyes(before, with_irises(found, before)))
            self._tracker.restore(before, number)
        self._outcome.first, self._outcome.at_boundary = number, self._tracker.state(number)

    def _store(self, frame: Frame, result: Result) -> None:
        outcome, shown = self._outcome, self._shown[frame.source]
        outcome.places, outcome.frames, outcome.shape = outcome.places + 1, outcome.frames + 1, result.shape
        outcome.timed |= result.time_s is not None
        self._table.writerows(result_rows(shown, result))
        self._outlines.write(outline_bytes(result))
        self._thumbnails.add(frame, result, str(shown))
        self._draw(frame, result)

    def _note_gap(self, gap: Unreadable) -> None:
        gap.error.source = shown = self._shown[Path(gap.error.source)]
        self._outcome.add_error(gap.error)
        self._outcome.has_gap = True
        if not self._source.is_video:  # which gets one such row, after all its chunks
            self._table.writerow(gap_row(shown, gap.number, gap.time_s, "unreadable"))
            self._outlines.write(NO_OUTLINE.tobytes())
            self._outcome.places += 1

    def _draw(self, frame: Frame, result: Result) -> None:
        for kind, sink in list(self._sinks.items()):
            try:
                sink(frame, result)
            except InputError as error:  # the table is still worth having
                error.source = self._shown[frame.source]
                self._outcome.add_error(error)
                self._outcome.cut_short.append(kind)
                del self._sinks[kind]
