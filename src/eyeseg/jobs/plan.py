"""Divides an input into chunks."""

from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eyeseg.errors import InputError
from eyeseg.models.loading import Device
from eyeseg.sources.frame import Span, Unreadable
from eyeseg.sources.inputs import Input, distinct_names
from eyeseg.sources.pictures import PICTURE_SUFFIXES, TIFF_SUFFIXES
from eyeseg.sources.reading import read_frames
from eyeseg.sources.stack import Channel
from eyeseg.sources.timing import Timing, match_frames
from eyeseg.tracking.hints import Hints
from eyeseg.tracking.pipeline import SEARCH_EVERY

CHUNK_FRAMES = 900
CHUNK_STILLS = 100
WARM_UP_FRAMES = SEARCH_EVERY
BRIEF_PICTURES = 12
LONG_FRAMES = 4000  # a still picture counts double


@dataclass(frozen=True)
class Settings:
    model: str  # a shipped one's name, or an absolute path
    model_name: str  # as the user gave it
    sha256: dict[str, str]
    threads: int = 1
    device: Device = "cpu"
    hints: Hints = field(default_factory=Hints)
    fps: float | None = None
    timestamps: Path | None = None
    kinds: tuple[str, ...] = ()  # of pictures to write: masks, overlay
    overwrite: bool = False
    keep_analysis: bool = False  # whether earlier results pass on their `Options`
    analysis: dict[str, Any] = field(default_factory=dict)  # the fields of `Options` that the user gave
    brief: bool = False
    channel: Channel = None


class Chunk(NamedTuple):
    source: Input
    timing: Timing
    names: tuple[str, ...] = ()  # of its still pictures' masks and overlays


class Plan(NamedTuple):
    chunks: list[Chunk]
    recording: bool
    frames: int  # probably
    rate: float | None  # for playing its videos
    timing: Timing  # matched to its frames


def is_brief(sources: list[Input]) -> bool:
    """Whether all of it is measured as plain Python sooner than the compiled code is loaded."""
    files = list(islice((file for source in sources for file in source.files), BRIEF_PICTURES + 1))
    return len(files) <= BRIEF_PICTURES and all(
        file.suffix.lower() in PICTURE_SUFFIXES - TIFF_SUFFIXES for file in files
    )


def is_long(sources: list[Input]) -> bool:
    """Whether it repays starting processes."""
    return any(total >= LONG_FRAMES for total in accumulate(map(_rough_frames, sources)))


def _rough_frames(source: Input) -> float:
    if not source.is_video:
        return 2 * len(source.files)
    from eyeseg.sources.video import read_header

    try:
        return sum(read_header(file).frames for file in source.files)
    except InputError:
        return 0


def plan(source: Input, timing: Timing, named: bool) -> Plan:
    timing = match_frames(source, timing)
    rate = timing.fps
    if not rate and timing.times_s is not None and (steps_s := np.diff(timing.times_s)).any():
        rate = 1 / float(np.median(steps_s[steps_s > 0]))
    if source.is_video:
        from eyeseg.sources.chunks import divide_recording
        from eyeseg.sources.video import read_header

        pieces, frames = divide_recording(source, CHUNK_FRAMES, WARM_UP_FRAMES)
        rate = rate or read_header(source.path).rate
    elif timing:
        pieces, frames = [], len(source.files)
        for start in range(0, frames, CHUNK_FRAMES):
            first = max(start - WARM_UP_FRAMES, 0)
            files = source.files[first : start + CHUNK_FRAMES]
            pieces.append(replace(source, files=files, span=Span(first), warm_up_files=start - first))
    else:
        names = distinct_names(source.files) if named else []
        stretches = (slice(start, start + CHUNK_STILLS) for start in range(0, len(source.files), CHUNK_STILLS))
        chunks = [Chunk(replace(source, files=source.files[one]), timing, tuple(names[one])) for one in stretches]
        return Plan(chunks, False, len(source.files), None, timing)
    expected = frames if timing.times_s is None else len(timing.times_s)
    if timing.sidecar and timing.by_count and expected != frames:  # the count may be off, so it is made sure of
        frames, damaged = 0, False
        for one in read_frames(source, timing):
            damaged = source.is_video and isinstance(one, Unreadable)
            frames += not damaged
        advice = " It is damaged or cut off: to read what is left, give --fps" if damaged else ""
        timing.check_count(source.path, frames, advice)
    ends = [piece.span.number + 3 * WARM_UP_FRAMES for piece in pieces[1:]]
    chunks = [Chunk(one, timing.between(one.span.number, end)) for one, end in zip(pieces, [*ends, None], strict=True)]
    return Plan(chunks, True, expected, rate, timing)
