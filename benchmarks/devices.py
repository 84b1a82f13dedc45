"""Times `track` on the CPU and through CUDA, on the same decoded frames, and compares them. Needs onnxruntime-gpu."""

import argparse
import os
import time
from itertools import islice
from pathlib import Path

import numpy as np

import eyeseg
from eyeseg.models.loading import Device
from eyeseg.sources.video import read_video

os.environ["EYESEG_WAIT_FOR_COMPILER"] = "1"  # so that no plain Python is timed

FRAMES = 1000
MEASURES = ("aperture_px", "pupil_diameter_px")

Eyes = dict[tuple[int, int], eyeseg.Eye]  # by frame and track


def tracked(frames: list[np.ndarray], model: str, device: Device) -> tuple[float, Eyes]:
    """The mean ms a frame, and the eyes."""
    list(eyeseg.track(frames, model=model, device=device))  # CUDA tunes itself for each new size of batch
    start = time.perf_counter()
    results = list(eyeseg.track(frames, model=model, device=device))
    ms = 1000 * (time.perf_counter() - start) / len(frames)
    return ms, {(result.frame, eye.track): eye for result in results for eye in result.eyes}


def difference(measure: str, *devices: Eyes) -> str:
    one, other = (
        {key: getattr(eye, measure) for key, eye in eyes.items() if getattr(eye, measure)} for eyes in devices
    )
    usual, worst = np.percentile([abs(one[key] - other[key]) for key in one.keys() & other.keys()] or [0], (50, 100))
    return f"{measure} differs by {usual:.2f}, at most {worst:.2f}. {len(one.keys() ^ other.keys())} values lack a twin"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    for video in args.videos:
        frames = [frame.image for frame in islice(read_video(video), FRAMES)]
        (cpu_ms, cpu), (cuda_ms, cuda) = (tracked(frames, args.model, device) for device in ("cpu", "cuda"))
        print(f"{video.name}: {cpu_ms:.2f} ms a frame on the CPU, and {cuda_ms:.2f} through CUDA")
        for measure in MEASURES:
            print(f"  {difference(measure, cpu, cuda)}")


if __name__ == "__main__":
    main()
