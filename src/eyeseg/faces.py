"""Says which eyes share a face, and their sides: the person's own, in a picture that is not mirrored."""

import math
from dataclasses import replace
from itertools import combinations

from eyeseg.locate import Proposal
from eyeseg.sighting import Sighting

MAX_MISMATCH = 0.55  # between where two eyes expect each other and where they are, relative to their distance
SURE_LOGIT = 2.0
MIN_SPACING = 1.5  # eye widths; any nearer, and the other eye is behind the nose


def pair_up(found: list[Sighting]) -> tuple[list[tuple[Sighting, Sighting]], list[Sighting]]:
    """The pairs as (right, left), and the eyes without a partner."""
    pairs = []
    free = dict(enumerate(found))
    costs = ((_mismatch(found[a], found[b]), a, b) for a, b in combinations(free, 2))
    for _, a, b in sorted(cost for cost in costs if cost[0] < MAX_MISMATCH):
        if a in free and b in free:
            right, left = (free.pop(b), free.pop(a)) if _is_left(found[a], found[b]) else (free.pop(a), free.pop(b))
            pairs.append((replace(right, side="right"), replace(left, side="left")))
    return pairs, list(free.values())


def with_side(seen: Sighting) -> Sighting:
    """An eye without a partner has a side only if the locator is sure that it sees the face around it."""
    if min(seen.proposal.in_face, abs(seen.proposal.left)) < SURE_LOGIT:
        return seen
    return replace(seen, side="left" if seen.proposal.left > 0 else "right")


def expected_partner(seen: Sighting, logit: float) -> Proposal | None:
    """Where the face's other eye should be."""
    box, proposal = seen.box, seen.proposal
    if proposal.in_face < 0 or abs(proposal.partner) < MIN_SPACING:
        return None
    offset = proposal.partner * proposal.box.width
    other = replace(box, x=box.x + offset.real, y=box.y + offset.imag)
    return Proposal(other, logit, proposal.in_face, -proposal.left, -proposal.partner)


def _gap(first: Sighting, second: Sighting) -> complex:
    return complex(second.box.x - first.box.x, second.box.y - first.box.y)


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
