"""How each shipped network is made. Shares are relative, within one recipe."""

import random
from collections.abc import Callable
from dataclasses import asdict, dataclass

from torch import Tensor, nn

from eyeseg.lab.data.mix import Mix, RenderPool
from eyeseg.lab.data.patches import Sample, patch_sample
from eyeseg.lab.data.sets import DataSet
from eyeseg.lab.data.tiles import tile_sample
from eyeseg.lab.losses import Batch, locator_loss, segmenter_loss
from eyeseg.lab.networks.locator import Locator
from eyeseg.lab.networks.segmenter import Segmenter


@dataclass(frozen=True)
class Recipe:
    name: str
    network: Callable[[], nn.Module]
    sample: Callable[[Mix, random.Random], Sample]
    loss: Callable[[tuple[Tensor, ...], Batch], dict[str, Tensor]]
    renders: RenderPool
    data_sets: tuple[DataSet, ...]
    steps: int
    batch: int
    rate: float = 3e-3
    seed: int = 0
    late_data_sets: tuple[DataSet, ...] = ()  # these replace their namesakes for the last steps
    late_share: float = 0.35

    def data_sets_at(self, step: int) -> tuple[DataSet, ...]:
        late = {s.name: s for s in self.late_data_sets} if step >= (1 - self.late_share) * self.steps else {}
        return tuple(late.get(data_set.name, data_set) for data_set in self.data_sets)

    def settings(self) -> dict[str, object]:
        """All but the code, for manifests and checkpoints."""
        return {key: value for key, value in asdict(self).items() if not callable(value)}


GUESSED_PUPIL = (1.0, 1.0, 0.15)  # in photos of dark irises, the labelling model's pupil is a guess

SEGMENTER = Recipe(
    name="segmenter",
    network=Segmenter,
    sample=patch_sample,
    loss=segmenter_loss,
    renders=RenderPool(0.44, height=144, width=192, eye_widths_px=(88, 165), steps_per_chunk=10),
    data_sets=(
        DataSet("everyday_faces", "face", 0.23, GUESSED_PUPIL),
        DataSet("studio_faces", "face", 0.05),
        DataSet("studio_views", "face", 0.06, GUESSED_PUPIL),
        DataSet("meye_human", "human", 0.06, (0.6, 0.8, 0.8), true_edges=False),
        DataSet("meye_mouse", "mouse", 0.1, (0.5, 0.3, 0.0)),
        DataSet("scenes", "scene", 0.06),
    ),
    steps=64_000,
    batch=48,
    # Late in training, a network starts to learn its labels' faults.
    late_data_sets=(DataSet("meye_human", "human", 0.07, (0.6, 0.8, 0.8), true_edges=False, mended=True),),
)

LOCATOR = Recipe(
    name="locator",
    network=Locator,
    sample=tile_sample,
    loss=locator_loss,
    renders=RenderPool(0.25, height=128, width=128, eye_widths_px=(34, 130), steps_per_chunk=10),
    data_sets=(
        DataSet("everyday_faces", "face", 0.33),
        DataSet("studio_faces", "face", 0.03),
        DataSet("studio_views", "face", 0.07),
        DataSet("meye_human", "human", 0.06, true_edges=False),
        DataSet("meye_mouse", "mouse", 0.12),
        DataSet("scenes", "scene", 0.22),
    ),
    steps=52_000,
    batch=64,
)

RECIPES = {recipe.name: recipe for recipe in (LOCATOR, SEGMENTER)}
