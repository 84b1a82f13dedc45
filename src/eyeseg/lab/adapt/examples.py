"""Corrected frames as training examples. What the user did not draw comes from the model that is being taught."""

import math
import statistics
from dataclasses import replace

import cv2
import numpy as np

from eyeseg.lab.data.boxes import UNKNOWN, Trust, blobs, box_around, drawn_eyes
from eyeseg.lab.data.drawings import filled
from eyeseg.lab.data.example import Example, EyeLabel
from eyeseg.lab.data.layouts import Record
from eyeseg.lab.data.sets import DataSet, read_labels
from eyeseg.lab.label import soft_regions
from eyeseg.measure.pupil import MIN_EYE_PX
from eyeseg.model import Model
from eyeseg.patch import Box
from eyeseg.search import SAME_EYE, search
from eyeseg.sighting import Sighting
from eyeseg.sources.frame import to_rgb
from eyeseg.sources.pictures import read_pages
from eyeseg.view import look_upright

OWN = DataSet("own frames", "any", 1.0)
GUESS_TRUST = 0.3  # in the model's own opening and iris. Left without a loss, they would drift.
EYE_PER_PUPIL = (2, 3, 4.5, 7)  # the widths that are tried, where the locator has missed an eye
USUAL_EYE_PER_PUPIL = 4
ONE_MARK = 1.5  # pieces this near, in their own widths, are one pupil with a whisker across it


def as_drawn(record: Record) -> tuple[Example, Trust]:
    image = to_rgb(next(read_pages(record.picture)))
    regions, trust = read_labels(replace(record, model_labels=None), OWN, image.shape)
    whole_pupil = filled(record.drawing, "pupil") * np.uint8(255) if record.drawing and trust[2] else None
    return Example("any", image, regions, subject=OWN.name, record=record, whole_pupil=whole_pupil), trust


def completed(drawn: list[tuple[Example, Trust]], model: Model) -> list[Example]:
    """Each with its eyes' boxes, and with all three regions."""
    sightings = [search(example.image, model) for example, _ in drawn]
    marks = [_marks(example) for example, _ in drawn]
    boxes = [
        [eye.box for eye in drawn_eyes(example.regions, trust, face=True)]
        if example.regions is not None and trust[0]
        else [_eye_around(mark, example.image, found, model) for mark in own]
        for (example, trust), own, found in zip(drawn, marks, sightings, strict=True)
    ]
    widths = [box.width for own in boxes for box in own if box]
    usual_width = statistics.median(widths or [USUAL_EYE_PER_PUPIL * mark.width for own in marks for mark in own])
    examples = []
    for (example, trust), own, places, found in zip(drawn, marks, boxes, sightings, strict=True):
        if not places:  # shut or hidden: it is an eye only where the model sees one, and a rough one
            eyes = tuple(EyeLabel(seen.box, trust, 0.15) for seen in sorted(found, key=lambda one: -one.evidence)[:2])
            examples += [replace(example, eyes=eyes)] if eyes else []
            continue
        sure = [box or Box(own[n].x, own[n].y, max(usual_width, 1.3 * own[n].width)) for n, box in enumerate(places)]
        examples.append(_filled(example, trust, sure, found, model))
    return examples


def _marks(example: Example) -> list[Box]:
    assert example.regions is not None
    boxes = [box_around(points) for points in blobs(example.regions.max(2) > 127)]
    return [box for n, box in enumerate(boxes) if all(box.distance(larger) > ONE_MARK for larger in boxes[:n])]


def _eye_around(mark: Box, image: np.ndarray, found: list[Sighting], model: Model) -> Box | None:
    """The eye that holds a drawn pupil or iris, if the model can see it once it is told where to look."""
    tries = (look_upright(image, Box(mark.x, mark.y, n * mark.width), model.segmenter) for n in EYE_PER_PUPIL)
    # The model may take the iris for a tiny eye. Taught so, it would find eyes too small to report a pupil in.
    least = max(mark.width, min(1.5 * MIN_EYE_PX, USUAL_EYE_PER_PUPIL * mark.width))
    for views in ((seen.view for seen in found), tries):
        fitting = [view for view in views if view.eye_box.distance(mark) < 0.5 and view.eye_box.width > least]
        if (best := max(fitting, key=lambda view: view.present, default=None)) and best.present > 0:
            return best.eye_box
    return None


def _filled(example: Example, trust: Trust, boxes: list[Box], found: list[Sighting], model: Model) -> Example:
    assert example.regions is not None
    guessed, regions = soft_regions(example.image, boxes, model.segmenter), example.regions.copy()
    for index in (1, 0):
        if not trust[index]:
            inner = regions[..., index + 1]
            # A pupil is reported only inside an iris and an opening, so where the model saw none, it learns a rim.
            if guessed[..., index][inner > 127].sum() < 127 * np.count_nonzero(inner > 127):
                reach = 2 * math.ceil(0.08 * boxes[0].width) + 1
                inner = cv2.dilate(inner, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
            regions[..., index] = np.maximum(guessed[..., index], inner)
    if not trust[2]:
        regions[..., 2] = np.minimum(guessed[..., 2], regions[..., 1])
    opening, iris, pupil = (one or GUESS_TRUST for one in trust)
    matches = [next((seen for seen in found if seen.box.is_like(box)), None) for box in boxes]
    eyes = [
        EyeLabel(box, (opening, iris, pupil), trust[0] or 0.5, seen.side == "left" if seen and seen.side else None)
        for box, seen in zip(boxes, matches, strict=True)
    ]
    # A face's other eye may wink or show no pupil. It is no example, but it must not be taught as "no eye".
    faces = {seen.face for seen in matches if seen and seen.side}
    others = (seen for seen in found if seen.face in faces and all(seen.box.distance(box) > SAME_EYE for box in boxes))
    eyes += [EyeLabel(seen.box, UNKNOWN, 0, seen.side == "left") for seen in others]
    return replace(example, regions=regions, eyes=tuple(eyes))
