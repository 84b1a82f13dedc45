"""The frame loop of `eyeseg run` and `eyeseg.track`, which reads a recording's frames a batch at a time."""

from collections.abc import Iterable, Iterator

from eyeseg.core.result import Result
from eyeseg.errors import FrameError, InputError
from eyeseg.sources.frame import Frame, Unreadable
from eyeseg.tracking.pipeline import Pipeline, measure_still

BATCH_FRAMES = 16
BATCH_PIXELS = 8_000_000  # so that large frames take little memory

Item = Frame | Unreadable
Measured = tuple[Frame, Result] | Unreadable


def recording_results(
    items: Iterable[Item], pipeline: Pipeline, batch_frames: int = BATCH_FRAMES
) -> Iterator[Measured]:
    """What could not be read is passed on in its place. The results do not depend on `batch_frames`."""
    for batch in _batches(items, batch_frames):
        ahead = [item.pixels for item in batch if isinstance(item, Frame)]
        for item in batch:
            if isinstance(item, Frame):
                yield item, pipeline.step(ahead.pop(0), item.number, item.time_s, ahead)
            else:
                yield item


def still_results(items: Iterable[Item], pipeline: Pipeline) -> Iterator[Measured]:
    """Each picture is measured by itself, and one that cannot be spoils only itself."""
    for item in items:
        if isinstance(item, Unreadable):
            yield item
            continue
        try:
            yield item, measure_still(item.pixels, pipeline.model, pipeline.hints, item.number, item.time_s)
        except FrameError as error:
            yield Unreadable(InputError(item.source, str(error)), item.number, None)


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """If reading fails, the frames before the fault still come first."""
    batch: list[Item] = []
    pixels = 0
    try:
        for item in items:
            batch.append(item)
            pixels += item.pixels.shape[0] * item.pixels.shape[1] if isinstance(item, Frame) else 0
            if len(batch) == size or pixels >= BATCH_PIXELS:
                yield batch
                batch, pixels = [], 0
    except Exception:
        yield batch
        raise
    yield batch
