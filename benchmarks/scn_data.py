"""Writes data sets that are like SCN's: single eyes, most of them of low resolution, and some occluded.

    python benchmarks/scn_data.py OUT --portraits SET --copies 2
    python benchmarks/scn_data.py OUT --renders 580 --seed 0

`docs/scn.md` gives the protocol that uses them.
"""

import argparse
import csv
import random
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from eyeseg.core.geometry import OrientedBox
from eyeseg.lab.augment.camera import log_uniform, through_camera, through_jpeg
from eyeseg.lab.augment.corruptions import glared
from eyeseg.lab.datasets.loading import DataSet, read_examples
from eyeseg.lab.formats.layouts import read_records
from eyeseg.lab.render import Dice, random_eyes, render
from eyeseg.lab.render.compose import to_bytes

LOW_SHARE, OCCLUDED_SHARE = 0.58, 0.25
LOW_WIDTHS_PX = (20, 62)  # of an eye. From 66 px on, the paper counts it as of high resolution.
RENDER_WIDTH_PX, OPEN_APERTURE, FRONTAL_SINE = 96, 0.1, 0.4
Eye = tuple[np.ndarray, np.ndarray, OrientedBox, dict[str, str]]  # picture, regions, box and cells of its row


def portrait_eyes(folder: Path, copies: int) -> Iterator[Eye]:
    for example in read_examples(read_records(folder), DataSet(folder.name, "any", 1)):
        assert example.regions is not None
        for box in [eye.box for eye in example.eyes] * copies:
            left, top = round(box.x - box.width), round(box.y - 0.75 * box.width)
            window = np.s_[top : top + round(1.5 * box.width), left : left + round(2 * box.width)]
            moved = OrientedBox(box.x - left, box.y - top, box.width)
            yield example.image[window], example.regions[window], moved, {"subject": example.subject}


def rendered_eyes(count: int, seed: int, rng: random.Random) -> Iterator[Eye]:
    """Open human eyes in colour, each of another subject."""
    for number in range(10**6 * seed, 10**6 * (seed + 1)):
        dice = Dice(1, 2 * number)
        eye = random_eyes(dice, RENDER_WIDTH_PX, 0, 0).set(roll=dice.bell(0.3))
        drawn = render(eye, 3 * RENDER_WIDTH_PX // 2, 2 * RENDER_WIDTH_PX, 2 * number + 1)
        if drawn.aperture_px < OPEN_APERTURE * RENDER_WIDTH_PX:
            continue
        turned = max(eye.view_u.abs(), eye.view_v.abs()) > FRONTAL_SINE
        row = {"subject": f"render{number}", "pose": "turned" if turned else "frontal"}
        row |= {"occlusion": "yes"} if eye.glasses or eye.hair else {}
        image = through_camera(to_bytes(drawn.images)[0], rng, grey=0, softest=1)
        yield image, to_bytes(drawn.regions)[0], OrientedBox(*drawn.corners[0].mean(0).tolist(), RENDER_WIDTH_PX), row
        if not (count := count - 1):
            return


def occluded(image: np.ndarray, eye: OrientedBox, rng: random.Random) -> np.ndarray:
    """By glare, the rim of a pair of glasses, or a lock of hair. The labels pass under them."""
    if (choice := rng.random()) < 1 / 3:
        return glared(image, eye, rng.uniform(0.1, 0.25), rng)
    cover, along = np.zeros(image.shape[:2], np.uint8), np.linspace(-1.2, 1.2, 25)
    count, thickness, turn = (1, rng.uniform(0.05, 0.14), 1) if choice < 2 / 3 else (rng.randint(6, 20), 0.015, 1j)
    turn, place = turn * np.exp(1j * rng.uniform(-0.5, 0.5)), rng.uniform(-0.2, 0.2)
    for _ in range(count):
        across = place + rng.triangular(-0.15, 0.15) + rng.uniform(-0.15, 0.15) * along * (1 + along)
        path = complex(eye.x, eye.y) + eye.width * turn * (along + 1j * across)
        points = np.column_stack([path.real, path.imag]).astype(np.int32)
        cv2.polylines(cover, [points], False, (255,), max(round(thickness * eye.width), 1), cv2.LINE_AA)
    share, colour = cover * np.float32(1 / 255), rng.uniform(10, 150) * np.array([1, 0.8, 0.65])
    return cv2.blendLinear(image, np.full_like(image, colour), 1 - share, share)


def write_set(eyes: Iterator[Eye], out: Path, rng: random.Random) -> None:
    for name in ("images", "masks"):
        (out / name).mkdir(parents=True)
    rows = []
    for number, (image, regions, box, row) in enumerate(eyes):
        if rng.random() < OCCLUDED_SHARE:
            image, row = occluded(image, box, rng), row | {"occlusion": "yes"}
        if rng.random() < LOW_SHARE:
            scale = log_uniform(rng, *LOW_WIDTHS_PX) / box.width
            image, regions = (cv2.resize(one, None, None, scale, scale, cv2.INTER_AREA) for one in (image, regions))
            image = through_jpeg(image, rng.randint(40, 90))
        rows.append({"image": f"{number}.png", "regions": "opening iris", "occlusion": "no"} | row)
        Image.fromarray(image).save(out / "images" / rows[-1]["image"])
        Image.fromarray((regions[..., :2] > 127).sum(2, np.uint8)).save(out / "masks" / rows[-1]["image"])
    with (out / "index.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--portraits", type=Path, help="a data set of faces, with the opening and the iris labelled")
    source.add_argument("--renders", type=int, help="how many eyes to render")
    parser.add_argument("--copies", type=int, default=1, help="of each portrait's eye, each with faults of its own")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    eyes = portrait_eyes(args.portraits, args.copies) if args.portraits else rendered_eyes(args.renders, args.seed, rng)
    write_set(eyes, args.out, rng)
