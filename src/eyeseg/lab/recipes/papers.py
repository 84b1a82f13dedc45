"""The recipes of SCN, MinENet and their baselines. They train on whatever data sets they are given."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from torch import Tensor, nn

from eyeseg.core.framing import Framing
from eyeseg.errors import InputError, UsageError
from eyeseg.lab.batch import Batch, Sample
from eyeseg.lab.datasets.loading import DataSet
from eyeseg.lab.losses.shape_prior import Term
from eyeseg.lab.losses.softmax import cross_entropy_loss, iou_loss
from eyeseg.lab.networks.baselines.cnn import CNN
from eyeseg.lab.networks.baselines.deeplab import DeepLabV2, DeepLabV3Plus
from eyeseg.lab.networks.baselines.denseaspp import DenseASPP
from eyeseg.lab.networks.baselines.fan import FAN, heat_map_loss
from eyeseg.lab.networks.baselines.fcn import FCN
from eyeseg.lab.networks.baselines.minenet import MinENet
from eyeseg.lab.networks.baselines.minenet_lstm import CLIP_FRAMES, MinENetLSTM
from eyeseg.lab.networks.baselines.pspnet import PSPNet
from eyeseg.lab.networks.baselines.segnet import SegNet, SeparableSegNet
from eyeseg.lab.networks.landmarks.geometry import with_points
from eyeseg.lab.recipes.default import SEGMENTER
from eyeseg.lab.recipes.recipe import UNTIL_STOPPED, BaselineSpec, Recipe
from eyeseg.lab.sampling.baselines import MINENET_FRAME, SCN_PATCH, clip_sample, minenet_sample, scn_sample
from eyeseg.lab.sampling.mixture import MAX_TRIES, Mixture
from eyeseg.lab.sampling.render_cache import RenderPool

Builder = Callable[[int, float], nn.Module]
Loss = Callable[[tuple[Tensor, ...], Batch], dict[str, Tensor]]
WHOLE_PRIOR: tuple[Term, ...] = ("latent", "discriminator")

PATCH_NETWORKS: dict[str, tuple[Builder, Loss, tuple[Term, ...] | None]] = {
    "scn": (SegNet, iou_loss, WHOLE_PRIOR),
    "scn-latent": (SegNet, iou_loss, ("latent",)),
    "segnet-iou": (SegNet, iou_loss, None),
    "segnet": (SegNet, cross_entropy_loss, None),
    "pspnet": (PSPNet, cross_entropy_loss, None),
    "deeplab-v2": (DeepLabV2, cross_entropy_loss, None),
    "deeplab-v3plus": (DeepLabV3Plus, cross_entropy_loss, None),
    "denseaspp": (DenseASPP, cross_entropy_loss, None),
    "fcn": (FCN, cross_entropy_loss, None),
    "fan": (FAN, heat_map_loss, None),
}
FRAME_NETWORKS: dict[str, Builder] = {
    "minenet": MinENet,
    "minenet-lstm": MinENetLSTM,
    "separable-segnet": SeparableSegNet,
    "cnn": CNN,
    "dilated-cnn": partial(CNN, dilate=True),
}
NAMES = (*PATCH_NETWORKS, *FRAME_NETWORKS)


def _known_sets(*shares: float) -> tuple[DataSet, ...]:
    """The segmenter's first sets, which have outlines, with its allowances for their labels' faults."""
    data_sets = SEGMENTER.data_sets_at(SEGMENTER.steps)[: len(shares)]
    return tuple(replace(data_set, share=share) for data_set, share in zip(data_sets, shares, strict=True))


def paper_recipe(name: str, width: float = 1.0, size_px: int | None = None, classes: int | None = None) -> Recipe:
    """`size_px` is a padded frame's side."""
    if name in PATCH_NETWORKS:
        if size_px:
            raise UsageError(f"{name} takes patches of a fixed size")
        return _patch_recipe(name, BaselineSpec(SCN_PATCH, classes or 3, width))
    framing = replace(MINENET_FRAME, width_px=size_px, height_px=size_px) if size_px else MINENET_FRAME
    if framing.width_px % 32:
        raise UsageError(f"the size must be a multiple of 32, not {size_px}")
    recipe = _frame_recipe(name, BaselineSpec(framing, classes or 4, width))
    return on_clips(recipe) if name == "minenet-lstm" else recipe


def _patch_recipe(name: str, spec: BaselineSpec) -> Recipe:
    network, loss, prior = PATCH_NETWORKS[name]
    return Recipe(
        name=name,
        network=partial(network, spec.classes, spec.width),
        sample=partial(point_sample if name == "fan" else scn_sample, spec.framing),
        loss=loss,
        renders=RenderPool(0, 112, 176, (72, 118), steps_per_chunk=20, mouse_and_infrared_shares=(0, 0.15)),
        data_sets=_known_sets(0.5, 0.2, 0.2, 0.08, 0.02),
        steps=UNTIL_STOPPED,
        batch=16,
        rate=2e-4,
        optimiser="adam",
        patience=50,
        outliner=spec,
        prior=prior,
    )


def _frame_recipe(name: str, spec: BaselineSpec) -> Recipe:
    side = spec.framing.width_px
    height = 144 if side < 256 else 192
    return Recipe(
        name=name,
        network=partial(FRAME_NETWORKS[name], spec.classes, spec.width),
        sample=partial(minenet_sample, spec.framing),
        loss=iou_loss,
        renders=RenderPool(
            0,
            height,
            height * 4 // 3,
            (0.6 * height, 1.4 * height),
            steps_per_chunk=8,
            mouse_and_infrared_shares=(0.1, 0.75),
        ),
        data_sets=_known_sets(0.25, 0.05, 0.15, 0.35, 0.2),
        steps=50_000,
        batch=min(max(2048 // side, 4), 16),
        outliner=spec,
    )


def on_clips(recipe: Recipe) -> Recipe:
    """The same network, trained on rendered clips alone."""
    return replace(
        recipe,
        sample=partial(clip_sample, recipe.framing),
        renders=replace(recipe.renders, share=1, frames=CLIP_FRAMES, chunks=200, steps_per_chunk=16),
        data_sets=(),
        batch=max(recipe.batch // CLIP_FRAMES, 1),
    )


def point_sample(framing: Framing, mixture: Mixture, rng: random.Random) -> Sample:
    for _ in range(MAX_TRIES):
        if sample := with_points(scn_sample(framing, mixture, rng)):
            return sample
    raise InputError("the data", "has too few eyes that show enough of the iris to place points on it")
