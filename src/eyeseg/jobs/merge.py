"""Has an input's chunks measured, and puts their rows and files together in order."""

import shutil
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from eyeseg.errors import BACKWARD, DAMAGED
from eyeseg.jobs.executors import Pending, Pool, Progress
from eyeseg.jobs.worker import OUTLINES, ROWS, Job, Outcome, stored_outcome
from eyeseg.measure.eye import Axis
from eyeseg.sinks.pictures import VIDEO_NAMES
from eyeseg.sinks.thumbnails import Sample, chosen
from eyeseg.sources.timing import Timing
from eyeseg.storage.eyes_table import AT, FACE, FRAME, MEASURED, TIME, TRACK, cell, gap_row, table_rows, table_writer
from eyeseg.storage.lid_outlines import LIDS, join_outlines
from eyeseg.tracking.stitch import Numbers, carried_on, corner_steps, same_eyes
from eyeseg.tracking.tracker import TrackerState

MIN_HANDOVER_FRAMES = 300
GAZE, MIDDLE, WIDTH = AT["gaze_x"], AT["eye_x_px"], AT["eye_width_px"]


class Done(NamedTuple):
    folder: Path
    outcome: Outcome
    numbers: Numbers
    corner_steps: dict[int, tuple[Axis, Axis]]


@dataclass
class Joined:
    places: int = 0
    frames: int = 0
    timed: bool = False
    shape: tuple[int, int] | None = None
    errors: dict[tuple[str, str], None] = field(default_factory=dict)  # in order, each once
    has_gap: bool = False
    may_pass: bool = False
    samples: list[Sample] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)  # by the names that they are to get


def finished_chunks(jobs: list[Job], pool: Pool, progress: Progress) -> Iterator[Done]:
    """In order. A chunk that began without the eyes of the one before is measured again, with them.

    Once a chunk has lacked only the irises' sizes, all later ones begin with those. Or else each would be measured
    again in its turn, on one core. Which chunk that is does not depend on the number of workers.
    """

    def started(job: Job, progress: Progress) -> Pending:
        if outcome := stored_outcome(job.folder):
            progress(outcome.places)
            return lambda: outcome
        shutil.rmtree(job.folder, ignore_errors=True)
        return pool.submit(job, progress)

    before, waiting, under_way = TrackerState({}), deque(jobs), deque[Pending]()
    counted = 0  # of the waiting chunks, those whose frames the progress already holds
    while waiting:
        job = waiting[0]
        at_once = 1 if job.recording and job.settings.hints.torsion else pool.chunks  # Each needs the first one's iris.
        for index, later in islice(enumerate(waiting), len(under_way), at_once):
            later = later._replace(before=before) if later is job else later
            under_way.append(started(later, progress if index >= counted else lambda frames: None))
        waiting.popleft()
        counted = max(counted - 1, 0)
        outcome = under_way.popleft()()
        if outcome.first is None:  # it has no frame of its own
            continue
        if not same_eyes(before, outcome.at_boundary):
            job = job._replace(before=before, folder=job.folder.with_suffix(".carried"))
            outcome = started(job, lambda frames: None)()
        paired = same_eyes(before, outcome.at_boundary)
        assert paired
        steps = corner_steps(before, outcome.at_boundary, paired)
        numbers, before = carried_on(before, paired, outcome.at_boundary, outcome.at_end)
        yield Done(job.folder, outcome, numbers, steps)
        if outcome.lacked_irises and not job.irises:
            counted = len(under_way)
            while under_way:
                under_way.popleft()()
            waiting = deque(one._replace(irises=before, folder=one.folder.with_suffix(".sized")) for one in waiting)


def join(chunks: Iterator[Done], job: Job, timing: Timing, rows: Path) -> Joined:
    """Writes the MEASURED columns to `rows`, and the lids' outlines and a recording's videos beside it."""
    joined, source = Joined(), job.chunk.source
    pieces: dict[str, list[Path]] = {kind: [] for kind in job.settings.kinds if job.recording}
    growing, outlines = set(pieces), []
    with table_writer(rows, MEASURED) as table:
        for folder, outcome, numbers, steps in chunks:
            own_rows: Iterator[list[Any]] = islice(table_rows(folder / ROWS), 1, None)
            if job.recording:
                shift = joined.places - (outcome.first or 0)
                own_rows = (_without_step(row, outcome, steps) for row in own_rows)
                own_rows = (_renumbered(row, shift, numbers, timing) for row in own_rows)
                for sample in outcome.samples:
                    sample |= {"frame": sample["frame"] + shift, "track": numbers.tracks[sample["track"]]}
                for kind in growing:
                    pieces[kind] += [folder / name for name in outcome.files if name == f"{kind}.nut"]
                growing -= set(outcome.cut_short)
            else:
                joined.files |= {name: folder / name for name in outcome.files if name not in (ROWS, OUTLINES)}
            table.writerows(own_rows)
            outlines.append(folder / OUTLINES)
            _add(joined, outcome)
        if (str(source.path), DAMAGED) in joined.errors:  # that explains the times, and --fps would make them worse
            joined.errors.pop((str(source.path), BACKWARD), None)
        if source.is_video and joined.has_gap:
            time_s = timing.of(joined.places) if timing.by_count else None
            table.writerow(gap_row(source.path, joined.places, time_s, "unreadable"))
    joined.files[LIDS] = rows.with_name(LIDS)
    join_outlines(outlines, source.is_video and joined.has_gap, joined.files[LIDS])
    for kind, paths in pieces.items():
        if paths:
            from eyeseg.sinks.video import join_videos

            joined.files[VIDEO_NAMES[kind]] = rows.with_name(VIDEO_NAMES[kind])
            join_videos(paths, rows.with_name(VIDEO_NAMES[kind]), job.rate)
    return joined


def _without_step(row: list[Any], outcome: Outcome, steps: dict[int, tuple[Axis, Axis]]) -> list[Any]:
    """Two chunks place an eye's corners a little differently, and at their boundary that would look like a saccade.

    So a chunk's rows start from the corners of the one before, and go over to its own by its end.
    """
    if not row[TRACK] or int(row[TRACK]) not in steps:
        return row
    own, earlier = steps[int(row[TRACK])]
    elapsed = int(row[FRAME]) - (outcome.first or 0)
    axis = earlier.toward(own, min(elapsed / max(outcome.places, MIN_HANDOVER_FRAMES), 1))
    if row[GAZE]:
        gaze = axis.inverse.at(own.at(2 * complex(float(row[GAZE]), float(row[GAZE + 1])))) / 2
        row[GAZE : GAZE + 2] = cell(gaze.real, 4), cell(gaze.imag, 4)
    if row[WIDTH]:
        middle = complex(float(row[MIDDLE]), float(row[MIDDLE + 1])) + axis.middle - own.middle
        row[MIDDLE : MIDDLE + 2] = cell(middle.real), cell(middle.imag)
        row[WIDTH] = cell(float(row[WIDTH]) * abs(axis.half / own.half))
    return row


def _renumbered(row: list[Any], shift: int, numbers: Numbers, timing: Timing) -> list[Any]:
    if shift:  # frames were lost, or files held several
        row[FRAME] = int(row[FRAME]) + shift
    if timing.by_count:
        row[TIME] = cell(timing.of(int(row[FRAME])), 6)
    row[TRACK] = row[TRACK] and numbers.tracks[int(row[TRACK])]
    row[FACE] = row[FACE] and numbers.faces[int(row[FACE])]
    return row


def _add(joined: Joined, outcome: Outcome) -> None:
    joined.places += outcome.places
    joined.frames += outcome.frames
    joined.timed |= outcome.timed
    joined.shape = joined.shape or outcome.shape
    joined.errors |= dict.fromkeys((source, cause) for source, cause in outcome.errors)
    joined.has_gap |= outcome.has_gap
    joined.may_pass |= outcome.may_pass
    joined.samples = chosen(joined.samples + outcome.samples)
