"""A decoder's luma and chroma planes, of which only the windows that are looked at become RGB."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from eyeseg.core.colour import full_chroma, rgb_of_yuv, stretched

# The shares of red and blue in luma, by ITU-T H.273's code for the matrix. Any other is taken as BT.601.
LUMA_SHARES = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
BT_601 = 0.299, 0.114
MAX_TINT = 2  # levels of chroma that compression leaves in a grey picture


@dataclass(frozen=True, slots=True)
class Planes:
    """Stands in for an array: it has a shape, can be sliced by rows and columns, and `np.asarray` converts it."""

    luma: np.ndarray
    chroma: tuple[np.ndarray, ...]  # of the whole frame; none if it is grey
    chroma_px: tuple[int, int]  # the rows and columns of luma to each sample of chroma
    to_rgb: np.ndarray  # 3×4, for (Y, Cb, Cr, 1)
    top: int = 0
    left: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.luma.shape, 3) if self.chroma else self.luma.shape

    def __getitem__(self, window: tuple[slice, slice]) -> "Planes":
        rows, columns = window
        top, left = self.top + rows.start, self.left + columns.start
        return Planes(self.luma[window], self.chroma, self.chroma_px, self.to_rgb, top, left)

    def __array__(self, dtype: None = None, copy: None = None) -> np.ndarray:
        if not self.chroma:
            return self.grey()
        (down, across), (height, width) = self.chroma_px, self.luma.shape
        (row, top), (column, left) = divmod(self.top, down), divmod(self.left, across)
        window = np.s_[row : row - (top + height) // -down, column : column - (left + width) // -across]
        chroma = (full_chroma(plane[window], down, across) for plane in self.chroma)
        blue, red = (plane[top : top + height, left : left + width] for plane in chroma)
        return rgb_of_yuv(self.luma, blue, red, self.to_rgb)

    def grey(self) -> np.ndarray:
        return stretched(self.luma, 16, 219) if self.to_rgb[0, 0] > 1 else self.luma.copy()


def is_grey(chroma: np.ndarray) -> bool:
    sample = chroma[::4].ravel()
    return bool(sample.min() >= 128 - MAX_TINT and sample.max() <= 128 + MAX_TINT)


@cache
def colour_matrix(code: int, full_range: bool) -> np.ndarray:
    red, blue = LUMA_SHARES.get(code, BT_601)
    black, luma, chroma = (0, 1.0, 2.0) if full_range else (16, 255 / 219, 2 * 255 / 224)
    to_blue, to_red, green = chroma * (1 - blue), chroma * (1 - red), 1 - red - blue
    rows = (0, to_red), (-to_blue * blue / green, -to_red * red / green), (to_blue, 0)
    return np.array([(luma, cb, cr, -luma * black - 128 * (cb + cr)) for cb, cr in rows])
