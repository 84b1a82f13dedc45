"""The pupil: the segmenter's if it is sure, or else the better of that and the refiner's. All in the patch's pixels."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from eyeseg.compiled import compiled
from eyeseg.measure.blobs import Blobs
from eyeseg.measure.confidence import pupil_chances
from eyeseg.measure.contour import SKIN, Bounds, lookup, main_contour, outline_of
from eyeseg.measure.disc import Disc, fit_disc
from eyeseg.measure.ellipse import NO_OVAL, OUTLIER_PX, Oval, fit_ellipse, mapped, spoke
from eyeseg.measure.rays import RAYS, PupilEdge, median, trace_edge
from eyeseg.refiner import CROP_PX, CROP_SPAN, Glance, SecondLook, iris_box
from eyeseg.sources.frame import Pixels
from eyeseg.view import View

# Chosen on renders.
STIFFNESS = 0.3
SURE_CHANCE = 0.93
MIN_NEAR_CHANCE = 0.5
MIN_SOLE_CHANCE = 0.1  # for a model without a refiner. The chances are not fitted to it, and come out too low.
MAX_IRIS_SHARE = 0.9  # any wider, and the refiner has taken a plain iris for the pupil
MIN_COLOUR_STEP = 1.5
MIN_CONTRAST, SMALL_EYE_CONTRAST = 2.5, 15  # grey levels of 255
MIN_EYE_PX, SMALL_EYE_PX = 24, 55  # in the frame's pixels


class Pupil(NamedTuple):
    disc: Disc
    chance: float
    seen: bool  # False if it is only a guess


def find_pupil(view: View, blobs: Blobs, image: Pixels, again: SecondLook | None) -> Pupil | None:
    least = MIN_NEAR_CHANCE if again else MIN_SOLE_CHANCE
    first = _from_patch(view, blobs, image, least) if blobs.pupil.area else None
    if not again or (first and first.chance >= SURE_CHANCE) or not again.is_worthwhile(view.box):
        return first
    second = _from_glance(again.glance(iris_box(blobs.iris.bounds, view.box)), first, view, blobs, image)
    return max(filter(None, (first, second)), key=lambda pupil: (pupil.seen, pupil.chance), default=None)


def _from_patch(view: View, blobs: Blobs, image: Pixels, least: float) -> Pupil | None:
    outline, _, _, arc = fit_disc(blobs.pupil.free, len(blobs.pupil.outline), STIFFNESS, NO_OVAL, blobs.depth)
    if not outline.major:
        return None
    edge = trace_edge(outline, image, view.axes, blobs.depth, blobs.clear)
    disc = Disc(*edge.disc[:3], arc)
    clues = blobs.pupil_overlap, disc.overlap(blobs.pupil.area), arc
    right, near = pupil_chances("segmenter", clues, outline, edge, view.box.patch_scale)
    return Pupil(disc, right, near >= least and _edge_shows(edge, view.box.width))


def _from_glance(glance: Glance, first: Pupil | None, view: View, blobs: Blobs, image: Pixels) -> Pupil | None:
    in_crop = _whole_outline(glance.logits)
    if not in_crop.major:
        return None
    (origin, step), (crop_origin, crop_step) = view.axes, glance.axes
    outline = mapped(in_crop, (crop_origin - origin) / step, crop_step / step)
    edge = trace_edge(outline, image, view.axes, blobs.depth, blobs.clear)
    oval = edge.disc.oval
    if oval.major * abs(step / crop_step) > MAX_IRIS_SHARE * CROP_PX / CROP_SPAN:
        return None
    agreement = _agreement(first.disc.oval, oval) if first else 0.0
    right, near = pupil_chances("refiner", (glance.overlap, glance.exact, agreement), outline, edge, abs(step))
    shows = edge.contrast >= MIN_CONTRAST or any(
        _step_across(oval, plane, blobs.clear) >= MIN_COLOUR_STEP for plane in cv2.split(view.patch)
    )
    return Pupil(edge.disc, right, near >= MIN_NEAR_CHANCE and shows)


@compiled
def _whole_outline(logits: np.ndarray) -> Oval:
    depth = np.zeros(logits.shape, np.uint8)
    depth[1:-1, 1:-1] = SKIN
    contour = main_contour(logits, depth, SKIN, Bounds(0, 0, logits.shape[1], logits.shape[0]), 4)
    return fit_ellipse(outline_of(contour, logits), 0.0, NO_OVAL, OUTLIER_PX)


@compiled
def _step_across(pupil: Oval, plane: np.ndarray, clear: np.ndarray) -> float:
    """Of one colour, from inside the outline to outside. An iris that is crushed to one tone has none."""
    steps, count = np.empty(len(RAYS)), 0
    for ray in RAYS:
        radius = spoke(pupil, complex(ray))
        if lookup(clear, pupil.centre + 1.2 * radius):
            steps[count] = lookup(plane, pupil.centre + 1.2 * radius) - lookup(plane, pupil.centre + 0.7 * radius)
            count += 1
    return abs(median(steps[:count]))


def _agreement(one: Oval, other: Oval) -> float:
    """1 for the same place and size, and 0 from a fifth of the diameter apart."""
    apart = math.hypot(abs(one.centre - other.centre), one.major - other.major)
    return max(1 - 5 * apart / other.major, 0)


def _edge_shows(edge: PupilEdge, eye_width_px: float) -> bool:
    """The segmenter guesses a pupil in any dark iris, so the pixels must bear it out."""
    if eye_width_px >= SMALL_EYE_PX:
        return edge.contrast >= MIN_CONTRAST
    # In so small an eye, the blurred limbus alone makes a step in grey.
    return eye_width_px >= MIN_EYE_PX and edge.disc.arc > 0 and edge.contrast >= SMALL_EYE_CONTRAST
