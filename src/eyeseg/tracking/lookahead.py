"""Runs the segmenter ahead of the measuring, on frames that have already been read.

A patch stays put while its eye does, so several frames can go through the network in one call. The measuring then finds
its code still in the processor's cache. A prediction is used only if the tracker later asks for that very box in that
very frame, so looking ahead changes no result.
"""

from collections import deque
from collections.abc import Sequence

from eyeseg.core.geometry import OrientedBox
from eyeseg.core.image import Pixels
from eyeseg.models.loading import Model
from eyeseg.segmentation.segmenter import PatchPrediction, predict_batch
from eyeseg.tracking.tracker import KEEP_LOGIT

CAUTION = 8  # frames for which the patches must have stayed put, for each further frame in one call


class Lookahead:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._ready: deque[tuple[Pixels, list[PatchPrediction]]] = deque()
        self._foreseen = 0  # frames since the tracker last put a patch somewhere unexpected
        self._still = 0  # frames since a patch last moved
        self._next_boxes: list[OrientedBox] = []

    def predict(self, image: Pixels, boxes: list[OrientedBox], ahead: Sequence[Pixels]) -> list[PatchPrediction]:
        """For the boxes in this frame. `ahead` holds the frames that will follow it, as far as they are known."""
        if boxes != self._next_boxes or (self._ready and self._ready[0][0] is not image):
            self._ready.clear()
            self._foreseen = self._still = 0
        if not boxes:
            return []
        if not self._ready:
            self._follow([image, *ahead[: self._foreseen]], boxes)
        _, predictions = self._ready.popleft()
        self._foreseen += 1
        self._next_boxes = [prediction.next_box for prediction in predictions]
        return predictions

    def _follow(self, images: list[Pixels], boxes: list[OrientedBox]) -> None:
        """Through these frames, or until an eye is lost. When a patch moves, the rest of its call is dropped."""
        eyes = len(boxes)
        while left := images[len(self._ready) :]:
            span = left[: max(min(self._model.batch_size // eyes, 1 + self._still // CAUTION), 1)]
            batch = predict_batch([(image, box) for image in span for box in boxes], self._model.segmenter)
            for index, image in enumerate(span):
                predictions = batch[index * eyes : (index + 1) * eyes]
                self._ready.append((image, predictions))
                if any(prediction.objectness <= KEEP_LOGIT for prediction in predictions):
                    return
                before, boxes = boxes, [prediction.next_box for prediction in predictions]
                self._still = self._still + 1 if boxes == before else 0
                if not self._still:
                    break
