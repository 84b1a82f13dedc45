"""Finds the eyes of a frame: the locator proposes, and the segmenter confirms."""

import math
from dataclasses import dataclass, replace

import numpy as np

from eyeseg.locate import LEVELS_PX, Proposal, propose
from eyeseg.model import Model
from eyeseg.patch import Box
from eyeseg.view import View, look

Roi = tuple[int, int, int, int]

MIN_EVIDENCE = 3.0  # the sum of both networks' logits; chosen on the held-out subjects and scenes of the training data
SURE_EVIDENCE = 6.0
SAME_EYE = 0.75  # eyes' middles are never closer than this, in eye widths
MIN_EYE_PX = 5
CLOSE_UP_SHARE = 0.22  # of the frame's long side
MAX_PROPOSALS = 500  # in one level


@dataclass(frozen=True, slots=True)
class Sighting:
    proposal: Proposal
    view: View

    @property
    def evidence(self) -> float:
        return self.proposal.logit + self.view.present


def search(image: np.ndarray, model: Model, roi: Roi | None = None, thorough: bool = True) -> list[Sighting]:
    """The eyes from left to right. Unless `thorough`, eyes under about 2% of the frame's long side are not sought."""
    x, y, width, height = roi or (0, 0, image.shape[1], image.shape[0])
    window = image[y : y + height, x : x + width]
    long_side = max(window.shape[:2])
    found: list[Sighting] = []
    for level_px, (scale, proposals) in zip(LEVELS_PX, propose(window, model.locator), strict=False):
        for proposal in proposals[:MAX_PROPOSALS]:
            box = replace(proposal.box, x=proposal.box.x + x, y=proposal.box.y + y)
            found = _consider(found, replace(proposal, box=box), image, model)
        narrowest = min((seen.view.box.width for seen in found if seen.evidence > SURE_EVIDENCE), default=0)
        if level_px >= 144 and narrowest > CLOSE_UP_SHARE * long_side:
            break
        # Eyes that are barely large enough for this level suggest smaller ones, as in a group photo.
        if level_px >= 320 and (not thorough or narrowest * scale > 9):
            break
    for seen in found:
        if seen.proposal.in_face > 1 and (other := _partner_of(seen)):
            inside = x <= other.box.x < x + window.shape[1] and y <= other.box.y < y + window.shape[0]
            if inside and all(other.box.distance(rival.view.box) > 1 for rival in found):
                found = _consider(found, other, image, model)
    if roi and not found:  # the user says that an eye is here
        box = Box(x + (window.shape[1] - 1) / 2, y + (window.shape[0] - 1) / 2, 0.8 * long_side)
        found = _consider(found, Proposal(box, MIN_EVIDENCE), image, model)
    return sorted(found, key=lambda seen: seen.view.box.x)


def _consider(found: list[Sighting], proposal: Proposal, image: np.ndarray, model: Model) -> list[Sighting]:
    """The sightings, with this proposal if it is confirmed and no better one has its place."""
    for index, seen in enumerate(found):
        box = seen.view.eye_box
        if box.distance(proposal.box) < 0.3 and abs(math.log(box.width / proposal.box.width)) < 0.4:
            # The same eye at a finer level, which knows more about its face.
            better = replace(proposal, logit=max(proposal.logit, seen.proposal.logit))
            keep = seen.proposal.in_face > proposal.in_face
            merged = replace(seen.proposal, logit=better.logit) if keep else better
            return [*found[:index], Sighting(merged, seen.view), *found[index + 1 :]]
    new = Sighting(proposal, look(image, proposal.box, model.segmenter))
    if new.evidence < MIN_EVIDENCE or new.view.present < 0 or new.view.box.width < MIN_EYE_PX:
        return found
    rivals = [seen for seen in found if seen.view.eye_box.distance(new.view.eye_box) < SAME_EYE]
    if any(rival.evidence >= new.evidence for rival in rivals):
        return found
    return [seen for seen in found if not any(seen is rival for rival in rivals)] + [new]


def _partner_of(seen: Sighting) -> Proposal | None:
    """Where the face's other eye should be, in case the locator missed it."""
    box, offset = seen.view.box, seen.proposal.partner
    if abs(offset) < 1.5:
        return None
    other = replace(box, x=box.x + offset.real * box.width, y=box.y + offset.imag * box.width)
    return Proposal(other, -1.5, seen.proposal.in_face, -seen.proposal.left, -offset)
