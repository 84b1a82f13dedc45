"""Says which eye of this frame is which eye of the frames before. It runs no network."""

import math
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import product

from eyeseg.core.geometry import OrientedBox
from eyeseg.core.result import Side
from eyeseg.detection.detection import Detection
from eyeseg.detection.search import SAME_EYE, SURE_SCORE, Roi, holds
from eyeseg.segmentation.segmenter import PatchPrediction
from eyeseg.tracking.eye_model import EyeModel

MEMORY_S = 2.0  # how long a missing eye keeps its number
MEMORY_FRAMES = 60  # the same, where frames have no times
MAX_JUMP = 2.5  # eye widths that an eye may have moved while it was missing
MAX_GROWTH = 0.6  # as a logarithm. A patch that swells or shrinks by more has slid onto a hand, or into the eye.
KEEP_LOGIT = 1.5  # of the segmenter, to go on following an eye
SURE_LOGIT = 3.0  # the same, when a fresh search does not find that eye


@dataclass
class Track:
    box: OrientedBox
    found_width: float  # when a search last saw it
    last_frame: int = 0
    last_time_s: float | None = None
    face: int | None = None
    side: Side | None = None
    model: EyeModel = field(default_factory=EyeModel)


@dataclass(frozen=True)
class TrackerState:
    """What a tracker knows between two frames. A track's last frame counts from the next one, so is negative."""

    tracks: dict[int, Track]
    next_track: int = 0
    next_face: int = 0


class Tracker:
    def __init__(self, roi: Roi | None = None) -> None:
        self.tracks: dict[int, Track] = {}
        self._roi = roi
        self._next_track = self._next_face = 0

    def expected(self, frame: int, time_s: float | None) -> dict[int, OrientedBox]:
        """Where the last frame's eyes should be in this one. Tracks that have been missing for long are ended."""
        self.tracks = {n: track for n, track in self.tracks.items() if _is_recent(track, frame, time_s)}
        return {number: track.box for number, track in self.tracks.items() if track.last_frame == frame - 1}

    def step(self, predictions: dict[int, PatchPrediction], frame: int, time_s: float | None) -> None:
        """Moves the tracks to where this frame shows their eyes."""
        for number, prediction in predictions.items():
            track = self.tracks[number]
            if track.last_frame < frame - 1:
                track.model.appearance.doubt()
            track.box, track.last_frame, track.last_time_s = prediction.next_box, frame, time_s

    def renew(self, numbers: list[int]) -> list[int]:
        """Gives new tracks, and a new face, to eyes that have turned out to be another person's."""
        face = self.tracks[numbers[0]].face
        eyes = [self.tracks.pop(number) for number in numbers]
        if face is not None:
            self.tracks = {number: track for number, track in self.tracks.items() if track.face != face}
            face, self._next_face = self._next_face, self._next_face + 1
        return [self._add(replace(eye, found_width=eye.box.width, face=face, model=EyeModel())) for eye in eyes]

    def _add(self, track: Track) -> int:
        self.tracks[self._next_track] = track
        self._next_track += 1
        return self._next_track - 1

    def state(self, next_frame: int) -> TrackerState:
        tracks = {n: replace(track, last_frame=track.last_frame - next_frame) for n, track in self.tracks.items()}
        return TrackerState(deepcopy(tracks), self._next_track, self._next_face)

    def restore(self, state: TrackerState, next_frame: int) -> None:
        self.tracks = {
            n: replace(one, last_frame=one.last_frame + next_frame) for n, one in deepcopy(state.tracks).items()
        }
        self._next_track, self._next_face = state.next_track, state.next_face

    def still_there(self, predictions: dict[int, PatchPrediction]) -> dict[int, PatchPrediction]:
        """Of the patches at the expected places, those with their eye. Of two tracks on one eye, the older keeps it."""
        kept: dict[int, PatchPrediction] = {}
        for number, prediction in predictions.items():
            box = prediction.eye_box
            alone = all(box.distance(other.eye_box) > SAME_EYE for other in kept.values())
            same_size = _is_same_size(box, self.tracks[number])
            if prediction.objectness > KEEP_LOGIT and alone and same_size and holds(self._roi, box):
                kept[number] = prediction
        return kept

    def misses_an_eye(self, followed: dict[int, PatchPrediction]) -> bool:
        """A track whose place another one has taken is not missed: it is the same eye, under a new number."""
        return any(
            all(track.box.distance(prediction.eye_box) > SAME_EYE for prediction in followed.values())
            for number, track in self.tracks.items()
            if number not in followed
        )

    def around(self, detection: Detection) -> int | None:
        """The track of an eye of which this lone detection is a worse view: its pupil, or its lashes in a blink."""
        for number, track in self.tracks.items():
            smaller = detection.box.width < track.box.width and not _is_same_size(detection.box, track)
            vague = track.model.corners and detection.score < SURE_SCORE and not detection.box.is_like(track.box)
            if (smaller or vague) and detection.face is None and detection.box.distance(track.box) < 0.5:
                return number
        return None

    def adopt(
        self, found: list[Detection], followed: dict[int, PatchPrediction], strictly: bool
    ) -> dict[int, PatchPrediction]:
        """The frame's eyes by track: every detection, and the followed eyes that the search missed."""
        keep_logit = SURE_LOGIT if strictly else KEEP_LOGIT
        numbers = self._match(found, followed)
        predictions = {
            number: prediction
            for number, prediction in followed.items()
            if prediction.objectness > keep_logit
            and all(prediction.eye_box.distance(detection.box) >= SAME_EYE for detection in found)
        }
        for index, detection in enumerate(found):
            if index not in numbers:
                numbers[index] = self._add(Track(detection.box, detection.box.width))
            number, track = numbers[index], self.tracks[numbers[index]]
            if not _is_same_size(detection.box, track):  # the patch had slid into the eye, so it has learned nothing
                track.model = EyeModel()
            track.found_width = detection.box.width
            stays = number in followed and followed[number].eye_box.is_like(detection.box)  # a move would add noise
            predictions[number] = followed[number] if stays else detection.prediction
        for face in dict.fromkeys(detection.face for detection in found if detection.face is not None):
            members = [
                (self.tracks[numbers[i]], detection) for i, detection in enumerate(found) if detection.face == face
            ]
            known = [track.face for track, _ in members if track.face is not None]
            if len(members) == 2 or not known:  # one eye alone is too little to change a side
                face_number = known[0] if known else self._next_face
                self._next_face += not known
                for track, detection in members:
                    track.face, track.side = face_number, detection.side
        return predictions

    def _match(self, found: list[Detection], followed: dict[int, PatchPrediction]) -> dict[int, int]:
        """Track numbers by detection, nearest first. Eyes that are in view come before missing ones."""
        pairs = []
        for (index, detection), (number, track) in product(enumerate(found), self.tracks.items()):
            box, reach = (followed[number].eye_box, SAME_EYE) if number in followed else (track.box, MAX_JUMP)
            possible = number in followed or _is_same_size(detection.box, track)
            opposite = track.side and detection.side and track.side != detection.side
            if (distance := detection.box.distance(box)) < reach and possible and not opposite:
                pairs.append((number not in followed, distance, index, number))
        numbers: dict[int, int] = {}
        for *_, index, number in sorted(pairs):
            if index not in numbers and number not in numbers.values():
                numbers[index] = number
        return numbers


def _is_same_size(box: OrientedBox, track: Track) -> bool:
    return abs(math.log(box.width / track.found_width)) < MAX_GROWTH


def _is_recent(track: Track, frame: int, time_s: float | None) -> bool:
    if time_s is None or track.last_time_s is None:
        return frame - track.last_frame <= MEMORY_FRAMES
    return frame - track.last_frame == 1 or time_s - track.last_time_s <= MEMORY_S
