"""Operations on sampled signals that several measures share."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

MAX_SORTED = 1_000_000  # values that are copied at a time
SD_PER_MAD = 1.4826


def runs(mask: np.ndarray) -> np.ndarray:
    """The start and the stop of each run of True, with a row for each run."""
    padded = np.concatenate([[False], mask, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def covering(spans: np.ndarray, length: int) -> np.ndarray:
    """The mask that is True from each start up to its stop. The spans may overlap."""
    starts, stops = (np.bincount(ends, minlength=length + 1) for ends in spans.reshape(-1, 2).T)
    return np.cumsum(starts - stops)[:length] > 0


def lie_within(times_s: ArrayLike, spans_s: ArrayLike) -> np.ndarray:
    """For each time, whether it is in one of those pairs of a start and an end."""
    starts_s, ends_s = np.sort(np.reshape(np.asarray(spans_s, float), (-1, 2)).T)
    return np.asarray(starts_s.searchsorted(times_s, "right") > ends_s.searchsorted(times_s))


def runs_holding(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The mask with only those of its runs in which there is a seed."""
    spans, before = runs(mask), np.concatenate([[0], np.cumsum(seeds)])
    return covering(spans[before[spans[:, 1]] > before[spans[:, 0]]], len(mask))


def bridged(mask: np.ndarray, time_s: np.ndarray, longest_s: float) -> np.ndarray:
    """The mask, and also what lies between two of its samples that are at most `longest_s` apart."""
    spans = runs(mask)
    gaps = np.stack([spans[:-1, 1], spans[1:, 0]], 1)
    return mask | covering(gaps[time_s[gaps[:, 1]] - time_s[gaps[:, 0] - 1] <= longest_s], len(mask))


def interpolated(values: np.ndarray) -> np.ndarray:
    """A copy with straight lines over the NaNs, and level ones at the ends. It stays all NaN if it is so."""
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known]).astype(values.dtype) if len(known) else values.copy()


def upper_envelope(values: np.ndarray, width: int) -> np.ndarray:
    """The values with each dip of fewer than `width` samples filled level: a morphological closing."""
    return running_min(-running_min(-values, width | 1), width | 1)


def running_min(values: np.ndarray, width: int) -> np.ndarray:
    """Of the odd number of samples around each. The span doubles in each pass, so a wide one costs little more."""
    lowest, span = np.pad(values, width // 2, "edge"), 1
    while step := min(span, width - span):
        lowest, span = np.fmin(lowest[:-step], lowest[step:]), span + step
    return lowest


def median_of_three(values: np.ndarray) -> np.ndarray:
    """Of each sample and its neighbours."""
    extended = np.pad(values, 1, "edge")
    before, after = extended[:-2], extended[2:]
    return np.clip(values, np.minimum(before, after), np.maximum(before, after))


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    """Of the `width` nearest values that are not NaN. It is centred, so it follows a step or a ramp with no delay."""
    known, medians = np.flatnonzero(~np.isnan(values)), np.full_like(values, np.nan)
    if not len(known):
        return medians
    width = min(width, len(known)) | 1
    hop = width // 32 + 1  # A wide median changes slowly, so it is not taken at every sample.
    windows = sliding_window_view(np.pad(values[known], width // 2, "reflect"), width)[::hop]
    chunks = np.array_split(windows, windows.size // MAX_SORTED + 1)
    medians[known[::hop]] = np.concatenate([np.sort(chunk)[:, width // 2].copy() for chunk in chunks])
    return interpolated(medians)


def running_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Over `width` samples around each, and fewer at the ends."""
    sums, places = np.concatenate([[0], np.cumsum(values)]), np.arange(len(values))
    starts, stops = np.maximum(places - width // 2, 0), np.minimum(places + width // 2 + 1, len(values))
    return (sums[stops] - sums[starts]) / (stops - starts)


def robust_sd(values: np.ndarray) -> float:
    """The standard deviation of values around 0, from their median size, so that outliers do not count."""
    known = np.abs(values[~np.isnan(values)])
    return SD_PER_MAD * float(np.median(known)) if len(known) else 0.0


def savitzky_golay(values: np.ndarray, reach: int, degree: int, derivative: int = 0) -> np.ndarray:
    """The value, or the slope per sample, of a polynomial fitted to the `reach` samples on each side of each."""
    reach = min(max(reach, (degree + 1) // 2), len(values) - 1)
    weights = np.linalg.pinv(np.vander(np.arange(-reach, reach + 1.0), degree + 1, increasing=True))[derivative]
    return np.correlate(np.pad(values, reach, "reflect", reflect_type="odd"), weights, "valid")
