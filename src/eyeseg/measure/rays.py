"""Moves a pupil's ellipse onto the edge in the pixels themselves.

The network knows which edge is the pupil's, but the picture knows best where that edge lies.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from eyeseg.measure.edges import lookup
from eyeseg.measure.ellipse import fit_ellipse, misses
from eyeseg.result import Ellipse

RAYS = np.exp(2j * np.pi * np.arange(40) / 40)
RADII = np.linspace(0.5, 1.5, 21)  # of the samples along a ray, relative to the network's outline
BETWEEN = ((RADII[:-1] + RADII[1:]) / 2).astype(np.float32)
NEARNESS = 1 - 3 * (BETWEEN - 1) ** 2  # of two edges that are equally strong, the one nearer the network's wins

# Tuned on renders.
MIN_MINOR_PX = 5  # in a smaller pupil the blur of one side reaches the other
MIN_RAYS = 10
CREST_SAMPLES = 4  # on each side of a ray's steepest step
MAX_STRAY = 0.2  # of one ray's edge from the others', relative to the radius
MAX_SCATTER = 0.035  # of the edge points about their ellipse, relative to its radius
STIFFNESS = 0.12  # applies as far as rays are missing

SAMPLES = np.arange(len(BETWEEN))
CREST_WEIGHTS = (np.abs(SAMPLES - SAMPLES[:, None]) <= CREST_SAMPLES) / NEARNESS  # by the steepest sample


@dataclass(frozen=True, slots=True)
class PupilEdge:
    contrast: float  # the median step in grey levels across the outline
    ellipse: Ellipse | None  # None if the edge is too faint or ragged to improve on the network's


def trace_edge(pupil: Ellipse, grey: np.ndarray, clear: np.ndarray) -> PupilEdge:
    """`clear` marks the pixels that are well away from the lids."""
    centre = complex(pupil.x, pupil.y)
    spokes = pupil.points(RAYS) - centre
    spokes = spokes[lookup(clear, centre + 1.25 * spokes) > 0]
    if not len(spokes):
        return PupilEdge(0, None)
    places = (centre + spokes[:, None] * RADII).astype(np.complex64).view(np.float32).reshape(len(spokes), -1, 2)
    levels = cv2.remap(grey.astype(np.float32), places, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
    step = _median(levels[:, 17] - levels[:, 3])
    if pupil.minor < MIN_MINOR_PX or not step:
        return PupilEdge(abs(step), None)
    slopes = (levels[:, 1:] - levels[:, :-1]) * (NEARNESS if step > 0 else -NEARNESS)
    slopes *= cv2.remap(clear, places, None, cv2.INTER_NEAREST)[:, 1:]  # type: ignore[call-overload]
    peaks = slopes.max(1)
    usual = _median(peaks)
    # A ray through a glint or a lash has a far steeper edge than the others, or one that runs the other way.
    clean = (peaks > 0.3 * abs(usual)) & (peaks < 2 * usual) & (slopes.min(1) > -0.6 * usual)
    if np.count_nonzero(clean) < max(MIN_RAYS, 0.4 * len(spokes)):
        return PupilEdge(abs(step), None)
    slopes = slopes[clean]
    crests = np.maximum(slopes - 0.5 * peaks[clean, None], 0) * CREST_WEIGHTS[slopes.argmax(1)]
    radii = crests @ BETWEEN / crests.sum(1)
    points = (centre + spokes[clean] * radii)[np.abs(radii - _median(radii)) < MAX_STRAY]
    ellipse = fit_ellipse(points, STIFFNESS * (1 - len(points) / len(RAYS)) ** 2)
    sharp = ellipse and _median(misses(ellipse, points)) < MAX_SCATTER
    return PupilEdge(abs(step), ellipse if sharp else None)


def _median(values: np.ndarray) -> float:
    """The upper median, without the overhead of NumPy's own."""
    return float(np.sort(values)[len(values) // 2])
