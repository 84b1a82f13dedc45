"""Groups the tracks by the person or animal that they belong to, whose eyes blink together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyeseg.analysis.blinks import Blink, eye_blinks, overlapping, with_edited_blinks, with_joint_blinks
from eyeseg.analysis.clock import frame_step_s, steady_times_s
from eyeseg.analysis.lids import MIN_WINK_S, Lids
from eyeseg.analysis.options import Options
from eyeseg.analysis.series import MAX_STEP_S, Series

MAX_CROWDED = 0.1  # of the frames. Close-ups that show three eyes at once more often than this are of several subjects.
MIN_LONE_BLINKS = 5  # Two close-ups with so many blinks, and none together, are of two subjects.


@dataclass(eq=False)
class TrackedEye:
    series: Series
    lids: Lids
    blinks: list[Blink]


@dataclass(frozen=True, eq=False)
class Subject:
    """One person or animal, over the frames from the start of the first of their tracks to the end of the last."""

    eyes: list[TrackedEye]

    @property
    def face(self) -> int | None:
        return self.eyes[0].series.face

    @cached_property
    def first_frame(self) -> int:
        return min(eye.series.first_frame for eye in self.eyes)

    @cached_property
    def time_s(self) -> np.ndarray:
        """Steady times, and NaN in the frames that lie between the tracks."""
        time_s = np.full(max(eye.series.end_frame for eye in self.eyes) - self.first_frame, np.nan)
        for eye in self.eyes:
            time_s[self.frames_of(eye)] = eye.series.time_s
        known = ~np.isnan(time_s)
        time_s[known] = steady_times_s(time_s[known], frame_step_s(time_s[known]))
        return time_s

    @cached_property
    def step_s(self) -> float:
        return max(self.eyes, key=lambda eye: len(eye.series.time_s)).series.step_s

    @cached_property
    def durations_s(self) -> np.ndarray:
        """The time that each frame stands for. A pause in the recording belongs to none."""
        steps_s = np.diff(self.time_s, append=np.nan)
        return np.where(steps_s <= max(MAX_STEP_S, 3 * self.step_s), steps_s, self.step_s)

    def frames_of(self, eye: TrackedEye) -> slice:
        return slice(eye.series.first_frame - self.first_frame, eye.series.end_frame - self.first_frame)

    def total(self, values: Iterable[np.ndarray]) -> np.ndarray:
        """For each frame, the sum of an array for each eye. Of masks, it is the number of eyes."""
        total = np.zeros(len(self.time_s), np.float32)
        for eye, own in zip(self.eyes, values, strict=True):
            total[self.frames_of(eye)] += own
        return total

    def partners(self, eye: TrackedEye) -> list[TrackedEye]:
        """The tracks of the other eye that go on at the same time."""
        frames = self.frames_of(eye)
        return [other for other in self.during(frames.start, frames.stop) if other is not eye]

    def during(self, start: int, stop: int) -> list[TrackedEye]:
        """The tracks that reach into those of the subject's frames."""
        starts, stops = self._spans
        return [self.eyes[index] for index in np.flatnonzero((starts < stop) & (start < stops))]

    @cached_property
    def _spans(self) -> np.ndarray:
        return np.transpose([(frames.start, frames.stop) for frames in map(self.frames_of, self.eyes)])


def find_subjects(tracks: Iterable[Series], options: Options) -> list[Subject]:
    """With each eye's blinks. The eyes of a face are one subject's, and so are two close-ups in one frame."""
    faces: dict[int | None, list[TrackedEye]] = {}
    for series in tracks:
        lids = Lids(series)
        faces.setdefault(series.face, []).append(TrackedEye(series, lids, eye_blinks(lids, options)))
    subjects = [*_close_up_subjects(faces.pop(None, [])), *map(Subject, faces.values())]
    for subject in subjects:
        others = [[blink for other in subject.partners(eye) for blink in _brief(other)] for eye in subject.eyes]
        for eye, blinks in zip(subject.eyes, others, strict=True):
            eye.blinks = with_edited_blinks(eye.lids, with_joint_blinks(eye.lids, eye.blinks, blinks, options))
    return sorted(subjects, key=lambda subject: subject.eyes[0].series.track)


def _brief(eye: TrackedEye) -> list[Blink]:
    """The blinks that cannot be winks, in which the other eye narrows too but does not blink."""
    spans = zip(eye.blinks, eye.series.frames_within([blink.span_s for blink in eye.blinks]), strict=True)
    return [blink for blink, (a, b) in spans if np.count_nonzero(eye.lids.shut[a:b]) * eye.series.step_s < MIN_WINK_S]


def _close_up_subjects(eyes: list[TrackedEye]) -> Iterator[Subject]:
    groups: list[list[TrackedEye]] = []
    end = 0
    for eye in sorted(eyes, key=lambda eye: eye.series.first_frame):
        if not groups or eye.series.first_frame >= end:
            groups.append([])
        groups[-1].append(eye)
        end = max(end, eye.series.end_frame)
    for subject in map(Subject, groups):
        is_crowded = np.mean(subject.total(eye.series.seen for eye in subject.eyes) > 2) > MAX_CROWDED
        yield from [Subject([eye]) for eye in subject.eyes] if is_crowded or _blink_apart(subject) else [subject]


def _blink_apart(subject: Subject) -> bool:
    lone = 0
    for eye in subject.eyes:
        for other in subject.partners(eye):
            if overlapping(eye.blinks, other.blinks).any():
                return False
            spans = other.series.frames_within([blink.span_s for blink in eye.blinks])
            lone += sum(bool(other.lids.open[start:stop].any()) for start, stop in spans)
    return lone >= MIN_LONE_BLINKS
