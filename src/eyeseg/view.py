"""Runs the segmenter on one eye's patch, and moves the patch until the eye sits well in it."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from eyeseg.model import Network
from eyeseg.outliner import Outliner
from eyeseg.patch import PATCH_HEIGHT, PATCH_WIDTH, Box, cut_patch, patch_to_frame
from eyeseg.sources.frame import Pixels

MAX_PASSES = 3
HOPELESS_LOGIT = -3.0
SETTLED_MISFIT = 0.45  # under this the patch stays put, so that its movement adds no noise to a steady eye
MAYBE_UPSIDE_DOWN = -1.0
PLAINLY_PRESENT = 5.0
MIN_SPREAD = 1.2  # grey levels
MAX_TINT = 1.5  # grey levels between the channels' means, in a patch that counts as grey


class View(NamedTuple):
    box: Box  # where the patch was cut
    axes: tuple[complex, complex]  # the box's `patch_axes`
    patch: np.ndarray  # grey or RGB, as the frame is
    is_grey: bool
    logits: np.ndarray  # opening, iris and, unless the model lacks that class, pupil
    present: float  # the logit that the patch shows an eye
    eye_box: Box  # where the segmenter puts the eye
    misfit: float  # how far off the patch is. Up to 1 is the range that the segmenter has mostly trained on.
    upside_down: float  # the logit that the patch shows it so

    @property
    def next_box(self) -> Box:
        return self.box if self.misfit < SETTLED_MISFIT else self.eye_box


def look(image: Pixels, box: Box, segmenter: Network) -> View:
    return look_at_each(image, [box], segmenter)[0]


def look_at_each(image: Pixels, boxes: list[Box], segmenter: Network, passes: int = MAX_PASSES) -> list[View]:
    patches = [cut_patch(image, box) for box in boxes]
    views = []
    for box, patch, (logits, summary) in zip(boxes, patches, segmenter.each(patches), strict=True):
        view = _view(box, patch, logits, summary.tolist(), image.shape)
        if view.misfit > 1 and view.present >= HOPELESS_LOGIT and passes > 1:
            (view,) = look_at_each(image, [view.eye_box], segmenter, passes - 1)
        views.append(view)
    return views


def look_upright(image: Pixels, box: Box, segmenter: Network) -> View:
    """For a new eye. Its box gives an axis but no top, and the segmenter draws best with the upper lid above."""
    view = look(image, box, segmenter)
    if view.upside_down < MAYBE_UPSIDE_DOWN or view.present < HOPELESS_LOGIT:
        return view
    turned = look(image, replace(view.eye_box, roll=view.eye_box.roll + math.pi), segmenter)
    still_there = turned.present > min(view.present, PLAINLY_PRESENT) - 1
    return turned if still_there and turned.upside_down < view.upside_down else view


def turned_to(roll: float, view: View, image: Pixels, segmenter: Network) -> View:
    """For an eye whose upper lid is known to be above at about this roll."""
    if math.cos(view.box.roll - roll) < 0:
        view = look(image, replace(view.eye_box, roll=view.eye_box.roll + math.pi), segmenter)
    return view._replace(upside_down=-math.inf) if view.upside_down > 0 else view


def redrawn(view: View, image: Pixels, outliner: Outliner) -> View:
    logits = outliner.draw(image, view.next_box, patch_to_frame(view.box), (PATCH_HEIGHT, PATCH_WIDTH))
    return view._replace(logits=logits)


def _view(box: Box, patch: np.ndarray, logits: np.ndarray, summary: list[float], shape: tuple[int, ...]) -> View:
    present, *offset = summary[:6]
    means, spreads = cv2.meanStdDev(patch[4::8])
    if max(spreads.flat) < MIN_SPREAD:  # the network would magnify a blank frame's noise into an eye
        present = -math.inf
    eye = box.moved(*offset).within(shape)
    if math.hypot(*offset[3:]) < 0.5:  # a round eye has no clear axis
        eye = replace(eye, roll=box.roll)
    turn = abs(math.remainder(eye.roll - box.roll, math.pi))
    misfit = max(box.distance(eye) / 0.1, abs(math.log(eye.width / box.width)) / 0.15, turn / 0.3)
    is_grey = patch.ndim == 2 or float(max(means.flat) - min(means.flat)) < MAX_TINT
    upside_down = summary[6] if len(summary) > 6 else -math.inf
    return View(box, box.patch_axes, patch, is_grey, logits, present, eye, misfit, upside_down)
