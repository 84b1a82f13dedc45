"""TIFF pictures and stacks, as cameras, microscopes and ImageJ write them."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from eyeseg.core.image import check_size, to_image, turned
from eyeseg.sources.stack import MAX_SAMPLES, Channel, Stack, channel_index, one_sample, regular_times
from eyeseg.sources.tiff_codecs import page_pixels
from eyeseg.sources.time_tables import UNITS_S

# The Orientation tag's values (TIFF 6.0, section 8) as matrices for `turned`.
ORIENTATIONS = {
    2: (-1, 0, 0, 1), 3: (-1, 0, 0, -1), 4: (1, 0, 0, -1),
    5: (0, 1, 1, 0), 6: (0, 1, -1, 0), 7: (0, -1, -1, 0), 8: (0, -1, 1, 0),
}  # fmt: skip
# Kinds of TIFF whose metadata tifffile turns into axes.
DESCRIBED = {"ome", "mmstack", "lsm", "fluoview", "scanimage"}


@contextmanager
def open_tiff(path: Path, channel: Channel, skipped: int) -> Iterator[Stack]:
    with TiffFile(path) as tiff:
        first = tiff.pages.first
        check_size(first.imagewidth, first.imagelength)
        described = DESCRIBED & tiff.flags and tiff.pages.is_multipage and tiff.series[0].kind in DESCRIBED
        yield (_described_stack if described else _plain_stack)(tiff, channel, skipped)


def _frames_among(
    axes: str, shape: Sequence[int], channel: Channel, names: Sequence[str | None] = ()
) -> tuple[range, int | None]:
    """Which pages are the frames, given the axes along which the pages lie, and their channel if there are several."""
    long = [(axis, size) for axis, size in zip(axes, shape, strict=True) if size > 1]
    letters = "".join(axis for axis, _ in long)
    # Of two axes that are not named, the shorter is taken for the channels.
    at = int(long[1][1] <= long[0][1]) if letters in ("QQ", "IQ") else letters.find("C")
    if letters == "C" and long[0][1] > MAX_SAMPLES and channel is None:
        at = -1  # tifffile calls a plain stack's pages channels, unless it is told otherwise
    if "Y" in letters:
        raise ValueError("has pages that are rows of its pictures. Save it with the axes in the order TCYX")
    if len(long) - (at >= 0) > 1:
        sizes = " × ".join(f"{size} {axis}" for axis, size in long)
        raise ValueError(
            f"is a hyperstack ({sizes}), whose pages are no one series in time. "
            "Save the slice with the eye by itself, as with Image > Duplicate in Fiji"
        )
    pages = math.prod(shape)
    if at < 0:
        return range(pages), None
    channels = long[at][1]
    index = channel_index(names if len(names) == channels else [None] * channels, channel)
    each = pages // channels
    return range(index, pages, channels) if at else range(index * each, (index + 1) * each), index


def _described_stack(tiff: TiffFile, channel: Channel, skipped: int) -> Stack:
    """An OME-TIFF or the like. Where it goes on in other files, only this file's frames."""
    series, *others = tiff.series
    if series.kind == "ome" and others:
        raise ValueError(f"holds {len(others) + 1} series. Save the one with the eye by itself, as with Fiji")
    ome = ElementTree.fromstring(tiff.ome_metadata or "<OME/>").find(".//{*}Pixels")
    names = [] if ome is None else [one.get("Name") for one in ome.findall("{*}Channel")]
    outer = series.ndim - series.keyframe.ndim
    places, index = _frames_among(series.axes[:outer], series.shape[:outer], channel, names)
    pages = {frame: page for frame, place in enumerate(places) if (page := series[place]) is not None}
    own = {frame: page for frame, page in pages.items() if page.parent is tiff}
    times_s = _ome_times(ome, len(places), index or 0) if ome is not None and "T" in series.axes else None
    sample = channel if index is None and channel not in names else None

    def frames() -> Iterator[np.ndarray]:
        for page in islice(own.values(), skipped, None):
            yield _as_shown(page_pixels(page, series.keyframe), series.keyframe, sample)
        if len(pages) < len(places):
            raise ValueError(f"is cut off, or a file of its set is missing: {len(pages)} of {len(places)} frames exist")

    return Stack(frames(), None if times_s is None else times_s[list(own)])


def _ome_times(pixels: ElementTree.Element, frames: int, channel: int) -> np.ndarray | None:
    """Each plane's own time if it has one, or else the time between frames. OME's unit is seconds unless named."""
    times_s = {
        int(plane.get("TheT", 0)): float(delta) * UNITS_S.get(plane.get("DeltaTUnit", "s"), np.nan)
        for plane in pixels.findall("{*}Plane")
        if (delta := plane.get("DeltaT")) and int(plane.get("TheC", 0)) == channel
    }
    own_s = np.array([times_s.get(frame, np.nan) for frame in range(frames)])
    if own_s[-1] > own_s[0] and np.isfinite(own_s).all():
        return own_s
    unit_s = UNITS_S.get(pixels.get("TimeIncrementUnit", "s"), 0)
    return regular_times(frames, float(pixels.get("TimeIncrement", 0)) * unit_s)


def _plain_stack(tiff: TiffFile, channel: Channel, skipped: int) -> Stack:
    """Its pages in order. The first page's description is read here, since tifffile drops it if the file is cut off."""
    first, axes, shape, step_s = tiff.pages.first, "", [], 0.0
    if imagej := tiff.imagej_metadata:
        axes, shape = "TZC", [imagej.get(axis, 1) for axis in ("frames", "slices", "channels")]
        if imagej.get("images", 1) > math.prod(shape):
            axes, shape = "T", [imagej["images"]]
        step_s = imagej.get("finterval", 0) * UNITS_S.get(imagej.get("tunit", "s"), 0)
    elif (first.shaped_description or "").startswith("{"):
        about = json.loads(first.shaped_description or "")
        while math.prod(about["shape"][len(shape) :]) > first.size:
            shape.append(about["shape"][len(shape)])
        axes = about.get("axes", "Q" * len(shape))[: len(shape)]
    places, index = _frames_among(axes, shape, channel)
    own = (
        page
        for place, page in enumerate(_pages(tiff, math.prod(shape)))
        if index is None or place % math.prod(shape) in places  # more arrays of that shape may have been appended
    )
    frames = (_as_shown(read(), page, channel if index is None else None) for read, page in islice(own, skipped, None))
    return Stack(frames, regular_times(len(places), step_s) if len(places) > 1 else None)


def _pages(tiff: TiffFile, promised: int) -> Iterator[tuple[Callable[[], np.ndarray], TiffPage]]:
    """Each with the function that reads its pixels."""
    first, count = tiff.pages.first, 0

    def following(place: int) -> np.ndarray:
        tiff.filehandle.seek(first.dataoffsets[0] + place * first.nbytes)
        pixels = tiff.filehandle.read_array(f"{tiff.byteorder}{np.dtype(first.dtype).char}", first.size)
        return pixels.reshape(first.shape)

    if promised > 1 and len(tiff.pages) == 1 and first.is_contiguous:
        # ImageJ and tifffile describe only the first page of a large stack, and the others' pixels follow it.
        for place in range(min(promised, (tiff.filehandle.size - first.dataoffsets[0]) // first.nbytes)):
            yield partial(following, place), first
            count += 1
    else:
        for page in (entry.aspage() for entry in tiff.pages):
            if not page.is_reduced:  # a thumbnail
                check_size(page.imagewidth, page.imagelength)
                yield partial(page_pixels, page, page), page
                count += 1
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)  # a whole file ends its chain of pages with zeros
        promised = max(promised, count + any(tiff.filehandle.read(tiff.tiff.offsetsize)))
    if count < promised:
        raise ValueError(f"is cut off after {count} of its pages")


def _as_shown(pixels: np.ndarray, page: TiffPage, channel: Channel) -> np.ndarray:
    if page.axes.startswith("S"):
        pixels = np.moveaxis(pixels, 0, -1)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        pixels = page.colormap.T[pixels]
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        pixels = np.asarray(Image.frombytes("CMYK", pixels.shape[1::-1], pixels.tobytes()).convert("RGB"))
    elif page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = pixels.max() - pixels
    return to_image(
        turned(one_sample(pixels, channel), ORIENTATIONS.get(page.tags.valueof("Orientation"), (1, 0, 0, 1)))
    )
