"""Layers that ONNX Runtime fuses into single convolutions."""

from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def standardise(images: Tensor) -> Tensor:
    """Takes out each picture's exposure, contrast and colour cast, and moves the channels first."""
    planes = images.permute(0, 3, 1, 2).float()
    planes = planes - planes.mean((2, 3), keepdim=True)
    return planes * (1 / (planes.abs().mean((2, 3), keepdim=True).mean(1, keepdim=True) + 1))


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    reach = dilation * (kernel - 1) + 1
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (reach - stride + 1) // 2, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.norm(self.conv(x)))


@torch.no_grad()
def reparameterise(network: nn.Module) -> nn.Module:
    """A copy for inference, with each residual's skip as the middle of its kernels: faster, and truer in 8 bits."""
    copy = deepcopy(network).eval()
    for name, block in list(copy.named_modules()):
        if isinstance(block, Residual):
            layer = nn.utils.fuse_conv_bn_eval(block.conv, block.norm)
            layer.weight[:, :, 1, 1] += torch.eye(layer.out_channels)
            copy.set_submodule(name, nn.Sequential(layer, nn.ReLU()))
    return copy


class Up(nn.Module):
    """Doubles the coarse features' size and merges them into the finer ones."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse, fine, 1)
        self.merge = conv(fine, fine)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.merge(F.interpolate(self.narrow(coarse), scale_factor=2.0) + fine)


def unet_stages(widths: tuple[int, ...], kernel: int, stride: int) -> tuple[nn.ModuleList, nn.ModuleList]:
    """The stages down and up, for an RGB input. `kernel` and `stride` are the first layer's."""
    first, second, third, fourth = widths
    down = [
        nn.Sequential(conv(3, first, kernel, stride), Residual(first)),
        nn.Sequential(conv(first, second, stride=2), Residual(second)),
        nn.Sequential(conv(second, third, stride=2), Residual(third), Residual(third)),
        nn.Sequential(conv(third, fourth, stride=2), Residual(fourth)),
    ]
    return nn.ModuleList(down), nn.ModuleList([Up(fourth, third), Up(third, second), Up(second, first)])


def through_unet(
    x: Tensor, down: nn.ModuleList, up: nn.ModuleList, hints: dict[int, Tensor] | None = None
) -> tuple[Tensor, Tensor]:
    """The finest and the coarsest features. `hints` are added to the outputs of the `down` stages that they name."""
    skips = []
    for number, stage in enumerate(down):
        x = stage(x) + hints[number] if hints and number in hints else stage(x)
        skips.append(x)
    coarsest = skips.pop()
    for stage in up:
        x = stage(x, skips.pop())
    return x, coarsest


def standardise_padded(images: Tensor) -> Tensor:
    """As `standardise`, but the black padding around a frame is left out of the means, and stays 0."""
    planes = images.permute(0, 3, 1, 2).float()
    inside = planes.sum(1, keepdim=True).clamp(max=1)
    share = inside.mean((2, 3), keepdim=True) + 1e-6
    planes = (planes - planes.mean((2, 3), keepdim=True) / share) * inside
    return planes * (1 / (planes.abs().mean((2, 3), keepdim=True).mean(1, keepdim=True) / share + 1))


def narrowed(channels: int, width: float) -> int:
    return max(round(channels * width), 2)


def resized(x: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(x, like.shape[2:], mode="bilinear")
