"""A user's options, and the recipe that they make."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from eyeseg.errors import InputError, UsageError
from eyeseg.lab.datasets.collection import Collection
from eyeseg.lab.recipes import papers
from eyeseg.lab.recipes.default import GPU_RECIPES, RECIPES
from eyeseg.lab.recipes.recipe import Recipe
from eyeseg.lab.sampling.render_cache import RenderPool
from eyeseg.models.loading import model_folder

NAMES = (*RECIPES, *papers.NAMES)
CHUNKS_APART = 100_000
MAX_STRIDE = 4  # a transformer cuts its tokens with a longer one


@dataclass(frozen=True)
class Overrides:
    """What is None stays as the recipe has it."""

    steps: int | None = None
    rate: float | None = None
    renders: float | None = None  # the share of samples
    width: float | None = None
    size_px: int | None = None
    classes: int | None = None
    prior: bool = False
    seed: int = 0
    without: tuple[str, ...] = ()
    start: str | None = None  # a model
    tutor: str | None = None
    gpu: bool = False


def base_recipe(name: str, overrides: Overrides) -> Recipe:
    """Before it is given data. Raises UsageError for options that do not go together."""
    if name not in NAMES:
        raise UsageError(f"there is no recipe {name!r}. There are {', '.join(NAMES)}")
    if name in RECIPES and (overrides.width or overrides.size_px or overrides.classes):
        raise UsageError(f"the {name} has a fixed width, size and classes")
    if overrides.prior and name in ("locator", "refiner", "minenet-lstm"):
        raise UsageError(f"a shape prior needs single masks of an eye, which {name} does not train on")
    if name == "fan" and overrides.classes == 4:
        raise UsageError("fan has no points on the pupil, so it draws three classes")
    if overrides.tutor and not (name in RECIPES and RECIPES[name].imitation):
        raise UsageError("only the locator and the segmenter learn from a tutor")
    if overrides.tutor and overrides.start:
        raise UsageError("give either --start or --tutor: a network starts as a copy of its tutor")
    own = GPU_RECIPES if overrides.gpu and not overrides.prior and not overrides.tutor else RECIPES
    recipe = own.get(name) or papers.paper_recipe(name, overrides.width or 1.0, overrides.size_px, overrides.classes)
    return replace(
        recipe,
        steps=overrides.steps or recipe.steps,
        rate=overrides.rate or recipe.rate,
        seed=overrides.seed,
        prior=papers.WHOLE_PRIOR if overrides.prior else recipe.prior,
    )


def chosen_recipe(name: str, overrides: Overrides, collection: Collection) -> Recipe:
    recipe = base_recipe(name, overrides)
    if recipe.outliner:
        data_sets = collection.data_sets(recipe.data_sets) if recipe.data_sets else ()
    elif unknown := set(overrides.without) - {data_set.name for data_set in recipe.data_sets}:
        raise UsageError(f"the recipe has no data set {', '.join(sorted(unknown))}")
    else:
        data_sets = tuple(one for one in recipe.data_sets if one.name not in overrides.without)
    recipe = replace(recipe, data_sets=data_sets)
    if overrides.renders is not None and not recipe.renders.frames:
        recipe = _with_renders(recipe, overrides.renders)
    if overrides.tutor:
        origin, renders = _origin(recipe, model_folder(overrides.tutor))
        return replace(recipe, tutor=origin, renders=renders)
    return started_from(recipe, model_folder(overrides.start)) if overrides.start else recipe


def _with_renders(recipe: Recipe, share: float) -> Recipe:
    real = sum(data_set.share for data_set in recipe.data_sets)
    if share and (share == 1 or not real):
        return replace(recipe, data_sets=(), renders=replace(recipe.renders, share=1))
    if not real and not recipe.outliner:
        raise UsageError("with no data set and no renders, there is nothing to train on")
    return replace(recipe, renders=replace(recipe.renders, share=round(real * share / (1 - share), 6)))


def started_from(recipe: Recipe, folder: Path) -> Recipe:
    start, renders = _origin(recipe, folder)
    widths = stored_widths(recipe, folder / f"{recipe.role}.safetensors") if recipe.widths else None
    return replace(recipe, start=start, widths=widths, renders=renders)


def _origin(recipe: Recipe, folder: Path) -> tuple[dict[str, Any], RenderPool]:
    """A record of where a model's weights come from, and renders that they have not seen."""
    if not (path := folder / f"{recipe.role}.json").exists():
        raise InputError(folder, f"has no {recipe.role} to start from")
    manifest = json.loads(path.read_bytes())
    first_chunk = manifest["recipe"]["renders"].get("first_chunk", 0) + CHUNKS_APART
    origin = {"sha256": manifest["sha256"], "recipe": manifest["recipe"]}
    return origin, replace(recipe.renders, first_chunk=first_chunk)


def stored_widths(recipe: Recipe, path: Path) -> tuple[int, ...]:
    """Each stage begins with a convolution that has a stride."""
    with torch.device("meta"):
        layers = recipe.built().named_modules()
    firsts = [name for name, layer in layers if isinstance(layer, nn.Conv2d) and 1 < layer.stride[0] <= MAX_STRIDE]
    try:
        with safe_open(path, "pt") as file:
            return tuple(file.get_slice(f"{name}.weight").get_shape()[0] for name in firsts)
    except (SafetensorError, OSError) as error:
        raise InputError(path, f"has no weights of a {recipe.name} ({error})") from error
