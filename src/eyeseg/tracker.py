"""Follows eyes from frame to frame. A still picture is a recording of one frame."""

import math
from dataclasses import dataclass, replace
from itertools import product
from numbers import Integral

from eyeseg.errors import FrameError
from eyeseg.measure import measure
from eyeseg.model import Model
from eyeseg.patch import Box
from eyeseg.refiner import SecondLook
from eyeseg.result import Result, Side
from eyeseg.search import SAME_EYE, Roi, holds, search
from eyeseg.sighting import Sighting
from eyeseg.sources.frame import Pixels
from eyeseg.sources.rigs import Rig
from eyeseg.view import View, look_at_each, redrawn, turned_to

SEARCH_EVERY = 30  # frames, or MEMORY_S in a slow recording
MEMORY_S = 2.0  # how long a hidden eye keeps its number
MEMORY_FRAMES = 60  # the same, where frames have no times
MAX_JUMP = 2.5  # eye widths that an eye may have moved while it was hidden
MAX_GROWTH = 0.6  # as a logarithm. A patch that swells or shrinks by more has slid onto a hand, or into the eye.
KEEP_LOGIT = 1.5  # of the segmenter, to go on following an eye
SURE_LOGIT = 3.0  # the same, when a fresh search does not find that eye
MIN_CONFIDENCE = 0.02  # under this, the outline of an open eye is noise
OTHER_SIDE: dict[Side, Side] = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Hints:
    """What a user knows better than the locator."""

    roi: Roi | None = None
    side: Side | None = None
    mirrored: bool = False

    def __post_init__(self) -> None:
        if self.side not in (None, *OTHER_SIDE):
            raise ValueError(f"side must be 'left' or 'right', not {self.side!r}")
        roi = (0, 0, 1, 1) if self.roi is None else self.roi
        if len(roi) != 4 or not all(isinstance(n, Integral) for n in roi) or min(roi[:2]) < 0 or min(roi[2:]) < 1:
            raise ValueError("roi must be X,Y,W,H in whole pixels, with X and Y from 0 and W and H from 1")


@dataclass
class Track:
    box: Box
    found_width: float  # when a search last saw it
    last_frame: int = 0
    last_time_s: float | None = None
    face: int | None = None
    side: Side | None = None


@dataclass(frozen=True)
class Memory:
    """What a tracker knows between two frames. A track's last frame counts from the next one, so is negative."""

    tracks: dict[int, Track]
    next_track: int = 0
    next_face: int = 0


class Tracker:
    def __init__(self, model: Model, hints: Hints, rig: Rig | None = None) -> None:
        self._model, self._hints, self._rig = model, hints, rig
        self._tracks: dict[int, Track] = {}
        self._next_track = self._next_face = 0
        self._shape: tuple[int, int] | None = None
        self._searched_s = 0.0

    def step(self, image: Pixels, frame: int = 0, time_s: float | None = None) -> Result:
        shape = (image.shape[0], image.shape[1])
        afresh = frame % SEARCH_EVERY == 0 or shape != self._shape or (time_s or 0) > self._searched_s + MEMORY_S
        if afresh:
            self._searched_s = time_s or 0
        if shape != self._shape:
            self._begin(shape)
        self._tracks = {n: track for n, track in self._tracks.items() if _is_recent(track, frame, time_s)}
        views = self._follow(image, frame)
        if afresh or not views or len(views) < len(self._tracks):
            lost_px = min((track.box.width for track in self._tracks.values()), default=max(shape))
            found = search(image, self._model, self._hints.roi, thorough=afresh or lost_px < 0.025 * max(shape))
            if self._rig:
                found = [Sighting(seen.proposal, seen.view) for seen in found]  # an eye camera shows no face
            views = self._adopt(found, views, SURE_LOGIT if afresh else KEEP_LOGIT)
        eyes, refiner = [], self._model.refiner
        for number, view in sorted(self._righted(views, image).items()):
            track = self._tracks[number]
            track.box = view.next_box
            track.last_frame, track.last_time_s = frame, time_s
            side = OTHER_SIDE[track.side] if track.side and self._hints.mirrored else track.side
            if self._rig:
                side = self._rig.sides[0 if track.box.x < shape[1] / 2 else -1]
            if self._hints.side in (None, side) or side is None:
                drawn = redrawn(view, image, self._model.outliner) if self._model.outliner else view
                again = SecondLook(refiner, image, track.face is not None) if refiner else None
                eyes.append(measure(drawn, image, again, number, track.face, side or self._hints.side))
        return Result(
            tuple(e for e in eyes if e.state != "open" or e.confidence >= MIN_CONFIDENCE), shape, frame, time_s
        )

    def memory(self, next_frame: int) -> Memory:
        tracks = {n: replace(track, last_frame=track.last_frame - next_frame) for n, track in self._tracks.items()}
        return Memory(tracks, self._next_track, self._next_face)

    def recall(self, memory: Memory, next_frame: int) -> None:
        self._tracks = {n: replace(one, last_frame=one.last_frame + next_frame) for n, one in memory.tracks.items()}
        self._next_track, self._next_face = memory.next_track, memory.next_face

    def _begin(self, shape: tuple[int, int]) -> None:
        roi = self._hints.roi
        if roi and (roi[0] >= shape[1] or roi[1] >= shape[0]):
            raise FrameError(f"the roi starts at {roi[0]},{roi[1]}, outside the frame of {shape[1]}×{shape[0]} pixels")
        self._shape, self._tracks = shape, {}

    def _follow(self, image: Pixels, frame: int) -> dict[int, View]:
        """The eyes that are still where the last frame left them. Of two tracks on one eye, the older keeps it."""
        views: dict[int, View] = {}
        boxes = {number: track.box for number, track in self._tracks.items() if track.last_frame == frame - 1}
        for number, view in zip(boxes, look_at_each(image, list(boxes.values()), self._model.segmenter), strict=True):
            alone = all(view.eye_box.distance(other.eye_box) > SAME_EYE for other in views.values())
            same_size = abs(math.log(view.eye_box.width / self._tracks[number].found_width)) < MAX_GROWTH
            if view.present > KEEP_LOGIT and alone and same_size and holds(self._hints.roi, view.eye_box):
                views[number] = view
        return views

    def _righted(self, views: dict[int, View], image: Pixels) -> dict[int, View]:
        """Turns patches so that the upper lid is above, where more is known of that than one patch shows."""
        middles = {(self._tracks[n].face, self._tracks[n].side): view.eye_box for n, view in views.items()}
        righted = {}
        for number, view in views.items():
            track = self._tracks[number]
            right, left = middles.get((track.face, "right")), middles.get((track.face, "left"))
            if self._rig:
                view = turned_to(math.pi * self._rig.upside_down, view, image, self._model.segmenter)
            elif right and left:
                view = turned_to(math.atan2(left.y - right.y, left.x - right.x), view, image, self._model.segmenter)
            elif math.cos(view.box.roll - track.box.roll) < 0 and view.upside_down > -SURE_LOGIT:
                view = turned_to(track.box.roll, view, image, self._model.segmenter)
            righted[number] = view
        return righted

    def _adopt(self, found: list[Sighting], followed: dict[int, View], keep_logit: float) -> dict[int, View]:
        """The frame's views by track: every sighting, and the followed eyes that the search missed."""
        numbers = self._match(found, followed)
        views = {
            number: view
            for number, view in followed.items()
            if view.present > keep_logit and all(view.eye_box.distance(seen.box) >= SAME_EYE for seen in found)
        }
        for index, seen in enumerate(found):
            if index not in numbers:
                numbers[index] = self._next_track
                self._next_track += 1
            number = numbers[index]
            self._tracks.setdefault(number, Track(seen.box, seen.box.width)).found_width = seen.box.width
            views[number] = _steadier(followed[number], seen.view) if number in followed else seen.view
        for face in dict.fromkeys(seen.face for seen in found if seen.face is not None):
            members = [(self._tracks[numbers[i]], seen) for i, seen in enumerate(found) if seen.face == face]
            known = [track.face for track, _ in members if track.face is not None]
            if len(members) == 2 or not known:  # one eye alone is too little to change a side
                face_number = known[0] if known else self._next_face
                self._next_face += not known
                for track, seen in members:
                    track.face, track.side = face_number, seen.side
        return views

    def _match(self, found: list[Sighting], followed: dict[int, View]) -> dict[int, int]:
        """Track numbers by sighting, nearest first. Eyes that are in view come before hidden ones."""
        pairs = []
        for (index, seen), (number, track) in product(enumerate(found), self._tracks.items()):
            box, reach = (followed[number].eye_box, SAME_EYE) if number in followed else (track.box, MAX_JUMP)
            opposite = track.side and seen.side and track.side != seen.side
            if (distance := seen.box.distance(box)) < reach and not opposite:
                pairs.append((number not in followed, distance, index, number))
        numbers: dict[int, int] = {}
        for *_, index, number in sorted(pairs):
            if index not in numbers and number not in numbers.values():
                numbers[index] = number
        return numbers


def _steadier(followed: View, fresh: View) -> View:
    """A patch that moves adds noise. So it stays, unless it is misplaced, or a shut eye left it upside down."""
    righted = followed.upside_down > SURE_LOGIT and fresh.upside_down < -SURE_LOGIT
    return followed if followed.eye_box.is_like(fresh.eye_box) and not righted else fresh


def _is_recent(track: Track, frame: int, time_s: float | None) -> bool:
    if time_s is None or track.last_time_s is None:
        return frame - track.last_frame <= MEMORY_FRAMES
    return frame - track.last_frame == 1 or time_s - track.last_time_s <= MEMORY_S
