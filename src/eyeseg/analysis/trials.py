"""The figures of the pupil's response to each single event. They are defined as in PyPlr (Martin et al. 2022)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from eyeseg.analysis.clock import frame_step_s, steady_times_s
from eyeseg.analysis.constriction import find_onset, greatest_speed
from eyeseg.analysis.options import Options
from eyeseg.analysis.responses import BASELINE_S, MAX_FILLED, Trace
from eyeseg.analysis.signals import robust_sd, running_median, runs, savitzky_golay

# The lengths and the velocities, with a place for their unit.
SIZES = (
    *("baseline_{}", "amplitude_{}", "max_constriction_velocity_{}_s", "mean_constriction_velocity_{}_s"),
    *("dilation_velocity_{}_s", "remaining_6s_{}", "window_change_{}"),
)
FOLLOWED_S = 20.0  # for so long after an event its recovery is awaited
MIN_FOLLOWED_S, PAST_PEAK_S = 1.0, 0.2
REMAINING_S = (5.75, 6.25)
RECOVERED = 0.75
LEVEL_REACH_S, DILATION_REACH_S = 0.17, 0.25  # of the smoothing, to each side
SPIKE_S, SPIKE_SDS = 0.15, 3.5
MIN_RESPONSE, MIN_RESPONSE_SDS = 0.02, 5  # of the baseline, and of the noise
MAX_FILLED_S = 0.1  # in one stretch, on the way to the peak
MAX_BASELINE_TREND = 0.3  # of the amplitude
MIN_LATENCY_S = 0.05
MAX_TIMED_STEP_S = 0.07  # Slower cameras see too little of a flank to time it.

Trial = dict[str, Any]  # by the columns of trials.csv. What was not measured is left out.


def trials(trace: Trace, options: Options) -> Iterator[Trial]:
    """One for each event. Events at the same time do not cut each other short."""
    step_s = frame_step_s(trace.time_s)
    trace = trace._replace(time_s=steady_times_s(trace.time_s, step_s))
    onsets_s = np.array([*sorted(at_s for at_s, _ in options.events), math.inf])
    first_s, last_s = trace.time_s[[0, -1]].tolist()
    for at_s, label in options.events:
        figures: Trial = {"excluded": "not_recorded"}
        if step_s > 0 and first_s - step_s / 2 <= at_s - BASELINE_S and at_s < last_s:
            figures = _trial(trace, step_s, at_s, onsets_s[onsets_s.searchsorted(at_s, "right")] - at_s, options)
        yield {"onset_s": at_s, "label": label, **figures}


def _trial(trace: Trace, step_s: float, at_s: float, next_s: float, options: Options) -> Trial:
    followed_s, left_s = max(FOLLOWED_S, options.response_s, options.window_s[1]), trace.time_s[-1] - at_s
    start, stop = trace.time_s.searchsorted(
        [at_s - BASELINE_S - step_s / 2, at_s + min(followed_s, next_s) + step_s / 2]
    )
    time_s, px, mm, filled = (np.asarray(values[start:stop], float) for values in trace)
    time_s = time_s - at_s
    is_gap = np.isnan(px) | (np.diff(time_s, prepend=-BASELINE_S) > max(options.max_gap_s, 2 * step_s))
    cut_by = "gap" if is_gap.any() else "next_event" if next_s < min(followed_s, left_s) else "not_recorded"
    count = int(is_gap.argmax()) if is_gap.any() else len(px)
    if count < 3 or time_s[0] >= 0 or time_s[count - 1] < min(MIN_FOLLOWED_S, options.response_s) - step_s:
        return {"excluded": cut_by if count and time_s[0] < 0 else "gap"}
    time_s, px, mm, filled = (values[:count] for values in (time_s, px, mm, filled))
    mm_per_px = float(np.mean((mm / px)[time_s < 0]))
    px = px if np.isnan(mm).any() else mm / mm_per_px  # so that a head that leans in is no dilation

    steady_s = time_s[0] + step_s * np.arange(round((time_s[-1] - time_s[0]) / step_s) + 1)
    is_lost = np.diff(time_s)[(time_s.searchsorted(steady_s) - 1).clip(0, count - 2)] > 1.5 * step_s
    is_filled = (np.interp(steady_s, time_s, filled) > 0.5) | is_lost
    figures = _figures(steady_s, np.interp(steady_s, time_s, px), is_filled, cut_by, options)
    return figures | {size.format("mm"): figures.get(size.format("px"), math.nan) * mm_per_px for size in SIZES}


def _figures(time_s: np.ndarray, diameter_px: np.ndarray, filled: np.ndarray, cut_by: str, options: Options) -> Trial:
    """From evenly spaced samples. `cut_by` is why they end."""
    step_s = float(time_s[1] - time_s[0])
    noise_px = robust_sd(np.diff(diameter_px, 2)) / math.sqrt(6)
    median_px = running_median(diameter_px, max(round(SPIKE_S / step_s), 5))
    is_spike = (np.abs(diameter_px - median_px) > SPIKE_SDS * noise_px) & (step_s <= MAX_TIMED_STEP_S)
    diameter_px = np.where(is_spike & (np.abs(diameter_px / median_px - 1) > 0.01), median_px, diameter_px)
    before, within = time_s < -step_s / 100, np.flatnonzero((time_s >= 0) & (time_s <= options.response_s + step_s / 2))
    if not len(within) or not before.any():
        return {"excluded": "gap"}
    if max(filled[before].mean(), filled[within].mean()) > MAX_FILLED:
        return {"excluded": "filled"}
    baseline_px = float(diameter_px[before].mean())
    narrowing_px = baseline_px - diameter_px
    smooth_px = savitzky_golay(narrowing_px, round(LEVEL_REACH_S / step_s), 3)
    peak = int(within[np.abs(smooth_px[within]).argmax()])
    amplitude_px, is_at_end = float(smooth_px[peak]), time_s[peak] > time_s[-1] - PAST_PEAK_S
    is_clear = abs(amplitude_px) >= max(MIN_RESPONSE * baseline_px, MIN_RESPONSE_SDS * noise_px)
    if is_clear and is_at_end and time_s[-1] < options.response_s - step_s:
        return {"excluded": cut_by}
    spans = runs(filled)
    long = spans[(spans[:, 1] - spans[:, 0]) * step_s > MAX_FILLED_S]
    until = peak if is_clear else time_s.searchsorted(MIN_FOLLOWED_S)
    if ((long[:, 1] > within[0]) & (long[:, 0] <= until + PAST_PEAK_S / step_s)).any():
        return {"excluded": "filled"}

    found: Trial = {"baseline_px": baseline_px, "amplitude_px": amplitude_px}
    found |= {"amplitude_share": amplitude_px / baseline_px, "filled_share": filled[within].mean()}
    notes = []
    for name, (first_s, last_s), sign in (("remaining_6s", REMAINING_S, 1), ("window_change", options.window_s, -1)):
        inside = (first_s - step_s / 2 <= time_s) & (time_s <= last_s + step_s / 2)
        if time_s[-1] < last_s - 1.5 * step_s:
            notes.append(cut_by)
        elif filled[inside].mean() > MAX_FILLED:
            notes.append("filled")
        else:
            found[f"{name}_px"] = sign * narrowing_px[inside].mean()
    if is_clear:
        sign = 1 if amplitude_px > 0 else -1
        has_peak = not is_at_end and peak < within[-1]
        timed, why = _course(time_s, sign * narrowing_px, sign * smooth_px, peak, has_peak, filled, cut_by)
        found |= {name: value for name, value in timed.items() if sign > 0 or "velocity" not in name}
        notes += why + ["dilation"] * (sign < 0)
    else:
        notes.append("no_response")
    return found | {"note": "; ".join(dict.fromkeys(notes)) or None}


def _course(
    time_s: np.ndarray,
    change_px: np.ndarray,
    smooth_px: np.ndarray,
    peak: int,
    has_peak: bool,
    filled: np.ndarray,
    cut_by: str,
) -> tuple[Trial, list[str]]:
    """The times and velocities of a clear response, and why any are missing."""
    step_s, amplitude_px = time_s[1] - time_s[0], smooth_px[peak]
    found: Trial = {"peak_s": time_s[peak]} if has_peak else {}
    notes = [] if has_peak else ["no_peak"]
    is_steady = np.ptp(smooth_px[time_s <= 0]) <= MAX_BASELINE_TREND * amplitude_px
    if step_s > MAX_TIMED_STEP_S:
        notes.append("low_rate")
    elif not is_steady or not (onset := find_onset(time_s, change_px, smooth_px, peak)) or onset.time_s < MIN_LATENCY_S:
        notes.append("unsteady_baseline")
    else:
        speed = greatest_speed(time_s, change_px, smooth_px, peak, onset)
        found |= {"latency_s": onset.time_s, "max_constriction_velocity_px_s": speed}
        notes += ["low_rate"] * math.isnan(speed)
        if has_peak:
            found["mean_constriction_velocity_px_s"] = amplitude_px / (time_s[peak] - onset.time_s)
    if not has_peak:
        return found, notes
    level_px = (1 - RECOVERED) * amplitude_px
    back = peak + np.flatnonzero(smooth_px[peak:] <= level_px)
    end = int(back[0]) if len(back) else len(time_s) - 1
    if not len(back):
        notes += ["no_recovery"] if time_s[-1] >= FOLLOWED_S - 2 * step_s else [cut_by]
    elif filled[max(end - round(MAX_FILLED_S / step_s), 0) : end + 1].all():
        notes.append("filled")
    else:
        overshot = (level_px - smooth_px[end]) / (smooth_px[end - 1] - smooth_px[end])
        found["recovery_75_s"] = time_s[end] - overshot * step_s - time_s[peak]
    if smooth_px[peak : end + 1].min() <= RECOVERED * amplitude_px:  # Before that, it may be yet to gather speed.
        slopes = savitzky_golay(change_px, round(DILATION_REACH_S / step_s), 2, 1)
        found["dilation_velocity_px_s"] = -slopes[peak : end + 1].min() / step_s
    return found, notes
