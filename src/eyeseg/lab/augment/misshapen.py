"""Masks that no eye can have, from which the shape prior's discriminator learns what to look for."""

import random

import cv2
import numpy as np

from eyeseg.lab.augment.camera import log_uniform

MIN_CHANGE = 0.05  # of the opening's area
TRIES = 8


def misshapen(regions: np.ndarray, rng: random.Random) -> np.ndarray:
    """The nested regions of a true mask, with one fault of shape."""
    area = np.count_nonzero(regions[..., 0])
    for _ in range(TRIES):
        faulty = rng.choices(list(FAULTS), list(FAULTS.values()))[0](regions.copy(), rng)
        if np.count_nonzero((faulty != regions).any(2)) > MIN_CHANGE * area:
            return faulty
    return _with_blob(regions.copy(), rng)


def _spot(places: np.ndarray, rng: random.Random, radii: tuple[float, float]) -> np.ndarray:
    """An ellipse or a rectangle around one of the places that are set. Its radii are in widths of the mask."""
    row, column = divmod(int(rng.choice(np.flatnonzero(places)) if places.any() else 0), places.shape[1])
    size = 2 * places.shape[1] * log_uniform(rng, *radii)
    outline = (column, row), (size, size * rng.uniform(0.6, 1.6)), rng.uniform(0, 180)
    spot = np.zeros(places.shape, np.uint8)
    if rng.random() < 0.75:
        return cv2.ellipse(spot, outline, (1,), cv2.FILLED) > 0
    return cv2.fillConvexPoly(spot, cv2.boxPoints(outline).astype(np.int32), (1,)) > 0


def _with_blob(regions: np.ndarray, rng: random.Random) -> np.ndarray:
    outside = cv2.dilate(regions[..., 0], np.ones((5, 5), np.uint8)) == 0
    regions[_spot(outside, rng, (0.015, 0.08)), : rng.randint(1, regions.shape[2])] = 255
    return regions


def _with_hole(regions: np.ndarray, rng: random.Random) -> np.ndarray:
    depth = rng.randrange(2)
    regions[_spot(regions[..., depth] > 0, rng, (0.015, 0.07)), rng.choice((0, depth)) :] = 0
    return regions


def _with_stray_iris(regions: np.ndarray, rng: random.Random) -> np.ndarray:
    """The iris is moved over a lid, where it still shows."""
    rows, columns = regions.shape[:2]
    shift = round(rows * rng.choice((-1, 1)) * rng.uniform(0.08, 0.4)), round(columns * rng.triangular(-0.25, 0.25))
    regions[..., 1:] = np.roll(regions[..., 1:], shift, (0, 1))
    regions[..., 0] |= regions[..., 1]
    return regions


def _cut_up(regions: np.ndarray, rng: random.Random) -> np.ndarray:
    """Its two parts change places, or one of them slips along the cut."""
    axis = rng.randrange(2)
    parts = np.split(regions, [round(regions.shape[axis] * rng.triangular(0.35, 0.65))], axis)
    if rng.random() < 0.7:
        return np.concatenate(parts[::-1], axis)
    slip = round(regions.shape[1 - axis] * rng.choice((-1, 1)) * rng.uniform(0.08, 0.3))
    return np.concatenate([parts[0], np.roll(parts[1], slip, 1 - axis)], axis)


def _flat(regions: np.ndarray, rng: random.Random) -> np.ndarray:
    """One class everywhere, most often the background."""
    regions[:] = 0
    regions[..., : rng.choice((0, 0, rng.randint(1, regions.shape[2])))] = 255
    return regions


def _mixed_up(regions: np.ndarray, _: random.Random) -> np.ndarray:
    """The sclera and the iris change places."""
    regions[..., 1], regions[..., 2:] = regions[..., 0] & ~regions[..., 1], 0
    return regions


FAULTS = {_with_blob: 3, _with_hole: 4, _with_stray_iris: 2, _cut_up: 2, _flat: 1, _mixed_up: 0.5}  # and their shares
