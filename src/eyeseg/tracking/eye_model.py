"""What stays constant about one tracked eye, learned as the recording goes."""

from dataclasses import dataclass, field

from eyeseg.measure.completion import LIKELY_PROBABILITY
from eyeseg.measure.ellipse_fit import JitEllipse, mapped, stretch_of, with_stretch
from eyeseg.measure.eye import Axis, GazeSource, Observation
from eyeseg.measure.state import Eyeball
from eyeseg.measure.torsion import IrisStrip
from eyeseg.tracking.appearance import Appearance
from eyeseg.tracking.corners import Corners
from eyeseg.tracking.estimates import RunningMean, RunningMedian
from eyeseg.tracking.pupil_shapes import PupilShapes

MAX_VOTE = 4.0  # of one frame's logit
WIDE_OPEN = 0.8  # of the usual aperture
MIN_IRIS_VISIBLE, MIN_IRIS_IOU = 0.5, 0.84
# The probabilities from which a pupil is a steadier source of gaze than the iris.
CLOSE_UP_PROBABILITY, SMALL_EYE_PROBABILITY = 0.5, 0.9
# The share of such pupils at which a track takes its gaze from the pupil, and from the iris again.
TO_PUPIL, TO_IRIS = 0.8, 0.5


@dataclass
class EyeModel:
    corners: Corners | None = None
    aperture: RunningMedian = field(default_factory=RunningMedian)  # while it is open, in half widths of the eye
    iris: RunningMedian = field(default_factory=RunningMedian)  # its major axis, in the same unit
    iris_iou: RunningMean = field(default_factory=lambda: RunningMean(1000))  # as the segmenter expects it
    pupil_shapes: PupilShapes = field(default_factory=PupilShapes)
    last_pupil: JitEllipse | None = None  # the last likely one, in the eye's coordinates
    rodent: RunningMean = field(default_factory=lambda: RunningMean(1000))  # of the segmenter's logits
    upside_down: RunningMean = field(default_factory=lambda: RunningMean(1000))
    good_pupils: RunningMean = field(default_factory=lambda: RunningMean(1000))
    gaze_source: GazeSource = "iris"
    was_wide_open: bool = False  # in the last frame
    appearance: Appearance = field(default_factory=Appearance)
    first_iris: IrisStrip | None = None  # from which torsion counts

    @property
    def is_rodent(self) -> bool:
        return self.rodent.value > 0

    @property
    def has_limbus(self) -> bool:
        """A rodent's lies under the lids. In some infrared cameras it is so faint that the segmenter only guesses."""
        return not self.is_rodent and (not self.iris_iou.count or self.iris_iou.value >= MIN_IRIS_IOU)

    @property
    def iris_px(self) -> float | None:
        return self.iris.value * abs(self.corners.axis.half) if self.corners and self.iris.value else None

    def expected_pupil(self, centre: complex | None) -> JitEllipse | None:
        """The last likely pupil in the frame's pixels, with the shape that it has had at this centre."""
        if not self.corners or not self.last_pupil:
            return None
        axis, last = self.corners.axis, self.last_pupil
        stretch = self.pupil_shapes.at(last.centre if centre is None else axis.inverse.at(centre))
        return mapped(last if stretch is None else with_stretch(last, stretch), *axis)

    def is_narrow(self, aperture_px: float, axis: Axis) -> bool:
        return aperture_px < WIDE_OPEN * (self.aperture.value or 0) * abs(
            (self.corners.axis if self.corners else axis).half
        )

    def is_wide_open(self, seen: Observation) -> bool:
        return seen.ball.state == "open" and not self.is_narrow(seen.aperture_px, seen.axis)

    def learn(self, seen: Observation, close_up: bool, follows: bool = True) -> Axis:
        """Takes in one frame, and returns the eye's corners there. Unless it `follows` them, it keeps no skin."""
        if self.corners and (seen.axis.half / self.corners.axis.half).real < 0:  # the eye has been turned over
            self.corners, self.pupil_shapes, self.last_pupil = None, PupilShapes(), None
        ball, wide_open = seen.ball, self.is_wide_open(seen)
        if wide_open and follows and not self.corners:
            self.corners = Corners.at(seen.axis)
        axis = self.corners.follow(seen, wide_open, close_up) if self.corners else seen.axis
        # A blink also changes the skin suddenly, so only a change between two open frames may be a cut.
        if self.corners and self.corners.may_be_cut and self.was_wide_open and ball.state == "open":
            self.appearance.doubt()
        self.was_wide_open = wide_open
        if ball.state == "open" and seen.aperture_px > 0:  # which it is not where it is NaN
            self.aperture.add(seen.aperture_px / abs(axis.half))
        patch = axis.inverse.then(Axis(*seen.prediction.axes))
        if ball.pupil and (ball.pupil_probability or 0) >= LIKELY_PROBABILITY:
            self.last_pupil = mapped(ball.pupil.ellipse, *patch)
            if (pupil := seen.own_pupil) and pupil.probability >= LIKELY_PROBABILITY:
                stretch = stretch_of(mapped(pupil.fit.ellipse, *patch))
                self.pupil_shapes.add(self.last_pupil.centre, stretch, pupil.edge_arc)
        if wide_open and close_up and ball.pupil and (own := seen.own_iris) and own.visible >= MIN_IRIS_VISIBLE:
            self.iris.add(own.ellipse.major * abs(patch.half))
        if wide_open or not self.good_pupils.count:
            self._choose_gaze_source(seen.ball, CLOSE_UP_PROBABILITY if close_up else SMALL_EYE_PROBABILITY)
        return axis

    def _choose_gaze_source(self, ball: Eyeball, good_probability: float) -> None:
        if ball.pupil or ball.iris:
            self.good_pupils.add(not ball.iris or (ball.pupil_probability or 0) >= good_probability)
            needed = TO_IRIS if self.gaze_source == "pupil" else TO_PUPIL
            self.gaze_source = "pupil" if self.is_rodent or self.good_pupils.value > needed else "iris"


def vote(logit: float) -> float:
    return min(max(logit, -MAX_VOTE), MAX_VOTE)
