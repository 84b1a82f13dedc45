"""The locator: a convolutional detector of eyes in a small grey frame of any size."""

from torch import Tensor, nn

from eyeseg.lab.networks.layers import Residual, Up, conv, standardise
from eyeseg.locate import CHANNELS


class Locator(nn.Module):
    """Returns `locate.CHANNELS` for each cell of 8×8 pixels. The frame's sides must be multiples of 16."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(1, 32, kernel=8, stride=4), conv(32, 48, stride=2), Residual(48))
        self.coarse = nn.Sequential(conv(48, 64, stride=2), Residual(64), Residual(64), Residual(64), Residual(64))
        self.up = Up(64, 48)
        self.cells = nn.Conv2d(48, len(CHANNELS), 1)
        assert self.cells.bias is not None
        self.cells.bias.data[0] = -4  # few cells hold an eye

    def forward(self, images: Tensor) -> tuple[Tensor]:
        fine = self.fine(standardise(images))
        return (self.cells(self.up(self.coarse(fine), fine)),)
