"""Times the `eyeseg run` command beside its own parts, and watches its memory. Linux only; it needs two cores."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from speed import decode

import eyeseg
from eyeseg.core.drawing import draw_overlay
from eyeseg.core.image import to_grey
from eyeseg.sinks.video import VideoWriter
from eyeseg.sources.video import read_video

COMMAND = Path(sys.executable).with_name("eyeseg")
CORES = sorted(os.sched_getaffinity(0))[:2]
RATE = 30


def timed(command: Iterable[object], cores: int = 2) -> tuple[float, float]:
    """Seconds from start to exit, and the peak MB of its largest process."""
    pinned = ["taskset", "-c", ",".join(map(str, CORES[:cores])), "/usr/bin/time", "-f", "%M", *map(str, command)]
    start = time.perf_counter()
    done = subprocess.run(pinned, capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def run(source: Path, *options: object, cores: int = 2) -> tuple[float, float]:
    shutil.rmtree(out := source.with_name("out"), ignore_errors=True)
    return timed([COMMAND, "run", source, "-o", out, *options], cores)


def all_processes_mb(source: Path) -> float:
    """The peak of the command and its workers together, with shared pages counted once."""
    shutil.rmtree(out := source.with_name("out"), ignore_errors=True)
    peak = 0
    with subprocess.Popen([COMMAND, "run", source, "-o", out], stdout=subprocess.DEVNULL) as command:
        while command.poll() is None:
            with suppress(OSError, IndexError):
                children = " ".join(path.read_text() for path in Path(f"/proc/{command.pid}/task").glob("*/children"))
                sums = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in (command.pid, *children.split()))
                peak = max(peak, sum(int(text.split("\nPss:")[1].split()[0]) for text in sums))
            time.sleep(0.2)
    return peak / 1024


def alone(work: Callable[[], object]) -> float:
    os.sched_setaffinity(0, CORES[:1])
    start = time.perf_counter()
    work()
    os.sched_setaffinity(0, CORES)
    return time.perf_counter() - start


def to_and_fro(frames: np.ndarray) -> list[np.ndarray]:
    """So that a loop of them has no cut."""
    return [*frames, *frames[::-1]]


def looped(frames: list[np.ndarray], minutes: float, path: Path) -> int:
    """Writes an H.264 video of about that length, and returns its frames."""
    with av.open(str(once := path.with_name("once.mp4")), "w") as container:
        size = {"width": frames[0].shape[1], "height": frames[0].shape[0]}
        stream = container.add_stream("libx264", RATE, {"preset": "fast"}, **size)
        for image in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray" if image.ndim == 2 else "rgb24")))
        container.mux(stream.encode(None))
    loops = max(round(minutes * 60 * RATE / len(frames)), 1)
    with av.open(str(path), "w") as container:
        stream = None
        for loop in range(loops):
            with av.open(str(once)) as piece:
                source = piece.streams.video[0]
                stream, shift = stream or container.add_stream_from_template(source), loop * source.duration
                for packet in piece.demux(source):
                    if packet.size:
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        container.mux(packet)
    return loops * len(frames)


def decode_alone(path: Path, layout: str | None = None) -> None:
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        reformatter = VideoReformatter()
        for frame in container.decode(video=0):
            if layout:
                reformatter.reformat(frame, format=layout, threads=1).to_ndarray()


def encode_alone(images: list[np.ndarray], path: Path) -> float:
    """Seconds for each frame, with the codec and settings that the command uses, and no conversion."""
    with closing(VideoWriter(path, RATE)) as video:
        video.add(images[0], None)
    with av.open(str(path)) as stored:
        pixels, codec = (getattr(stored.streams.video[0].codec_context, name) for name in ("pix_fmt", "name"))
    source = "gray" if images[0].ndim == 2 else "rgb24"
    frames = [av.VideoFrame.from_ndarray(image, source).reformat(format=pixels) for image in images]
    options = {"preset": "veryfast", "crf": "20", "bf": "0"} if codec == "h264" else {}
    with av.open(str(path), "w") as container:
        size = {"width": frames[0].width, "height": frames[0].height, "pix_fmt": pixels, "thread_count": 1}
        stream = container.add_stream(codec, RATE, options, **size)
        return alone(lambda: container.mux([packet for one in (*frames, None) for packet in stream.encode(one)])) / len(
            frames
        )


def videos(clips: dict[str, list[np.ndarray]], folder: Path) -> None:
    for name, frames in clips.items():
        count = looped(frames, 10, path := folder / "clip.mp4")
        results = list(eyeseg.track(frames))
        track_s = alone(lambda frames=frames: sum(1 for _ in eyeseg.track(frames * 3))) * count / (3 * len(frames))
        took_s, memory = run(path)
        print(f"10 minutes, {name}: {took_s:.1f} s and {memory:.0f} MB. track alone {track_s:.1f} s")
        for layout in ("gray" if frames[0].ndim == 2 else "rgb24", None):
            decode_s = alone(partial(decode_alone, folder / "once.mp4", layout)) * count / len(frames)
            print(f"  Decoding to {layout or 'nothing'}: {decode_s:.1f} s. Share {took_s / (decode_s + track_s):.2f}")
        count = looped(frames, 2, path)
        plain_s, _ = run(path)
        pictures = {"masks": [one.mask for one in results], "overlay": list(map(draw_overlay, frames, results))}
        for kind, images in pictures.items():
            encoder_s, (took_s, memory) = count * encode_alone(images, folder / "bare.nut"), run(path, f"--{kind}")
            print(
                f"  2 minutes with --{kind}: {took_s:.1f} s and {memory:.0f} MB. Without {plain_s:.1f} s, encoder "
                f"{encoder_s:.1f} s on one core. Ratio {took_s / (plain_s + encoder_s):.2f}, or "
                f"{took_s / (plain_s + encoder_s / 2):.2f} if the encoder's time is halved for two cores"
            )


def linked(frames: Iterable[np.ndarray], count: int, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    encoded = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in frames]
    for number in range(count):
        if number < len(encoded):
            (folder / f"{number}.jpg").write_bytes(encoded[number])
        else:
            os.link(folder / f"{number % len(encoded)}.jpg", folder / f"{number}.jpg")
    return folder


def pictures(small: np.ndarray, face: np.ndarray, folder: Path) -> None:
    one_s, two_s = (run(linked(small, 5000, folder / "many"), cores=cores)[0] for cores in (1, 2))
    print(f"5,000 small pictures: {one_s:.1f} s on one core and {two_s:.1f} s on two, {one_s / two_s:.2f}×")
    imports = [sys.executable, "-c", "import numpy, cv2, onnxruntime"]
    for name, image in (("close-up", small[0]), ("portrait", face[..., ::-1])):
        cv2.imwrite(folder / "one.jpg", image)
        ours, floor = np.median([(run(folder / "one.jpg")[0], timed(imports)[0]) for _ in range(11)], 0)
        print(f"One {name}, start to exit: {ours:.3f} s. The imports alone {floor:.3f} s. Ratio {ours / floor:.2f}")


def large(small: np.ndarray, faces: np.ndarray, folder: Path) -> None:
    for name, size in (("720p", (1280, 720)), ("4K", (3840, 2160))):
        count = looped(to_and_fro([cv2.resize(face, size) for face in faces[-30:]]), 1, folder / "clip.mp4")
        took_s, memory = run(folder / "clip.mp4")
        decode_ms = 1000 * alone(lambda: decode_alone(folder / "once.mp4")) / 60
        print(f"A minute of {name}: {1000 * took_s / count:.1f} ms a frame, {memory:.0f} MB. Decoding {decode_ms:.1f}")
    tile = cv2.resize(faces[-1], (640, 360))
    for name, image in (
        *(
            (f"{side * side * 3 // 4 // 10**6} megapixels", cv2.resize(tile, (side, side * 3 // 4)))
            for side in (2000, 8000)
        ),
        *((f"{rows * columns} faces", np.tile(tile, (rows, columns, 1))) for rows, columns in ((3, 2), (6, 5))),
    ):
        cv2.imwrite(folder / "one.jpg", image[..., ::-1])
        eyes, times = len(eyeseg.segment(image).eyes), [alone(lambda one=image: eyeseg.segment(one)) for _ in range(5)]
        took_s, memory = run(folder / "one.jpg")
        print(f"{name}: {eyes} eyes; segment {1000 * min(times):.0f} ms; the command {took_s:.2f} s, {memory:.0f} MB")
    for count in (10_000, 100_000):
        took_s, memory = run(linked(small, count, folder / "many"))
        print(f"{count:,} files: {took_s:.0f} s, {memory:.0f} MB")


def long(small: np.ndarray, folder: Path) -> None:
    for minutes in (1, 60, 180):
        count = looped(to_and_fro(small), minutes, folder / "clip.mp4")
        took_s, memory = run(folder / "clip.mp4")
        record = eyeseg.read(folder / "out/clip").record
        blinks = sum(track["blinks"] for track in record["analysis"]["tracks"])
        print(
            f"{minutes} minutes: {took_s:.0f} s, {memory:.0f} MB, {record['frames']} of {count} frames, {blinks} blinks"
        )
    looped(to_and_fro(small), 5, folder / "clip.mp4")
    print(f"All processes together: {all_processes_mb(folder / 'clip.mp4'):.0f} MB")
    looped(to_and_fro(small[:15]), 0, folder / "clip.mp4")
    whole = (folder / "clip.mp4").read_bytes()
    for count in (100, 1000):
        shutil.rmtree(batch := folder / "batch", ignore_errors=True)
        batch.mkdir()
        for number in range(count):
            (batch / f"{number}.mp4").write_bytes(whole if number % 20 else whole[: number % 7 * len(whole) // 7])
        took_s, memory = run(batch)
        done = sum(eyeseg.read(path.parent).record["frames"] == 30 for path in folder.glob("out/*/run.json"))
        print(f"{count} videos, 5% damaged: {took_s:.0f} s, {memory:.0f} MB, {done} whole")


def binocular(video: Path, folder: Path) -> None:
    """Two minutes at 200 Hz, from the frames of a video that shows both eyes."""
    frames = to_and_fro(np.stack([to_grey(frame.pixels) for frame in islice(read_video(video), 1000)]))
    length_s = looped(frames, 2 * 200 / RATE, folder / "clip.mp4") / 200
    before_s = sum(os.times()[2:4])
    took_s, memory = run(folder / "clip.mp4", "--fps", 200)
    busy_s = sum(os.times()[2:4]) - before_s
    print(f"{length_s:.0f} s at 200 Hz: {took_s:.1f} s, {length_s / took_s:.1f} times as fast, and {memory:.0f} MB")
    print(f"  Processor time, of all its processes: {busy_s:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("close_up", type=Path, help="an infrared video of one eye")
    parser.add_argument("face", type=Path, help="a colour video of one face")
    parser.add_argument("parts", nargs="+", choices=("videos", "pictures", "large", "long", "binocular"))
    parser.add_argument("--both-eyes", type=Path, help="a headset's video, for the part `binocular`")
    args = parser.parse_args()
    if "binocular" in args.parts and not args.both_eyes:
        parser.error("the part `binocular` needs --both-eyes")
    cv2.setNumThreads(1)
    small, faces = decode(args.close_up, (192, 192), grey=True), decode(args.face, (1280, 720), grey=False)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "videos" in args.parts:
            close_ups = decode(args.close_up, (640, 480), grey=True)
            videos({"640×480 close-up": to_and_fro(close_ups), "720p face": to_and_fro(faces)}, folder)
        if "pictures" in args.parts:
            pictures(small, faces[-1], folder)
        if "large" in args.parts:
            large(small, faces, folder)
        if "long" in args.parts:
            long(small, folder)
        if "binocular" in args.parts:
            binocular(args.both_eyes, folder)


if __name__ == "__main__":
    main()
