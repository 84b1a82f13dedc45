"""Times one tool on a file of decoded frames, and prints each frame's milliseconds. `speed.py` runs it.

It runs in the tool's own environment, so it imports nothing else but NumPy and OpenCV.
"""

import json
import os
import sys
import time
from collections.abc import Callable

import cv2
import numpy as np

Step = Callable[[np.ndarray], bool]  # whether the tool found something in the frame


def eyeseg_step(frames: np.ndarray, video: bool) -> Step:
    import eyeseg

    if video:
        results = eyeseg.track(frames)
        return lambda frame: bool(next(results).eyes)
    return lambda frame: bool(eyeseg.segment(frame).eyes)


def pupil_detectors_step(frames: np.ndarray, video: bool) -> Step:
    from pupil_detectors import Detector2D

    kept = Detector2D()
    return lambda frame: (kept if video else Detector2D()).detect(frame)["confidence"] > 0


def mediapipe_step(frames: np.ndarray, video: bool) -> Step:
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=not video, refine_landmarks=True)
    return lambda frame: bool(mesh.process(frame).multi_face_landmarks)


def main(tool: str, mode: str, path: str) -> None:
    # MediaPipe has no setting for threads, so every tool is held to one core. Linux only.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    frames = np.load(path)
    make = {"eyeseg": eyeseg_step, "pupil-detectors": pupil_detectors_step, "mediapipe": mediapipe_step}[tool]
    warm_up = make(frames, mode == "track")
    for frame in frames[:60]:  # loads the model, and what else the tool loads on first use
        warm_up(frame)
    step, times, found = make(frames, mode == "track"), [], 0
    for frame in frames:
        start = time.perf_counter()
        found += step(frame)
        times.append(1000 * (time.perf_counter() - start))
    print(json.dumps({"ms": times, "found": found / len(frames)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
