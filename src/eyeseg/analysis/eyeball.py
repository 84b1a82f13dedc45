"""A model of the eyeball, fitted to the places and shapes of a track's pupils.

The pupil moves on a sphere, and looks flatter the further it turns from the camera (Świrski and Dodgson 2013, "A
fully-automatic, temporal approach to single camera, glint-free 3D eye model fitting"). Real pupils are not quite round,
so their own shape is fitted too. What the shapes cannot tell comes from anatomy, and the fit knows its own error.
Points are complex numbers, x + iy, in pixels.
"""

import cmath
import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eyeseg.analysis.signals import robust_sd
from eyeseg.analysis.slips import median_point

# Through the cornea, a pupil at the tilt t has the aspect cos(t / 1.11). Mathur, Gehrmann and Atchison (2013), "Pupil
# shape as viewed along the horizontal visual field", measured 1.09 to 1.15. These are traced in a schematic eye.
FLATTENING, FLATNESS_SD = 1.11, 0.08  # People, and the outlines of their pupils, differ in how flat those get.
MAJOR_GROWTH, RADIUS_GROWTH = 0.05, 0.028  # times the square of the tilt, and of its sine
MAX_SINE = 0.99
# The radius over the camera's distance. It is about 0.25 in a headset, and unknown without the focal length.
MIN_NEARNESS, NEARNESS_SD = 1e-3, 0.1
CELL = 0.1  # of the radius. The errors of pupils that lie so close together are alike, so they count as one.
MAX_FITTED = 800
MIN_SHAPE_SD, EDGE_SD_PX = 0.006, 0.2  # of a pupil's stretch, and of its axes
STEPS = 25


class Camera(NamedTuple):
    focal_length_px: float
    middle: complex  # where its axis meets the picture


class Pupils(NamedTuple):
    centre: np.ndarray
    shift: np.ndarray  # of the eyeball's centre, as when a headset slips
    stretch: np.ndarray  # the logarithm of major over minor, at twice the major axis's angle
    major_px: np.ndarray
    doubt: np.ndarray  # the factor by which its stretch is less sure than that of a pupil that is clear of the lids

    def at(self, frames: np.ndarray | slice) -> "Pupils":
        return Pupils(*(values[frames] for values in self))


class Prior(NamedTuple):
    """What anatomy says. Each value has its standard deviation."""

    centre: complex
    centre_sd_px: float
    radius_px: float
    radius_sd: float  # of its logarithm
    shape_sd: float


class _Sight(NamedTuple):
    """The lines of sight to some pupils. Each vector has its part in the picture's plane, and its depth."""

    ray: np.ndarray  # to the pupil
    ray_z: np.ndarray
    axis: np.ndarray  # to the ball's centre
    axis_z: np.ndarray
    aside: np.ndarray  # the part of the ray that is at right angles to the axis
    aside_z: np.ndarray
    apart: np.ndarray  # the length of that
    sine: np.ndarray  # of the tilt, before it is limited
    tilt: np.ndarray  # of the pupil from the ray


class Eyeball(NamedTuple):
    centre: complex
    radius_px: float  # from the centre to the pupil, at the picture's scale when the eye faces the camera
    own_stretch: complex
    nearness: float
    flatness: float  # the factor by which its pupil flattens more than most
    camera: Camera | None

    def flat_stretch(self, centre: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """The part of each pupil's stretch that comes from the view."""
        sight = self._sight(centre, shift)
        tilted = self.flatness * np.log(np.cos(sight.tilt / FLATTENING)) * _doubled(sight.aside)
        return tilted - np.log(sight.ray_z) * _doubled(sight.ray)

    def pose(self, centre: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pupil's angles, and the growth of a round pupil's unflattened axis from when it faces the camera.

        The angles are yaw + i pitch in radians, toward the picture's right and top, and NaN for a pupil off the ball.
        """
        _, _, axis, axis_z, aside, aside_z, apart, sine, tilt = self._sight(centre, shift)
        turn, near = tilt - np.arcsin(np.minimum(apart, 1)), self.nearness
        normal, normal_z = (b * np.sin(turn) / apart - a * np.cos(turn) for a, b in ((axis, aside), (axis_z, aside_z)))
        angles = np.arctan2(normal.real, -normal_z) - 1j * np.arctan2(normal.imag, np.hypot(normal.real, normal_z))
        growth = (1 + MAJOR_GROWTH * tilt**2) / (1 + near + near * normal_z / axis_z)
        return np.where(sine < MAX_SINE, angles, complex(math.nan, math.nan)), growth

    def measure(self, pupils: Pupils) -> tuple[np.ndarray, np.ndarray]:
        """Each pupil's angles, and the major axis that it would have if it faced the camera, from its area."""
        (angles, growth), flat = self.pose(pupils.centre, pupils.shift), self.flat_stretch(pupils.centre, pupils.shift)
        flattening = np.abs(flat) + abs(self.own_stretch) - np.abs(pupils.stretch)
        return angles, np.where(np.isnan(angles), math.nan, pupils.major_px * np.exp(flattening / 2) / growth)

    def _sight(self, centre: np.ndarray, shift: np.ndarray) -> _Sight:
        ball, near = self.centre + shift, self.nearness
        focal_px, middle = self.camera or (self.radius_px / near, ball)
        (ray, ray_z), (axis, axis_z) = (_direction(point - middle, focal_px) for point in (centre, ball))
        along = (ray * axis.conjugate()).real + ray_z * axis_z
        aside, aside_z = ray - along * axis, ray_z - along * axis_z
        apart = np.sqrt(_squared(aside) + aside_z**2) + 1e-12
        sine = (1 + near) / near * apart
        sine = sine / (1 + RADIUS_GROWTH * np.minimum(sine, 1) ** 2)
        return _Sight(ray, ray_z, axis, axis_z, aside, aside_z, apart, sine, np.arcsin(np.minimum(sine, MAX_SINE)))


class Fit(NamedTuple):
    ball: Eyeball
    cost: float
    radius_error: float  # as a share. All three are standard deviations.
    direction_error_deg: float  # of the usual direction
    shape_error: float


def fit_eyeball(pupils: Pupils, prior: Prior, camera: Camera | None) -> Fit:
    """The most probable model. A flat pupil may be turned either way, so the fit starts from both."""
    places = pupils.centre - pupils.shift
    usual = median_point(places)
    chosen, weights = _spread_evenly(places / (CELL * prior.radius_px))
    pupils, stretch = pupils.at(chosen), median_point(pupils.stretch)
    sine = math.sin(min(FLATTENING * math.acos(math.exp(-abs(stretch))), 1.2))
    aside = 1j * cmath.rect(prior.radius_px * sine, cmath.phase(stretch) / 2)
    least_sd = math.hypot(MIN_SHAPE_SD, EDGE_SD_PX / float(np.median(pupils.major_px)))
    problem = _Problem(pupils, weights, prior, camera, usual)
    fits = [problem.solved(start, least_sd) for start in (prior.centre, usual + aside, usual - aside)]
    sd = max(least_sd, min(fit.shape_error for fit in fits))
    best, *others = sorted((problem.solved(fit.ball.centre, sd) for fit in fits), key=lambda fit: fit.cost)
    # Another solution that is nearly as probable adds to the error.
    apart_deg = [math.degrees(abs(problem.usual_angles(fit.ball) - problem.usual_angles(best.ball))) for fit in others]
    doubts_deg = [apart * math.exp((best.cost - fit.cost) / 4) for apart, fit in zip(apart_deg, others, strict=True)]
    return best._replace(direction_error_deg=math.hypot(best.direction_error_deg, np.nan_to_num(doubts_deg).max()))


def shape_misfit(ball: Eyeball, pupils: Pupils) -> float:
    """The mean distance of the pupils' stretches from the model's."""
    return float(np.abs(_misses(ball, pupils, ball.flat_stretch(pupils.centre, pupils.shift))).mean())


def _misses(ball: Eyeball, pupils: Pupils, flat_stretch: np.ndarray) -> np.ndarray:
    return (flat_stretch + ball.own_stretch - pupils.stretch) / pupils.doubt


class _Problem:
    """The unknowns are standard deviations from the prior: the centre, radius, own stretch, flatness and nearness."""

    def __init__(
        self, pupils: Pupils, weights: np.ndarray, prior: Prior, camera: Camera | None, usual: complex
    ) -> None:
        self.pupils, self.weights, self.prior, self.camera, self.usual = pupils, weights, prior, camera, usual
        # Each step asks several times about balls that are the same, or that differ only in their own stretch.
        self._flat_stretch = lru_cache(16)(lambda ball: ball.flat_stretch(pupils.centre, pupils.shift))

    def ball(self, unknowns: np.ndarray) -> Eyeball:
        prior, (x, y, size, along, across, flat, near) = self.prior, unknowns.tolist()
        radius_px = prior.radius_px * math.exp(min(max(size * prior.radius_sd, -2), 2))
        nearness = radius_px / self.camera.focal_length_px if self.camera else MIN_NEARNESS + NEARNESS_SD * max(near, 0)
        centre, stretch = prior.centre + prior.centre_sd_px * complex(x, y), prior.shape_sd * complex(along, across)
        return Eyeball(centre, radius_px, stretch, nearness, 1 + FLATNESS_SD * flat, self.camera)

    def misses(self, unknowns: np.ndarray) -> np.ndarray:
        ball = self.ball(unknowns)
        return _misses(ball, self.pupils, self._flat_stretch(ball._replace(own_stretch=0j)))

    def usual_angles(self, ball: Eyeball) -> complex:
        return complex(ball.pose(np.array([self.usual]), np.zeros(1))[0][0])

    def cost(self, unknowns: np.ndarray, sd: float) -> float:
        """Minus twice the log probability. A miss has Cauchy's distribution, so that wrong outlines count little."""
        return float(4 * self.weights @ np.log1p(np.abs(self.misses(unknowns) / (2 * sd)) ** 2) + unknowns @ unknowns)

    def solved(self, centre: complex, sd: float) -> Fit:
        """By Gauss and Newton's method."""
        start = (centre - self.prior.centre) / self.prior.centre_sd_px
        unknowns = np.array([start.real, start.imag, 0, 0, 0, 0, 0])
        cost = self.cost(unknowns, sd)
        for _ in range(STEPS):
            misses, slopes = self.misses(unknowns), _slopes(self.misses, unknowns)
            weighted = slopes.conjugate() * self.weights / (sd**2 + np.abs(misses) ** 2 / 4)
            curvature, gradient = (
                (weighted @ slopes.T).real + np.eye(len(unknowns)),
                (weighted @ misses).real + unknowns,
            )
            step = -np.linalg.solve(curvature, gradient)
            if unknowns[-1] <= 0 and step[-1] < 0:  # No camera is further than far away.
                step = np.append(-np.linalg.solve(curvature[:-1, :-1], gradient[:-1]), 0)
            tries = (np.maximum(unknowns + step / 2**n, [-math.inf] * 6 + [0]) for n in range(6))
            better = next(((c, one) for one in tries if (c := self.cost(one, sd)) < cost - 1e-3), None)
            if not better:
                break
            cost, unknowns = better
        covariance, turns = np.linalg.inv(curvature), _slopes(lambda u: self.usual_angles(self.ball(u)), unknowns)
        error_deg = math.degrees(math.sqrt((turns.conjugate() @ covariance @ turns).real))
        radius_error = self.prior.radius_sd * math.sqrt(covariance[2, 2])
        return Fit(self.ball(unknowns), cost, radius_error, error_deg, robust_sd(self.misses(unknowns).view(float)))


def _slopes(function: Callable[[np.ndarray], np.ndarray | complex], at: np.ndarray, step: float = 1e-4) -> np.ndarray:
    here = function(at)
    return np.array([(function(at + step * unit) - here) / step for unit in np.eye(len(at))])


def _spread_evenly(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some pupils from each cell of a grid, and weights that add up to 1 in a cell that has several."""
    _, cells, counts = np.unique(places.round(), return_inverse=True, return_counts=True)
    order, each = np.argsort(cells, kind="stable"), max(MAX_FITTED // len(counts), 3)
    groups = [group[:: math.ceil(len(group) / each)] for group in np.split(order, np.cumsum(counts)[:-1])]
    return np.concatenate(groups), np.concatenate([np.full(len(one), 1 / max(len(one), 2)) for one in groups])


def _direction(offset: np.ndarray, focal_px: float) -> tuple[np.ndarray, np.ndarray]:
    inverse = 1 / np.sqrt(_squared(offset) + focal_px**2)
    return offset * inverse, focal_px * inverse


def _doubled(vector: np.ndarray) -> np.ndarray:
    """Of length 1, at twice the angle."""
    return vector**2 * (1 / (_squared(vector) + 1e-30))


def _squared(vector: np.ndarray) -> np.ndarray:
    """The square of its length."""
    return vector.real**2 + vector.imag**2
