"""Follows eyes from frame to frame. A still picture is a recording of one frame."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from eyeseg.faces import group_faces
from eyeseg.measure import measure
from eyeseg.model import Model
from eyeseg.patch import Box
from eyeseg.result import Result, Side
from eyeseg.search import SAME_EYE, Roi, Sighting, search
from eyeseg.view import View, look

SEARCH_EVERY = 30  # frames
MEMORY_S = 2.0  # how long a hidden eye keeps its number
MEMORY_FRAMES = 60  # the same, where frames have no times
MAX_JUMP = 2.5  # eye widths that an eye may have moved while it was hidden
KEEP_LOGIT = 0.0
SETTLED_MISFIT = 0.45  # under this the patch stays put, so that its movement adds no noise to a steady eye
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
        if self.roi is not None and (len(self.roi) != 4 or min(self.roi[:2]) < 0 or min(self.roi[2:]) < 1):
            raise ValueError("roi must be X,Y,W,H in whole pixels, with X and Y from 0 and W and H from 1")


@dataclass
class Track:
    number: int
    box: Box
    last_frame: int = 0
    last_time_s: float | None = None
    face: int | None = None
    side: Side | None = None


class Tracker:
    def __init__(self, model: Model, hints: Hints) -> None:
        self._model, self._hints = model, hints
        self._tracks: dict[int, Track] = {}
        self._numbers, self._faces = count(), count()
        self._shape: tuple[int, int] | None = None

    def step(self, image: np.ndarray, frame: int = 0, time_s: float | None = None) -> Result:
        shape = (image.shape[0], image.shape[1])
        afresh = frame % SEARCH_EVERY == 0 or shape != self._shape
        if shape != self._shape:
            self._begin(shape)
        self._tracks = {n: track for n, track in self._tracks.items() if _is_recent(track, frame, time_s)}
        views = self._follow(image, frame)
        if afresh or not views or len(views) < len(self._tracks):
            lost_px = min((track.box.width for track in self._tracks.values()), default=max(shape))
            found = search(image, self._model, self._hints.roi, thorough=afresh or lost_px < 0.025 * max(shape))
            self._adopt(found, views, max(shape))
        eyes = []
        for number, view in sorted(views.items()):
            track = self._tracks[number]
            track.box = view.box if view.misfit < SETTLED_MISFIT else view.eye_box
            track.last_frame, track.last_time_s = frame, time_s
            side = OTHER_SIDE[track.side] if track.side and self._hints.mirrored else track.side
            if self._hints.side in (None, side) or side is None:
                eyes.append(measure(view, shape, number, track.face, side or self._hints.side))
        return Result(tuple(eyes), shape, frame, time_s)

    def _begin(self, shape: tuple[int, int]) -> None:
        roi = self._hints.roi
        if roi and (roi[0] >= shape[1] or roi[1] >= shape[0]):
            raise RoiError(f"the roi starts at {roi[0]},{roi[1]}, outside the frame of {shape[1]}×{shape[0]} pixels")
        self._shape, self._tracks = shape, {}

    def _follow(self, image: np.ndarray, frame: int) -> dict[int, View]:
        """The eyes that are still where the last frame left them. Of two tracks on one eye, the older keeps it."""
        views: dict[int, View] = {}
        for number, track in self._tracks.items():
            if track.last_frame == frame - 1:
                view = look(image, track.box, self._model.segmenter)
                alone = all(view.eye_box.distance(other.eye_box) > SAME_EYE for other in views.values())
                if view.present > KEEP_LOGIT and alone and self._in_roi(view.eye_box):
                    views[number] = view
        return views

    def _in_roi(self, box: Box) -> bool:
        roi = self._hints.roi
        return not roi or (0 <= box.x - roi[0] < roi[2] and 0 <= box.y - roi[1] < roi[3])

    def _adopt(self, found: list[Sighting], views: dict[int, View], long_side: int) -> None:
        """Gives each sighting its old track or a new one, and puts its view in `views`."""
        faces = group_faces(found, long_side if not self._hints.roi else 0)
        sides = {index: side for face in faces for side, index in face.items()}
        owners: dict[int, Track] = {}
        pairs = []
        for index, seen in enumerate(found):
            for number, track in self._tracks.items():
                distance = seen.view.eye_box.distance(views[number].eye_box if number in views else track.box)
                same_side = track.side is not None and track.side == sides.get(index)
                if distance < (SAME_EYE if number in views else MAX_JUMP) and (
                    number in views or same_side or not (track.side and index in sides)
                ):
                    pairs.append((number not in views, distance, index, number))
        taken = set()
        for *_, index, number in sorted(pairs):
            if index not in owners and number not in taken:
                owners[index] = self._tracks[number]
                taken.add(number)
        for index, seen in enumerate(found):
            if index not in owners:
                number = next(self._numbers)
                owners[index] = self._tracks[number] = Track(number, seen.view.box)
            followed = views.get(owners[index].number)
            if followed is None or followed.present < seen.view.present - 2:
                views[owners[index].number] = seen.view
        for face in faces:
            known = [owners[index].face for index in face.values() if owners[index].face is not None]
            face_number = known[0] if known else next(self._faces)
            for side, index in face.items():
                if len(face) == 2 or owners[index].side is None:
                    owners[index].face, owners[index].side = face_number, side


class RoiError(ValueError):
    """The region of interest misses the frame."""


def _is_recent(track: Track, frame: int, time_s: float | None) -> bool:
    if time_s is None or track.last_time_s is None:
        return frame - track.last_frame <= MEMORY_FRAMES
    return frame - track.last_frame == 1 or time_s - track.last_time_s <= MEMORY_S
