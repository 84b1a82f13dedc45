"""The connected parts of a large mask, found from its runs of pixels along the rows."""

from collections.abc import Iterator

import numpy as np


def dark_blobs(dark: np.ndarray, least_px: int, most_px: int) -> Iterator[np.ndarray]:
    """For each part whose width and height lie in this range, the ends of its runs as complex points."""
    line = dark.shape[1] + 1
    flips = np.flatnonzero(np.diff(dark, prepend=False, append=False))
    starts, stops = flips[::2], flips[1::2]
    labels = _labels(starts, stops, line)
    order = labels.argsort(kind="stable")
    (rows, lefts), rights = np.divmod(starts[order], line), stops[order] % line
    firsts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    ends = np.append(firsts, len(order))[1:]
    widths = np.maximum.reduceat(rights, firsts) - np.minimum.reduceat(lefts, firsts)
    heights = rows[ends - 1] - rows[firsts] + 1
    fits = (np.minimum(widths, heights) >= least_px) & (np.maximum(widths, heights) <= most_px)
    for own in map(slice, firsts[fits], ends[fits]):
        yield np.concatenate([lefts[own] - 0.5 + 1j * rows[own], rights[own] - 0.5 + 1j * rows[own]])


def _labels(starts: np.ndarray, stops: np.ndarray, line: int) -> np.ndarray:
    """For each run, the first run of its part. Runs are joined if they touch, also at a corner."""
    runs = np.arange(len(starts))
    # Of two runs that touch, at least one is the first that the other touches in that row.
    ones, others = [], []
    for shift in (-line, line):
        other = np.searchsorted(stops, starts + shift).clip(max=len(runs) - 1)
        touches = (starts[other] <= stops + shift) & (stops[other] >= starts + shift)
        ones.append(runs[touches])
        others.append(other[touches])
    labels, one, other = runs, np.concatenate(ones), np.concatenate(others)
    while len(one):
        labels[np.maximum(one, other)] = np.minimum(one, other)
        while not np.array_equal(roots := labels[labels], labels):
            labels = roots
        one, other = labels[one], labels[other]
        one, other = one[one != other], other[one != other]
    return labels
