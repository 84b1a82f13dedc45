"""Makes a model folder from a recipe: the prior if it has one, then training, then export."""

import logging
import math
import random
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Lock

from fasteners import InterProcessLock
from PIL import Image
from safetensors.torch import load_file
from torch import nn

from eyeseg.errors import InputError, UsageError
from eyeseg.lab.datasets.collection import Collection, write_seen
from eyeseg.lab.datasets.loading import DataSet
from eyeseg.lab.export.to_onnx import export
from eyeseg.lab.networks.vaegan import ShapePrior
from eyeseg.lab.recipes.overrides import stored_widths
from eyeseg.lab.recipes.recipe import UNTIL_STOPPED, Recipe
from eyeseg.lab.recipes.shape_prior import constrained, prior_recipe
from eyeseg.lab.recipes.usable_eyes import check_enough, usable_examples, usable_eyes
from eyeseg.lab.sampling.baselines import plain_sample
from eyeseg.lab.sampling.mixture import Mixture
from eyeseg.lab.training.distillation import with_distillation
from eyeseg.lab.training.early_stopping import EarlyStopping
from eyeseg.lab.training.loader import batched
from eyeseg.lab.training.loop import check_settings, new_network, train
from eyeseg.lab.training.prior_samples import COLUMNS, prior_picture
from eyeseg.models.migration import migrated_weight_name

Steps = Iterator[tuple[int, dict[str, float]]]
DIGEST_FILE = "data.sha256"
VALIDATION_EYES = 512
MIN_EPOCH_STEPS = 20
SHAPES_SHARE = 0.3  # of a set without pictures, beside all the others

_thread_locks: "defaultdict[Path, Lock]" = defaultdict(Lock)  # a file's lock keeps out only other processes


def checkpoint_of(recipe: Recipe, folder: Path) -> Path:
    return folder / f"{recipe.role}.checkpoint"


@contextmanager
def _turn_at(checkpoint: Path) -> Iterator[None]:
    """Experiments share models, and may be started side by side. The second waits for the first."""
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with _thread_locks[checkpoint.resolve()], InterProcessLock(checkpoint.with_name(f".{checkpoint.stem}.lock")):
        yield


def unwatched(_: str, __: int, steps: Steps) -> None:
    deque(steps, maxlen=0)


@dataclass(frozen=True)
class Trainer:
    collection: Collection
    device: str = "cpu"
    compiled: bool = False
    watch: Callable[[str, int, Steps], None] = unwatched  # runs the steps, given their name and number
    tell: Callable[[str], None] = logging.getLogger(__name__).info
    workers: int = 1  # processes that draw samples for a GPU

    def make(
        self,
        recipe: Recipe,
        out: Path,
        start: Path | None = None,
        prior_folder: Path | None = None,
        tutor: Path | None = None,
    ) -> None:
        """Resumes where it was stopped, and does nothing if the model is finished."""
        if self._is_finished(recipe, out):
            self.tell(f"{out} is finished already")
            return
        network, mixture = new_network(recipe, self.device), self.mixture(recipe)
        stopping = self._stopping(recipe, mixture)
        if tutor:
            recipe = with_distillation(recipe, network, self._stored(recipe, tutor / f"{recipe.role}.safetensors"))
        if start:
            load_weights(network, start / f"{recipe.role}.safetensors")
        with _turn_at(checkpoint := checkpoint_of(recipe, out)):
            if self._is_finished(recipe, out):  # by another process, meanwhile
                return
            write_seen(out, self.collection.seen_in(recipe.data_sets), start or tutor)
            if recipe.outliner:
                (out / DIGEST_FILE).write_text(self.collection.digest)
            if recipe.prior:
                recipe = constrained(recipe, self._prior(recipe, mixture, prior_folder or out))
            workers = self.workers if recipe.echo else 0
            steps = train(recipe, network, mixture, checkpoint, self.compiled, stopping, workers)
            self.watch(out.name, recipe.steps, steps)
            export(recipe, network, mixture, out, start or tutor, self.collection.left_out(recipe.data_sets))

    def _stored(self, recipe: Recipe, path: Path) -> nn.Module:
        load_weights(network := new_network(replace(recipe, widths=stored_widths(recipe, path)), self.device), path)
        return network

    def _is_finished(self, recipe: Recipe, out: Path) -> bool:
        """Refuses a folder that holds other work."""
        checkpoint, graph, digest = checkpoint_of(recipe, out), out / f"{recipe.role}.onnx", out / DIGEST_FILE
        if checkpoint.exists():
            check_settings(checkpoint, recipe)
        elif graph.exists():
            raise InputError(graph, "exists already. Train into another folder")
        begun = recipe.outliner and digest.exists() and any(out.glob("*.checkpoint"))
        if begun and digest.read_text() != self.collection.digest:
            raise InputError(out, "was trained on other pictures or labels. Train into another folder")
        return graph.exists()

    def mixture(self, recipe: Recipe) -> Mixture:
        if not recipe.outliner:
            return Mixture(self.collection.load, recipe.data_sets, recipe.renders, self.device)
        eyes = usable_eyes(self.collection, recipe, "training")
        check_enough(self.collection, recipe, eyes)
        counts = [f"{len(own):,} eyes of {name}" for name, own in eyes.items()]
        self.tell(f"{recipe.name} trains on {', '.join(counts + ['renders'] * bool(recipe.renders.share))}")
        read = partial(usable_examples, self.collection, recipe, "training")
        return Mixture(read, recipe.data_sets, recipe.renders, self.device)

    def _prior(self, recipe: Recipe, mixture: Mixture, folder: Path) -> ShapePrior:
        plan = prior_recipe(recipe, mixture.eye_count)
        if recipe.outliner and self.collection.shapes:
            share = SHAPES_SHARE * (recipe.renders.share + sum(data_set.share for data_set in recipe.data_sets))
            plan = replace(
                plan, data_sets=(*plan.data_sets, *(DataSet(n, "any", share) for n in self.collection.shapes))
            )
        prior = new_network(plan, self.device)
        assert isinstance(prior, ShapePrior)
        with _turn_at(checkpoint := checkpoint_of(plan, folder)):
            self.watch("prior", plan.steps, train(plan, prior, mixture, checkpoint))
        mixture.use(recipe.data_sets)
        mixture.seek(0)
        rng = random.Random(0)
        masks = batched([plan.sample(mixture, rng) for _ in range(COLUMNS)])["image"]
        Image.fromarray(prior_picture(prior.eval().cpu(), masks)).save(folder / "prior.png")
        return prior.to(self.device)

    def _stopping(self, recipe: Recipe, mixture: Mixture) -> EarlyStopping | None:
        if not recipe.patience:
            return None
        eyes = [pair for own in usable_eyes(self.collection, recipe, "validation").values() for pair in own]
        if not eyes and recipe.steps == UNTIL_STOPPED:
            raise UsageError("early stopping needs three subjects or more, to validate on one. Give --steps")
        eyes = random.Random(0).sample(eyes, min(len(eyes), VALIDATION_EYES))
        samples = [plain_sample(recipe.framing, e.with_pixels(), eye.box, eye.region_weights) for e, eye in eyes]
        batches = [batched(samples[n : n + recipe.batch], self.device) for n in range(0, len(samples), recipe.batch)]
        epoch_steps = max(math.ceil(mixture.eye_count / recipe.batch), MIN_EPOCH_STEPS)
        return EarlyStopping(batches, epoch_steps, recipe.patience) if batches else None


def load_weights(network: nn.Module, path: Path) -> None:
    """The network may have layers that the stored one lacks, as MinENet with a ConvLSTM has."""
    stored, own = {migrated_weight_name(key): value for key, value in load_file(path).items()}, network.state_dict()
    if any(key not in own or own[key].shape != value.shape for key, value in stored.items()):
        raise InputError(path, "is of another network, width or number of classes")
    network.load_state_dict(own | stored)
