"""Times `track` on the CPU and through CUDA, on the same decoded frames. Needs onnxruntime-gpu."""

import argparse
import time
from itertools import islice, pairwise, product
from pathlib import Path

import cv2
import numpy as np

import eyeseg

FRAMES, WARM_UP = 80, 20


def decoded(video: Path) -> list[np.ndarray]:
    capture = cv2.VideoCapture(video)
    return [cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB) for _ in range(FRAMES)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+", help=f"of {FRAMES} frames or more")
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    for video, device in product(args.videos, ("cpu", "cuda")):
        results = eyeseg.track(decoded(video), model=args.model, device=device)
        ends, eyes = zip(
            *((time.perf_counter(), result.eyes) for result in islice(results, WARM_UP, None)), strict=True
        )
        ms = 1000 * np.median([end - start for start, end in pairwise(ends)])
        apertures = [eye.aperture_px for frame in eyes for eye in frame if eye.aperture_px]
        print(f"{video.name}, {device}: {ms:.2f} ms a frame. Mean aperture {np.mean(apertures):.2f} px", flush=True)


if __name__ == "__main__":
    main()
