"""A picture by which to judge a prior."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from eyeseg.lab.networks.vaegan import LATENT, ShapePrior

COLUMNS = 6
COLOURS = ((40, 44, 52), (240, 240, 235), (70, 130, 180), (0, 0, 0))


@torch.no_grad()
def prior_picture(prior: ShapePrior, regions: Tensor) -> np.ndarray:
    """A row of the given masks, a row of their reconstructions, and two rows of samples from N(0, I)."""
    truth = prior.shapes(regions[:COLUMNS].chunk(2, 3)[0])
    codes = torch.randn(2 * COLUMNS, LATENT, generator=torch.Generator().manual_seed(0))
    shapes = torch.cat([truth, prior.generator(torch.cat([prior.encoder(truth)[0], codes]))])
    shapes = F.interpolate(shapes, scale_factor=2, mode="bilinear")  # the prior works at half size
    tiles = (shapes.permute(0, 2, 3, 1) @ torch.tensor(COLOURS[: shapes.shape[1]]).float()).byte().numpy()
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, 4)])
