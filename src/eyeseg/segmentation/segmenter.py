"""Runs the segmenter on one eye's patch, and moves the patch until the eye sits well in it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eyeseg.core.filters import means_and_spreads
from eyeseg.core.geometry import PATCH_HEIGHT, PATCH_WIDTH, OrientedBox, cut_patch, patch_to_frame
from eyeseg.core.image import Pixels, to_grey
from eyeseg.models.baseline import BaselineSegmenter
from eyeseg.models.loading import Network

MAX_PASSES = 3
HOPELESS_LOGIT = -3.0
SETTLED_ERROR = 0.45  # under this the patch stays put, so that its movement adds no noise to a steady eye
MIN_SPREAD = 1.2  # grey levels
MAX_TINT = 1.5  # grey levels between the channels' means, in a patch that counts as grey


class PatchPrediction(NamedTuple):
    box: OrientedBox  # where the patch was cut
    axes: tuple[complex, complex]  # the box's `patch_axes`
    patch: np.ndarray  # grey or RGB, as the frame is
    grey: np.ndarray  # the same patch in grey
    is_grey: bool
    logits: np.ndarray  # opening, iris and, unless the model lacks that class, pupil
    objectness: float  # the logit that the patch shows an eye
    eye_box: OrientedBox  # where the segmenter puts the eye
    alignment_error: float  # how far off the patch is. Up to 1 is the range that the segmenter has mostly trained on.
    upside_down: float  # the logit that the patch shows it so
    shut: float  # the logit that its lids are shut
    hidden: float  # the logit that something else covers it, such as sunglasses or a hand
    rodent: float  # the logit that it is a rodent's

    @property
    def next_box(self) -> OrientedBox:
        return self.box if self.alignment_error < SETTLED_ERROR else self.eye_box


def predict(image: Pixels, box: OrientedBox, segmenter: Network) -> PatchPrediction:
    return predict_batch([(image, box)], segmenter)[0]


def predict_batch(
    places: list[tuple[Pixels, OrientedBox]], segmenter: Network, passes: int = MAX_PASSES
) -> list[PatchPrediction]:
    """For boxes in one frame or in several. A badly placed patch is cut again, up to so many times in all."""
    patches = [cut_patch(image, box) for image, box in places]
    predictions = []
    for (image, box), patch, (logits, summary) in zip(places, patches, segmenter.each(patches), strict=True):
        prediction = _prediction(box, patch, logits, summary.tolist(), image.shape)
        if prediction.alignment_error > 1 and prediction.objectness >= HOPELESS_LOGIT and passes > 1:
            (prediction,) = predict_batch([(image, prediction.eye_box)], segmenter, passes - 1)
        predictions.append(prediction)
    return predictions


def predict_upright(image: Pixels, box: OrientedBox, segmenter: Network) -> PatchPrediction:
    """For a new eye. Its box gives an axis but no top, and the segmenter draws best with the upper lid above."""
    prediction = predict(image, box, segmenter)
    if prediction.upside_down < 0 or prediction.objectness < HOPELESS_LOGIT:
        return prediction
    turned = turned_over(prediction, image, segmenter)
    return max(prediction, turned, key=lambda one: one.objectness - one.upside_down)


def turned_over(prediction: PatchPrediction, image: Pixels, segmenter: Network) -> PatchPrediction:
    return predict(image, replace(prediction.eye_box, roll=prediction.eye_box.roll + math.pi), segmenter)


def turned_to(roll: float, prediction: PatchPrediction, image: Pixels, segmenter: Network) -> PatchPrediction:
    """For an eye whose upper lid is known to be above at about this roll."""
    if math.cos(prediction.box.roll - roll) < 0:
        prediction = turned_over(prediction, image, segmenter)
    return prediction._replace(upside_down=-math.inf) if prediction.upside_down > 0 else prediction


def redrawn(prediction: PatchPrediction, image: Pixels, baseline: BaselineSegmenter) -> PatchPrediction:
    logits = baseline.draw(image, prediction.next_box, patch_to_frame(prediction.box), (PATCH_HEIGHT, PATCH_WIDTH))
    return prediction._replace(logits=logits)


def _prediction(
    box: OrientedBox, patch: np.ndarray, logits: np.ndarray, summary: list[float], shape: tuple[int, ...]
) -> PatchPrediction:
    objectness, *offset = summary[:6]
    means, spreads = means_and_spreads(patch[4::8])
    if max(spreads) < MIN_SPREAD:  # the network would magnify a blank frame's noise into an eye
        objectness = -math.inf
    eye = box.moved(*offset).within(shape)
    if math.hypot(*offset[3:]) < 0.5:  # a round eye has no clear axis
        eye = replace(eye, roll=box.roll)
    turn = abs(math.remainder(eye.roll - box.roll, math.pi))
    alignment_error = max(box.distance(eye) / 0.1, abs(math.log(eye.width / box.width)) / 0.15, turn / 0.3)
    is_grey = patch.ndim == 2 or max(means) - min(means) < MAX_TINT
    return PatchPrediction(
        box, box.patch_axes, patch, to_grey(patch), is_grey, logits, objectness, eye, alignment_error, *summary[6:]
    )
