"""The iris's turn about the line of sight, from its texture.

The ring between pupil and limbus is unrolled into a strip, and the strip is matched with an earlier one by
cross-correlation, as in Otero-Millan's OpenIris. The pupil's ellipse undoes the foreshortening. The match also allows
for small errors in that ellipse, which would otherwise pass for torsion.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eyeseg.core.filters import blurred, gaussian_kernel
from eyeseg.core.geometry import resample
from eyeseg.core.image import Pixels, colourless, to_grey
from eyeseg.core.resampling import sampled
from eyeseg.core.result import Ellipse

# Chosen on renders, and on real irises that were turned by known angles.
RINGS, SPOKES, WINDOW_PX = 14, 256, 144
INNER, OUTER = 0.12, 0.8  # of the way from the pupil's edge to the limbus
MIN_RING_PX, MIN_IRIS_PX = 6, 40  # the ring's width, and the iris's diameter
# The texture lies between these blurs, in spokes and rings. The coarse one stays in its ring, since what changes only
# from ring to ring would match at any turn.
FINE, COARSE = (1.2, 0.7), (4.0, 0.1)
BLOT_SDS = 3.5  # A place that stands out more is a glint or a lash.
MAX_TORSION_DEG = 25
MIN_SHARED, MIN_CORRELATION, MAX_RIVAL = 0.15, 0.6, 0.85  # of the strip; and the next peak's share of the highest
ERROR_SDS = np.array([1, 0.02, 0.02, 0.01, 0.01, 0.03])  # of the turn, the centre, the stretch and the radius
NEIGHBOURS = 8  # So many samples of the strip have about the same error.
STEPS, PASSES = 4, 2
EDGE_BLUR, MIN_CLEAR = (3.0, 1.0), 0.87  # Beside what covers the iris, its shadow or its halo still shows.

SOFTEN = gaussian_kernel(0.7)
SPOKE = 2 * math.pi / SPOKES
AROUND = np.exp(1j * SPOKE * np.arange(SPOKES))
PADDING = 4 * round(COARSE[0])


@dataclass
class IrisStrip:
    texture: np.ndarray  # for each ring and spoke, with a standard deviation of 1
    weight: np.ndarray  # 0 where something covers the iris, and else 1
    pupil_share: float  # of the iris's diameter
    iris_px: float

    @property
    def radii(self) -> np.ndarray:
        return _radii(self.pupil_share)


class Torsion(NamedTuple):
    angle_deg: float | None  # None if the match is unsure
    correlation: float


def unroll_iris(
    image: Pixels, pupil: Ellipse, iris_px: float, opening: np.ndarray, axes: tuple[complex, complex]
) -> IrisStrip | None:
    """None if too little shows. `opening` is a mask whose pixel z lies at origin + step × z in the image."""
    if iris_px < MIN_IRIS_PX or iris_px - pupil.major < 2 * MIN_RING_PX:
        return None
    axis, centre = cmath.rect(1, math.radians(pupil.angle)), complex(pupil.x, pupil.y)

    def foreshortened(point: np.ndarray) -> np.ndarray:
        local = point / axis
        return axis * (local.real + 1j * local.imag * pupil.minor / pupil.major) * iris_px / 2

    middle, ring = (WINDOW_PX - 1) / 2, _radii(pupil.major / iris_px) * AROUND
    across, down, corner = foreshortened(np.array([1 / middle, 1j / middle, -1 - 1j])) + np.array([0, 0, centre])
    to_image = np.array([[across.real, down.real, corner.real], [across.imag, down.imag, corner.imag]])
    window = to_grey(resample(colourless(image), to_image, WINDOW_PX, WINDOW_PX)).astype(np.float32)
    levels = np.log(sampled(blurred(window, SOFTEN, SOFTEN), middle * (ring + 1 + 1j)) + 8)
    shown = sampled((opening > 0).astype(np.float32), (centre + foreshortened(ring) - axes[0]) / axes[1]) > 0.99
    if shown.mean() < MIN_SHARED:
        return None
    texture = _band_pass(levels, shown)
    blots = (np.abs(texture) > BLOT_SDS * 1.48 * np.median(np.abs(texture[shown]))) & shown
    shown &= _blurred(blots.astype(np.float32), (1.5, 1)) < 0.05
    texture = _band_pass(levels, shown)
    shown &= _blurred(shown.astype(np.float32), EDGE_BLUR) > MIN_CLEAR
    if shown.mean() < MIN_SHARED:
        return None
    return IrisStrip(texture / (texture[shown].std() + 1e-6), shown.astype(np.float32), pupil.major / iris_px, iris_px)


def match_strips(first: IrisStrip, now: IrisStrip) -> Torsion:
    """By how much `now` is turned from `first`, from +x toward +y."""
    coarse = _best_shift(first, now)
    if coarse is None:
        return Torsion(None, 0.0)
    radii, places = now.radii, np.arange(SPOKES) + PADDING + 1j * np.arange(RINGS)[:, None]
    # How each of the unknowns moves a place: outward, + i times around.
    moves = np.broadcast_arrays(1j * radii, 1 / AROUND, 1j / AROUND, radii / AROUND**2, 1j * radii / AROUND**2, 1)
    around, outward = np.imag(moves) / radii / SPOKE, np.real(moves) / (radii[1] - radii[0])
    planes = _wrapped(np.roll(np.dstack([now.texture, now.weight]), -coarse, 1))
    first_slopes, unknowns = np.gradient(first.texture), np.zeros(len(ERROR_SDS))
    slopes = (first_slopes[1] * around + first_slopes[0] * outward).reshape(len(unknowns), -1)
    for _ in range(STEPS):
        moved = sampled(planes, places + np.tensordot(unknowns, around + 1j * outward, 1))
        texture, weight = moved[..., 0].ravel(), ((moved[..., 1] > 0.99) * first.weight).ravel()
        misses = first.texture.ravel() - texture
        variance = (weight @ misses**2 + 1e-6) / (weight.sum() + 1e-6)
        weighted = slopes * weight / (variance + misses**2 / 2) / NEIGHBOURS
        curvature = weighted @ slopes.T + np.diag(ERROR_SDS**-2.0)
        unknowns += np.linalg.solve(curvature, weighted @ misses - unknowns / ERROR_SDS**2)
    # A smooth iris would pass for sure by its shadows and halos, which do not turn. Those have gentle slopes.
    one, other = (np.ravel(np.gradient(own.reshape(RINGS, -1), axis=1)) * weight for own in (first.texture, texture))
    correlation = max(float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-6)), 0.0)
    is_sure = correlation >= MIN_CORRELATION and weight.mean() >= MIN_SHARED
    return Torsion(math.degrees(coarse * SPOKE + unknowns[0]) if is_sure else None, correlation)


def _best_shift(first: IrisStrip, now: IrisStrip) -> int | None:
    """In whole spokes, by normalised cross-correlation. None unless one shift within the range stands out."""
    one, other = (np.fft.rfft([s.texture * s.weight, s.texture**2 * s.weight, s.weight]) for s in (first, now))
    products, ones, others = np.fft.irfft((one[[0, 1, 2]].conjugate() * other[[0, 2, 1]]).sum(1))
    reach = round(math.radians(MAX_TORSION_DEG) / SPOKE) + 1
    correlations = np.roll(products / np.sqrt(np.maximum(ones * others, 1)), reach)[: 2 * reach + 1]
    inner, best = correlations[1:-1], int(correlations.argmax())
    peaks = np.sort(inner[(inner > correlations[:-2]) & (inner >= correlations[2:])])
    has_rival = len(peaks) > 1 and peaks[-2] > MAX_RIVAL * peaks[-1]
    return None if has_rival or best in (0, 2 * reach) else best - reach


def _radii(pupil_share: float) -> np.ndarray:
    return pupil_share + (1 - pupil_share) * np.linspace(INNER, OUTER, RINGS)[:, None]


def _wrapped(strip: np.ndarray) -> np.ndarray:
    return np.hstack([strip[:, -PADDING:], strip, strip[:, :PADDING]])


def _blurred(strip: np.ndarray, sigmas: tuple[float, float]) -> np.ndarray:
    return blurred(_wrapped(strip), *map(gaussian_kernel, sigmas))[:, PADDING:-PADDING]


def _band_pass(levels: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """From the places that show alone."""
    weight = shown.astype(np.float32)
    fine, coarse = (_blurred(weight, blur) + 1e-6 for blur in (FINE, COARSE))
    for _ in range(PASSES):  # One pass leaves a steep shadow at the edge of a lid.
        levels = levels - _blurred(levels * weight, COARSE) / coarse
    return _blurred(levels * weight, FINE) / fine
