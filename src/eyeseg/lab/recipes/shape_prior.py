"""Gives any recipe that draws masks the two stages of SCN: learning a prior, and training under it."""

import math
import random
from dataclasses import replace
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from eyeseg.errors import InputError
from eyeseg.lab.augment.misshapen import misshapen
from eyeseg.lab.batch import Batch, Sample, as_classes
from eyeseg.lab.losses.shape_prior import shape_loss, vaegan_backward, vaegan_loss
from eyeseg.lab.networks.segmenter import BLOCK_PX
from eyeseg.lab.networks.vaegan import ShapePrior
from eyeseg.lab.recipes.recipe import Recipe
from eyeseg.lab.sampling.mixture import MAX_TRIES, Mixture
from eyeseg.lab.sampling.segmenter import from_blocks

EPOCHS, BATCH, MAX_RATE = 100, 16, 1e-3
MIN_MASKS = 2000  # an epoch has at least this many, since renders are not counted


def prior_recipe(recipe: Recipe, masks: int) -> Recipe:
    """Stage 1, on that many masks: 100 epochs, but no more steps than stage 2 has."""
    return Recipe(
        name="prior",
        network=partial(ShapePrior, recipe.classes, recipe.framing.height_px, recipe.framing.width_px),
        sample=partial(_mask_sample, recipe),
        loss=vaegan_loss,
        backward=vaegan_backward,
        renders=recipe.renders,
        data_sets=recipe.data_sets,
        steps=min(math.ceil(EPOCHS * max(masks, MIN_MASKS) / BATCH), recipe.steps),
        batch=BATCH,
        rate=min(recipe.rate, MAX_RATE),
        optimiser="adam",
        outliner=recipe.outliner and replace(recipe.outliner, width=1.0),
    )


def _mask_sample(recipe: Recipe, mixture: Mixture, rng: random.Random) -> Sample:
    count = recipe.classes - 1
    for _ in range(MAX_TRIES):
        sample = recipe.sample(mixture, rng)
        if sample["region_weights"][:count].min() == 1:
            regions = sample["regions"] if recipe.outliner else from_blocks(sample["regions"])
            mask = (regions[..., :count] > 127) * np.uint8(255)
            if mask.any():
                return {"image": np.concatenate([mask, misshapen(mask, rng)], 2)}
    raise InputError("the data", f"has too few masks with all {recipe.classes} classes for a prior. Use --renders 0.5")


def constrained(recipe: Recipe, prior: ShapePrior) -> Recipe:
    """Stage 2: the recipe's own loss, and the terms of the frozen prior that it names."""
    prior.eval().requires_grad_(False)

    def loss(outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        count, logits = recipe.classes - 1, outputs[0].float()
        truth = batch["regions"].permute(0, 3, 1, 2) / 255
        if recipe.outliner:
            found = logits.softmax(1)
        else:
            found = as_classes(torch.cumprod(F.pixel_shuffle(logits, BLOCK_PX).sigmoid(), 1))
            truth = F.pixel_shuffle(truth, BLOCK_PX)
        loss_weight = batch["region_weights"][:, :count].amin(1)
        with torch.autocast(logits.device.type, outputs[0].dtype, enabled=outputs[0].dtype != torch.float32):
            shape = shape_loss(prior, recipe.prior or (), found, as_classes(truth[:, :count]), loss_weight)
        return recipe.loss(outputs, batch) | shape

    return replace(recipe, loss=loss)
