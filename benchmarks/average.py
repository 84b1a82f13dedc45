"""Makes a network whose weights are the mean of others, which were tuned from one another. Needs the train extra.

    python benchmarks/average.py DATA segmenter FIRST SECOND -o OUT

Such a mean is often better on unfamiliar cameras than either network (Wortsman et al. 2022, "Robust fine-tuning of
zero-shot models"). If only one of two segmenters has learnt to tell shut and hidden eyes, their mean tells them
poorly. `--summary-steps` then trains the layers that sum up a patch again, and leaves the masks as they are.
"""

import argparse
import json
import random
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import nn

from eyeseg.lab.datasets.collection import Collection, write_seen
from eyeseg.lab.export.to_onnx import export
from eyeseg.lab.recipes.overrides import Overrides, chosen_recipe, started_from
from eyeseg.lab.recipes.recipe import Recipe
from eyeseg.lab.sampling.mixture import Mixture
from eyeseg.lab.training.loader import batched
from eyeseg.lab.training.loop import new_network, train
from eyeseg.lab.training.trainer import load_weights
from eyeseg.models.loading import model_folder

NORM_BATCHES, NORM_BATCH = 40, 64  # from which the batch norms' statistics are taken anew
SUMMARY_LAYERS, SUMMARY_RATE = ("summary", "eye", "upside_down", "traits"), 1e-3


def mean_network(recipe: Recipe, folders: list[Path], mixture: Mixture) -> nn.Module:
    states, network, rng = [], new_network(recipe), random.Random(0)
    for folder in folders:
        load_weights(network, folder / f"{recipe.role}.safetensors")  # a layer that it lacks stays the last one's
        states.append({name: value.float().clone() for name, value in network.state_dict().items()})
    network.load_state_dict({name: sum(state[name] for state in states) / len(states) for name in states[0]})
    mixture.seek(0)
    batches = (batched([recipe.sample(mixture, rng) for _ in range(NORM_BATCH)]) for _ in range(NORM_BATCHES))
    torch.optim.swa_utils.update_bn((batch["image"] for batch in batches), network)
    return network


class Summary(nn.Module):
    """A segmenter, of which only the summary's layers are this module's to train."""

    def __init__(self, segmenter: nn.Module) -> None:
        super().__init__()
        for name, layer in segmenter.named_children():
            if name in SUMMARY_LAYERS:
                self.add_module(name, layer)
            else:
                layer.eval().requires_grad_(False)
        self.forward = segmenter.forward


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("role", choices=("locator", "segmenter", "refiner"))
    parser.add_argument("models", nargs="+", type=model_folder)
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--summary-steps", type=int, default=0)
    args = parser.parse_args()
    data = Collection(args.data)
    recipe = chosen_recipe(args.role, Overrides(start=args.models[0], rate=SUMMARY_RATE), data)
    origins = [started_from(recipe, folder).start for folder in args.models]
    recipe = replace(recipe, steps=args.summary_steps, start={"mean_of": origins})
    network = mean_network(recipe, args.models, mixture := Mixture(data.load, recipe.data_sets, recipe.renders))
    if recipe.steps:
        with TemporaryDirectory() as scratch:
            for step, losses in train(recipe, Summary(network), mixture, Path(scratch) / "checkpoint"):
                if step % 500 == 0:
                    print(step, json.dumps(losses))
    args.out.mkdir(exist_ok=True)
    for folder in args.models:
        write_seen(args.out, data.seen_in(recipe.data_sets), folder)
    export(recipe, network, mixture, args.out, args.models[0], data.left_out(recipe.data_sets))


if __name__ == "__main__":
    main()
