"""What a prior knows after stage 1, on rendered masks that it has not seen and faults that this file draws."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy.ndimage import distance_transform_edt

from eyeseg.lab.recipes.overrides import Overrides, base_recipe
from eyeseg.lab.recipes.shape_prior import prior_recipe
from eyeseg.lab.sampling.mixture import Mixture
from eyeseg.lab.training.loop import new_network, train

SLIT_PX = 800  # of area: a lid gap of about a tenth of the eye's width


def disc(places, radius, rng):
    row, column = rng.choice(np.argwhere(places))
    return np.hypot(*np.ogrid[-row : len(places) - row, -column : places.shape[1] - column]) < radius


def with_blob(classes, rng):
    return np.where(disc(distance_transform_edt(classes == 0) > 8, 5, rng), rng.choice((1, 2)), classes)


def with_hole(classes, rng):
    depth = distance_transform_edt(classes)
    radius = min(0.6 * depth.max(), 6)
    return np.where(disc(depth > radius + 1, radius, rng), 0, classes)


def with_iris_outside(classes, rng):
    return np.where(np.roll(classes == 2, rng.choice((-22, 22)), 0), 2, classes.clip(max=1))


FAULTS = {
    "blob": with_blob,
    "hole": with_hole,
    "iris outside the lids": with_iris_outside,
    "swapped halves": lambda classes, _: np.roll(classes, classes.shape[1] // 2, 1),
    "empty": lambda classes, _: 0 * classes,
}


def shares(masks):
    return F.one_hot(torch.from_numpy(np.stack(masks)).long(), 3).permute(0, 3, 1, 2).float()


def soft(shapes):
    return 0.9 * F.avg_pool2d(shapes, 5, 1, 2, count_include_pad=False) + 0.1 / 3


def test_it_ranks_true_masks_above_misshapen_ones_and_redraws_slits(tmp_path):
    recipe = base_recipe("scn", Overrides(steps=1200))
    recipe = replace(recipe, data_sets=(), renders=replace(recipe.renders, share=1))
    recipe = replace(prior_recipe(recipe, 0), rate=2e-3)
    list(train(recipe, prior := new_network(recipe), Mixture(list, (), recipe.renders), tmp_path / "checkpoint"))
    prior.eval().requires_grad_(False)
    unseen, rng = Mixture(list, (), replace(recipe.renders, first_chunk=10**6)), random.Random(0)
    unseen.seek(0)
    masks = [(recipe.sample(unseen, rng)["image"][..., :2] > 0).sum(2) for _ in range(400)]

    wide = [mask for mask in masks if np.count_nonzero(mask) >= SLIT_PX and (mask == 2).any()]
    right = {}
    for form, drawn in (("hard", shares), ("soft", lambda masks: soft(shares(masks)))):
        true = prior.discriminator(prior.fitted(drawn(wide)))
        for name, fault in FAULTS.items():
            faulty = prior.discriminator(prior.fitted(drawn([fault(mask, rng) for mask in wide])))
            right[form, name] = (true > faulty).float().mean().item()
    assert min(right.values()) >= 0.95, right

    slits = prior.fitted(shares([mask for mask in masks if np.count_nonzero(mask) < SLIT_PX]))
    true, redrawn = (shapes[:, 0] < 0.5 for shapes in (slits, prior.generator(prior.encoder(slits)[0])))
    assert len(slits) > 20
    assert ((true & redrawn).sum((1, 2)) / (true | redrawn).sum((1, 2))).median() > 0.5
    assert (redrawn.sum((1, 2)) / true.sum((1, 2))).median() == pytest.approx(1, abs=0.35)
