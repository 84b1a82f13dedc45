"""The share of `track`'s time that each step takes, on one core. It prints the second table of docs/speed.md."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from speed import CLOSE_UPS, FACES, decode

import eyeseg
from eyeseg.measure import eye
from eyeseg.models import loading
from eyeseg.segmentation import segmenter
from eyeseg.tracking import eye_model, observing, pipeline

REST = "The rest"
# A step that another one calls counts toward the caller.
STEPS = {
    "Searching, with its networks": (pipeline, "search"),
    "Cutting patches": (segmenter, "cut_patch"),
    "Segmenter": (loading.Network, "each"),
    "Regions and lids": (observing, "nested_components"),
    "Pupil, with the refiner": (observing, "_pupil"),
    "Completing the pupil": (observing, "_settled"),
    "Iris": (observing, "fit_iris"),
    "The model of the eye": (eye_model.EyeModel, "learn"),
    "Glint": (eye, "find_glint"),
}


def seconds(frames: np.ndarray) -> Counter[str]:
    spent, busy = Counter[str](), []

    def watched(name: str, step: Callable) -> Callable:
        def timed(*arguments: object, **named: object) -> object:
            busy.append(time.thread_time())
            result, took = step(*arguments, **named), time.thread_time() - busy.pop()
            spent[name] += took * (not busy)
            return result

        return timed

    list(eyeseg.track(frames))
    with ExitStack() as stack:
        for name, (owner, attribute) in STEPS.items():
            stack.enter_context(patch.object(owner, attribute, watched(name, getattr(owner, attribute))))
        start = time.thread_time()
        list(eyeseg.track(frames))
        total = time.thread_time() - start
    spent[REST] = total - spent.total()
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as for speed.py")
    data = parser.parse_args().data
    close_ups = sum((seconds(decode(data / name, (400, 400), True)) for name in CLOSE_UPS), Counter[str]())
    faces = sum((seconds(decode(data / name, (1280, 720), False)) for name in FACES), Counter[str]())
    print("| Step | Close-ups, 400×400 | Faces, 720p |\n|---|---|---|")
    for name in (*STEPS, REST):
        print(f"| {name} | {close_ups[name] / close_ups.total():.0%} | {faces[name] / faces.total():.0%} |")


if __name__ == "__main__":
    main()
