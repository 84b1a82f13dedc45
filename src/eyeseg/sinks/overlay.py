"""Outlines on the input, to check by eye."""

import cv2
import numpy as np

from eyeseg.result import Eye, Result
from eyeseg.sources.frame import to_rgb

# From Okabe and Ito's palette, which most colour-blind readers can tell apart.
LID_COLOUR, IRIS_COLOUR, PUPIL_COLOUR = (86, 180, 233), (240, 228, 66), (213, 94, 0)
CIRCLE = np.exp(2j * np.pi * np.arange(64) / 64)
FRACTION_BITS = 4  # OpenCV draws between pixels when it is given fixed-point coordinates


def draw_overlay(image: np.ndarray, result: Result) -> np.ndarray:
    """An RGB copy of the frame with the lids, the whole iris and pupil, and a label for each eye."""
    canvas = to_rgb(image).copy()
    thickness = 1 + round(max((eye.regions.box.width for eye in result.eyes), default=0) / 600)
    if result.eyes:
        lids, _ = cv2.findContours(result.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(canvas, lids, -1, LID_COLOUR, thickness, cv2.LINE_AA)
    for eye in result.eyes:
        for ellipse, colour in ((eye.iris, IRIS_COLOUR), (eye.pupil, PUPIL_COLOUR)):
            if ellipse:
                points = (ellipse.points(CIRCLE).view(float).reshape(-1, 2) * 2**FRACTION_BITS).round().astype(np.int32)
                cv2.polylines(canvas, [points], True, colour, thickness, cv2.LINE_AA, FRACTION_BITS)
        _label(canvas, eye)
    return canvas


def _label(canvas: np.ndarray, eye: Eye) -> None:
    width = eye.regions.box.width
    text = f"{eye.track}{(eye.side or '')[:1].upper()} {eye.state}"
    size = min(max(width / 350, 0.3), 2)
    (text_width, text_height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    x = round(max(min(eye.x_px - text_width / 2, canvas.shape[1] - text_width - 2), 2))
    y = round(max(min(eye.y_px + 0.5 * width + text_height, canvas.shape[0] - 5), text_height))
    canvas[max(y - text_height, 0) : y + 4, x - 2 : x + text_width + 2] //= 3
    cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, (255, 255, 255), 1, cv2.LINE_AA)
