"""Keeps small pictures of the eyes that are most worth a look: typical ones, and the least confident."""

import base64
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eyeseg.core.drawing import draw_outlines
from eyeseg.core.encoding import jpeg_bytes
from eyeseg.core.geometry import PATCH_SPAN, OrientedBox, resample, window_axes, window_to_frame
from eyeseg.core.image import to_rgb
from eyeseg.core.result import Eye, Result
from eyeseg.sources.frame import Frame
from eyeseg.storage.eyes_table import cell

WINDOW = 240, 180, PATCH_SPAN  # its width and height in pixels, and its width in eye widths
EACH_KIND = 4
MIN_TYPICAL = 0.5  # An eye or a pupil with less confidence is probably outlined wrong, however common that is.
APART = 15  # frames. Of doubtful eyes nearer to each other than this, one stands for all.

Sample = dict[str, Any]


class _Kept(NamedTuple):
    sample: Sample
    eye: Eye
    crop: np.ndarray


class ThumbnailPicker:
    def __init__(self, recording: bool) -> None:
        self._recording, self._count, self._stride = recording, 0, 1
        self._spread: list[_Kept] = []
        self._doubtful: list[_Kept] = []

    def add(self, frame: Frame, result: Result, source: str) -> None:
        for eye in result.eyes:
            confidence = round(min(eye.confidence, 1 if eye.pupil_confidence is None else eye.pupil_confidence), 4)
            if eye.state == "open" and confidence >= MIN_TYPICAL:
                if self._count % self._stride == 0:
                    self._spread.append(_kept("typical", confidence, eye, frame, source))
                    if len(self._spread) == 2 * EACH_KIND:
                        self._spread, self._stride = self._spread[::2], 2 * self._stride
                self._count += 1
            if len(self._doubtful) < EACH_KIND or confidence < self._doubtful[-1].sample["confidence"]:
                near = [one for one in self._doubtful if self._recording and frame.number - one.sample["frame"] < APART]
                if all(confidence < one.sample["confidence"] for one in near):
                    others = (one for one in self._doubtful if all(one is not other for other in near))
                    kept = [*others, _kept("doubtful", confidence, eye, frame, source)]
                    self._doubtful = sorted(kept, key=lambda one: one.sample["confidence"])[:EACH_KIND]

    def samples(self) -> list[Sample]:
        kept = {id(one.eye): one for one in (*self._doubtful, *self._spread)}  # in a short run, an eye may be both
        wanted = chosen([one.sample for one in kept.values()])
        return [one.sample | {"jpeg": _jpeg(one)} for one in kept.values() if any(one.sample is s for s in wanted)]


def chosen(samples: list[Sample]) -> list[Sample]:
    """The typical ones of middle confidence, then the doubtful ones of least."""
    ranked = sorted(samples, key=lambda sample: sample["confidence"])
    typical, doubtful = ([sample for sample in ranked if sample["kind"] == kind] for kind in ("typical", "doubtful"))
    skipped = max(len(typical) - EACH_KIND, 0) // 2
    return typical[skipped : skipped + EACH_KIND] + doubtful[:EACH_KIND]


def _kept(kind: str, confidence: float, eye: Eye, frame: Frame, source: str) -> _Kept:
    about = {"kind": kind, "confidence": confidence, "source": source, "frame": frame.number, "time_s": frame.time_s}
    about |= {"eye_confidence": cell(eye.confidence, 2), "pupil_confidence": cell(eye.pupil_confidence, 2)}
    crop = resample(frame.pixels, window_to_frame(_level_box(eye), *WINDOW), *WINDOW[:2])
    return _Kept(about | {"track": eye.track, "side": eye.side, "state": eye.state}, eye, crop)


def _level_box(eye: Eye) -> OrientedBox:
    """As the camera saw it. Turned by the eye's own roll, one whose top was misjudged would be upside down."""
    return replace(eye.regions.box, roll=0.0)


def _jpeg(kept: _Kept) -> str:
    canvas = to_rgb(kept.crop)
    draw_outlines(canvas, kept.eye, *window_axes(_level_box(kept.eye), *WINDOW))
    return base64.b64encode(jpeg_bytes(canvas, 88)).decode()
