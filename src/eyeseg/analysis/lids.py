"""How open an eye is in each frame: the aperture by which lid events are judged, and when the eye is shut."""

import math
from functools import cached_property

import numpy as np

from eyeseg.analysis.series import CLOSED, OPEN, Series
from eyeseg.analysis.signals import bridged, covering, runs, upper_envelope

MIN_CONFIDENCE = 0.5
SHUT = 0.2  # of the open aperture, as in PERCLOS's P80 criterion
HALF_OPEN = 0.5
MIN_WINK_S = 0.25  # for which one eye is shut while the other is open
MAX_FLICKER_S = 0.2  # An eye that is lost or half open for so short a time between two shut frames has stayed shut.
SPIKE, MAX_SPIKE_STEP_S = 0.25, 0.045  # Lids cannot open by this share and close again within two such steps.
# Before the lids hide an iris that looks down, it has sunk by so many eye widths, and they have followed it so far.
LOOK_S, MIN_LOOK_DOWN, MAX_LOOK_APERTURE = 0.3, 0.03, 0.7
MAX_LOOK_S = 5.0  # Eyes that stay out of sight for longer count as shut, whatever they did before.
FLANK_S, ARRIVED = 0.5, 0.85  # Lids are taken to have moved from within this time, and from this share of their level.


class Lids:
    """One eye's lids, frame by frame."""

    def __init__(self, series: Series) -> None:
        self.series, self.aperture_px = series, _apertures(series)
        self.open_px = self.open_aperture_px(slice(None))
        if series.step_s <= MAX_SPIKE_STEP_S:
            known = np.flatnonzero(~np.isnan(self.aperture_px))
            self.aperture_px[known] = _without_spikes(self.aperture_px[known], SPIKE * self.open_px)

    def open_aperture_px(self, frames: slice) -> float:
        """The median aperture of those frames in which the eye is open, or NaN."""
        aperture = self.aperture_px[frames]
        usual = aperture[(self.series.values["state"][frames] == OPEN) & (aperture > 0)]
        return float(np.median(usual)) if len(usual) else math.nan

    @cached_property
    def open(self) -> np.ndarray:
        """The frames in which the eye is plainly open."""
        return (self.series.values["state"] == OPEN) & ~(self.aperture_px <= HALF_OPEN * self.open_px)

    @cached_property
    def shut(self) -> np.ndarray:
        """The frames in which the lids are at least 80% closed, and no pupil looks out between them."""
        narrow = (self.aperture_px == 0) | (self.aperture_px <= SHUT * self.open_px)
        shut = narrow & np.isnan(self.series.values["pupil_major_px"])
        return bridged(shut, self.series.steady_s, MAX_FLICKER_S) & ~(self.open & ~narrow)

    @cached_property
    def looks_down(self) -> np.ndarray:
        """The shut frames that continue a downward look: seen from above, its lids can hide all of the eye."""
        gaze, time_s, spans = self.series.values["gaze_y"], self.series.steady_s, runs(self.shut)
        known = ~np.isnan(gaze) & ~np.isnan(self.aperture_px)
        wide = known & (self.aperture_px >= self.open_px)
        if not len(spans) or not wide.any():
            return np.zeros_like(wide)
        ahead, wide_px, looks = np.median(gaze[wide]), np.median(self.aperture_px[wide]), []
        for start, stop in spans[time_s[spans[:, 1] - 1] - time_s[spans[:, 0]] <= MAX_LOOK_S]:
            first = max(start - self.series.samples(LOOK_S), 0)
            before = first + np.flatnonzero(known[first:start])
            has_sunk = len(before) and np.median(gaze[before]) > ahead + MIN_LOOK_DOWN
            if has_sunk and np.median(self.aperture_px[before]) < MAX_LOOK_APERTURE * wide_px:
                looks.append((start, stop))
        return covering(np.array(looks, int), len(gaze))

    def with_flanks_s(self, start: int, stop: int) -> tuple[float, float]:
        """For a run of shut frames, when the lids began to close and when they were open again."""
        reach, time_s = self.series.samples(FLANK_S) + 1, self.series.steady_s
        closing, opening = self.aperture_px[start::-1][:reach], self.aperture_px[stop - 1 :][:reach]
        back, on = (int(np.argmax(flank >= ARRIVED * np.nanmax(flank, initial=0))) for flank in (closing, opening))
        return float(time_s[start - back]), float(time_s[stop - 1 + on])


def _apertures(series: Series) -> np.ndarray:
    """NaN where the eye is lost or hidden."""
    aperture, iris = series.values["aperture_px"].copy(), series.values["iris_major_px"]
    aperture[series.values["state"] == CLOSED] = 0  # What shows of an eye with no iris is its lashes.
    wide = series.seen & np.isnan(aperture)  # A lid that is out of frame is wide open.
    if 2 * wide.sum() > series.seen.sum():  # Then the apertures that were measured are mostly those of blinks.
        sizes = [np.nanpercentile(one, share) for one, share in ((aperture, 95), (iris, 50)) if (one > 0).any()]
        aperture[wide] = max(sizes, default=math.nan)
    elif (aperture > 0).any():
        aperture[wide] = np.median(aperture[aperture > 0])
    # A shut eye's lashes may pass for an opening, but not surely. So an unsure one is no wider than its neighbours.
    is_unsure = (series.values["confidence"] < MIN_CONFIDENCE) & (aperture > 0)
    unsure, sure = np.flatnonzero(is_unsure), np.flatnonzero(~is_unsure & ~np.isnan(aperture))
    if len(sure):
        aperture[unsure] = np.minimum(aperture[unsure], np.interp(unsure, sure, aperture[sure]))
    return aperture


def _without_spikes(aperture: np.ndarray, least_px: float) -> np.ndarray:
    if len(aperture) < 3:
        return aperture
    lower = -upper_envelope(-aperture, 3)
    neighbours = np.maximum(np.roll(aperture, 1), np.roll(aperture, -1))
    return np.where(aperture - neighbours > least_px, lower, aperture)
