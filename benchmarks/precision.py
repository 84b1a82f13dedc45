"""Errors of `eyeseg.segment` on rendered eyes of known size. Needs the train extra."""

import argparse

import numpy as np

import eyeseg
from eyeseg.lab.render import render
from eyeseg.lab.render.compose import to_bytes
from eyeseg.lab.render.poses import lids_over_pupil, open_eyes

FIRST_SEED = 10**6  # training draws its renders from seeds far below this
CASES = {
    "Human, infrared": {},
    "Human, infrared, a third of the pupil under a lid": {"hidden": 1 / 3},
    "Human, colour": {"infrared": False},
    "Mouse": {"mouse": True},
}


def errors(count: int, model: str, hidden: float = 0, **kind: bool) -> np.ndarray:
    """Relative errors of the pupil's and the iris's diameter, the aperture and the width. NaN where not reported."""
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        eyes = open_eyes(1, seed, 200, **kind)
        drawn = render(lids_over_pupil(eyes, hidden) if hidden else eyes, 240, 320, seed + count)
        noisy = to_bytes(drawn.images)[0] + np.random.default_rng(seed).normal(0, 2, (240, 320, 1))
        found = [None] * 4
        for eye in eyeseg.segment(noisy.clip(0, 255).astype(np.uint8), model=model).eyes[:1]:
            found = [eye.pupil_diameter_px, eye.iris and eye.iris.major, eye.aperture_px, eye.width_px]
        truth = [drawn.pupil[0, 2].item(), drawn.iris[0, 2].item(), drawn.aperture_px.item(), eyes.width_px.item()]
        rows.append(np.array(found, float) / truth - 1)
    return 100 * np.array(rows)


def summary(values: np.ndarray) -> str:
    found = values[np.isfinite(values)]
    if not len(found):
        return "not reported"
    return f"{found.mean():+.1f}% / {np.median(np.abs(found)):.1f}% / {len(found) / len(values):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    print("Each cell: mean error / median absolute error / share of eyes in which it is reported.\n")
    print("| Eyes | Pupil diameter | Iris diameter | Aperture | Eye width |\n|---|---|---|---|---|")
    for name, case in CASES.items():
        print(f"| {name} | {' | '.join(map(summary, errors(args.count, args.model, **case).T))} |")


if __name__ == "__main__":
    main()
