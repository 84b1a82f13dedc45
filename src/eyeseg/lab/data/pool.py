"""Rendered examples, drawn a few at a time."""

import math
from dataclasses import dataclass

import numpy as np

from eyeseg.lab.data.example import Example, EyeLabel
from eyeseg.lab.render import Dice, random_eyes, render
from eyeseg.lab.render.compose import to_bytes
from eyeseg.lab.render.poses import in_motion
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
    first_chunk: int | None = None  # pools that are far apart in this share no eye
    mouse_and_infrared_shares: tuple[float, float] | None = None
    glasses: bool | None = None  # on every eye, or on none
    frames: int | None = None  # makes each example a clip, whose pixels have time as a first axis


def render_chunk(pool: RenderPool, index: int, device: str = "cpu") -> list[Example]:
    seed = 2 * (index + (pool.first_chunk or 0))
    dice = Dice(CHUNK, seed, device)
    eyes = random_eyes(dice, 1, *pool.mouse_and_infrared_shares or ())
    eyes = eyes.set(roll=dice.bell(0.3), width_px=dice.log_uniform(*pool.eye_widths_px))
    if pool.glasses is not None:
        eyes = eyes.set(glasses=pool.glasses)
    poses = in_motion(eyes, dice, pool.frames) if pool.frames else [eyes]
    clip = [render(pose, pool.height, pool.width, seed + 1) for pose in poses]
    planes = ([to_bytes(getattr(drawn, name)) for drawn in clip] for name in ("images", "regions", "whole_pupil"))
    pixels = (np.stack(frames, 1) if pool.frames else frames[0] for frames in planes)
    examples, kinds = [], eyes.mouse.flatten()
    for image, labels, pupil, corners, mouse in zip(*pixels, clip[0].corners.tolist(), kinds, strict=True):
        (x0, y0), (x1, y1) = corners
        box = Box((x0 + x1) / 2, (y0 + y1) / 2, math.dist(*corners), math.atan2(y1 - y0, x1 - x0))
        examples.append(
            Example("mouse" if mouse else "human", image, labels, (EyeLabel(box),), whole_pupil=pupil[..., 0])
        )
    return examples
