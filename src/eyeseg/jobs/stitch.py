"""Carries the numbers of tracks and faces across a seam between two parts."""

from dataclasses import replace
from typing import NamedTuple

from eyeseg.search import SAME_EYE
from eyeseg.tracker import Memory


class Numbers(NamedTuple):
    """The recording's numbers, by a part's own."""

    tracks: dict[int, int]
    faces: dict[int, int]


def same_eyes(before: Memory, found: Memory) -> Numbers | None:
    """Pairs the eyes that the earlier part ended with and those that the later one found in its lead-in.

    None if the later one missed any, or knows less of them. It must then go on from the earlier one's memory.
    """
    numbers = Numbers({}, {})
    for number, track in before.tracks.items():
        near = (
            n for n, one in found.tracks.items() if n not in numbers.tracks and one.box.distance(track.box) < SAME_EYE
        )
        own = min(near, key=lambda n: found.tracks[n].box.distance(track.box), default=None)
        if own is None or found.tracks[own].last_frame < track.last_frame or found.tracks[own].side != track.side:
            return None
        numbers.tracks[own] = number
        face = found.tracks[own].face
        if face is not None and track.face is not None and numbers.faces.setdefault(face, track.face) != track.face:
            return None
    return numbers


def carried_on(before: Memory, numbers: Numbers, at_seam: Memory, at_end: Memory) -> tuple[Numbers, Memory]:
    """Numbers for the part's other eyes too, and its last memory in those numbers."""
    tracks, next_track = _extended(
        numbers.tracks, set(at_seam.tracks), at_seam.next_track, at_end.next_track, before.next_track
    )
    seen_faces = {track.face for track in at_seam.tracks.values() if track.face is not None}
    faces, next_face = _extended(numbers.faces, seen_faces, at_seam.next_face, at_end.next_face, before.next_face)
    renumbered = {
        tracks[own]: replace(track, face=None if track.face is None else faces[track.face])
        for own, track in at_end.tracks.items()
    }
    return Numbers(tracks, faces), Memory(dict(sorted(renumbered.items())), next_track, next_face)


def _extended(known: dict[int, int], at_seam: set[int], first: int, end: int, free: int) -> tuple[dict[int, int], int]:
    new = [*sorted(at_seam - known.keys()), *range(first, end)]
    return known | {own: free + index for index, own in enumerate(new)}, free + len(new)
