"""Draws outlines on a frame, or on a sheet of its eyes, to check by eye."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from eyeseg.core.encoding import png_bytes
from eyeseg.core.geometry import PATCH_HEIGHT, PATCH_SPAN, PATCH_WIDTH, window_axes
from eyeseg.core.image import to_rgb
from eyeseg.core.jit import compiled
from eyeseg.core.resampling import resized

if TYPE_CHECKING:  # a result draws itself with this module
    from eyeseg.core.result import Eye, Result

# From Okabe and Ito's palette, which most colour-blind readers can tell apart.
LID_COLOUR, IRIS_COLOUR, PUPIL_COLOUR = (86, 180, 233), (240, 228, 66), (213, 94, 0)
CIRCLE = np.exp(2j * np.pi * np.arange(40) / 40)


def draw_overlay(image: np.ndarray, result: Result, numbered: bool = True) -> np.ndarray:
    """An RGB copy of the frame with the lids, the whole iris and pupil, and a label for each eye."""
    canvas = image.copy() if image.ndim == 3 else to_rgb(image)
    for eye in result.eyes:
        draw_outlines(canvas, eye)
        _label(canvas, eye, f"{eye.track if numbered else ''}{(eye.side or '')[:1].upper()} {eye.state}".strip())
    return canvas


def draw_outlines(canvas: np.ndarray, eye: Eye, origin: complex = 0j, step: complex = 1) -> None:
    """On an RGB canvas whose pixel z lies at origin + step × z in the frame."""
    thickness = 1 + round(eye.regions.box.width / abs(step) / 600)
    iris, pupil = (ellipse.points(CIRCLE) if ellipse else CIRCLE[:0] for ellipse in (eye.iris, eye.pupil))
    for outline, colour in ((eye.regions.outlines()[0][::3], LID_COLOUR), (iris, IRIS_COLOUR), (pupil, PUPIL_COLOUR)):
        if len(outline):
            _polygon(canvas, (outline - origin) / step, colour, thickness)


@compiled
def _polygon(canvas: np.ndarray, corners: np.ndarray, colour: tuple[int, int, int], thickness: int) -> None:
    """Anti-aliased. Each side is walked along the axis that it is closer to, as in Wu's line algorithm."""
    for index in range(len(corners)):
        start, end = complex(corners[index - 1]), complex(corners[index])
        is_steep = abs((end - start).imag) > abs((end - start).real)
        length, breadth = canvas.shape[:2] if is_steep else (canvas.shape[1], canvas.shape[0])
        if is_steep:
            start, end = complex(start.imag, start.real), complex(end.imag, end.real)
        first, stop = math.ceil(min(start.real, end.real)), math.ceil(max(start.real, end.real))
        for along in range(max(first, 0), min(stop, length)):
            slope = (end - start).imag / (end - start).real
            middle, reach = start.imag + slope * (along - start.real), (thickness / 2 + 0.7) * math.hypot(1, slope)
            for across in range(max(math.ceil(middle - reach), 0), min(math.ceil(middle + reach), breadth)):
                cover = min((1 - abs(across - middle) / reach) * (thickness / 2 + 0.7), 1.0)
                row, column = (along, across) if is_steep else (across, along)
                for channel in range(3):
                    level = float(canvas[row, column, channel])
                    canvas[row, column, channel] = int(level + (colour[channel] - level) * cover + 0.5)


def _label(canvas: np.ndarray, eye: Eye, text: str) -> None:
    width = eye.regions.box.width
    letters = _lettering(text, round(min(max(width / 12, 10), 56)))
    left = min(eye.x_px - letters.shape[1] / 2, canvas.shape[1] - letters.shape[1])
    top = min(eye.y_px + 0.5 * width, len(canvas) - len(letters))
    _write(canvas[max(round(top), 0) :, max(round(left), 0) :], letters)


@lru_cache(maxsize=256)
def _lettering(text: str, size_px: int) -> np.ndarray:
    """How much of each pixel the text covers, with a margin."""
    font = ImageFont.load_default(size_px)
    strip = Image.new("L", (round(font.getlength(text)) + 6, round(1.25 * size_px) + 1))
    ImageDraw.Draw(strip).text((3, 0), text, 255, font)
    return np.asarray(strip)[..., None]


def _write(canvas: np.ndarray, letters: np.ndarray) -> None:
    """White on a darkened ground, in the top left corner."""
    ground = canvas[: len(letters), : letters.shape[1]]
    ground[:] = np.maximum(ground // 3, letters[: len(ground), : ground.shape[1]])


SIZE = 2 * PATCH_WIDTH, 2 * PATCH_HEIGHT
ACROSS = 4


def eyes_png(eyes: tuple[Eye, ...]) -> bytes:
    """Each eye upright, with its outlines."""
    tiles = [_tile(eye) for eye in eyes]
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % ACROSS if len(tiles) > ACROSS else 0)
    sheet = np.vstack([np.hstack(tiles[start : start + ACROSS]) for start in range(0, len(tiles), ACROSS)])
    return png_bytes(sheet)


def _tile(eye: Eye) -> np.ndarray:
    canvas = to_rgb(resized(eye.regions.patch, *SIZE))
    draw_outlines(canvas, eye, *window_axes(eye.regions.box, *SIZE, PATCH_SPAN))
    text = " ".join(filter(None, (eye.side, eye.state, f"pupil {eye.pupil.major:.1f} px" if eye.pupil else None)))
    letters = _lettering(text, 14)
    _write(canvas[-len(letters) :], letters)
    return canvas
