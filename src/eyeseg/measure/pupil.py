"""The pupil: the segmenter's if it is sure, or else the better of that and the refiner's. All in the patch's pixels."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from eyeseg.measure.confidence import expected_overlap, pupil_chances
from eyeseg.measure.disc import Disc, Surroundings, disc_of, fit_free_edge
from eyeseg.measure.edges import edge_of, lookup, main_blob
from eyeseg.measure.ellipse import fit_ellipse, mapped
from eyeseg.measure.rays import RAYS, PupilEdge, trace_edge
from eyeseg.refiner import CROP_PX, CROP_SPAN, Glance, SecondLook, iris_box
from eyeseg.result import Ellipse
from eyeseg.view import View

WHOLE_CROP = np.pad(np.ones((CROP_PX - 2, CROP_PX - 2), np.uint8), 1)

# Chosen on renders.
STIFFNESS = 0.3
SURE_CHANCE = 0.93
MIN_NEAR_CHANCE = 0.5
MIN_SOLE_CHANCE = 0.1  # for a model without a refiner. The chances are not fitted to it, and come out too low.
MAX_IRIS_SHARE = 0.9  # any wider, and the refiner has taken a plain iris for the pupil
MIN_COLOUR_STEP = 1.5
MIN_CONTRAST, SMALL_EYE_CONTRAST = 2.5, 15  # grey levels of 255
MIN_EYE_PX, SMALL_EYE_PX = 24, 55  # in the frame's pixels


@dataclass(frozen=True, slots=True)
class Pupil:
    disc: Disc
    chance: float
    seen: bool  # False if it is only a guess


def find_pupil(
    view: View, blobs: list[np.ndarray], around: Surroundings, image: np.ndarray, again: SecondLook | None
) -> Pupil | None:
    least = MIN_NEAR_CHANCE if again else MIN_SOLE_CHANCE
    first = _from_patch(view, blobs[2], around, image, least) if len(blobs) > 2 else None
    if not again or not again.is_worthwhile(view.box) or (first and first.chance >= SURE_CHANCE):
        return first
    second = _from_glance(again.glance(iris_box(blobs[1], view.box)), first, view, around, image)
    return max(filter(None, (first, second)), key=lambda pupil: (pupil.seen, pupil.chance), default=None)


def _from_patch(view: View, blob: np.ndarray, around: Surroundings, image: np.ndarray, least: float) -> Pupil | None:
    outline, arc = fit_free_edge(blob, view.logits[2], around.clear, STIFFNESS)
    if not outline:
        return None
    edge = trace_edge(outline, image, view.box, around.clear)
    disc = disc_of(edge.ellipse or outline, arc, around)
    clues = expected_overlap(view.logits[2]), disc.overlap(blob), disc.arc
    right, near = pupil_chances("segmenter", clues, outline, edge, view.box.patch_scale)
    return Pupil(disc, right, near >= least and _edge_shows(edge, view.box.width))


def _from_glance(
    glance: Glance, first: Pupil | None, view: View, around: Surroundings, image: np.ndarray
) -> Pupil | None:
    blob = main_blob(glance.logits, WHOLE_CROP, 4)
    if blob is None or not (in_crop := fit_ellipse(edge_of(blob, glance.logits).points, 0)):
        return None
    box = view.box
    (origin, step), (crop_origin, crop_step) = box.patch_axes, glance.axes
    outline = mapped(in_crop, (crop_origin - origin) / step, crop_step / step)
    edge = trace_edge(outline, image, box, around.clear)
    disc = disc_of(edge.ellipse or outline, edge.arc, around)
    if disc.ellipse.major * abs(step / crop_step) > MAX_IRIS_SHARE * CROP_PX / CROP_SPAN:
        return None
    agreement = _agreement(first.disc.ellipse, disc.ellipse) if first else 0.0
    right, near = pupil_chances("refiner", (glance.overlap, glance.exact, agreement), outline, edge, box.patch_scale)
    shows = edge.contrast >= MIN_CONTRAST or _colour_step(disc.ellipse, view.patch, around.clear) >= MIN_COLOUR_STEP
    return Pupil(disc, right, near >= MIN_NEAR_CHANCE and shows)


def _colour_step(pupil: Ellipse, patch: np.ndarray, clear: np.ndarray) -> float:
    """Across the outline, in the channel where it is largest. An iris that is crushed to one tone has none."""
    rays = RAYS[lookup(clear, pupil.points(1.2 * RAYS)) > 0]
    if not len(rays):
        return 0.0
    inner, outer = pupil.points(0.7 * rays), pupil.points(1.2 * rays)
    steps = (lookup(plane, outer).astype(int) - lookup(plane, inner) for plane in cv2.split(patch))
    return max(abs(float(np.median(step))) for step in steps)


def _agreement(one: Ellipse, other: Ellipse) -> float:
    """1 for the same place and size, and 0 from a fifth of the diameter apart."""
    apart = math.hypot(one.x - other.x, one.y - other.y, one.major - other.major)
    return max(1 - 5 * apart / other.major, 0)


def _edge_shows(edge: PupilEdge, eye_width_px: float) -> bool:
    """The segmenter guesses a pupil in any dark iris, so the pixels must bear it out."""
    if eye_width_px >= SMALL_EYE_PX:
        return edge.contrast >= MIN_CONTRAST
    # In so small an eye, the blurred limbus alone makes a step in grey.
    return eye_width_px >= MIN_EYE_PX and edge.ellipse is not None and edge.contrast >= SMALL_EYE_CONTRAST
