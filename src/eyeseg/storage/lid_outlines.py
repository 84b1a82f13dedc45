"""lids.npy: the outline of the lids for each row of eyes.csv, so that a frame can be shown as it was measured."""

import shutil
from pathlib import Path

import numpy as np

from eyeseg.core.jit import compiled
from eyeseg.core.result import Eye, Result

LIDS = "lids.npy"
POINTS = 16  # from one corner along the upper lid to the other corner, and back along the lower lid
CORNER = POINTS // 2
NO_OUTLINE = np.full(POINTS, complex(np.nan, np.nan), "<c8")


def outline_bytes(result: Result) -> bytes:
    """For the rows of one frame."""
    return b"".join(lid_points(eye).tobytes() for eye in result.eyes) or NO_OUTLINE.tobytes()


def lid_points(eye: Eye) -> np.ndarray:
    """As complex numbers in the frame's pixels."""
    opening = eye.regions.opening
    if not len(opening) or eye.state == "hidden":
        return NO_OUTLINE
    return _spaced_points(opening, *eye.regions.box.patch_axes)


@compiled
def _spaced_points(outline: np.ndarray, origin: complex, step: complex) -> np.ndarray:
    start, end, count = 0, 0, len(outline)
    for index in range(count):
        start = index if outline[index].real < outline[start].real else start
        end = index if outline[index].real > outline[end].real else end
    there, points = (end - start) % count, np.empty(POINTS, np.complex64)
    is_reversed = outline[(start + there // 2) % count].imag > outline[(end + (count - there) // 2) % count].imag
    for index in range(POINTS):
        first, length = (start, there) if index < CORNER else (end, count - there)
        point = outline[(first + index % CORNER * length // CORNER) % count]
        points[-index if is_reversed else index] = origin + step * point
    return points


def lid_curves(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The upper and the lower lid, each a Catmull-Rom spline through its points. Chords would cut them short."""

    def spline(lid: np.ndarray) -> np.ndarray:
        t, slopes = np.arange(8)[:, None] / 8, np.gradient(lid)
        leaving = (1 - t) ** 2 * ((1 + 2 * t) * lid[:-1] + t * slopes[:-1])
        arriving = t**2 * ((3 - 2 * t) * lid[1:] - (1 - t) * slopes[1:])
        return np.append((leaving + arriving).T, lid[-1])

    return spline(points[: CORNER + 1]), spline(np.append(points[CORNER:], points[0]))


def join_outlines(pieces: list[Path], empty_rows: int, path: Path) -> None:
    """From files of `outline_bytes`, and after them so many rows without an eye."""
    rows = sum(piece.stat().st_size for piece in pieces) // NO_OUTLINE.nbytes + empty_rows
    with path.open("wb") as joined:
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, POINTS, 2)}
        np.lib.format.write_array_header_1_0(joined, header)
        for piece in pieces:
            with piece.open("rb") as file:
                shutil.copyfileobj(file, joined)
        joined.write(NO_OUTLINE.tobytes() * empty_rows)


def read_outline(folder: Path, row: int) -> np.ndarray | None:
    """None if that row has none. Results of format 1 and 2 have none at all."""
    if not (folder / LIDS).exists():
        return None
    points = np.load(folder / LIDS, mmap_mode="r")[row : row + 1].reshape(-1, 2) @ np.array([1, 1j])
    return points if len(points) == POINTS and np.isfinite(points).all() else None
