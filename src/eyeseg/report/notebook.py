"""A result's picture of itself."""

import cv2
import numpy as np

from eyeseg.patch import PATCH_HEIGHT, PATCH_SPAN, PATCH_WIDTH, window_axes
from eyeseg.result import Eye
from eyeseg.sinks.overlay import draw_outlines
from eyeseg.sources.frame import to_rgb

SIZE = 2 * PATCH_WIDTH, 2 * PATCH_HEIGHT
ACROSS = 4


def eyes_png(eyes: tuple[Eye, ...]) -> bytes:
    """Each eye upright, with its outlines."""
    tiles = [_tile(eye) for eye in eyes]
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % ACROSS if len(tiles) > ACROSS else 0)
    sheet = np.vstack([np.hstack(tiles[start : start + ACROSS]) for start in range(0, len(tiles), ACROSS)])
    return cv2.imencode(".png", cv2.cvtColor(sheet, cv2.COLOR_RGB2BGR))[1].tobytes()


def _tile(eye: Eye) -> np.ndarray:
    canvas = to_rgb(cv2.resize(eye.regions.patch, SIZE))
    draw_outlines(canvas, eye, *window_axes(eye.regions.box, *SIZE, PATCH_SPAN))
    text = " ".join(filter(None, (eye.side, eye.state, f"pupil {eye.pupil.major:.1f} px" if eye.pupil else None)))
    canvas[-20:] //= 3
    cv2.putText(canvas, text, (5, SIZE[1] - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA)
    return canvas
