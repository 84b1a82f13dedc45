"""Carries tracks across the boundary between two chunks of a recording.

A chunk learns its eyes anew in a few warm-up frames, so that chunks can be measured at the same time. That is good
enough if it comes to nearly the same model of each eye as the chunk before it.
"""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from eyeseg.detection.search import SAME_EYE
from eyeseg.measure.eye import Axis
from eyeseg.tracking.eye_model import EyeModel
from eyeseg.tracking.tracker import Track, TrackerState

MAX_CORNERS_APART = 0.3  # in half widths of the eye
MAX_IRISES_APART = 0.04  # as a logarithm


class Numbers(NamedTuple):
    """The recording's numbers, by a chunk's own."""

    tracks: dict[int, int]
    faces: dict[int, int]


def same_eyes(before: TrackerState, found: TrackerState) -> Numbers | None:
    """Pairs the eyes that the earlier chunk ended with and those that the later one found in its warm-up frames.

    None if the later one missed any, or knows less of them. It must then go on from the earlier one's state.
    """
    numbers = Numbers({}, {})
    for number, track in before.tracks.items():
        apart = {n: one.box.distance(track.box) for n, one in found.tracks.items() if n not in numbers.tracks}
        own = min((n for n in apart if apart[n] < SAME_EYE), key=apart.__getitem__, default=None)
        if own is None or not _knows(found.tracks[own], track):
            return None
        numbers.tracks[own] = number
        face = found.tracks[own].face
        if face is not None and track.face is not None and numbers.faces.setdefault(face, track.face) != track.face:
            return None
    return numbers


def _knows(later: Track, earlier: Track) -> bool:
    same_way_up = math.cos(later.box.roll - earlier.box.roll) > 0
    same_eye = later.last_frame >= earlier.last_frame and later.side == earlier.side
    return same_eye and same_way_up and _agrees(later.model, earlier.model)


def _agrees(later: EyeModel, earlier: EyeModel) -> bool:
    if earlier.corners and not (
        later.corners and earlier.corners.axis.distance(later.corners.axis) < MAX_CORNERS_APART
    ):
        return False
    if earlier.iris_px and not (later.iris_px and abs(math.log(later.iris_px / earlier.iris_px)) < MAX_IRISES_APART):
        return False
    if earlier.first_iris and not (
        later.first_iris and np.array_equal(later.first_iris.texture, earlier.first_iris.texture)
    ):
        return False
    settled = ((model.gaze_source, model.is_rodent, model.appearance.in_doubt) for model in (later, earlier))
    return len(set(settled)) == 1


def with_irises(found: TrackerState, known: TrackerState) -> TrackerState:
    """The eyes of some warm-up frames, with the sizes that were known of the irises in those places.

    An iris that is seen from aside looks larger or smaller with the gaze, so a few frames do not settle its size.
    """
    tracks = dict(found.tracks)
    for (number, track), earlier in product(found.tracks.items(), known.tracks.values()):
        own, old = track.model, earlier.model
        if not (own.corners and old.corners and own.iris.value and old.iris.value):
            continue
        if old.corners.axis.distance(own.corners.axis) < MAX_CORNERS_APART:
            iris = old.iris.scaled(abs(old.corners.axis.half / own.corners.axis.half))
            tracks[number] = replace(track, model=replace(own, iris=iris))
    return replace(found, tracks=tracks)


def corner_steps(before: TrackerState, found: TrackerState, numbers: Numbers) -> dict[int, tuple[Axis, Axis]]:
    """By the later chunk's track, the eye's corners at the boundary: as it has them, and as the earlier one had."""
    pairs = {
        own: (found.tracks[own].model.corners, before.tracks[n].model.corners) for own, n in numbers.tracks.items()
    }
    return {own: (new.axis, old.axis) for own, (new, old) in pairs.items() if new and old and new.axis != old.axis}


def carried_on(
    before: TrackerState, numbers: Numbers, at_boundary: TrackerState, at_end: TrackerState
) -> tuple[Numbers, TrackerState]:
    """Numbers for the chunk's other eyes too, and its last state in those numbers."""
    new_tracks, new_faces = (
        range(at_boundary.next_track, at_end.next_track),
        range(at_boundary.next_face, at_end.next_face),
    )
    seen_faces = {track.face for track in at_boundary.tracks.values() if track.face is not None}
    tracks, next_track = _extended(numbers.tracks, {*at_boundary.tracks, *new_tracks}, before.next_track)
    faces, next_face = _extended(numbers.faces, {*seen_faces, *new_faces}, before.next_face)
    renumbered = {
        tracks[own]: replace(track, face=None if track.face is None else faces[track.face])
        for own, track in at_end.tracks.items()
    }
    return Numbers(tracks, faces), TrackerState(dict(sorted(renumbered.items())), next_track, next_face)


def _extended(known: dict[int, int], used: set[int], free: int) -> tuple[dict[int, int], int]:
    new = sorted(used - known.keys())
    return known | {own: free + index for index, own in enumerate(new)}, free + len(new)
