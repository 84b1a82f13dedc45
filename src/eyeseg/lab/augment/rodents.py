"""Gives real mice what their few recordings lack: wide and sleepy pupils, dark eyes, narrow lids and shadows."""

import cmath
import math
import random
from dataclasses import replace

import cv2
import numpy as np

from eyeseg.lab.augment.camera import log_uniform
from eyeseg.lab.augment.lids import narrowed
from eyeseg.lab.datasets.example import Example

MIN_REPAINTED_PX = 40  # of the eye's width
GLINT_LEVELS = 75  # above its surroundings


def varied_rodent(example: Example, rng: random.Random) -> Example:
    """Any other example stays as it is."""
    if example.kind != "mouse":
        return example
    if example.record and rng.random() < 0.4:
        example = _with_other_pupil(example, rng)
    if example.record and rng.random() < (0.5 if example.shows_rodent_head else 0.25):
        example = narrowed(example, 0, rng)
    if rng.random() < (0.35 if example.shows_rodent_head else 0.05):
        example = _with_shadow(example, rng)
    return _dull(example, rng) if rng.random() < (0.45 if example.shows_rodent_head else 0.05) else example


def _dull(example: Example, rng: random.Random) -> Example:
    """A camera for the whole head, with diffuse light, sees the eye as a soft, dark patch with no glint or pupil."""
    eye = example.eyes[0]
    if example.regions is None or not eye.region_weights[0]:
        return example
    ball = example.regions[..., 0] * np.float32(1 / 255)
    flat = np.minimum(example.image, round(float(example.image[::4, ::4].mean()) * rng.uniform(0.1, 0.5)))
    image = cv2.blendLinear(example.image, flat, 1 - ball, ball)
    image = cv2.GaussianBlur(image, (0, 0), eye.box.width * log_uniform(rng, 0.015, 0.06))
    return replace(example, image=image, eyes=(replace(eye, region_weights=(1.0, eye.region_weights[1], 0.0)),))


def _with_other_pupil(example: Example, rng: random.Random) -> Example:
    eye = example.eyes[0]
    if example.regions is None or eye.shut != 0 or eye.box.width < MIN_REPAINTED_PX:
        return example
    box, grey = eye.box, example.image[..., 0]
    opening, _, old = cv2.split(example.regions)
    size = 2 * round(box.width / 12) + 1
    plain = cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((size, size), np.uint8))
    glints = np.where(grey - plain > GLINT_LEVELS, grey, 0)
    # The old pupil goes, with its blurred edge.
    gone = cv2.blur(cv2.dilate(old, np.ones((size, size), np.uint8)), (size // 2 + 1,) * 2) * np.float32(1 / 255)
    if not (around := plain[(opening > 200) & (gone < 0.1)]).size:
        return example
    tone = float(np.median(around))
    ball = grey + gone * (tone - grey.astype(np.float32))
    disc = _disc(opening, box.x + 1j * box.y, box.width, box.roll, rng)
    soft = cv2.GaussianBlur(disc, (0, 0), box.width * log_uniform(rng, 0.004, 0.018))
    ball += soft * (tone * rng.uniform(0.1, 0.75) + rng.uniform(0, 0.3) * (ball - tone) - ball)
    ball = np.maximum(ball * min(log_uniform(rng, 18, 160) / (tone + 1), 1), glints)
    inside = cv2.GaussianBlur(opening, (0, 0), box.width * log_uniform(rng, 0.005, 0.03)) * np.float32(1 / 255)
    whole = cv2.convertScaleAbs(disc, alpha=255)
    return replace(
        example,
        image=cv2.cvtColor(cv2.convertScaleAbs(grey + inside * (ball - grey)), cv2.COLOR_GRAY2RGB),
        regions=cv2.merge([opening, opening, np.minimum(opening, whole)]),
        whole_pupil=whole,
    )


def _disc(opening: np.ndarray, middle: complex, width: float, roll: float, rng: random.Random) -> np.ndarray:
    """A pupil's share of each pixel. A dilated one is cut by both lids, and a small one may sink under one."""
    shape, dilated = opening.shape, rng.random() < 0.5
    radius = width * (rng.uniform(0.25, 0.46) if dilated else log_uniform(rng, 0.04, 0.25))
    offset = complex(rng.triangular(-0.15, 0.15), rng.triangular(-1, 1) * (0.12 if dilated else 0.3))
    if not dilated and rng.random() < 0.45:  # in sleep it lies on a lid's margin
        radius, across = width * rng.uniform(0.05, 0.12), 1j * rng.choice((-1, 1)) * np.arange(50) / 100
        path = middle + (offset.real + across) * cmath.rect(width, roll)
        inside = opening[path.imag.astype(int).clip(0, shape[0] - 1), path.real.astype(int).clip(0, shape[1] - 1)] > 127
        offset = offset.real + across[max(inside.sum() - round(100 * radius / width * rng.uniform(0, 0.9)), 1) - 1]
    place = np.add.outer(1j * np.arange(shape[0]), np.arange(shape[1])).astype(np.complex64)
    place = (place - middle - offset * cmath.rect(width, roll)) * cmath.rect(1, rng.uniform(0, math.pi))
    return np.clip(radius + 0.5 - np.hypot(place.real, place.imag / rng.uniform(0.85, 1)), 0, 1)


def _with_shadow(example: Example, rng: random.Random) -> Example:
    """Of a tube or a post beside the eye. It is as dark and as thin as a narrow eye."""
    box = example.eyes[0].box
    heading = cmath.rect(box.width, box.roll + rng.choice((0, math.pi)) + rng.triangular(-1.5, 1.5))
    start = complex(box.x, box.y) + heading * complex(rng.uniform(0.4, 1.4), rng.triangular(-0.6, 0.6))
    near, far = ((round(end.real), round(end.imag)) for end in (start, start + heading * rng.uniform(2, 8)))
    sharp = np.full(example.image.shape, 255, np.uint8)
    cv2.line(sharp, near, far, (rng.uniform(50, 190),) * 3, math.ceil(box.width * rng.uniform(0.08, 0.3)))
    light = cv2.blur(sharp, (math.ceil(box.width * rng.uniform(0.05, 0.25)),) * 2)
    return replace(example, image=cv2.multiply(example.image, light, scale=1 / 255))
