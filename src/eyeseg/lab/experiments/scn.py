"""The tables of "Shape Constrained Network for Eye Segmentation in the Wild". Each dict holds the paper's mean IoU."""

import hashlib
import random
from dataclasses import replace
from functools import partial
from types import ModuleType

import numpy as np
import torch

from eyeseg.lab.augment.corruptions import reduced
from eyeseg.lab.evaluation.scores import EvaluatedModel, evaluated_model
from eyeseg.lab.experiments.context import Context
from eyeseg.lab.networks.landmarks import sdm
from eyeseg.lab.networks.landmarks.geometry import draw
from eyeseg.lab.recipes.recipe import Recipe
from eyeseg.lab.recipes.usable_eyes import usable_eyes
from eyeseg.models.baseline import BaselineSegmenter, nested

SEEDS = 3
REDUCED_EYE_PX = 32
MAX_POINT_SAMPLES = 8000

ABLATION = {"scn": 79.02, "scn-latent": 77.47, "segnet": 74.49}
CROSS_RESOLUTION = {
    "scn": 72.46,
    "pspnet": 71.76,
    "deeplab-v3plus": 70.07,
    "denseaspp": 70.06,
    "segnet": 68.05,
    "deeplab-v2": 67.18,
    "fcn": 66.88,
}
COMPARISON = {
    "scn": 79.02,
    "fan": 78.68,
    "pspnet": 77.92,
    "deeplab-v3plus": 77.62,
    "denseaspp": 76.14,
    "ert": 74.99,
    "segnet": 74.49,
    "fcn": 73.35,
    "deeplab-v2": 72.71,
    "sdm": 70.03,
}


def ablation(context: Context) -> list[str]:
    cases = context.cases_with(0)
    models = [context.evaluated_model(name, SEEDS) for name in ("scn", "scn-latent", "segnet-iou", "segnet")]
    return context.compare(cases, models, ABLATION)


def cross_resolution(context: Context) -> list[str]:
    """Trains on eyes of high resolution, and tests on low. A test set with too few of those is reduced."""
    cases, labelled = [], context.cases_with(0)
    for name in dict.fromkeys(case.set_name for case in labelled):
        own = [case for case in labelled if case.set_name == name]
        if len(low := [case for case in own if case.tags.get("resolution") == "low"]) < len(own) / 10:
            fault, tag = partial(reduced, eye_width_px=REDUCED_EYE_PX), {"resolution": "low"}
            low = [replace(case, set_name=f"{name}, reduced", tags=case.tags | tag, fault=fault) for case in own]
        cases += low
    recipes = [_on_high_resolution(context, context.recipe(name)) for name in CROSS_RESOLUTION]
    models = [
        evaluated_model(recipe.name, *(context.train(replace(recipe, seed=seed), "high") for seed in range(SEEDS)))
        for recipe in recipes
    ]
    counts = _eye_counts(context, recipes[0])
    by_set = ", ".join(f"{count:,} of {name}" for name, count in counts.items())
    note = f"Trained on {sum(counts.values()):,} eyes of high resolution, renders aside ({by_set}).\n"
    return [note, *context.compare(cases, models, CROSS_RESOLUTION)]


def _eye_counts(context: Context, recipe: Recipe) -> dict[str, int]:
    return {name: len(eyes) for name, eyes in usable_eyes(context.trainer.collection, recipe, "training").items()}


def _on_high_resolution(context: Context, recipe: Recipe) -> Recipe:
    """Each set keeps as much of its share as of its eyes, so that a few large ones do not stand in for it."""
    high = replace(recipe, resolution="high")
    kept, whole = _eye_counts(context, high), _eye_counts(context, recipe)
    shares = {one: one.share * kept[one.name] / whole[one.name] for one in recipe.data_sets if kept[one.name]}
    scale = sum(one.share for one in recipe.data_sets) / (sum(shares.values()) or 1)
    return replace(high, data_sets=tuple(replace(one, share=round(share * scale, 6)) for one, share in shares.items()))


def comparison(context: Context) -> list[str]:
    cases, methods, notes = context.cases_with(0), {"sdm": sdm}, []
    try:
        from eyeseg.lab.networks.landmarks import ert

        methods["ert"] = ert
    except ModuleNotFoundError:
        notes.append("ert is left out, as it needs dlib. In eyeseg's source folder, run: pip install '.[ert]'\n")
    models = [
        _point_method(context, name, methods[name]) if name in methods else context.evaluated_model(name)
        for name in COMPARISON
        if name != "ert" or not notes
    ]
    return [*notes, *context.compare(cases, models, COMPARISON)]


def _point_method(context: Context, name: str, method: ModuleType) -> EvaluatedModel:
    """It is fitted to samples as FAN gets them."""
    recipe = context.recipe("fan")
    made_from = f"{recipe.settings()} {context.trainer.collection.digest}"
    path = context.models / f"{name}-{hashlib.sha256(made_from.encode()).hexdigest()[:8]}.model"
    if not path.exists():
        mixture, rng = context.trainer.mixture(recipe), random.Random(0)
        count = min(recipe.steps * recipe.batch, MAX_POINT_SAMPLES)
        mixture.seek(count // recipe.batch)
        samples = [recipe.sample(mixture, rng) for _ in range(count)]
        context.models.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".partial")
        method.fit([sample["image"] for sample in samples], np.array([sample["points"] for sample in samples]), draft)
        draft.replace(path)
    predict = method.load(path)

    def regions(image: np.ndarray) -> np.ndarray:
        return nested(draw(torch.from_numpy(predict(image))[None], *image.shape[:2])[0].numpy())

    return EvaluatedModel(name, (BaselineSegmenter(recipe.framing, regions),))
