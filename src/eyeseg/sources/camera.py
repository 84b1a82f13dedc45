"""A camera's frames as it films them, through FFmpeg's driver for this system."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer
from av.device import enumerate_input_devices
from av.video.reformatter import VideoReformatter

from eyeseg.core.image import Pixels
from eyeseg.errors import InputError
from eyeseg.sources.video import pixels_of

POLL_S = 0.001


def camera(index: int) -> Iterator[tuple[Pixels, float]]:
    """The camera is opened at once, and not by the thread that reads it: macOS asks for it only on the main thread."""
    try:
        return _filmed(_opened(index), index)
    except (av.FFmpegError, IndexError) as error:
        raise InputError(f"camera {index}", "cannot be opened. It may be absent, in use, or not permitted") from error


def _opened(index: int) -> InputContainer:
    if sys.platform == "win32":
        cameras = [device for device in enumerate_input_devices("dshow") if "video" in device.media_types]
        return av.open(f"video={cameras[index].name}", format="dshow")
    if sys.platform == "darwin":  # FFmpeg would ask for 29.97 Hz, which few cameras offer.
        return av.open(f"{index}:none", format="avfoundation", container_options={"framerate": "30"})
    return av.open(f"/dev/video{index}", format="v4l2")


def _filmed(device: InputContainer, index: int) -> Iterator[tuple[Pixels, float]]:
    reformatter, stream = VideoReformatter(), device.streams.video[0]
    with device, suppress(av.FFmpegError):
        for packet in _packets(device):
            taken = time.perf_counter()
            with suppress(av.InvalidDataError):  # USB loses a part of a frame now and then
                for picture in stream.decode(packet):
                    yield pixels_of(picture, reformatter), taken
    raise InputError(f"camera {index}", "stopped giving frames")


def _packets(device: InputContainer) -> Iterator[av.Packet]:
    while True:
        try:
            yield from device.demux(video=0)
            return
        except BlockingIOError:  # The driver for macOS does not wait for the next frame.
            time.sleep(POLL_S)
