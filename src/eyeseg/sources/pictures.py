"""Still pictures and stacks of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from eyeseg.errors import InputError
from eyeseg.sources.frame import check_size, to_image

FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "AVIF", "JPEG2000", "GIF")
PICTURE_SUFFIXES = {
    ".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".avif", ".jp2",
    ".heic", ".heif",  # not readable, but named here so that a folder's are reported, not passed over
}  # fmt: skip


def from_pillow(picture: Image.Image) -> np.ndarray:
    check_size(*picture.size)
    picture = ImageOps.exif_transpose(picture)
    plain = picture.mode in ("L", "RGB", "F") or picture.mode.startswith("I")
    return to_image(np.asarray(picture if plain else picture.convert("RGB")))


def read_pages(path: Path) -> Iterator[np.ndarray]:
    """Each page of a TIFF stack, or the one picture of any other file."""
    with _opened(path) as picture:
        # The further pictures in a phone's JPEG are previews and depth maps.
        for page in ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]:
            yield from_pillow(page)


def count_pages(path: Path) -> int:
    with _opened(path) as picture:
        return getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=FORMATS) as picture:
            yield picture
    except UnidentifiedImageError as error:
        cause = "is not a picture in a format that eyeseg reads (JPEG, PNG, TIFF, BMP, WebP, AVIF)"
        raise InputError(path, cause if path.stat().st_size else "is empty") from error
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged file
        raise InputError(path, getattr(error, "strerror", None) or str(error)) from error
