"""A subject's blinks, winks and long closures, from both eyes together, and PERCLOS."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from eyeseg.analysis.blinks import Blink, is_among
from eyeseg.analysis.lids import MAX_FLICKER_S, MIN_WINK_S
from eyeseg.analysis.options import Options
from eyeseg.analysis.signals import bridged, lie_within, runs
from eyeseg.analysis.subjects import Subject, TrackedEye

MIN_CLOSURE_S = 0.5  # Eyes that are shut for less time blink, as far as PERCLOS and long closures go.
MAX_WINK_S = 3.0  # One eye that stays shut for longer makes a closure.
MIN_QUICK_WINK = 0.6  # the closure of a shorter wink
MAX_PEAKS_APART_S = 0.1  # If the two eyes disagree by more, the deeper blink gives the times.
STAYS_OPEN = 0.35  # of one eye's dip. The other eye takes no part in it if it dips by less.


class LidEvent(NamedTuple):
    onset_s: float
    peak_s: float
    offset_s: float
    kind: str
    side: str | None
    closure: float
    cut_off: bool = False


def lid_events(subject: Subject, options: Options) -> list[LidEvent]:
    """In order of their onsets."""
    if not subject.step_s > 0:
        return []
    events, shared, is_open = [], [], subject.total(eye.lids.open for eye in subject.eyes) > 0
    for eye in subject.eyes:
        shut_alone = eye.lids.shut & ~eye.lids.looks_down & is_open[subject.frames_of(eye)]
        alone = [event for event in _one_sided(eye, shut_alone) if not _is_overruled(event, eye)]
        events += alone
        shared += [(blink, eye) for blink in compress(eye.blinks, ~_peak_during(eye.blinks, alone))]
    events += filter(None, (_from_blinks(group, subject) for group in _simultaneous(shared)))
    closures = []
    peaks_s = np.sort([blink.peak_s for eye in subject.eyes for blink in eye.blinks])
    for start, stop in _long_closures(subject):
        first_s, last_s = subject.time_s[[start, stop - 1]]
        has_blink = peaks_s.searchsorted(first_s) < peaks_s.searchsorted(last_s, "right")
        if not has_blink or last_s - first_s > options.max_blink_s:
            closures.append(_closure(subject, start, stop))
    during = _peak_during(events, closures)
    events = [event for event, is_during in zip(events, during, strict=True) if event.kind != "blink" or not is_during]
    return sorted(events + closures, key=lambda event: event.onset_s)


def watched_s(subject: Subject) -> float:
    """The time in which at least one eye was seen."""
    return float(subject.durations_s[subject.total(eye.series.watched for eye in subject.eyes) > 0].sum())


def perclos(subject: Subject) -> float:
    """The share of the time with an eye in view in which the eyes are shut, without blinks and downward looks.

    It is the P80 measure: the lids are at least 80% closed. NaN without times.
    """
    shut_s = sum(subject.durations_s[start:stop].sum() for start, stop in _long_closures(subject))
    return min(float(shut_s / seen_s), 1.0) if (seen_s := watched_s(subject)) > 0 else math.nan


def _long_closures(subject: Subject) -> list[tuple[int, int]]:
    """Runs of frames in which one eye is shut, and the other is lost or no more than half open."""
    awake = subject.total(eye.lids.open | eye.lids.looks_down for eye in subject.eyes) > 0
    shut = (subject.total(eye.lids.shut for eye in subject.eyes) > 0) & ~awake
    spans = runs(bridged(shut, subject.time_s, MAX_FLICKER_S))
    return [(start, stop) for start, stop in spans.tolist() if subject.durations_s[start:stop].sum() >= MIN_CLOSURE_S]


def _closure(subject: Subject, start: int, stop: int) -> LidEvent:
    own = []
    for eye in subject.during(start, stop):
        first = subject.frames_of(eye).start
        seen = max(start - first, 0) + np.flatnonzero(eye.series.seen[max(start - first, 0) : max(stop - first, 0)])
        if len(seen):
            own.append(_held(eye, seen[0], seen[-1] + 1, "closure"))
    return LidEvent(
        min(event.onset_s for event in own),
        float(subject.time_s[[start, stop - 1]].mean()),
        max(event.offset_s for event in own),
        "closure",
        "both" if len(own) > 1 else own[0].side,
        max(event.closure for event in own),
        all(event.cut_off for event in own),
    )


def _held(eye: TrackedEye, start: int, stop: int, kind: str) -> LidEvent:
    """From a run of frames in which the eye stays shut."""
    series, (onset_s, offset_s) = eye.series, eye.lids.with_flanks_s(start, stop)
    least_px = float(np.nanmin(eye.lids.aperture_px[start:stop], initial=math.inf))
    closure = max(1 - least_px / eye.lids.open_px, 0) if least_px else 1.0
    whole = start > 0 and stop < len(series.time_s) and series.watched[start - 1] and series.watched[stop]
    peak_s = float(series.steady_s[[start, stop - 1]].mean())
    return LidEvent(onset_s, peak_s, offset_s, kind, series.side, closure, not whole)


def _one_sided(eye: TrackedEye, shut_alone: np.ndarray) -> Iterator[LidEvent]:
    time_s, (onsets_s, offsets_s) = eye.series.steady_s, np.reshape([blink.span_s for blink in eye.blinks], (-1, 2)).T
    for start, stop in runs(bridged(shut_alone, time_s, 2 * MAX_FLICKER_S)):
        if (held_s := np.count_nonzero(shut_alone[start:stop]) * eye.series.step_s) >= MIN_WINK_S and stop - start > 1:
            event = _held(eye, start, stop, "wink" if held_s <= MAX_WINK_S else "closure")
            around = np.flatnonzero((onsets_s <= event.peak_s) & (event.peak_s <= offsets_s))
            blink = eye.blinks[around[0]] if len(around) else None
            yield event._replace(onset_s=blink.onset_s, offset_s=blink.offset_s) if blink else event


def _is_overruled(event: LidEvent, eye: TrackedEye) -> bool:
    """Whether it is a wink where the user has added a blink, or removed one."""
    spans = (span for kind, *span in eye.series.edits if kind in ("add_blink", "remove_blink"))
    return event.kind == "wink" and any(is_among(event.peak_s, eye.series, *span) for span in spans)


def _peak_during(events: Sequence[LidEvent | Blink], others: list[LidEvent]) -> np.ndarray:
    """For each event, whether one of the others spans its peak."""
    return lie_within([event.peak_s for event in events], [(other.onset_s, other.offset_s) for other in others])


def _spans(event: LidEvent | Blink, time_s: float) -> bool:
    return event.onset_s <= time_s <= event.offset_s


def _simultaneous(blinks: list[tuple[Blink, TrackedEye]]) -> Iterator[dict[TrackedEye, Blink]]:
    """Groups of at most one blink for each eye, in which one peaks during another."""
    group: dict[TrackedEye, Blink] = {}
    for blink, eye in sorted(blinks, key=lambda pair: pair[0].peak_s):
        joins = eye not in group and any(_spans(b, blink.peak_s) or _spans(blink, b.peak_s) for b in group.values())
        if group and not joins:
            yield group
            group = {}
        group[eye] = blink
    if group:
        yield group


def _from_blinks(group: dict[TrackedEye, Blink], subject: Subject) -> LidEvent | None:
    """None for a shallow dip that the other eye belies."""
    eye, deepest = max(group.items(), key=lambda pair: pair[1].closure)
    if added := next((blink for blink in group.values() if blink.added), None):
        return LidEvent(*added[:3], "blink", "both" if len(group) > 1 else eye.series.side, deepest.closure)
    dips = [group[other].closure if other in group else _dip(other, deepest) for other in subject.partners(eye)]
    other_dip = max((dip for dip in dips if not math.isnan(dip)), default=math.nan)
    if other_dip < STAYS_OPEN * deepest.closure:
        is_wink = deepest.closure >= MIN_QUICK_WINK
        return LidEvent(*deepest[:3], "wink", eye.series.side, deepest.closure) if is_wink else None
    agreeing = [blink[:3] for blink in group.values() if abs(blink.peak_s - deepest.peak_s) <= MAX_PEAKS_APART_S]
    onset_s, peak_s, offset_s = np.mean(agreeing, 0).tolist()
    side = eye.series.side if math.isnan(other_dip) else "both"
    return LidEvent(onset_s, peak_s, offset_s, "blink", side, deepest.closure)


def _dip(eye: TrackedEye, blink: Blink) -> float:
    """How far this eye closes during the other's blink, or NaN if its lids are not in view."""
    ((start, stop),) = eye.series.frames_within(blink.span_s)
    measured = ~np.isnan(eye.series.values["aperture_px"][start:stop])
    if not measured.any() or not eye.series.watched[start:stop].all():
        return math.nan
    aperture = eye.lids.aperture_px[start:stop]
    return 1.0 if eye.lids.shut[start:stop].any() else float(1 - np.nanmin(aperture) / max(np.nanmax(aperture), 1e-6))
