"""Fits the detection score of a model folder, and writes it into the segmenter's manifest. Needs the train extra.

It uses the subjects and scenes that training leaves out, and new renders, framed as close-up cameras frame an eye.
"""

import argparse
import json
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from calibrate import fitted

from eyeseg.detection.scoring import groups_with_features
from eyeseg.detection.search import SAME_EYE, candidates
from eyeseg.lab.augment.camera import beside_another, frame_tightly, through_camera
from eyeseg.lab.augment.hard_negatives import cluttered, round_thing
from eyeseg.lab.augment.rodents import varied_rodent
from eyeseg.lab.datasets.collection import Collection
from eyeseg.lab.datasets.example import Example
from eyeseg.lab.evaluation.cases import rendered_examples
from eyeseg.lab.recipes.default import LOCATOR, SEGMENTER
from eyeseg.models.loading import Model, load_model

SCENE_VARIANTS, ROUND_THINGS, MOUSE_VARIANTS = 5, 4, 4  # for each picture, as there are few scenes and mice
GREY_SCENES = 0.15  # Grey pictures mostly come from rigs, which show an eye.


def pictures(data: Collection, chunks: int) -> Iterator[Example]:
    rng = random.Random(0)
    for example in (one for data_set in LOCATOR.data_sets for one in data.load(data_set, test=True)):
        yield example
        if example.kind == "face" and example.eyes[0].box_weight == 1:  # a close-up in colour
            close_up = frame_tightly(example, example.eyes[0].box, rng, 1.5)[0]
            yield replace(close_up, kind="human")
        for _ in range(MOUSE_VARIANTS if example.kind == "mouse" else 0):
            varied = varied_rodent(example, rng)
            yield replace(varied, image=through_camera(varied.image, rng, 1, softest=2))
        for _ in range(SCENE_VARIANTS if example.kind == "scene" else 0):
            image = np.ascontiguousarray(np.rot90(example.image, rng.randrange(4)))
            image = rng.choice((cluttered, round_thing))(image, rng) if rng.random() < 0.3 else _part_of(image, rng)
            yield replace(example, image=through_camera(image, rng, GREY_SCENES, softest=2))
        for _ in range(ROUND_THINGS if example.kind == "scene" else 0):
            yield replace(example, image=through_camera(round_thing(example.image, rng), rng, GREY_SCENES, softest=2))
    for example in rendered_examples(SEGMENTER.renders, chunks):
        example = varied_rodent(example, rng)
        example = frame_tightly(example, example.eyes[0].box, rng, 2)[0] if rng.random() < 0.3 else example
        yield replace(example, image=through_camera(example.image, rng, 0.8, softest=4))
        if example.kind == "human":  # two infrared cameras in one frame
            pair = beside_another(example, example.eyes[0].box, rng)
            yield replace(pair, image=through_camera(pair.image, rng, 1, softest=4))


def _part_of(image: np.ndarray, rng: random.Random) -> np.ndarray:
    height, width = (round(side * rng.uniform(0.4, 1)) for side in image.shape[:2])
    top, left = rng.randint(0, image.shape[0] - height), rng.randint(0, image.shape[1] - width)
    return image[top : top + height, left : left + width]


def rows(example: Example, model: Model) -> Iterator[tuple[float, ...]]:
    """Each group's features, and whether it is real. A pair beside a labelled face may be a bystander's."""
    height, width = example.image.shape[:2]
    for group, features in groups_with_features(
        candidates(example.image, model, (0, 0, width, height)), max(height, width)
    ):
        is_real = all(any(one.box.distance(eye.box) < SAME_EYE for eye in example.eyes) for one in group)
        if is_real or len(group) == 1 or example.kind != "face":
            yield *features, is_real


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--batches", type=int, default=120, help="of 8 rendered eyes")
    args = parser.parse_args()
    model, path = load_model(args.model), args.model / "segmenter.json"
    table = np.array([row for one in pictures(Collection(args.data), args.batches) for row in rows(one, model)], float)
    manifest = json.loads(path.read_bytes())
    manifest["calibration"]["detection"] = weights = fitted(table)
    path.write_text(json.dumps(manifest, indent=2) + "\n")
    accepted, is_real = table[:, :-1] @ weights > 0, table[:, -1] > 0
    print(f"{weights} accept {accepted[is_real].mean():.1%} of {is_real.sum()} real candidates", end=" ")
    print(f"and {accepted[~is_real].mean():.1%} of {(~is_real).sum()} others")


if __name__ == "__main__":
    main()
