"""Finds the eyes of a frame: the locator proposes, and the segmenter confirms."""

import math
from collections.abc import Iterable

from eyeseg.errors import FrameError
from eyeseg.faces import expected_partner, pair_up, with_side, with_sides
from eyeseg.locate import LEVELS_PX, MIN_LOGIT, Proposal, propose
from eyeseg.model import Model
from eyeseg.patch import Box
from eyeseg.sighting import Sighting
from eyeseg.sources.frame import Pixels
from eyeseg.view import look_upright

Roi = tuple[int, int, int, int]

# Thresholds on `Sighting.evidence`, chosen on the held-out subjects and scenes of the training data.
MIN_EVIDENCE = 3.0
PAIR_EVIDENCE = 6.0  # the mean of a face's two eyes
LONE_EVIDENCE, LONE_SHARE = 3.0, 0.6  # for an eye of this share of the frame's long side, or more
SMALLNESS_COST = 3.0  # for each factor of e below that, as there are more places to see a small eye by chance
SHUT_COST = 1.5  # more again if no iris shows, as any dark line looks like a shut eye
SURE_EVIDENCE = 10.0
OUTCLASSED = 4.0  # a lone eye with this much less than the frame's best is a fold, a nostril or an ear

SAME_EYE = 0.75  # eyes' middles are never closer than this, in eye widths
FACE_REACH = 3.5  # from an eye to the mouth, in eye widths
OWN_MARK = 3.2  # in eye widths. So near both of its eyes, the mark of a small face is on the large one.
FAINT_LOGIT = 1.5
MIN_EYE_PX = 5
MAX_EYES = 1000
CLOSE_UP_SHARE = 0.22  # an eye's width, of the frame's long side
FILLING_SHARE = 0.6  # such an eye leaves no room for another
USUAL_LEVEL_PX = 320
ROOMY_PX = 9  # eyes narrower than this in a level suggest still smaller ones, as in a group photo


def search(image: Pixels, model: Model, roi: Roi | None = None, thorough: bool = True) -> list[Sighting]:
    """The eyes from left to right. Unless `thorough`, eyes under about 2% of the frame's long side are not sought."""
    x, y, width, height = roi or (0, 0, image.shape[1], image.shape[0])
    window = image[y : y + height, x : x + width]
    long_side = max(window.shape[:2])
    found: list[Sighting] = []
    faint: list[Proposal] = []
    for level_px, proposals, small_faces in propose(window, model.locator):
        if sum(proposal.logit >= FAINT_LOGIT for proposal in proposals) > MAX_EYES:
            raise FrameError(f"seems to show more than {MAX_EYES} eyes, which is the limit. Divide it, or give --roi")
        is_coarsest = level_px == LEVELS_PX[0]
        for proposal in (one.shifted(x, y) for one in proposals) if roi else proposals:
            # The next level will place so small an eye better, which spares the segmenter a second pass.
            if proposal.logit < FAINT_LOGIT or (is_coarsest and proposal.box.width * level_px < ROOMY_PX * long_side):
                faint.append(proposal)
            else:
                found = _consider(found, proposal, image, model)
        share = min((seen.box.width / long_side for seen in found if seen.evidence > SURE_EVIDENCE), default=0)
        if share > FILLING_SHARE or (share > CLOSE_UP_SHARE and not is_coarsest):
            break
        if level_px >= USUAL_LEVEL_PX and (not thorough or share * level_px > ROOMY_PX):
            break
        if share and not is_coarsest and _are_all(found, faint, (mark + complex(x, y) for mark in small_faces)):
            break
    for proposal in sorted(faint, key=lambda proposal: -proposal.logit):
        if not _is_beside(found, proposal):
            found = _consider(found, proposal, image, model)
    for seen in pair_up(found)[1]:
        other = expected_partner(seen, MIN_LOGIT)
        if other and holds((x, y, window.shape[1], window.shape[0]), other.box):
            found = _consider(found, other, image, model)
    if roi and not found:  # the user says that an eye is here
        box = Box(x + (window.shape[1] - 1) / 2, y + (window.shape[0] - 1) / 2, 0.8 * long_side)
        found = _consider(found, Proposal(box, LONE_EVIDENCE), image, model)
    return _accepted([seen for seen in found if holds(roi, seen.box)], long_side, image, model)


def _are_all(found: list[Sighting], faint: list[Proposal], small_faces: Iterable[complex]) -> bool:
    """Whether these are whole faces, and nothing else looks at all like an eye or a face."""
    pairs, lone = pair_up(found)
    return (
        not lone
        and all(seen.evidence > SURE_EVIDENCE for seen in found)
        and all(_is_beside(found, proposal) for proposal in faint)
        and all(any(_lies_on(pair, mark) for pair in pairs) for mark in small_faces)
    )


def _lies_on(face: tuple[Sighting, Sighting], point: complex) -> bool:
    return all(abs(point - complex(seen.box.x, seen.box.y)) < OWN_MARK * seen.box.width for seen in face)


def _is_beside(found: list[Sighting], proposal: Proposal) -> bool:
    """Near a sure eye, a faint one is a brow, a nostril or a mouth, and not worth the segmenter's time."""
    return any(seen.evidence >= SURE_EVIDENCE and seen.box.distance(proposal.box) <= FACE_REACH for seen in found)


def holds(roi: Roi | None, box: Box) -> bool:
    return not roi or (0 <= box.x - roi[0] < roi[2] and 0 <= box.y - roi[1] < roi[3])


def _consider(found: list[Sighting], proposal: Proposal, image: Pixels, model: Model) -> list[Sighting]:
    """The sightings, with this proposal if it is confirmed and no better one has its place."""
    for index, seen in enumerate(found):
        if seen.box.is_like(proposal.box):  # the same eye at a finer level, which sees less of its face
            wiser = max(seen.proposal, proposal, key=lambda one: one.in_face)
            merged = wiser._replace(logit=max(proposal.logit, seen.proposal.logit))
            return [*found[:index], Sighting(merged, seen.view), *found[index + 1 :]]
    new = Sighting(proposal, look_upright(image, proposal.box, model.segmenter))
    if new.evidence < MIN_EVIDENCE or new.view.present < 0 or new.box.width < MIN_EYE_PX:
        return found
    apart = [seen.box.distance(new.box) >= SAME_EYE for seen in found]
    if any(_rank(seen) >= _rank(new) for seen, far in zip(found, apart, strict=True) if not far):
        return found
    return [seen for seen, far in zip(found, apart, strict=True) if far] + [new]


def _rank(seen: Sighting) -> float:
    """Of two eyes in one place the larger has the edge, since the smaller is often its pupil."""
    return seen.evidence + SMALLNESS_COST * math.log(seen.box.width)


def _accepted(found: list[Sighting], long_side: int, image: Pixels, model: Model) -> list[Sighting]:
    pairs, lone = pair_up(found)
    groups: list[tuple[Sighting, ...]] = [
        with_sides(pair, image, model.locator)
        for pair in pairs
        if pair[0].evidence + pair[1].evidence > 2 * PAIR_EVIDENCE
    ]
    best = max((seen.evidence for seen in found), default=0)
    for seen in lone:
        smallness = max(math.log(LONE_SHARE * long_side / seen.box.width), 0)
        needed = LONE_EVIDENCE + SMALLNESS_COST * smallness + SHUT_COST * (seen.view.logits[1].max() < 0)
        if seen.evidence > max(needed, min(best - OUTCLASSED, SURE_EVIDENCE)):
            groups.append((with_side(seen) if seen.box.width < CLOSE_UP_SHARE * long_side else seen,))
    numbered = (seen._replace(face=face) if seen.side else seen for face, group in enumerate(groups) for seen in group)
    return sorted(numbered, key=lambda seen: seen.box.x)
