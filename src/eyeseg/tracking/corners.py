"""An eye's corners as a steady frame of reference.

The segmenter's corners wander by several pixels with the gaze and the lids. The skin beside them can be followed to a
small fraction of a pixel, but does not say where the corners are. So the skin carries each corner from frame to frame,
with no delay, and a Kalman filter learns from the segmenter where on the skin the corner lies.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from eyeseg.core.resampling import pyramid_down
from eyeseg.measure.eye import Axis, Observation
from eyeseg.measure.skin import MIN_PLACES, align_skin, skin_template

# Correlations with a template.
MATCHED = 0.75
FRESH = 0.9  # under this, the skin looks so different that a new template is taken
RIGID = 0.98  # under this, a lid may have moved the skin, so one corner alone does not move a close-up
CUT_FROM, CUT_LOSS, CUT_RATIO = 0.8, 0.05, 4  # a fall so sudden may be a cut in the film
# Lengths are in half widths of the eye, and variances in that of the segmenter's corner in one frame.
SLIP = 0.5  # of a face's movement, the variance added is the square of this times its length
DRIFT_VARIANCE, RENEWED_VARIANCE, LOST_VARIANCE = 1e-5, 3e-4, 3e-3
SETTLED_VARIANCE = 0.05  # from this on, the skin is trusted over the segmenter
MAX_OFFSET = 0.2  # of a corner from its template's
JUMP, MAX_ASTRAY = 0.5, 3  # a corner so far off for so many frames means that the camera has moved
SLACK, CREEP = 0.1, 0.01  # how far the lids may pull a close-up's corner, and the share of that which stays each frame
UNREST_FADES = 0.01


@dataclass
class Corner:
    """Places are in the frame's pixels."""

    end: int  # -1 or 1
    skin: complex  # where the template's corner lies
    offset: complex = 0j  # from there to the eye's corner
    variance: float = math.inf
    template: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.complex128))
    correlation: float = 0.0  # in the last frame
    may_be_cut: bool = False  # whether it fell suddenly there
    is_rigid: bool = False  # whether the skin kept its shape into it
    astray: int = 0  # frames in a row in which the segmenter's corner lay far off
    unrest: float = 0.0  # how far the skin has lately moved in a frame

    @property
    def place(self) -> complex:
        return self.skin + self.offset

    def align(self, grey: np.ndarray, to_pixels: Axis, half: complex, seen: complex) -> complex | None:
        """Moves with the skin, and returns the shift. None if the skin is not found."""
        found, correlation = 0j, 0.0
        if len(self.template):
            found, correlation = align_skin(self.template, grey, to_pixels.at(self.skin), to_pixels.half * half)
            if correlation < FRESH:  # the head may have moved far
                other = align_skin(self.template, grey, to_pixels.at(seen - self.offset), to_pixels.half * half)
                found, correlation = other if other[1] > correlation else (found, correlation)
        sudden = 1 - correlation > max(CUT_LOSS, CUT_RATIO * (1 - self.correlation))
        self.is_rigid = min(correlation, self.correlation) >= RIGID
        self.may_be_cut, self.correlation = sudden and self.correlation > CUT_FROM, correlation
        if correlation < MATCHED:
            return None
        shift = to_pixels.inverse.at(found) - self.skin
        self.skin += shift
        self.unrest += UNREST_FADES * (abs(shift) - self.unrest)
        return shift

    def learn(self, seen: complex, half_px: float, shift: complex | None, close_up: bool) -> None:
        """A face moves freely. A close-up's camera is mostly fixed to the head, and surely so if it shows no skin."""
        is_settled = self.correlation >= MATCHED and self.variance < SETTLED_VARIANCE
        self.astray = self.astray + 1 if abs(seen - self.place) > JUMP * half_px and not is_settled else 0
        if (shift is None and not close_up) or self.astray >= MAX_ASTRAY:
            self.variance = math.inf
        elif self.astray:
            return
        elif shift is None:
            self.variance += LOST_VARIANCE if len(self.template) and self.correlation < MATCHED else DRIFT_VARIANCE
        else:
            self.variance += DRIFT_VARIANCE + RENEWED_VARIANCE * (self.correlation < FRESH)
            self.variance += 0 if close_up else (SLIP * abs(shift) / half_px) ** 2
        self.variance = gain = 1 - 1 / (1 + self.variance)
        self.offset += gain * (seen - self.place)


@dataclass
class Corners:
    axis: Axis
    ends: list[Corner]

    @classmethod
    def at(cls, axis: Axis) -> "Corners":
        return cls(axis, [Corner(end, axis.at(end)) for end in (-1, 1)])

    @property
    def may_be_cut(self) -> bool:
        return any(corner.may_be_cut for corner in self.ends)

    def follow(self, seen: Observation, wide_open: bool, close_up: bool) -> Axis:
        """The corners in this frame. They are learned only from frames in which the lids are as open as usual."""
        origin, step = seen.prediction.axes
        grey, to_pixels = pyramid_down(seen.prediction.grey), Axis(origin, 2 * step).inverse
        before, half = self.axis, self.axis.half
        calmer = int(self.ends[1].unrest < self.ends[0].unrest)
        shifts = [corner.align(grey, to_pixels, half, seen.axis.at(corner.end)) for corner in self.ends]
        for corner, own, other in zip(self.ends, shifts, shifts[::-1], strict=True):
            if close_up and own is not None and other is None and not corner.is_rigid:
                corner.offset -= own
        if close_up and None in shifts and not any(corner.is_rigid for corner in self.ends):
            shifts = [None, None]
        for corner, own, other in zip(self.ends, shifts, shifts[::-1], strict=True):
            if own is None and other is not None:
                corner.skin += other
            if wide_open:
                corner.learn(seen.axis.at(corner.end), abs(half), own, close_up)
        first, second = (corner.place for corner in self.ends)
        self.axis = Axis((first + second) / 2, (second - first) / 2)
        if close_up:
            shift = shifts[1 - calmer] if shifts[calmer] is None else shifts[calmer]
            self._hold(Axis(before.middle + (shift or 0), half), wide_open)
        if wide_open:
            self._renew(grey, to_pixels, seen.components.label_map)
        elif None in shifts and (not close_up or self.axis.distance(seen.axis) > JUMP):
            return seen.axis
        return self.axis

    def _hold(self, held: Axis, wide_open: bool) -> None:
        """The lids pull the skin along, mostly at the outer corner. So a close-up moves with its calmer corner."""
        share = max(CREEP, *(corner.variance for corner in self.ends), 1 - SLACK / max(held.distance(self.axis), SLACK))
        self.axis = held.toward(self.axis, share) if wide_open else held

    def _renew(self, grey: np.ndarray, to_pixels: Axis, label_map: np.ndarray) -> None:
        half = self.axis.half
        for corner in self.ends:
            if corner.correlation < FRESH or abs(corner.offset) > MAX_OFFSET * abs(half):
                corner.skin, corner.offset = corner.place, 0j
                template = skin_template(grey, label_map, to_pixels.at(corner.skin), to_pixels.half * half, corner.end)
                corner.template = template if len(template) >= MIN_PLACES else template[:0]
