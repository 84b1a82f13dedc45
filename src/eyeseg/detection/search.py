"""Finds the eyes of a frame: the locator proposes, and the segmenter confirms."""

from collections.abc import Iterable, Sequence

from eyeseg.core.geometry import OrientedBox
from eyeseg.core.image import Pixels
from eyeseg.detection.detection import Detection
from eyeseg.detection.pairing import expected_partner, pair_up, with_side, with_sides
from eyeseg.detection.proposals import LEVELS_PX, MIN_LOGIT, Proposal, propose
from eyeseg.detection.scoring import Group, likely_groups
from eyeseg.errors import FrameError
from eyeseg.models.loading import Model
from eyeseg.segmentation.segmenter import HOPELESS_LOGIT, PatchPrediction, predict_upright

Roi = tuple[int, int, int, int]

SURE_SCORE = 10.0  # of `Detection.score`, to end a search early. Chosen on the held-out subjects and scenes.
SAME_EYE = 0.55  # eyes' middles are never closer than this, in eye widths
FACE_REACH = 3.3  # from an eye to the mouth, in eye widths
MIN_EYE_PX = 5
MAX_EYES = 1000
CLOSE_UP_SHARE = 0.22  # an eye's width, of the frame's long side
FILLING_SHARE = 0.6  # such an eye leaves no room for another
CLOSE_UP_LEVEL_PX, USUAL_LEVEL_PX, FINEST_LEVEL_PX = 144, 320, LEVELS_PX[-1]
ROOMY_PX = 9  # eyes narrower than this in a level suggest still smaller ones, as in a group photo


def search(
    image: Pixels,
    model: Model,
    roi: Roi | None = None,
    finest_px: int = FINEST_LEVEL_PX,
    followed: Sequence[PatchPrediction] = (),
) -> list[Detection]:
    """The eyes from left to right, in the levels up to `finest_px`. The segmenter has already seen those `followed`."""
    x, y, width, height = roi or (0, 0, image.shape[1], image.shape[0])
    width, height = min(width, image.shape[1] - x), min(height, image.shape[0] - y)
    long_side = max(width, height)
    groups = likely_groups(
        candidates(image, model, (x, y, width, height), finest_px, followed), long_side, model.calibration["detection"]
    )
    if roi and not groups:  # the user says that an eye is here
        box = OrientedBox(x + (width - 1) / 2, y + (height - 1) / 2, 0.8 * long_side)
        found = _consider([], Proposal(box, 0.0), image, model)
        groups = [(detection,) for detection in found if holds(roi, detection.box)]
    numbered = (
        detection._replace(face=face) if detection.side else detection
        for face, group in enumerate(groups)
        for detection in _with_sides(group, long_side, image, model)
    )
    return sorted(numbered, key=lambda detection: detection.box.x)


def candidates(
    image: Pixels, model: Model, roi: Roi, finest_px: int = FINEST_LEVEL_PX, followed: Sequence[PatchPrediction] = ()
) -> list[Detection]:
    """What both networks take for an eye, in a part of the frame that lies wholly inside it."""
    x, y, width, height = roi
    window, long_side = image[y : y + height, x : x + width], max(width, height)
    found: list[Detection] = []
    faint: list[Proposal] = []
    for level_px, proposals, small_faces in propose(window, model.locator):
        if sum(proposal.logit > 0 for proposal in proposals) > MAX_EYES:
            raise FrameError(f"seems to show more than {MAX_EYES} eyes, which is the limit. Divide it, or give --roi")
        is_coarsest = level_px == LEVELS_PX[0]
        for proposal in (one.shifted(x, y) for one in proposals) if x or y else proposals:
            # The next level will place so small an eye better, which spares the segmenter a second pass.
            if proposal.logit < 0 or (is_coarsest and proposal.box.width * level_px < ROOMY_PX * long_side):
                faint.append(proposal)
            else:
                found = _consider(found, proposal, image, model, followed)
        share = min((detection.box.width / long_side for detection in found if detection.score > SURE_SCORE), default=0)
        if level_px >= finest_px or share > FILLING_SHARE or (share > CLOSE_UP_SHARE and not is_coarsest):
            break
        if level_px >= USUAL_LEVEL_PX and (share * level_px > ROOMY_PX or _is_close_up(found, long_side, model)):
            break
        if share and not is_coarsest and _are_all(found, faint, (mark + complex(x, y) for mark in small_faces)):
            break
    for proposal in sorted(faint, key=lambda proposal: -proposal.logit):
        if not _is_beside(found, proposal):
            found = _consider(found, proposal, image, model, followed)
    for detection in pair_up(found)[1]:
        other = expected_partner(detection, MIN_LOGIT)
        if other and holds(roi, other.box):
            found = _consider(found, other, image, model, followed)
    return [detection for detection in found if holds(roi, detection.box)]


def _is_close_up(found: list[Detection], long_side: int, model: Model) -> bool:
    """Whether there are likely eyes, and all of them are large."""
    groups = likely_groups(found, long_side, model.calibration["detection"])
    return min((one.box.width for group in groups for one in group), default=0) > CLOSE_UP_SHARE * long_side


def _are_all(found: list[Detection], faint: list[Proposal], small_faces: Iterable[complex]) -> bool:
    """Whether these are whole faces, and nothing else looks at all like an eye or a face."""
    pairs, lone = pair_up(found)
    return (
        not lone
        and all(detection.score > SURE_SCORE for detection in found)
        and all(_is_beside(found, proposal) for proposal in faint)
        and all(any(_lies_on(pair, mark) for pair in pairs) for mark in small_faces)
    )


def _lies_on(face: tuple[Detection, Detection], point: complex) -> bool:
    return all(
        abs(point - complex(detection.box.x, detection.box.y)) < FACE_REACH * detection.box.width for detection in face
    )


def _is_beside(found: list[Detection], proposal: Proposal) -> bool:
    """Near a sure eye, a faint one is a brow, a nostril or a mouth, and not worth the segmenter's time."""
    return any(
        detection.score >= SURE_SCORE and detection.box.distance(proposal.box) <= FACE_REACH for detection in found
    )


def holds(roi: Roi | None, box: OrientedBox) -> bool:
    return not roi or (0 <= box.x - roi[0] < roi[2] and 0 <= box.y - roi[1] < roi[3])


def _consider(
    found: list[Detection], proposal: Proposal, image: Pixels, model: Model, followed: Sequence[PatchPrediction] = ()
) -> list[Detection]:
    """The detections, with this proposal if it is confirmed and no better one has its place."""
    for index, detection in enumerate(found):
        if detection.box.is_like(proposal.box):  # the same eye at a finer level, which sees less of its face
            wiser = max(detection.proposal, proposal, key=lambda one: one.in_face)
            merged = wiser._replace(logit=max(proposal.logit, detection.proposal.logit))
            return [*found[:index], Detection(merged, detection.prediction), *found[index + 1 :]]
    known = next((prediction for prediction in followed if prediction.eye_box.is_like(proposal.box)), None)
    new = Detection(proposal, known or predict_upright(image, proposal.box, model.segmenter))
    if new.score < 0 or new.prediction.objectness < HOPELESS_LOGIT or new.box.width < MIN_EYE_PX:
        return found
    apart = [detection.box.distance(new.box) >= SAME_EYE for detection in found]
    if any(detection.score >= new.score for detection, far in zip(found, apart, strict=True) if not far):
        return found
    return [detection for detection, far in zip(found, apart, strict=True) if far] + [new]


def _with_sides(group: Group, long_side: int, image: Pixels, model: Model) -> Group:
    if len(group) == 2:
        return with_sides(group, image, model.locator)
    return (with_side(group[0]),) if group[0].box.width < CLOSE_UP_SHARE * long_side else group
