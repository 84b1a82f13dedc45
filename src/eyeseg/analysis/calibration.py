"""Maps a track's gaze to the user's own coordinates, from targets that were looked at, and says how well that works.

Places are complex numbers, x + iy.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeseg.analysis.slips import NOWHERE, median_point
from eyeseg.errors import InputError
from eyeseg.sources.time_tables import read_columns

MAX_TARGETS = 1000
REACTION_S, MAX_REACTION = 0.4, 0.5  # The eye gets so long to reach a target, but at most this share of its time.
MIN_SAMPLES = 3
MIN_PLACES, QUADRATIC_PLACES = 4, 8  # of targets that differ
MIN_SPREAD = 0.05  # of the targets across their longest extent, as a share of that
MISSED_ERRORS, MISSED_SPAN = 4, 0.05  # A target was not looked at if it is off by both, of the others' error and span.
MAX_ERROR = 0.05  # of the span
MAX_BEYOND = 2.0  # Places further from the targets' middle than so many times the outermost are not mapped.
# Shares of a fit's largest singular value: under the first a term is left out, and over the second none is near that.
MIN_SINGULAR, PLAIN_SINGULAR = 1e-3, 1e-2
UNIT = r"(?:[ _.(\[/-]+.*|px|mm|cm|deg|°)?"
NAMES = {
    "onset": re.compile(rf"(?:target[ _.-]?)?(?:onset|start)(?:time)?{UNIT}"),
    "offset": re.compile(rf"(?:target[ _.-]?)?(?:offset|end|stop)(?:time)?{UNIT}"),
    **{axis: re.compile(rf"(?:(?:target|pos|position)[ _.-]?)?{axis}(?:pos)?{UNIT}") for axis in "xy"},
}


class Targets(NamedTuple):
    onset_s: Sequence[float]
    offset_s: Sequence[float]
    x: Sequence[float]
    y: Sequence[float]
    in_degrees: bool = False

    @property
    def places(self) -> np.ndarray:
        return np.array(self.x) + 1j * np.array(self.y)

    def checked(self) -> "Targets":
        """Raises a ValueError whose message says what they have that is wrong."""
        if not np.isfinite(self[:4]).all():
            raise ValueError("has a cell without a number")
        if (backward := np.less_equal(self.offset_s, self.onset_s)).any():
            raise ValueError(f"has an offset that is not after its onset, for target {backward.argmax() + 1}")
        if not _covers_a_plane(self.places):
            raise ValueError(f"needs targets at {MIN_PLACES} or more places, which must not lie on one line")
        return self


class Calibration(NamedTuple):
    places: np.ndarray  # in each frame
    left_out: np.ndarray  # for each target, where the map that was fitted without its place puts the eye
    excluded: list[str | None]  # for each target, why it was not used
    errors: np.ndarray  # of those that were
    span: float

    @property
    def is_poor(self) -> bool:
        return bool(self.errors.mean() > MAX_ERROR * self.span)


def read_targets(path: Path) -> Targets:
    names, columns = read_columns(path, NAMES, ("onset", "offset"), MAX_TARGETS)
    in_degrees = all(re.search("deg|°", name) for name in names[2:])
    try:
        return Targets(*(column.tolist() for column in columns), in_degrees).checked()  # type: ignore[call-arg]
    except ValueError as error:
        raise InputError(path, str(error)) from error


def at_targets(time_s: np.ndarray, signal: np.ndarray, targets: Targets) -> np.ndarray:
    """The signal's median while each is looked at, or NaN."""
    onset_s, offset_s = np.array(targets[:2])
    starts = time_s.searchsorted(onset_s + np.minimum(REACTION_S, MAX_REACTION * (offset_s - onset_s)))
    looks = (signal[start:stop] for start, stop in np.stack([starts, time_s.searchsorted(offset_s)], 1))
    return np.array([median_point(one) if (~np.isnan(one)).sum() >= MIN_SAMPLES else NOWHERE for one in looks])


def calibrate(time_s: np.ndarray, signals: Sequence[np.ndarray], targets: Targets) -> Calibration | str:
    """With the signal and the polynomial that best predict targets that are left out; or why there is no map."""
    wanted, looks = targets.places, [at_targets(time_s, signal, targets) for signal in signals]
    seen = used = ~np.isnan(looks[0])
    if not _covers_a_plane(wanted[used]) or not np.ptp(np.abs(looks[0][used] - looks[0][used][0])):
        return f"the eye was measured at only {seen.sum()} of the {len(seen)} targets. Check that their times are right"
    span = 2 * float(np.abs(wanted - wanted.mean()).max())

    def best(used: np.ndarray) -> tuple[float, int, int, np.ndarray]:
        degrees = (1, 2) if len(np.unique(wanted[used])) >= QUADRATIC_PLACES else (1,)
        tries = [(n, d, _left_out(looks[n], wanted, used, d)) for n in range(len(looks)) for d in degrees]
        return min(((np.abs(at - wanted)[used].mean(), n, d, at) for n, d, at in tries), key=lambda one: one[0])

    error, choice, degree, left_out = best(used)
    while len(np.unique(wanted[used])) > MIN_PLACES + 2 and used.sum() > 0.8 * seen.sum():
        worst = np.argsort(-np.where(used, np.abs(left_out - wanted), 0))[:3]  # It also spoils its neighbours.
        fits = [(best(rest), one, rest) for one in worst if _covers_a_plane(wanted[rest := _without(used, one)])]
        fit, one, rest = min(fits, key=lambda found: found[0][0], default=((error, 0, 0, left_out), 0, used))
        if rest is used or abs(fit[3][one] - wanted[one]) < max(MISSED_ERRORS * fit[0], MISSED_SPAN * span):
            break
        (error, choice, degree, left_out), used = fit, rest
    places = _mapped(looks[choice][used], wanted[used], degree, signals[choice])
    is_near = np.abs(signals[choice] - looks[choice][used].mean()) <= MAX_BEYOND * _reach(looks[choice][used])
    excluded = [None if ok else "not_looked_at" if shown else "no_gaze" for ok, shown in zip(used, seen, strict=True)]
    return Calibration(np.where(is_near, places, NOWHERE), left_out, excluded, np.abs(left_out - wanted)[used], span)


def degrees_gain(time_s: np.ndarray, turn_deg: np.ndarray, targets: Targets, found: Calibration) -> float:
    """The factor by which the measured angles between targets exceed their true ones."""
    used = np.array([not reason for reason in found.excluded])
    looks, wanted = at_targets(time_s, turn_deg, targets)[used], targets.places[used]
    return float(np.std(looks) / np.std(wanted))


def _without(used: np.ndarray, one: int) -> np.ndarray:
    return used & (np.arange(len(used)) != one)


def _left_out(looks: np.ndarray, wanted: np.ndarray, used: np.ndarray, degree: int) -> np.ndarray:
    """A place that was shown several times is left out altogether."""
    places, numbers = np.unique(wanted, return_inverse=True)
    terms = _terms(looks, looks[used], degree)
    fitted = np.where(used[:, None], terms, 0)
    # Each place's share of the normal equations is taken from their sum, since a fit for each would take long.
    shares = np.zeros((len(places), terms.shape[1], terms.shape[1] + 2))
    np.add.at(shares, numbers, fitted[:, :, None] * np.column_stack([fitted, wanted.real, wanted.imag])[:, None])
    rest = shares.sum(0) - shares
    squares = np.linalg.eigvalsh(rest[..., :-2])  # of the singular values
    is_plain = squares[:, 0] > PLAIN_SINGULAR**2 * squares[:, -1]
    weights = np.zeros((len(places), terms.shape[1]), complex)
    weights[is_plain] = np.linalg.solve(rest[is_plain, :, :-2], rest[is_plain, :, -2:]) @ np.array([1, 1j])
    found = (terms * weights[numbers]).sum(1)
    for place in places[~is_plain]:  # Without it, the others may leave a term open, as those of a cross do.
        here = wanted == place
        found[here] = _mapped(looks[used & ~here], wanted[used & ~here], degree, looks[here])
    return found


def _mapped(looks: np.ndarray, wanted: np.ndarray, degree: int, signal: np.ndarray) -> np.ndarray:
    return _terms(signal, looks, degree) @ np.linalg.lstsq(_terms(looks, looks, degree), wanted, MIN_SINGULAR)[0]


def _terms(points: np.ndarray, looks: np.ndarray, degree: int) -> np.ndarray:
    """Of a polynomial, at points that are scaled as the looks are."""
    near = (points - looks.mean()) / _reach(looks)
    return np.stack([near.real**i * near.imag**j for i in range(degree + 1) for j in range(degree + 1 - i)], 1)


def _reach(places: np.ndarray) -> float:
    return float(np.abs(places - places.mean()).max()) or math.inf


def _covers_a_plane(places: np.ndarray) -> bool:
    if len(places := np.unique(places)) < MIN_PLACES:
        return False
    long, short = np.linalg.svd((places - places.mean()).view(float).reshape(-1, 2), compute_uv=False)
    return bool(short >= MIN_SPREAD * long)
