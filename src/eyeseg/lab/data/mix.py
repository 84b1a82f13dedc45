"""Draws examples from renders and real data sets, in a recipe's proportions."""

import math
import random
from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from eyeseg.lab.data.clutter import cluttered
from eyeseg.lab.data.example import Example, EyeLabel
from eyeseg.lab.data.sets import DataSet, load
from eyeseg.lab.render import Dice, random_eyes, render
from eyeseg.lab.render.compose import to_bytes
from eyeseg.patch import Box

CHUNK = 8  # eyes in one call of the renderer


@dataclass(frozen=True)
class RenderPool:
    """Rendering is slower than training on a CPU, so each render is used many times, and the oldest make room."""

    share: float
    height: int
    width: int
    eye_widths_px: tuple[float, float]
    chunks: int = 400
    steps_per_chunk: int = 6


def render_chunk(pool: RenderPool, index: int, device: str = "cpu") -> list[Example]:
    dice = Dice(CHUNK, 2 * index, device)
    eyes = random_eyes(dice, 1).set(roll=dice.bell(0.3), width_px=dice.log_uniform(*pool.eye_widths_px))
    drawn = render(eyes, pool.height, pool.width, 2 * index + 1)
    examples = []
    for image, regions, corners, mouse in zip(
        to_bytes(drawn.images), to_bytes(drawn.regions), drawn.corners.tolist(), eyes.mouse.flatten(), strict=True
    ):
        (x0, y0), (x1, y1) = corners
        box = Box((x0 + x1) / 2, (y0 + y1) / 2, math.dist(*corners), math.atan2(y1 - y0, x1 - x0))
        examples.append(Example("mouse" if mouse else "human", image, regions, (EyeLabel(box),)))
    return examples


def _load(root: Path, data_set: DataSet) -> list[Example]:
    examples, rng = load(root, data_set), random.Random(0)
    return examples + [replace(e, image=cluttered(e.image, rng)) for e in examples if e.kind == "scene"]


def _rarity(example: Example) -> float:
    """Few photos show a shut eye, and few mouse frames the whole head, so those are drawn more often."""
    if example.kind == "face":
        return 4 if any(0 < eye.box_trust < 1 for eye in example.eyes) else 1
    return 2 if example.kind == "mouse" and example.eyes[0].box.width < 0.25 * example.image.shape[1] else 1


class Mix:
    """What it holds depends on the step alone, so a resumed run sees the batches of an unbroken one."""

    def __init__(self, root: Path, data_sets: tuple[DataSet, ...], pool: RenderPool, device: str = "cpu") -> None:
        self._root, self._pool, self._device = root, pool, device
        self._chunks: dict[int, list[Example]] = {}
        self._window = range(0)
        self._loaded: dict[DataSet, list[Example]] = {}
        self.use(data_sets)

    def use(self, data_sets: tuple[DataSet, ...]) -> None:
        if data_sets and tuple(self._loaded) == data_sets:
            return
        self._loaded = {data_set: self._loaded.get(data_set) or _load(self._root, data_set) for data_set in data_sets}
        self._real = [example for examples in self._loaded.values() for example in examples]
        weights: list[float] = []
        for data_set, examples in self._loaded.items():
            # A subject with many frames counts for more than one with few, but not in proportion.
            frames = Counter(example.subject for example in examples)
            weight = np.array([frames[example.subject] ** -0.5 * _rarity(example) for example in examples])
            weights += list(weight * data_set.share / weight.sum())
        self._cumulative = list(accumulate(weights))
        self._render_share = self._pool.share / (self._pool.share + sum(weights))
        self.scenes = [example.image for example in self._real if example.kind == "scene"]

    def seek(self, step: int) -> None:
        newest = step // self._pool.steps_per_chunk + self._pool.chunks // 8 + 1
        self._window = range(max(0, newest - self._pool.chunks), newest)
        self._chunks = {i: self._chunks.get(i) or render_chunk(self._pool, i, self._device) for i in self._window}

    def draw(self, rng: random.Random) -> Example:
        if rng.random() < self._render_share:
            return rng.choice(self._chunks[rng.choice(self._window)])
        return rng.choices(self._real, cum_weights=self._cumulative)[0]
