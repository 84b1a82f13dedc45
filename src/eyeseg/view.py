"""Runs the segmenter on one eye's patch, and moves the patch until the eye sits well in it."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from eyeseg.model import Network
from eyeseg.outliner import Outliner
from eyeseg.patch import PATCH_HEIGHT, PATCH_WIDTH, Box, cut_patch, patch_to_frame
from eyeseg.sources.frame import to_rgb

MAX_PASSES = 3
HOPELESS_LOGIT = -3.0
SETTLED_MISFIT = 0.45  # under this the patch stays put, so that its movement adds no noise to a steady eye
MAYBE_UPSIDE_DOWN = -1.0
PLAINLY_PRESENT = 5.0
MIN_SPREAD = 1.2  # grey levels


@dataclass(frozen=True, slots=True)
class View:
    box: Box  # where the patch was cut
    patch: np.ndarray  # grey or RGB, as the frame is
    logits: np.ndarray  # opening, iris and, unless the model lacks that class, pupil
    present: float  # the logit that the patch shows an eye
    eye_box: Box  # where the segmenter puts the eye
    upside_down: float  # the logit that the patch shows it so

    @property
    def misfit(self) -> float:
        """How far off the patch is. Up to 1 is the range that the segmenter has mostly trained on."""
        box, eye = self.box, self.eye_box
        turn = abs(math.remainder(eye.roll - box.roll, math.pi))
        return max(box.distance(eye) / 0.1, abs(math.log(eye.width / box.width)) / 0.15, turn / 0.3)

    @property
    def next_box(self) -> Box:
        return self.box if self.misfit < SETTLED_MISFIT else self.eye_box


def look(image: np.ndarray, box: Box, segmenter: Network) -> View:
    for _ in range(MAX_PASSES):
        view = _look_once(image, box, segmenter)
        if view.misfit <= 1 or view.present < HOPELESS_LOGIT:
            break
        box = view.eye_box
    return view


def look_upright(image: np.ndarray, box: Box, segmenter: Network) -> View:
    """For a new eye. Its box gives an axis but no top, and the segmenter draws best with the upper lid above."""
    view = look(image, box, segmenter)
    if view.upside_down < MAYBE_UPSIDE_DOWN or view.present < HOPELESS_LOGIT:
        return view
    turned = look(image, replace(view.eye_box, roll=view.eye_box.roll + math.pi), segmenter)
    still_there = turned.present > min(view.present, PLAINLY_PRESENT) - 1
    return turned if still_there and turned.upside_down < view.upside_down else view


def redrawn(view: View, image: np.ndarray, outliner: Outliner) -> View:
    logits = outliner.draw(image, view.next_box, patch_to_frame(view.box), (PATCH_HEIGHT, PATCH_WIDTH))
    return replace(view, logits=logits)


def _look_once(image: np.ndarray, box: Box, segmenter: Network) -> View:
    patch = cut_patch(image, box)
    logits, summary = segmenter(to_rgb(patch))
    present, *offset = summary[:6].tolist()
    if cv2.meanStdDev(patch[::4])[1].max() < MIN_SPREAD:  # the network would magnify a blank frame's noise into an eye
        present = -math.inf
    eye_box = box.moved(*offset).within(image.shape)
    if math.hypot(*offset[3:]) < 0.5:  # a round eye has no clear axis
        eye_box = replace(eye_box, roll=box.roll)
    return View(box, patch, logits, present, eye_box, max(summary[6:].tolist(), default=-math.inf))
