"""Times one tool on a file of decoded frames. `speed.py` runs it.

It prints the mean processor time of a frame in ms, and the share of frames in which the tool found something.
It runs in the tool's own environment, so it imports nothing else but NumPy.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np

Tool = Callable[[list[np.ndarray]], Iterator[bool]]  # for each frame, whether something was found


def eyeseg_tool(video: bool) -> Tool:
    import eyeseg

    return lambda frames: (bool(one.eyes) for one in (eyeseg.track(frames) if video else map(eyeseg.segment, frames)))


def pupil_detectors_tool(video: bool) -> Tool:
    from pupil_detectors import Detector2D

    kept = Detector2D()
    return lambda frames: ((kept if video else Detector2D()).detect(frame)["confidence"] > 0 for frame in frames)


def mediapipe_tool(video: bool) -> Tool:
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=not video, refine_landmarks=True)
    return lambda frames: (bool(mesh.process(frame).multi_face_landmarks) for frame in frames)


def main(name: str, mode: str, path: str) -> None:
    # MediaPipe has no setting for threads, so every tool is held to one core. Linux only.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    frames = list(np.load(path).values())
    make = {"eyeseg": eyeseg_tool, "pupil-detectors": pupil_detectors_tool, "mediapipe": mediapipe_tool}[name]
    tool = make(mode == "track")
    sum(tool(frames))  # loads the model, and what else the tool loads on first use
    start = time.process_time()
    found = sum(tool(frames))
    print(json.dumps([1000 * (time.process_time() - start) / len(frames), found / len(frames)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
