"""Says which eyes share a face, and their sides."""

import math
from itertools import combinations

from eyeseg.result import Side
from eyeseg.search import Sighting

Face = dict[Side, int]  # indices of sightings

MAX_MISMATCH = 0.55  # between where two eyes expect each other and where they are, relative to their distance
SURE_LOGIT = 2.0
LONE_EYE_SHARE = 0.2  # of the frame's long side. A larger eye without a partner is a close-up, of unknown side.


def group_faces(found: list[Sighting], long_side: int) -> list[Face]:
    """Sides are the person's own, in a picture that is not mirrored."""
    faces: list[Face] = []
    free = set(range(len(found)))
    costs = sorted((_mismatch(found[a], found[b]), a, b) for a, b in combinations(range(len(found)), 2))
    for cost, a, b in costs:
        if cost < MAX_MISMATCH and {a, b} <= free:
            free -= {a, b}
            faces.append({"left": a, "right": b} if _is_left(found[a], found[b]) else {"left": b, "right": a})
    for index in free:
        proposal = found[index].proposal
        if min(proposal.in_face, abs(proposal.left)) > SURE_LOGIT and proposal.box.width < LONE_EYE_SHARE * long_side:
            faces.append({"left" if proposal.left > 0 else "right": index})
    return sorted(faces, key=lambda face: min(face.values()))


def _gap(first: Sighting, second: Sighting) -> complex:
    return complex(second.view.eye_box.x - first.view.eye_box.x, second.view.eye_box.y - first.view.eye_box.y)


def _mismatch(first: Sighting, second: Sighting) -> float:
    a, b = first.proposal, second.proposal
    gap = _gap(first, second)
    if a.in_face + b.in_face < 0 or not gap or abs(math.log(a.box.width / b.box.width)) > 0.8:
        return math.inf
    return (abs(a.partner * a.box.width - gap) + abs(b.partner * b.box.width + gap)) / (2 * abs(gap))


def _is_left(first: Sighting, second: Sighting) -> bool:
    """Most faces are upright, with the left eye on the picture's right, so it takes clear signs to say otherwise."""
    gap = _gap(second, first)
    return first.proposal.left - second.proposal.left + SURE_LOGIT * gap.real / abs(gap) > 0
