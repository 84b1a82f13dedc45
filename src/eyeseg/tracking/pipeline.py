"""The path of one frame: follow the known eyes, search for others, and measure each.

A still picture is a recording of one frame.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from eyeseg.core.image import Pixels, mean_grey
from eyeseg.core.result import Eye, Result, Side
from eyeseg.detection.detection import Detection
from eyeseg.detection.search import CLOSE_UP_LEVEL_PX, CLOSE_UP_SHARE, FINEST_LEVEL_PX, USUAL_LEVEL_PX, search
from eyeseg.errors import FrameError
from eyeseg.measure.eye import Axis, Observation, measure_eye
from eyeseg.measure.marker import marker_side_px
from eyeseg.models.loading import Model
from eyeseg.segmentation.segmenter import PatchPrediction, predict_batch, redrawn
from eyeseg.sources.headsets import Headset
from eyeseg.tracking.eye_model import vote
from eyeseg.tracking.hints import OTHER_SIDE, Hints
from eyeseg.tracking.lookahead import Lookahead
from eyeseg.tracking.observing import observe
from eyeseg.tracking.orientation import upright
from eyeseg.tracking.torsion import with_torsion
from eyeseg.tracking.tracker import MEMORY_S, Track, Tracker

SEARCH_EVERY = 30  # frames, or MEMORY_S in a slow recording
SMALL_EYE_SHARE = 0.025  # of the frame's long side. Only the finest levels show a narrower eye again.
MIN_CONFIDENCE = 0.02  # under this, the outline of an open eye is noise


class _Seen(NamedTuple):
    observation: Observation
    axis: Axis  # the corners, as the track's model places them
    wide_open: bool
    close_up: bool


class Pipeline:
    """Give it one recording's frames in order. Of a still, it keeps nothing for a next frame."""

    def __init__(self, model: Model, hints: Hints, headset: Headset | None = None, is_still: bool = False) -> None:
        self.model, self.hints, self._headset, self._is_still = model, hints, headset, is_still
        self.tracker, self._lookahead = Tracker(hints.roi), Lookahead(model)
        self._shape: tuple[int, int] | None = None
        self._searched_s = 0.0

    def step(self, image: Pixels, frame: int = 0, time_s: float | None = None, ahead: Sequence[Pixels] = ()) -> Result:
        """`ahead` holds the frames that will come next, if they have been read. It saves time, and changes nothing."""
        shape = (image.shape[0], image.shape[1])
        due = frame % SEARCH_EVERY == 0 or shape != self._shape or (time_s or 0) > self._searched_s + MEMORY_S
        if due:
            self._searched_s = time_s or 0
        if shape != self._shape:
            self._begin(shape)
        predictions = self._find(image, self._follow(image, frame, time_s, ahead), due)
        predictions = upright(predictions, self.tracker.tracks, image, self.model.segmenter, self._headset)
        self.tracker.step(predictions, frame, time_s)
        seen = {number: self._observe(number, predictions[number], image) for number in sorted(predictions)}
        for numbers in [] if self._is_still else self._strangers(seen, image):
            for old, new in zip(numbers, self.tracker.renew(numbers), strict=True):
                seen[new] = self._observe(new, predictions[old], image)
                del seen[old]
        eyes = (self._measure(number, one, image) for number, one in seen.items())
        credible = tuple(eye for eye in eyes if eye and _is_credible(eye))
        marker_px = marker_side_px(image) if self.hints.marker and due else None
        return Result(credible, shape, frame, time_s, mean_grey(image), marker_px)

    def _begin(self, shape: tuple[int, int]) -> None:
        roi = self.hints.roi
        if roi and (roi[0] >= shape[1] or roi[1] >= shape[0]):
            raise FrameError(f"the roi starts at {roi[0]},{roi[1]}, outside the frame of {shape[1]}×{shape[0]} pixels")
        self._shape = shape
        self.tracker.tracks.clear()

    def _follow(
        self, image: Pixels, frame: int, time_s: float | None, ahead: Sequence[Pixels]
    ) -> dict[int, PatchPrediction]:
        """By track, the eyes that are still where the last frame left them."""
        boxes = self.tracker.expected(frame, time_s)
        at_boxes = self._lookahead.predict(image, list(boxes.values()), ahead)
        return self.tracker.still_there(dict(zip(boxes, at_boxes, strict=True)))

    def _find(
        self, image: Pixels, followed: dict[int, PatchPrediction], search_is_due: bool
    ) -> dict[int, PatchPrediction]:
        """The frame's eyes by track. The whole frame is searched only now and then, and while an eye is missing."""
        tracker, long_side = self.tracker, max(image.shape[:2])
        if followed and not search_is_due and not tracker.misses_an_eye(followed):
            return followed
        finest_px = self._finest_level_px(long_side, search_is_due, bool(followed))
        found = search(image, self.model, self.hints.roi, finest_px, list(followed.values()))
        if self._headset:  # an eye camera shows no face
            found = [Detection(detection.proposal, detection.prediction) for detection in found]
        around = [tracker.around(detection) for detection in found]
        lost = {n: tracker.tracks[n].box for n in around if n is not None and n not in followed}
        at_boxes = predict_batch([(image, box) for box in lost.values()], self.model.segmenter, passes=1)
        followed = tracker.still_there(followed | dict(zip(lost, at_boxes, strict=True)))
        found = [detection for detection, number in zip(found, around, strict=True) if number is None]
        return tracker.adopt(found, followed, strictly=search_is_due)

    def _finest_level_px(self, long_side: int, search_is_due: bool, in_view: bool) -> int:
        """A search for missing eyes goes only as far as their size needs, and none seeks tiny eyes by a close-up."""
        share = min((track.box.width / long_side for track in self.tracker.tracks.values()), default=SMALL_EYE_SHARE)
        if share >= CLOSE_UP_SHARE and (in_view or not search_is_due):
            return USUAL_LEVEL_PX if search_is_due else CLOSE_UP_LEVEL_PX
        return FINEST_LEVEL_PX if search_is_due or share < SMALL_EYE_SHARE else USUAL_LEVEL_PX

    def _observe(self, number: int, prediction: PatchPrediction, image: Pixels) -> _Seen:
        track = self.tracker.tracks[number]
        known, close_up = track.model, prediction.box.width >= CLOSE_UP_SHARE * max(image.shape[:2])
        if self.model.baseline:
            prediction = redrawn(prediction, image, self.model.baseline)
        if prediction.shut <= 0 and prediction.hidden <= 0:
            known.rodent.add(vote(prediction.rodent))
        observation = observe(
            prediction, image, self.model, known, track.face is not None, close_up and track.last_frame > 0
        )
        wide_open = known.is_wide_open(observation)
        return _Seen(observation, known.learn(observation, close_up, follows=not self._is_still), wide_open, close_up)

    def _strangers(self, seen: dict[int, _Seen], image: Pixels) -> list[list[int]]:
        """The tracks, by face, whose eyes are now another person's."""
        people: dict[tuple[int | None, int], list[int]] = {}
        for number in seen:
            face = self.tracker.tracks[number].face
            people.setdefault((face, number if face is None else 0), []).append(number)
        return [numbers for numbers in people.values() if self._is_stranger({n: seen[n] for n in numbers}, image)]

    def _is_stranger(self, eyes: dict[int, _Seen], image: Pixels) -> bool:
        looks = {number: self.tracker.tracks[number].model.appearance for number in eyes}
        if all(look.in_doubt for look in looks.values()):
            # A close-up shows little but the lids, so they must be as open as before.
            asked = (
                looks[number].likeness(image, one.observation.axis.box, self.tracker.tracks[number].face is None)
                for number, one in eyes.items()
                if one.wide_open or (one.observation.ball.state == "open" and not one.close_up)
            )
            verdicts = [verdict for verdict in asked if verdict is not None]
            if not verdicts or sum(verdicts) < 0:
                return bool(verdicts)
        for number, look in looks.items():
            look.in_doubt = False
            if eyes[number].wide_open:
                look.keep(image, eyes[number].observation.axis)
        return False

    def _measure(self, number: int, seen: _Seen, image: Pixels) -> Eye | None:
        """None for an eye of the side that the user did not ask for."""
        track, wanted = self.tracker.tracks[number], self.hints.side
        side = self._side(track, image.shape[1])
        if side and wanted and side != wanted:
            return None
        identity = number, track.face, side or wanted
        eye = measure_eye(seen.observation, seen.axis, track.model.gaze_source, image, self.model.calibration, identity)
        return with_torsion(eye, seen.observation, track.model, image) if self.hints.torsion else eye

    def _side(self, track: Track, frame_width: int) -> Side | None:
        if self._headset:
            return self._headset.sides[0 if track.box.x < frame_width / 2 else -1]
        return OTHER_SIDE[track.side] if track.side and self.hints.mirrored else track.side


def _is_credible(eye: Eye) -> bool:
    if eye.state == "hidden":  # without a face around it, nothing says that there is an eye
        return eye.face is not None
    return eye.state != "open" or eye.confidence >= MIN_CONFIDENCE


def measure_still(image: Pixels, model: Model, hints: Hints, frame: int = 0, time_s: float | None = None) -> Result:
    still = replace(hints, torsion=False) if hints.torsion else hints
    return Pipeline(model, still, is_still=True).step(image, frame, time_s)
