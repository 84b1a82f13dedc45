"""How often eyes are found, missed or imagined in the subjects and scenes that training holds out.

Needs the train extra. Most of the eyes' places are model-labelled, and only those with a clear label count as missed.
"""

import argparse
from pathlib import Path

import numpy as np

import eyeseg
from eyeseg.lab.data.example import Example
from eyeseg.lab.data.sets import load
from eyeseg.lab.recipes import LOCATOR
from eyeseg.patch import Box


def tally(examples: list[Example], model: str) -> tuple[list[bool], list[bool], list[bool]]:
    found, extra, sides = [], [], []
    for example in examples:
        eyes = eyeseg.segment(example.image, model=model).eyes
        near = [[label.box.distance(Box(eye.x_px, eye.y_px, 1)) < 0.75 for eye in eyes] for label in example.eyes]
        extra.append(any(not any(row[index] for row in near) for index in range(len(eyes))))
        for label, row in zip(example.eyes, near, strict=True):
            if label.box_trust >= 0.5:
                found.append(any(row))
                if any(row) and label.left is not None and (side := eyes[row.index(True)].side):
                    sides.append((side == "left") == label.left)
    return found, extra, sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    print("| Set | Pictures | Eyes found | Pictures with an unlabelled eye | Sides right |\n|---|---|---|---|---|")
    for data_set in LOCATOR.data_sets:
        if examples := load(args.data, data_set, held_out=True):
            cells = (f"{np.mean(flags):.1%}" if flags else "" for flags in tally(examples, args.model))
            print(f"| `{data_set.name}` | {len(examples)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
