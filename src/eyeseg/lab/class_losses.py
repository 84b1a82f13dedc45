"""Losses on exclusive classes: background, sclera, iris and, if there are four, pupil."""

import torch
import torch.nn.functional as F
from torch import Tensor

from eyeseg.lab.losses import Batch


def as_classes(nested: Tensor) -> Tensor:
    """Each class's share of a pixel, from those of the opening, iris and pupil: (n, k, h, w) to (n, k + 1, h, w)."""
    return torch.cat([1 - nested[:, :1], (nested[:, :-1] - nested[:, 1:]).clamp(min=0), nested[:, -1:]], 1)


def true_classes(batch: Batch, count: int) -> tuple[Tensor, Tensor]:
    """The labels, and each sample's trust in each class. A class is known as far as both its borders are."""
    trust = batch["region_trust"][:, : count - 1]
    trust = torch.cat([trust[:, :1], torch.minimum(trust[:, :-1], trust[:, 1:]), trust[:, -1:]], 1)
    return as_classes(batch["regions"][..., : count - 1].permute(0, 3, 1, 2) / 255), trust


def iou_loss(outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
    """L_iou of "Shape Constrained Network for Eye Segmentation in the Wild", which is MinENet's Jaccard loss.

    For each class it is 1 − ŷy / (ŷ + y − ŷy + 1e-8), with the sums over the batch's pixels. The classes' losses add.
    """
    found = outputs[0].float().softmax(1)
    truth, trust = true_classes(batch, found.shape[1])
    both, either = ((trust * area.sum((2, 3))).sum(0) for area in (found * truth, found + truth))
    return {"iou": (1 - both / (either - both + 1e-8)).sum()}


def cross_entropy_loss(outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
    truth, trust = true_classes(batch, outputs[0].shape[1])
    return {"cross_entropy": F.cross_entropy(outputs[0].float(), truth * trust[..., None, None])}
