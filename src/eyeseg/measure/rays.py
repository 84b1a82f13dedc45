"""Moves a pupil's ellipse onto the edge in the frame's own pixels.

The network knows which edge is the pupil's, but the picture knows best where that edge lies.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from eyeseg.measure.edges import lookup
from eyeseg.measure.ellipse import fit_ellipse, misses
from eyeseg.patch import Box
from eyeseg.result import Ellipse
from eyeseg.sources.frame import to_grey

RAYS = np.exp(2j * np.pi * np.arange(48) / 48)
RADII = np.linspace(0.55, 1.45, 27)  # of the samples along a ray, relative to the network's outline
BETWEEN = ((RADII[:-1] + RADII[1:]) / 2).astype(np.float32)
NEARNESS = 1 - 3 * (BETWEEN - 1) ** 2  # of two edges that are equally strong, the one nearer the network's wins

# Tuned on renders.
MIN_MINOR_PX = 5  # in a smaller pupil the blur of one side reaches the other
MAX_RADIUS_PX = 45  # a larger pupil is shrunk first, which saves time and costs no precision
BLUR = 0.028  # relative to the radius. With any less, the samples are too far apart for a sharp edge.
MIN_RAYS = 12
CREST_SAMPLES = 5  # on each side of a ray's steepest step
CREST_FLOOR = 0.35  # of the steepest step
MAX_STRAY = 0.2  # of one ray's edge from the others', relative to the radius
MAX_SCATTER = 0.03  # of the edge points about their ellipse, relative to its radius
MAX_MOVE = 0.3  # of the diameter, for a whole outline. A short arc that moves it far is some other edge.
OUTLIER = 0.02  # how far a point may be off the ellipse and still count, relative to the diameter
STIFFNESS = 0.06  # applies as far as rays are missing

SAMPLES = np.arange(len(BETWEEN))
CREST_WEIGHTS = (np.abs(SAMPLES - SAMPLES[:, None]) <= CREST_SAMPLES) / NEARNESS  # by the steepest sample


@dataclass(frozen=True, slots=True)
class PupilEdge:
    contrast: float  # the median step in grey levels across the outline
    ellipse: Ellipse | None = None  # None if the edge is too faint or ragged to improve on the network's
    arc: float = 0.0  # the share of the rays that this rests on
    scatter: float = MAX_SCATTER
    softness: float = 0.0  # the width of the edge, relative to the radius


def trace_edge(pupil: Ellipse, image: np.ndarray, box: Box, clear: np.ndarray) -> PupilEdge:
    """The ellipses are in the patch that was cut at `box`, and `clear` marks its pixels well away from the lids."""
    centre = complex(pupil.x, pupil.y)
    spokes = pupil.points(RAYS) - centre
    spokes = spokes[lookup(clear, centre + 1.2 * spokes) > 0]
    if not len(spokes):
        return PupilEdge(0)
    places = centre + spokes[:, None] * RADII
    levels = _levels(image, box, pupil, places)
    step = _median(levels[:, -4] - levels[:, 3])
    if pupil.minor * box.patch_scale < MIN_MINOR_PX or not step:
        return PupilEdge(abs(step))
    slopes = (levels[:, 1:] - levels[:, :-1]) * (NEARNESS if step > 0 else -NEARNESS)
    slopes *= _sampled(clear, places, cv2.INTER_NEAREST)[:, 1:]
    peaks = slopes.max(1)
    usual = _median(peaks)
    # A ray through a glint or a lash has a far steeper edge than the others, or one that runs the other way.
    clean = (peaks > 0.3 * abs(usual)) & (peaks < 2.5 * usual) & (slopes[:, 4:-4].min(1) > -0.6 * usual)
    if np.count_nonzero(clean) < MIN_RAYS:
        return PupilEdge(abs(step))
    slopes = slopes[clean]
    crests = np.maximum(slopes - CREST_FLOOR * peaks[clean, None], 0) * CREST_WEIGHTS[slopes.argmax(1)]
    radii = crests @ BETWEEN / crests.sum(1)
    points = (centre + spokes[clean] * radii)[np.abs(radii - _median(radii)) < MAX_STRAY]
    arc = len(points) / len(RAYS)
    ellipse = fit_ellipse(points, STIFFNESS * (1 - arc) ** 2, pupil, tolerance=OUTLIER * pupil.major)
    if not ellipse or abs(math.log(ellipse.major / pupil.major)) > MAX_MOVE * arc:
        return PupilEdge(abs(step))
    if (scatter := _median(misses(ellipse, points))) > MAX_SCATTER:
        return PupilEdge(abs(step))
    return PupilEdge(abs(step), ellipse, arc, scatter, min(abs(step) / usual * (RADII[1] - RADII[0]), 1))


def _levels(image: np.ndarray, box: Box, pupil: Ellipse, places: np.ndarray) -> np.ndarray:
    """The frame's grey at places around the pupil, which are given in the patch."""
    origin, step = box.patch_axes
    centre, radius = origin + step * complex(pupil.x, pupil.y), abs(step) * pupil.major / 2
    reach = int(1.55 * radius) + 3
    left = min(max(int(centre.real) - reach, 0), image.shape[1] - 1)
    top = min(max(int(centre.imag) - reach, 0), image.shape[0] - 1)
    grey = to_grey(image[top : top + 2 * reach + 2, left : left + 2 * reach + 2])
    shrink = 1
    while radius > MAX_RADIUS_PX * shrink and min(grey.shape) > 1:
        grey, shrink = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * shrink
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), BLUR * abs(step) * pupil.minor / 2 / shrink)
    corner = complex(left, top) + (shrink - 1) * (0.5 + 0.5j)
    return _sampled(smooth, places * (step / shrink) + (origin - corner) / shrink, cv2.INTER_LINEAR)


def _sampled(plane: np.ndarray, places: np.ndarray, method: int) -> np.ndarray:
    pairs = places.astype(np.complex64).view(np.float32).reshape(*places.shape, 2)
    return cv2.remap(plane, pairs, None, method, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _median(values: np.ndarray) -> float:
    """The upper median, without the overhead of NumPy's own."""
    return float(np.sort(values)[len(values) // 2])
