"""One eye's blinks: quick and passing dips of its aperture, in which the upper lid moves over the eye."""

import math
from itertools import compress
from typing import NamedTuple

import numpy as np

from eyeseg.analysis.lids import HALF_OPEN, Lids
from eyeseg.analysis.options import Options
from eyeseg.analysis.series import MAX_STEP_S, OPEN, Series
from eyeseg.analysis.signals import bridged, covering, median_of_three, running_min, runs, upper_envelope

# Chosen on rendered recordings.
OWN_OPEN_S = 15.0  # on each side of a dip, in which the eye's own open aperture is taken
BEFORE_S, AFTER_S = 0.15, 0.4  # from half depth, in which the lids' levels around a dip are taken
COMPLETE = 0.85  # the closure from which a blink counts as complete, as the lashes hide the last slit
MAX_PARTIAL_S = 0.3  # at half depth. Lids that stay half down for longer follow the gaze, or squint.
MAX_CLOSING_S = {False: 0.12, True: 0.3}  # from 20% to 80% of the depth, by whether it is complete
MIN_LID_SHARE = 0.35  # of the dip, by which the upper lid must come nearer the eye's centre
MAX_UNSEEN = 0.34  # of a blink's frames
SLOW = 0.1  # of the steepest step. Under this, the lid has arrived.
FIRST_SHARES, MAX_RUN_UP_S = (0.02, 0.04, 0.07, 0.1, 0.15, 0.2), 0.03
INTERCEPT = np.linalg.pinv(np.vander(np.sqrt(FIRST_SHARES), 2))[
    1
]  # weights that give it for a line through their roots
FLANK_SHARES = np.array([0.02, 0.2, 0.5, 0.8, *(1 - share for share in FIRST_SHARES)])
CHORD_LEAD = 0.35  # of a step. Between sparse samples, a straight line leaves the level sooner than the lid does.

# With the other eye's blink as evidence, a dip may be this much shallower, and a partial one this much longer.
JOINT_DEPTH, JOINT_LENGTH = 0.6, 2.0
# So many dips in a row, so quick and with the pupil in view, are bands of light from a flickering lamp.
FLICKER_DIPS, FLICKER_PERIOD_S, PUPIL_IN_VIEW = 4, 0.6, 0.9


class Blink(NamedTuple):
    onset_s: float
    peak_s: float
    offset_s: float
    closure: float
    complete: bool
    closing_px_s: float
    opening_px_s: float
    added: bool = False  # by the user

    @property
    def span_s(self) -> tuple[float, float]:
        return self.onset_s, self.offset_s


def eye_blinks(lids: Lids, options: Options) -> list[Blink]:
    """The blinks that one eye shows by itself."""
    blinks = _dips(lids, options, joint=False)
    spans = lids.series.frames_within([blink.span_s for blink in blinks])
    visible, shut = lids.series.values["pupil_visible"], lids.shut
    in_view = np.array([not (shut[a:b].any() or (visible[a:b] < PUPIL_IN_VIEW).any()) for a, b in spans], bool)
    is_quick = np.diff([blink.peak_s for blink in blinks]) < FLICKER_PERIOD_S
    trains = runs(is_quick & in_view[1:] & in_view[:-1]) + np.array([0, 1])
    flicker = covering(trains[trains[:, 1] - trains[:, 0] >= FLICKER_DIPS], len(blinks))
    return [blink for blink, is_flicker in zip(blinks, flicker, strict=True) if not is_flicker]


def with_joint_blinks(lids: Lids, own: list[Blink], others: list[Blink], options: Options) -> list[Blink]:
    """An eye's blinks, and also its fainter or slower dips that come with a blink of the other eye."""
    alone = [blink for blink, shared in zip(others, overlapping(others, own), strict=True) if not shared]
    dips = _dips(lids, options, joint=True) if alone else []
    wanted = overlapping([dip._replace(onset_s=dip.peak_s, offset_s=dip.peak_s) for dip in dips], alone)
    return sorted(own + [dip for dip, is_new in zip(dips, wanted & ~overlapping(dips, own), strict=True) if is_new])


def with_edited_blinks(lids: Lids, blinks: list[Blink]) -> list[Blink]:
    """An added blink takes the place of those that it overlaps. A removal takes those whose peak lies in it."""
    series = lids.series
    for kind, start, stop in series.edits if series.step_s > 0 else ():
        if kind == "remove_blink":
            blinks = [blink for blink in blinks if not is_among(blink.peak_s, series, start, stop)]
        elif kind == "add_blink":
            added = _added_blink(lids, start, stop)
            blinks = sorted([added, *compress(blinks, ~overlapping(blinks, [added]))])
    excluded = runs(series.edited("exclude")).tolist()
    return [blink for blink in blinks if not any(is_among(blink.peak_s, series, *span) for span in excluded)]


def is_among(time_s: float, series: Series, start: int, stop: int) -> bool:
    """Whether the frame that is nearest to that time is one of those."""
    return bool(series.steady_s[start] - series.step_s / 2 <= time_s <= series.steady_s[stop - 1] + series.step_s / 2)


def _added_blink(lids: Lids, start: int, stop: int) -> Blink:
    """Its start and end are the user's. Its depth is measured if the lids were, and its speeds are unknown."""
    time_s, aperture = lids.series.steady_s[start:stop], lids.aperture_px[start:stop]
    onset_s, offset_s = float(time_s[0]), float(max(time_s[-1], time_s[0] + lids.series.step_s))
    peak_s, closure = (onset_s + offset_s) / 2, math.nan
    if not np.isnan(aperture).all():
        least = np.nanmin(aperture)
        peak_s, closure = float(time_s[aperture == least].mean()), float(np.clip(1 - least / lids.open_px, 0, 1))
    return Blink(onset_s, peak_s, offset_s, closure, closure >= COMPLETE, math.nan, math.nan, added=True)


def overlapping(blinks: list[Blink], others: list[Blink]) -> np.ndarray:
    """For each blink, whether one of the others goes on at the same time."""
    onsets_s, offsets_s = np.sort([other.onset_s for other in others]), np.sort([other.offset_s for other in others])
    begun = onsets_s.searchsorted([blink.offset_s for blink in blinks])
    return begun > offsets_s.searchsorted([blink.onset_s for blink in blinks], "right")


class _Dip(NamedTuple):
    time_s: np.ndarray
    aperture: np.ndarray
    watched: np.ndarray
    is_open: np.ndarray
    upper_lid: np.ndarray  # its height over the eye's centre
    low: int


class _Flank(NamedTuple):
    """One side of a dip. Times are from its lowest sample, and so is the count of samples."""

    level: float
    samples: int
    end_s: float  # where the lid is slow again
    crossings_s: list[float]  # of 2%, 20%, 50% and 80% of the way up
    first_s: list[float]  # of FIRST_SHARES of the way down


def _dips(lids: Lids, options: Options, joint: bool) -> list[Blink]:
    series, aperture = lids.series, lids.aperture_px.copy()
    time_s, step_s, known = series.steady_s, series.step_s, ~np.isnan(aperture)
    if not series.shows_blinks or np.count_nonzero(known) < 2:
        return []
    aperture[~known] = np.interp(time_s[~known], time_s[known], aperture[known])  # so a loss alone makes no dip
    if step_s < 0.012:  # At such rates, a dip of one frame is a fault of measuring.
        aperture = median_of_three(aperture)
    # Under a pulsed lamp, only some of the frames show the eye. They are then judged as a slower camera's.
    watched, sample_s = bridged(known, time_s, MAX_STEP_S), step_s * float(np.median(np.diff(np.flatnonzero(known))))
    if joint:
        options = options._replace(min_closure=JOINT_DEPTH * options.min_closure)
    reach, own_reach = math.ceil((options.max_blink_s + AFTER_S) / step_s), series.samples(OWN_OPEN_S)
    lowest = aperture == running_min(aperture, 2 * math.ceil(0.06 / step_s) + 1)
    lowest[1:] &= aperture[1:] < aperture[:-1]
    blinks: list[Blink] = []
    is_open = series.values["state"] == OPEN
    deep = aperture < (1 - options.min_closure) * upper_envelope(aperture, reach)
    for low in np.flatnonzero(lowest & deep).tolist():
        if blinks and time_s[low] < blinks[-1].offset_s:
            continue
        near, wide = slice(max(low - reach, 0), low + reach + 1), slice(max(low - own_reach, 0), low + own_reach)
        dip = _Dip(
            time_s[near], aperture[near], watched[near], is_open[near], series.values["mrd1_px"][near], low - near.start
        )
        if blink := _as_blink(dip, lids.open_aperture_px(wide), sample_s, options, joint):
            blinks.append(blink._replace(onset_s=max(blink.onset_s, blinks[-1].offset_s)) if blinks else blink)
    return blinks


def _as_blink(dip: _Dip, own_open: float, step_s: float, options: Options, joint: bool) -> Blink | None:
    low, bottom, at_s = dip.low, float(dip.aperture[dip.low]), float(dip.time_s[dip.low])
    least = options.min_closure * own_open
    closing = _flank(at_s - dip.time_s[low::-1], dip.aperture[low::-1], least, BEFORE_S)
    opening = _flank(dip.time_s[low:] - at_s, dip.aperture[low:], least, AFTER_S)
    if not closing or not opening:
        return None
    frames = slice(low - closing.samples, low + opening.samples + 1)
    closure = 1 - bottom / max(closing.level, opening.level)
    complete = closure >= COMPLETE
    # A movement that is over within one frame shows no more than that it took that frame.
    closing_s, opening_s = (max(one.crossings_s[3] - one.crossings_s[1], 0.6 * step_s) for one in (closing, opening))
    longest_s = min(options.max_blink_s, math.inf if complete else MAX_PARTIAL_S * (JOINT_LENGTH if joint else 1))
    lid_fall = dip.upper_lid[frames.start] - dip.upper_lid[low]  # NaN if the lid hides the centre
    is_slow = closing_s > MAX_CLOSING_S[complete or joint] + step_s / 2
    follows_gaze = not complete and not joint and lid_fall < MIN_LID_SHARE * (closing.level - bottom)
    # Within a long closure, lashes may pass for a narrow opening, so that its start or end looks like a blink.
    flanks = (closing, opening, dip.is_open[frames.start : low]), (opening, closing, dip.is_open[low : frames.stop])
    stays_down = any(one.level < HALF_OPEN * other.level and not is_open.any() for one, other, is_open in flanks)
    if (
        closure < options.min_closure
        or closing.crossings_s[2] + opening.crossings_s[2] > longest_s
        or is_slow
        or follows_gaze
        or stays_down
        or 1 - dip.watched[frames].mean() > MAX_UNSEEN
        or np.diff(dip.time_s[frames]).max() > max(2 * MAX_STEP_S, 3 * step_s)
    ):
        return None
    peak_s = at_s + (opening.crossings_s[0] - closing.crossings_s[0]) / 2
    speeds = 0.6 * (closing.level - bottom) / closing_s, 0.6 * (opening.level - bottom) / opening_s
    # The lid's first movement is lost in noise, so the start is found by taking it to speed up evenly.
    start_s = INTERCEPT @ closing.first_s - CHORD_LEAD * max(step_s - 0.005, 0)
    onset_s = at_s - min(float(start_s), closing.end_s + MAX_RUN_UP_S)
    return Blink(onset_s, peak_s, at_s + opening.end_s, closure, complete, *speeds)


def _flank(away_s: np.ndarray, aperture: np.ndarray, least: float, level_s: float) -> _Flank | None:
    """Samples run away from the dip's lowest. None unless they rise by `least` before they fall any lower."""
    rise = aperture - aperture[0]
    rise = rise[: np.argmax(rise < 0) or None]
    rise = rise[: np.argmax(np.maximum.accumulate(rise) - rise > least) or None]  # the next dip
    if not rise.max() >= least:
        return None
    # The level is taken near the dip, since the lids may be elsewhere a second away.
    half = int(np.argmax(rise >= least))
    for _ in range(2):
        near = rise[: max(int(np.searchsorted(away_s, away_s[half] + level_s, "right")), half + 2)]
        depth = float(near.max())
        half = int(np.argmax(near >= depth / 2))
    steps = np.diff(near, append=near[-1])
    steepest = steps[aperture[0] + near > 0].max()  # The step out of a shut eye also holds the width of its lashes.
    end = int(np.argmax((steps <= SLOW * steepest) & (near > 0.85 * depth)))
    depth = float(np.median(near[end:][near[end:] > 0.85 * depth]))  # the highest sample is so by noise
    levels = depth * FLANK_SHARES
    over = np.maximum.accumulate(near).searchsorted(levels)
    past = (near[over] - levels) / (near[over] - near[over - 1])
    times_s = (away_s[over] - past * (away_s[over] - away_s[over - 1])).tolist()
    return _Flank(float(aperture[0]) + depth, end, float(away_s[end]), times_s[:4], times_s[4:])
