"""The prior's three networks. They read and draw each class's share of each pixel."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from eyeseg.lab.batch import as_classes
from eyeseg.lab.networks.layers import resized

LATENT = 12
CHANNELS, STRIDES = (16, 32, 64), (2, 2, 2)
FAULTLESS_LOGIT = 1.0
FAULT_KINDS, FAULT_GAIN = 8, 2.0
MAX_DOUBT = 0.25  # the share of a soft mask that is spread evenly over the classes
HIDDEN_GAIN = 0.25  # brings L_rec to the size of L_prior, without which samples from N(0, I) are misshapen
MAX_SIDE_PX = 80  # Masks are shrunk to half their size, or to this, as shape needs no finer detail.


def _steps(classes: int) -> list[tuple[int, int, int]]:
    """The finer and the coarser level's channels, and the stride between them."""
    return list(zip((classes, *CHANNELS), CHANNELS, STRIDES, strict=False))


def _descent(classes: int) -> list[nn.Module]:
    layers = [nn.Conv2d(fine, coarse, 2 * stride, stride, stride // 2) for fine, coarse, stride in _steps(classes)]
    for layer in layers:
        nn.init.kaiming_normal_(layer.weight, 0.2)
    return [nn.Sequential(layer, nn.LeakyReLU(0.2)) for layer in layers]


class Encoder(nn.Module):
    """E. Returns the mean and the log variance of q(z|y)."""

    def __init__(self, classes: int, cells: int) -> None:
        super().__init__()
        self.body = nn.Sequential(*_descent(classes), nn.Flatten(), nn.Linear(cells * CHANNELS[-1], 2 * LATENT))

    def forward(self, shapes: Tensor) -> tuple[Tensor, ...]:
        return self.body(shapes).float().chunk(2, 1)


class Generator(nn.Module):
    """G."""

    def __init__(self, classes: int, grid: tuple[int, int]) -> None:
        super().__init__()
        self.spread = nn.Sequential(
            nn.Linear(LATENT, 256),
            nn.LeakyReLU(0.2),
            nn.Linear(256, CHANNELS[-1] * math.prod(grid)),
            nn.Unflatten(1, (*grid, CHANNELS[-1])),
        )
        self.body = nn.Sequential()
        for fine, coarse, stride in reversed(_steps(classes)):
            self.body.extend([nn.LeakyReLU(0.2), nn.ConvTranspose2d(coarse, fine, 2 * stride, stride, stride // 2)])

    def forward(self, codes: Tensor) -> Tensor:
        return self.body(self.spread(codes).permute(0, 3, 1, 2)).float().softmax(1)


class Discriminator(nn.Module):
    """D. Returns the logit that a mask is a true one.

    D is frozen in stage 2, so it must be safe to descend: log(1 − D) has no floor, and under a linear output a
    segmenter learns nonsense that scores far above any true mask. So the logit is a ceiling, less the logarithm of
    the faults that D finds in each cell and in the whole. They add up, so that one stray blob is enough.
    D does not read the background's share, beside which it is slow to notice a small fault.
    """

    def __init__(self, classes: int, cells: int) -> None:
        super().__init__()
        self.first, *others = _descent(classes - 1)
        self.body = nn.Sequential(*others)
        self.in_cells = nn.Conv2d(CHANNELS[-1], FAULT_KINDS, 3, padding=1)
        self.in_whole = nn.Linear(cells * CHANNELS[-1], FAULT_KINDS)

    def hidden(self, shapes: Tensor) -> Tensor:
        return HIDDEN_GAIN * self.first(shapes[:, 1:]).float()

    def forward(self, shapes: Tensor) -> Tensor:
        features = self.body(self.first(shapes[:, 1:]))
        faults = torch.cat([self.in_cells(features).flatten(1), self.in_whole(features.flatten(1))], 1).float()
        return FAULTLESS_LOGIT - FAULT_GAIN * faults.square().sum(1).log1p()


def softened(shapes: Tensor) -> Tensor:
    """Each mask as a more or less unsure network would draw it. D learns on these, so softness tells it nothing."""
    blur, doubt = (2 * torch.rand(2, len(shapes), 1, 1, 1, device=shapes.device) - 0.7).clamp(0, 1)
    blurred = resized(F.avg_pool2d(shapes, 2), shapes)
    return torch.lerp(torch.lerp(shapes, blurred, blur), shapes.new_full((), 1 / shapes.shape[1]), MAX_DOUBT * doubt)


class PriorOutputs(NamedTuple):
    mean: Tensor  # of q(z|y)
    log_variance: Tensor
    truth: Tensor  # y
    redrawn: Tensor  # G(E(y))
    truth_hidden: Tensor  # D's first hidden layer
    redrawn_hidden: Tensor
    truth_logit: Tensor  # D's output
    redrawn_logit: Tensor
    sampled_logit: Tensor  # on G(z_p)
    misshapen_logit: Tensor


class ShapePrior(nn.Module):
    def __init__(self, classes: int, height: int, width: int) -> None:
        super().__init__()
        self.size = min(height // 2, MAX_SIDE_PX), min(width // 2, MAX_SIDE_PX)
        grid = self.size[0] // math.prod(STRIDES), self.size[1] // math.prod(STRIDES)
        self.encoder = Encoder(classes, math.prod(grid))
        self.generator = Generator(classes, grid)
        self.discriminator = Discriminator(classes, math.prod(grid))

    def fitted(self, shapes: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(shapes, self.size)

    def shapes(self, regions: Tensor) -> Tensor:
        """From masks as a sample holds them: the nested regions in 8 bits, channels last."""
        return self.fitted(as_classes(regions.permute(0, 3, 1, 2) / 255))

    def forward(self, regions: Tensor) -> tuple[Tensor, ...]:
        """Takes true masks y, each with a misshapen copy as further channels. Returns a `PriorOutputs`."""
        truth, faulty = (self.shapes(part) for part in regions.chunk(2, 3))
        mean, log_variance = self.encoder(truth)
        noise = torch.randn(2, *mean.shape, device=mean.device)
        drawn = self.generator(torch.cat([mean + noise[0] * (log_variance / 2).exp(), noise[1]]))
        redrawn = drawn[: len(truth)]
        hidden = self.discriminator.hidden(torch.cat([truth, redrawn]))
        logits = self.discriminator(softened(torch.cat([truth, drawn, faulty])))
        return PriorOutputs(mean, log_variance, truth, redrawn, *hidden.chunk(2), *logits.chunk(4))
