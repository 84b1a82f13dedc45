"""The losses of "Shape Constrained Network for Eye Segmentation in the Wild", with the signs that train."""

from typing import Literal

import torch.nn.functional as F
from torch import Tensor, nn

from eyeseg.lab.batch import Batch
from eyeseg.lab.networks.vaegan import PriorOutputs, ShapePrior

Term = Literal["latent", "discriminator"]
LAMBDA_1 = LAMBDA_2 = 0.3
ALPHA, LAMBDA_Z = 0.1, 0.1  # the paper gives neither
OVERLAP_WEIGHT, RANKING_WEIGHT = 60.0, 8.0
MIN_AREA_PX = 5


def prior_loss(mean: Tensor, log_variance: Tensor) -> Tensor:
    """L_prior = KL(q(z|y) ‖ N(0, I))."""
    return (mean.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2


def reconstruction_loss(real_hidden: Tensor, redrawn_hidden: Tensor) -> Tensor:
    """L_rec: the squared distance between D's first hidden layer on y and on G(E(y))."""
    return F.mse_loss(redrawn_hidden, real_hidden, reduction="sum") / len(real_hidden)


def overlap_loss(truth: Tensor, redrawn: Tensor) -> Tensor:
    """Not in the paper. L_rec counts pixels, so a thin slit would come back shut. This counts them against the area."""
    wrong, true, drawn = (part[:, 1:].square().sum((2, 3)) for part in (truth - redrawn, truth, redrawn))
    return OVERLAP_WEIGHT * (wrong / (true + drawn + MIN_AREA_PX)).sum(1).mean()


def ranking_loss(truth: Tensor, misshapen: Tensor) -> Tensor:
    """Not in the paper. G draws no blobs or holes, so from L_gan alone D never learns that those are wrong."""
    return RANKING_WEIGHT * (F.softplus(misshapen - truth) + F.softplus(-truth)).mean()


def gan_loss(real: Tensor, redrawn: Tensor, dreamt: Tensor) -> Tensor:
    """L_gan = log D(y) + log(1 − D(G(E(y)))) + log(1 − D(G(z_p))), from D's logits."""
    return (F.logsigmoid(real) + F.logsigmoid(-redrawn) + F.logsigmoid(-dreamt)).mean()


def vaegan_loss(outputs: tuple[Tensor, ...], _: Batch) -> dict[str, Tensor]:
    got = PriorOutputs(*outputs)
    return {
        "prior": prior_loss(got.mean, got.log_variance),
        "rec": reconstruction_loss(got.truth_hidden, got.redrawn_hidden) + overlap_loss(got.truth, got.redrawn),
        "gan": gan_loss(got.truth_logit, got.redrawn_logit, got.sampled_logit),
        "rank": ranking_loss(got.truth_logit, got.misshapen_logit),
    }


def vaegan_backward(prior: nn.Module, terms: dict[str, Tensor]) -> None:
    """Stage 1: each of the three networks descends its own objective."""
    objectives = {
        "encoder": terms["prior"] + terms["rec"],
        "generator": ALPHA * terms["rec"] + terms["gan"],
        "discriminator": terms["rank"] - terms["gan"],
    }
    for name, objective in objectives.items():
        objective.backward(inputs=list(prior.get_submodule(name).parameters()), retain_graph=True)


def latent_loss(prior: ShapePrior, found: Tensor, truth: Tensor) -> Tensor:
    """L_z = (μ − μ̂)² + λz·σ̂² for each sample, as a mean over the latent dimensions."""
    mean, _ = prior.encoder(truth)
    found_mean, found_log_variance = prior.encoder(found)
    return ((mean - found_mean).square() + LAMBDA_Z * found_log_variance.exp()).mean(1)


def discriminator_loss(prior: ShapePrior, found: Tensor) -> Tensor:
    """L_disc = log(1 − D(ŷ)) for each sample."""
    return F.logsigmoid(-prior.discriminator(found))


def shape_loss(
    prior: ShapePrior, terms: tuple[Term, ...], found: Tensor, truth: Tensor, loss_weight: Tensor
) -> dict[str, Tensor]:
    """Stage 2: λ1·L_z and λ2·L_disc, on the samples whose whole mask is known."""
    found, losses = prior.fitted(found), {}
    if "latent" in terms:
        losses["latent"] = LAMBDA_1 * (loss_weight * latent_loss(prior, found, prior.fitted(truth))).mean()
    if "discriminator" in terms:
        losses["discriminator"] = LAMBDA_2 * (loss_weight * discriminator_loss(prior, found)).mean()
    return losses
