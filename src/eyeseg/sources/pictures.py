"""Still pictures and stacks of them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from eyeseg.core.image import OVER_LIMIT, check_size, to_image
from eyeseg.errors import InputError, cause_of, imported
from eyeseg.sources.arrays import open_hdf5, open_npy
from eyeseg.sources.stack import Channel, Stack, one_sample

FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "AVIF", "JPEG2000", "GIF")
TIFF_SUFFIXES = {".tif", ".tiff", ".btf"}
ARRAY_SUFFIXES = {".npy", ".h5", ".hdf5", ".hdf", ".nwb"}
DICOM_SUFFIXES = {".dcm", ".dicom"}
HEIF_SUFFIXES = {".heic", ".heif"}
PICTURE_SUFFIXES = TIFF_SUFFIXES | HEIF_SUFFIXES | {
    ".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".pgm", ".ppm", ".avif", ".jp2",
}  # fmt: skip


def from_pillow(picture: Image.Image) -> np.ndarray:
    check_size(*picture.size)
    if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # it would copy an upright picture too
        picture = ImageOps.exif_transpose(picture)
    plain = picture.mode in ("L", "RGB", "F") or picture.mode.startswith("I")
    return to_image(np.asarray(picture if plain else picture.convert("RGB")))


def read_pages(path: Path, channel: Channel = None, first: int = 0) -> Iterator[np.ndarray]:
    """Each frame of a stack from the `first` on, or the one picture of any other file."""
    with _opened(path, channel, first) as stack:
        yield from stack.frames


def own_times(path: Path, channel: Channel = None) -> np.ndarray | None:
    """The times that a stack's metadata gives its frames, in seconds."""
    if not may_be_stack(path):
        return None
    with _opened(path, channel) as (_, times_s, fault):
        if times_s is not None and not (np.diff(times_s) >= 0).all():
            fault = "has frame times that are missing or run backward"
    if fault:
        raise InputError(path, f"{fault}. Give its times as --timestamps, or its rate as --fps")
    return times_s if times_s is not None and len(times_s) else None


def may_be_stack(path: Path) -> bool:
    return path.suffix.lower() in TIFF_SUFFIXES | ARRAY_SUFFIXES or is_dicom(path)


def is_stack(path: Path) -> bool:
    """Whether it has several frames, in its first channel if one must be chosen."""
    for channel in (None, 0) if may_be_stack(path) else ():
        with suppress(InputError):
            return len(list(islice(read_pages(path, channel), 2))) > 1
    return False


def is_dicom(path: Path) -> bool:
    """Such a file often has no suffix, or a number for one."""
    if path.suffix.lower() in DICOM_SUFFIXES | PICTURE_SUFFIXES or not path.is_file():
        return path.suffix.lower() in DICOM_SUFFIXES
    with suppress(OSError), path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"
    return False


@contextmanager
def _opened(path: Path, channel: Channel, first: int = 0) -> Iterator[Stack]:
    try:
        if not path.stat().st_size:
            raise ValueError("is empty")
        with _reader(path)(path, channel, first) as stack:
            yield stack
    except UnidentifiedImageError as error:
        raise InputError(path, f"is not a picture in a format that eyeseg reads ({', '.join(FORMATS)})") from error
    except Image.DecompressionBombError as error:
        raise InputError(path, f"is {OVER_LIMIT}") from error
    except Exception as error:  # the decoders raise many kinds for a damaged file
        raise InputError(path, " ".join(cause_of(error).split())) from error


def _reader(path: Path) -> Callable[[Path, Channel, int], AbstractContextManager[Stack]]:
    """The libraries for TIFF and DICOM are slow to import, so each is loaded for its first file."""
    suffix = path.suffix.lower()
    if suffix in TIFF_SUFFIXES:
        from eyeseg.sources.tiff import open_tiff

        return open_tiff
    if suffix in ARRAY_SUFFIXES:
        return open_npy if suffix == ".npy" else open_hdf5
    if is_dicom(path):
        from eyeseg.sources.dicom import open_dicom

        return open_dicom
    return _open_still


@contextmanager
def _open_still(path: Path, channel: Channel, first: int) -> Iterator[Stack]:
    image = _read_heif(path) if path.suffix.lower() in HEIF_SUFFIXES else _read_picture(path)
    yield Stack(iter([np.ascontiguousarray(one_sample(image, channel))][first:]))


def _read_heif(path: Path) -> np.ndarray:
    picture = imported("pillow_heif", "heic").open_heif(path)  # it applies the file's turn itself
    check_size(*picture.size)
    return to_image(np.asarray(picture))


def _read_picture(path: Path) -> np.ndarray:
    with path.open("rb") as file, Image.open(file, formats=FORMATS) as picture:
        if picture.format != "MPO" and getattr(picture, "is_animated", False):  # a phone's JPEG may hold a preview
            raise ValueError("is an animation. Save it as a video, or as a folder of frames")
        if picture.format == "PNG" and picture.tile[0].args in ("RGB;16B", "RGBA;16B"):
            # Pillow would keep the top 8 bits, which are nearly empty if the camera gave 10 or 12.
            check_size(*picture.size)
            return _read_deep_png(path)
        return from_pillow(picture)


def _read_deep_png(path: Path) -> np.ndarray:
    import av  # slow to import

    try:
        (picture,) = av.CodecContext.create("png", "r").decode(av.Packet(path.read_bytes()))
    except av.FFmpegError as error:
        raise ValueError("is damaged") from error
    return to_image(picture.to_ndarray())
