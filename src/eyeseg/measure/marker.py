"""A printed square of known size, which gives a picture its scale. It is number 7 of the ArUco markers of 4×4 bits.

A square is its four corners as complex points, clockwise on the screen.
"""

from collections.abc import Iterator

import numpy as np

from eyeseg.core.filters import blurred
from eyeseg.core.image import Pixels, to_grey
from eyeseg.core.resampling import halved, resized, sampled
from eyeseg.measure.dark_blobs import dark_blobs

BITS = np.array([[1, 1, 0, 0], [0, 1, 0, 0], [1, 1, 1, 1], [0, 0, 1, 0]], bool)  # true is white
CELLS = 6  # They count the black border.
MIN_SIDE_PX = 18
BLOB_PX = 15, 100  # the extents that are sought in each level of the pyramid. Neighbouring levels overlap.
SURROUND = np.full(5, 1 / 5, np.float32)  # in blocks of 4 pixels, and of 2
DARKER = 7  # grey levels under the surround
SAMPLES = 16  # across a cell
PASSES = 3
MIN_ASPECT = 0.8  # A marker that is turned further from the camera does not lie in the face's plane.


def marker_cells() -> np.ndarray:
    """0 for black and 255 for white."""
    return np.pad(BITS, 1).astype(np.uint8) * 255


def marker_side_px(image: Pixels) -> float | None:
    """The side of the black square, as if it faced the camera. None unless there is just one, mirrored or not."""
    grey, markers = to_grey(image), list[np.ndarray]()
    for square in _markers(grey):
        if all(abs(square.mean() - known.mean()) > abs(known[1] - known[0]) / 2 for known in markers):
            markers.append(square)
    if len(markers) != 1:
        return None
    a, b, c, d = _fitted(grey, markers[0])
    sides = np.array([b - a + c - d, d - a + c - b]) / 2
    longest, shortest = np.linalg.svd([sides.real, sides.imag], compute_uv=False)
    return float(longest) if shortest >= MIN_ASPECT * longest and longest >= MIN_SIDE_PX else None


def _markers(grey: np.ndarray) -> Iterator[np.ndarray]:
    """From fine to coarse. Each may be found in several levels."""
    level, shrink = grey, 1
    while min(level.shape) > BLOB_PX[0]:
        half = halved(level)
        for blocks in (halved(half), half):  # The nearer surround finds a marker that is dimmer than what it lies on.
            limit = (blurred(blocks, SURROUND, SURROUND) - DARKER).clip(0).astype(np.uint8)
            for outline in dark_blobs(level < resized(limit, *level.shape[::-1]), *BLOB_PX):
                square = _corners(outline)
                if _is_plausible(square) and _shows_bits(level, square):
                    yield (square + (0.5 + 0.5j)) * shrink - (0.5 + 0.5j)
        level, shrink = half, 2 * shrink


def _corners(outline: np.ndarray) -> np.ndarray:
    """The ends of its long diagonal, and the points that lie furthest to each side of that."""
    first = outline[np.abs(outline - outline.mean()).argmax()]
    third = outline[np.abs(outline - first).argmax()]
    aside = ((outline - first) / (third - first)).imag
    return np.array([first, outline[aside.argmin()], third, outline[aside.argmax()]])


def _is_plausible(square: np.ndarray) -> bool:
    a, b, c, d = square.tolist()
    sides = abs(b - a), abs(c - b), abs(d - c), abs(a - d)
    area = ((c - a).conjugate() * (d - b)).imag / 2
    return min(sides) > 0.6 * max(sides) and area > 0.5 * max(sides) ** 2


def _shows_bits(grey: np.ndarray, square: np.ndarray) -> bool:
    """Whether every white cell is brighter than every black one, in some turn or mirror image."""
    middles = (np.arange(CELLS) + 0.5) / CELLS
    levels = _levels(grey, _within(square, middles, middles[:, None]))
    white = marker_cells() > 0
    turns = (np.rot90(side, quarters) for side in (white, white.T) for quarters in range(4))
    return any(levels[turn].min() > levels[~turn].max() for turn in turns)


def _fitted(grey: np.ndarray, square: np.ndarray) -> np.ndarray:
    """Blur draws the corners inward, but leaves the edges. So the corners are put where those meet."""
    for _ in range(PASSES):
        start, end = np.transpose([_edge(grey, np.roll(square, -side)) for side in range(4)])
        along, before = end - start, np.roll(end - start, 1)
        square = start + along * ((np.roll(start, 1) - start) / before).imag / (along / before).imag
    return square


def _edge(grey: np.ndarray, square: np.ndarray) -> np.ndarray:
    """A point on each half of the edge from the first corner to the second."""
    along = np.linspace(0.5, CELLS - 0.5, 2 * (CELLS - 1) * SAMPLES).reshape(2, -1) / CELLS
    inward = np.linspace(-0.5, 0.5, SAMPLES + 1) / CELLS
    profiles = _levels(grey, _within(square, along[..., None], inward)).mean(1)  # from the white into the black
    darkness = (profiles.max(1, keepdims=True) - profiles) / np.maximum(np.ptp(profiles, axis=1, keepdims=True), 1)
    white_samples = SAMPLES / 2 + 0.5 - darkness.sum(1)
    return _within(square, along.mean(1), white_samples / SAMPLES / CELLS)


def _within(square: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Places by their shares of the way from the first corner toward the second, and toward the last."""
    a, b, c, d = square
    return (a + (b - a) * across) * (1 - down) + (d + (c - d) * across) * down


def _levels(grey: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Only the window around the places is turned into floats."""
    x, y = places.real.clip(0, grey.shape[1] - 1), places.imag.clip(0, len(grey) - 1)
    left, top = int(x.min()), int(y.min())
    return sampled(grey[top : int(y.max()) + 2, left : int(x.max()) + 2], x - left + 1j * (y - top))
