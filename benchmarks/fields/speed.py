"""The processor time of each function, on a minute and on an hour at 200 Hz that repeat a short clip's rows."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from clips import SIZE, main_track, measured, wide_eye

import eyeseg
from eyeseg.lab.render.recordings import Camera

os.environ["EYESEG_WAIT_FOR_COMPILER"] = "1"  # so that no plain Python is timed

RATE, EVENT_S = 200, 10
PLACES = np.array([x + 1j * y for y in (-0.15, 0, 0.15) for x in (-0.3, 0, 0.3)] + [0])


def _took_s(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def times(seeds: range, folder: Path) -> None:
    """The eye makes a saccade each second, and its pupil constricts every 10 s."""
    camera, path = Camera(wide_eye(seeds[0]), *SIZE, seeds[0]), folder / f"speed-{seeds[0]}.mkv"
    places = np.repeat(PLACES, RATE)
    clip = main_track(measured(path, RATE, lambda: (camera.frame(gaze_u=at.real, gaze_v=at.imag) for at in places)))
    targets = {"onset": np.arange(9), "offset": np.arange(9) + 1, "x": PLACES.real[:9], "y": PLACES.imag[:9]}
    for seconds in (60, 3600):
        frames = np.arange(seconds * RATE)
        eyes = clip.iloc[frames % len(clip)].reset_index(drop=True).assign(frame=frames, time_s=frames / RATE)
        since = np.maximum(eyes["time_s"] % EVENT_S - 1.25, 0) / 0.7
        trace = eyes.assign(pupil_diameter_clean_px=eyes["pupil_diameter_px"] * (1 - 0.5 * since * np.exp(-since)))
        for function, *arguments in (
            (eyeseg.measure_trials, trace, np.arange(1, seconds, EVENT_S)),
            (eyeseg.find_flashes, eyes),
            (eyeseg.measure_gaze, eyes),
            (eyeseg.find_movements, eyes),
            (eyeseg.calibrate, eyes, targets),
        ):
            print(f"{function.__name__}, {seconds} s: {_took_s(partial(function, *arguments)):.2f} s", flush=True)
    without, with_it = (_took_s(partial(list, eyeseg.track(path, torsion=torsion))) for torsion in (False, True))
    print(f"Torsion adds {1000 * (with_it - without) / len(clip):.1f} ms a frame")
