"""Whether the confidences hold, on renders of all kinds through bad cameras. Needs the train extra."""

import argparse
import random

import numpy as np

import eyeseg
from eyeseg.lab.data.augment import degrade
from eyeseg.lab.render import Dice, random_eyes, render
from eyeseg.lab.render.compose import to_bytes

FIRST_SEED = 3 * 10**6  # apart from those of training, and of the confidences' fit
RIGHT_IOU = 0.7
BINS = (0, 0.5, 0.7, 0.9, 1)


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / (first | second).sum() if first.any() or second.any() else 1


def outcomes(batches: int, model: str) -> dict[str, np.ndarray]:
    """Rows of a confidence and whether the outline was right."""
    rng, rows = random.Random(0), {"confidence": [], "pupil_confidence": []}
    for seed in range(FIRST_SEED, FIRST_SEED + batches):
        drawn = render(random_eyes(Dice(8, seed), rng.uniform(50, 170)), 200, 224, seed + batches)
        for image, regions, pupil in zip(
            to_bytes(drawn.images), drawn.regions.numpy(), drawn.pupil.tolist(), strict=True
        ):
            result = eyeseg.segment(degrade(image, rng, 2.5), model=model)
            for eye in result.eyes:
                rows["confidence"].append((eye.confidence, overlap(result.mask > 0, regions[0] > 0.5) >= RIGHT_IOU))
                if eye.pupil:
                    grid = np.add.outer(1j * np.arange(0, 200, 0.5), np.arange(0, 224, 0.5))
                    iou = overlap(eye.pupil.radii(grid) < 1, eyeseg.Ellipse(*pupil).radii(grid) < 1)
                    rows["pupil_confidence"].append((eye.pupil_confidence, iou >= RIGHT_IOU))
    return {name: np.array(values) for name, values in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=150, help="of 8 eyes")
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    print("Each cell: the share that is right, and the number of eyes.\n")
    print("| | Under 0.5 | 0.5 to 0.7 | 0.7 to 0.9 | 0.9 or more |\n|---|---|---|---|---|")
    for name, rows in outcomes(args.batches, args.model).items():
        counts, right = (np.histogram(rows[:, 0], BINS, weights=weights)[0] for weights in (None, rows[:, 1]))
        cells = (f"{hits / count:.0%} of {count}" if count else "" for hits, count in zip(right, counts, strict=True))
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
