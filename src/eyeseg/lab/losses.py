"""The networks' losses. Each label counts as far as it is trusted, so a partly labelled set is usable."""

import torch
import torch.nn.functional as F
from torch import Tensor

from eyeseg.locate import CHANNELS

Batch = dict[str, Tensor]
OFFSET_WEIGHTS = (2.0, 2.0, 1.5, 0.3, 0.5)  # along, across, size, and the roll's cosine and sine


def segmenter_loss(outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
    logits, eye = (output.float() for output in outputs)
    truth, trust = batch["regions"].permute(0, 3, 1, 2) / 255, batch["region_trust"]

    def total(blocks: Tensor) -> Tensor:
        return blocks.sum((2, 3)).view(len(blocks), 3, -1).sum(2)

    # Errors are counted against the region's own size, so that a small pupil matters as much as a large iris.
    entropy = total(F.binary_cross_entropy_with_logits(logits, truth, reduction="none"))
    entropy = entropy / (40 * (total(truth) + 100).sqrt())
    found = logits.sigmoid()
    dice = total((found - truth).square()) / (total(found.square() + truth.square()) + 20)
    error = F.smooth_l1_loss(eye[:, 1:], batch["offset"], beta=0.05, reduction="none")
    return {
        "regions": (trust * (entropy + dice)).sum(1).mean(),
        "box": 0.5 * (error @ error.new_tensor(OFFSET_WEIGHTS) * batch["box_trust"]).mean(),
        "present": F.binary_cross_entropy_with_logits(eye[:, 0], batch["present"]),
    }


def locator_loss(outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
    cells, truth = outputs[0].float().permute(0, 2, 3, 1), batch["values"]
    yes_or_no = torch.tensor([name in ("eye", "in_face", "left") for name in CHANNELS], device=cells.device)
    error = torch.where(
        yes_or_no,
        F.binary_cross_entropy_with_logits(cells, truth.clamp(0, 1), reduction="none"),
        F.smooth_l1_loss(cells, truth, beta=0.1, reduction="none"),
    )
    error = (error * batch["weights"]).sum((1, 2)).mean(0)
    return {
        "eye": error[0],
        "box": error[1:6] @ error.new_tensor(OFFSET_WEIGHTS),
        "face": 0.3 * error[6:].sum(),
    }
