"""Samples a second in training, beside the network's own forward and backward pass. Needs the train extra."""

import argparse
import random
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import torch

from eyeseg.cli.lab import use_threads
from eyeseg.lab.data.mix import Mix
from eyeseg.lab.data.sets import load
from eyeseg.lab.recipes import RECIPES
from eyeseg.lab.train import batched, is_narrow, new_network, train

WARM_UP, STEPS = 5, 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the default model's data sets")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    use_threads(args.threads)
    read = cache(partial(load, args.data))
    for name in ("segmenter", "locator", "refiner"):
        recipe = RECIPES[name]
        # A pool is drawn once at the start, and renewed at the same rate whatever its size.
        recipe = replace(recipe, renders=replace(recipe.renders, chunks=16))
        mix = Mix(read, recipe.data_sets, recipe.renders, args.device)
        network = new_network(recipe, args.device)
        with tempfile.TemporaryDirectory() as folder:
            steps = train(recipe, network, mix, Path(folder, "checkpoint"))
            ends = [time.perf_counter() for _ in islice(steps, WARM_UP + STEPS + 1)]
            steps.close()
        whole = recipe.batch * STEPS / (ends[-1] - ends[WARM_UP])
        images = batched([recipe.sample(mix, random.Random(n)) for n in range(recipe.batch)], args.device)["image"]
        ends = []
        for _ in range(WARM_UP + STEPS // 2 + 1):
            with torch.autocast(images.device.type, torch.bfloat16, enabled=is_narrow(images.device)):
                total = torch.stack([output.float().square().mean() for output in network(images)]).sum()
            total.backward()
            total.item()
            ends.append(time.perf_counter())
        bare = recipe.batch * (STEPS // 2) / (ends[-1] - ends[WARM_UP])
        print(f"{name}: {whole:.0f} samples a second, and the bare network {bare:.0f}: {whole / bare:.0%}")


if __name__ == "__main__":
    main()
