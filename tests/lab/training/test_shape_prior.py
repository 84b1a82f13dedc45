"""The losses of SCN: their values, and which weights each one moves."""

import random
from dataclasses import replace

import pytest
import torch
from torch.distributions import Normal, kl_divergence

from eyeseg.lab.losses import shape_prior
from eyeseg.lab.losses.softmax import cross_entropy_loss, iou_loss
from eyeseg.lab.recipes.overrides import Overrides, base_recipe
from eyeseg.lab.recipes.shape_prior import constrained, prior_recipe
from eyeseg.lab.sampling.mixture import Mixture
from eyeseg.lab.training.loader import batched
from eyeseg.lab.training.loop import new_network, train

SMALL = {
    "scn": Overrides(steps=3, width=1 / 16),
    "fcn": Overrides(steps=3, width=1 / 16, classes=4, prior=True),
    "minenet": Overrides(steps=3, width=0.25, size_px=192, prior=True),
    "segmenter": Overrides(steps=3, prior=True),
}


def small(name):
    recipe = base_recipe(name, SMALL[name])
    return replace(recipe, batch=4, data_sets=(), renders=replace(recipe.renders, share=1, chunks=2))


def mix_of(recipe):
    mixture = Mixture(list, (), recipe.renders)
    mixture.seek(0)
    return mixture


def batch_of(recipe):
    mixture, rng = mix_of(recipe), random.Random(0)
    return batched([recipe.sample(mixture, rng) for _ in range(4)])


def moved(network):
    return {
        key.split(".")[0] for key, weight in network.named_parameters() if weight.grad is not None and weight.grad.any()
    }


@pytest.mark.parametrize(
    ("term", "parts"),
    [
        ("prior", {"encoder"}),
        ("rec", {"encoder", "generator"}),
        ("gan", {"generator", "discriminator"}),
        ("rank", {"discriminator"}),
    ],
)
def test_each_term_of_stage_1_moves_its_own_networks(term, parts):
    recipe = prior_recipe(small("scn"), 0)
    prior, batch = new_network(recipe), batch_of(recipe)
    terms = recipe.loss(prior(batch["image"]), batch)
    recipe.backward(prior, {name: value * (name == term) for name, value in terms.items()})
    assert moved(prior) == parts


@pytest.mark.parametrize(("part", "sign"), [("generator", -1), ("discriminator", 1)])
def test_the_generator_lowers_l_gan_and_the_discriminator_raises_it(part, sign):
    recipe = prior_recipe(small("scn"), 0)
    prior, batch = new_network(recipe), batch_of(recipe)
    terms = recipe.loss(prior(batch["image"]), batch)
    weight = list(prior.get_submodule(part).parameters())[-1]
    (slope,) = torch.autograd.grad(terms["gan"], weight, retain_graph=True)
    recipe.backward(prior, terms | {name: 0 * terms[name] for name in ("rec", "rank")})
    assert sign * (slope * -weight.grad).sum() > 0


def test_stage_1_learns_to_redraw_masks(tmp_path):
    recipe = replace(prior_recipe(small("scn"), 0), steps=120, batch=4, rate=3e-3)
    prior, batch = new_network(recipe), batch_of(recipe)

    def error():
        truth = prior.shapes(batch["image"][..., :2])
        return (prior.generator(prior.encoder(truth)[0]) - truth).abs().mean()

    before = error()
    list(train(recipe, prior, mix_of(recipe), tmp_path / "checkpoint"))
    assert error() < 0.3 * before


@pytest.mark.parametrize("name", SMALL)
def test_each_term_of_stage_2_moves_the_segmenter_and_not_the_prior(name, tmp_path):
    recipe = small(name)
    prior = new_network(prior_recipe(recipe, 0))
    before = {key: value.clone() for key, value in prior.state_dict().items()}
    recipe, network, batch = constrained(recipe, prior), new_network(recipe), batch_of(recipe)
    terms = recipe.loss(network(batch["image"]), batch)
    assert {"latent", "discriminator"} < set(terms)
    for value in terms.values():
        network.zero_grad()
        value.backward(retain_graph=True)
        assert moved(network)
        assert not moved(prior)
    list(train(recipe, network, mix_of(recipe), tmp_path / "checkpoint"))
    torch.testing.assert_close(prior.state_dict(), before, rtol=0, atol=0)


def test_the_equations():
    mean, log_variance, logits = torch.randn(3, 5, 7, generator=torch.Generator().manual_seed(0))
    divergence = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1))
    assert shape_prior.prior_loss(mean, log_variance) == pytest.approx(divergence.sum(1).mean())
    real, redrawn, dreamt = logits[:3].sigmoid()
    assert shape_prior.gan_loss(*logits[:3]) == pytest.approx((real * (1 - redrawn) * (1 - dreamt)).log().mean())


def test_the_iou_loss_by_hand():
    """Four pixels: background, sclera, iris, iris. The last is taken for sclera."""
    regions = 255 * torch.tensor([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 0]], dtype=torch.uint8).view(1, 1, 4, 3)
    logits = 50.0 * torch.eye(3)[[0, 1, 2, 1]].T.reshape(1, 3, 1, 4)
    assert iou_loss((logits,), {"regions": regions, "region_weights": torch.ones(1, 3)})["iou"] == pytest.approx(1)


@pytest.mark.parametrize("loss", [iou_loss, cross_entropy_loss])
def test_a_region_without_labels_has_no_say(loss):
    recipe = small("minenet")
    batch = batch_of(recipe) | {"region_weights": torch.tensor([[0.0, 0, 1]] * 4)}
    outputs = new_network(recipe)(batch["image"])
    scrambled = batch["regions"].clone()
    scrambled[..., :2] = 255
    assert loss(outputs, batch) == loss(outputs, batch | {"regions": scrambled})
    assert loss(outputs, batch) != loss(outputs, batch | {"regions": scrambled.flip(1)})


def test_no_mask_gets_more_from_the_discriminator_than_its_ceiling():
    prior = new_network(prior_recipe(small("scn"), 0)).requires_grad_(False)
    shapes = torch.rand(2, 3, *prior.size, requires_grad=True)
    optimiser = torch.optim.Adam([shapes], lr=10)
    for _ in range(20):
        optimiser.zero_grad()
        (loss := shape_prior.discriminator_loss(prior, shapes).mean()).backward()
        optimiser.step()
    assert loss > -1.4
