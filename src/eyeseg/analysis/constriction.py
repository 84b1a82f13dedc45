"""When a pupil's response begins and how fast it gets, from curves fitted to its rising flank.

Differences between neighbouring samples are mostly noise, and smoothing moves the onset. So the flank is fitted, as in
Bos (1991), "Detection of the pupil constriction latency". Times are from the event, and the change is positive.
"""

import math
from typing import NamedTuple

import numpy as np

# A response starts at full speed, or gathers speed. Each start has its power of time, and the factor by which it must
# fit better than the two usual ones.
STARTS = {1: 1, 2: 1, 1.5: 1.15}
FITTED_TO = 0.55  # of the amplitude. These values were chosen on noisy curves of eight shapes.
FASTEST_WITHIN, SPEED_FITTED_TO, SPEED_TERMS = 0.7, 0.9, 3
ONSET_STEP_S = 0.001
MIN_SAMPLES = 3  # on the flank


class Onset(NamedTuple):
    time_s: float
    power: float  # the lowest one of the curve that follows


def find_onset(time_s: np.ndarray, change: np.ndarray, smooth: np.ndarray, peak: int) -> Onset | None:
    """Where a straight baseline and the flank's curve meet, by least squares. None if the flank has too few samples."""
    stop = _reaching(smooth, FITTED_TO, peak) + 1
    stop = min(max(stop, _reaching(smooth, 0.1, peak) + MIN_SAMPLES + 1), peak + 1)
    time_s, change = time_s[:stop], change[:stop]
    if np.count_nonzero(time_s > 0) < MIN_SAMPLES:
        return None
    line = np.linalg.qr(np.vander(time_s, 2))[0]
    rest = change - line @ (line.T @ change)
    rise_s = time_s[-1] - time_s[_reaching(smooth, 0.1, peak)]
    onsets_s = np.arange(max(time_s[-1] - 3 * rise_s - 0.1, 0), time_s[-2], ONSET_STEP_S * max(1, rise_s / 0.3))
    since_s, fits = np.maximum(time_s - onsets_s[:, None], 0), []
    for power, handicap in STARTS.items():
        curves = np.stack([lower := since_s**power, lower * since_s], 1)
        curves -= curves @ line @ line.T
        moments = curves @ rest
        weights = (np.linalg.pinv(curves @ curves.transpose(0, 2, 1), hermitian=True) @ moments[..., None])[..., 0]
        left = np.where(weights[:, 0] > 0, rest @ rest - (weights * moments).sum(1), math.inf)
        if np.isfinite(left).any():
            fits.append((handicap * left.min(), Onset(float(onsets_s[left.argmin()]), power)))
    return min(fits)[1] if fits else None


def greatest_speed(time_s: np.ndarray, change: np.ndarray, smooth: np.ndarray, peak: int, onset: Onset) -> float:
    """The steepest slope of a polynomial through the flank, in the change's unit a second."""
    start, stop = int(time_s.searchsorted(onset.time_s, "right")), _reaching(smooth, SPEED_FITTED_TO, peak) + 1
    if stop - start <= SPEED_TERMS:
        return math.nan
    since_s, powers = time_s[start:stop] - onset.time_s, onset.power + np.arange(SPEED_TERMS)
    level = np.mean(change[max(start - (stop - start) // 2, 0) : start])
    weights = np.linalg.lstsq(since_s[:, None] ** powers, change[start:stop] - level, rcond=None)[0]
    at_s = np.linspace(0, time_s[_reaching(smooth, FASTEST_WITHIN, peak)] - onset.time_s, 100)
    return float((at_s[:, None] ** (powers - 1) @ (powers * weights)).max())


def _reaching(smooth: np.ndarray, share: float, peak: int) -> int:
    """The first sample of the flank that has this share of the peak's change."""
    below = np.flatnonzero(smooth[:peak] < share * smooth[peak])
    return int(below[-1]) + 1 if len(below) else 0
