"""The segmenter: a small U-net on one eye's patch."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from eyeseg.core.geometry import PATCH_HEIGHT, PATCH_WIDTH
from eyeseg.lab.networks.layers import conv, standardise, through_unet, unet_stages
from eyeseg.models.outputs import TRAITS

BLOCK_PX = 4


class Segmenter(nn.Module):
    """Returns logits of the nested opening, iris and pupil, and the `outputs.SUMMARY` of the whole patch.

    In training the logits stay in blocks, as `pixel_unshuffle` packs them, since the loss is far faster on those.
    """

    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.down, self.up = unet_stages(widths, kernel=6, stride=4)
        self.regions = nn.Conv2d(widths[0], 3 * BLOCK_PX**2, 1)
        cells = (PATCH_HEIGHT // 32) * (PATCH_WIDTH // 32)
        self.summary = nn.Sequential(conv(widths[-1], 48, kernel=1), nn.Flatten(), nn.Linear(48 * cells, 64), nn.ReLU())
        self.eye = nn.Linear(64, 6)
        self.upside_down = nn.Linear(64, 1)
        self.traits = nn.Linear(64, len(TRAITS))
        for head in (self.upside_down, self.traits):  # so that stored weights which lack these start out saying no
            nn.init.zeros_(head.weight)
            nn.init.constant_(head.bias, -2)

    def hints(self, images: Tensor) -> dict[int, Tensor]:
        return {}

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        finest, coarsest = through_unet(standardise(images), self.down, self.up, self.hints(images))
        summary = self.summary(coarsest)
        eye = torch.cat([self.eye(summary), self.upside_down(summary), self.traits(summary)], 1)
        blocks = self.regions(finest)
        return blocks if self.training else F.pixel_shuffle(blocks, BLOCK_PX), eye
