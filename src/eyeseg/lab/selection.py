"""Which of a user's eyes an outliner's recipe can learn from, and whether they are enough."""

from dataclasses import replace

from eyeseg.errors import InputError
from eyeseg.lab.data.corpus import Corpus, Part
from eyeseg.lab.data.example import Example, EyeLabel
from eyeseg.lab.data.framed import resolution
from eyeseg.lab.data.layouts import REGIONS
from eyeseg.lab.data.sets import DataSet
from eyeseg.lab.recipes import Recipe


def usable_examples(corpus: Corpus, recipe: Recipe, part: Part, data_set: DataSet) -> list[Example]:
    """Each with only its usable eyes."""
    return [
        replace(example, eyes=eyes)
        for example in corpus.examples(data_set, part)
        if (eyes := tuple(eye for eye in example.eyes if _is_usable(eye, recipe)))
    ]


def usable_eyes(corpus: Corpus, recipe: Recipe, part: Part) -> dict[str, list[tuple[Example, EyeLabel]]]:
    """By set."""
    return {
        one.name: [(example, eye) for example in usable_examples(corpus, recipe, part, one) for eye in example.eyes]
        for one in recipe.data_sets
    }


def _is_usable(eye: EyeLabel, recipe: Recipe) -> bool:
    if not eye.box_trust or recipe.resolution not in (None, resolution(eye.box)):
        return False
    return bool(
        eye.box.width and min(eye.region_trust[:2]) if recipe.framing.input == "patch" else max(eye.region_trust)
    )


def check_enough(corpus: Corpus, recipe: Recipe, eyes: dict[str, list[tuple[Example, EyeLabel]]]) -> None:
    if unused := [name for name, own in eyes.items() if not own]:
        raise InputError(
            corpus.root,
            f"{recipe.name} can learn from no eye of {unused[0]}. A network for patches needs the opening and the "
            f"iris labelled. Train one for frames, such as minenet, or add --without {unused[0]}",
        )
    trusts = [eye.region_trust for own in eyes.values() for _, eye in own]
    if not recipe.renders.share and not any(all(trust[: recipe.classes - 1]) for trust in trusts):
        way_out = "--classes 3, or " if any(all(trust[:2]) for trust in trusts) else ""
        eye = f"eye of {recipe.resolution} resolution" if recipe.resolution else "eye"
        raise InputError(
            corpus.root,
            f"has no {eye} to train on with labels for all of {', '.join(REGIONS[: recipe.classes - 1])}. "
            f"Use {way_out}--renders 0.5 to learn the rest from rendered eyes",
        )
