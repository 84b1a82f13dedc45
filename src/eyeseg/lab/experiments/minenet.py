"""The table of "MinENet: A Dilated CNN for Semantic Segmentation of Eye Features", and adversarial training."""

from dataclasses import replace

from eyeseg.lab.evaluation.cases import rendered_cases, rendered_examples
from eyeseg.lab.evaluation.scores import challenge_score, contestant
from eyeseg.lab.evaluation.tables import table
from eyeseg.lab.experiments.bench import Bench

PAPER = {  # P and parameters
    "minenet": (0.92301, 222_440),
    "dilated-cnn": (0.92792, 371_688),
    "cnn": (0.81711, 371_688),
    "separable-segnet": (0.89478, 416_088),
}
TEST_CHUNKS = 50


def baselines(bench: Bench) -> list[str]:
    rows = [
        {"model": name, "P": 100 * p, "parameters": count, "M": challenge_score(p, count)}
        for name, (p, count) in PAPER.items()
    ]
    return [*bench.compare(bench.cases, [bench.contestant(name) for name in PAPER]), table("The paper's figures", rows)]


def adversarial(bench: Bench) -> list[str]:
    """Trains MinENet on, among rendered eyes behind glasses, with and without the prior's discriminator."""
    recipe = bench.recipe("minenet")
    start = bench.train(recipe)
    share = max(recipe.renders.share, sum(data_set.share for data_set in recipe.data_sets))
    plain = replace(recipe, renders=replace(recipe.renders, share=share, glasses=True))
    models = [
        contestant("glasses, L_disc", bench.train_on(start, replace(plain, prior=("discriminator",)), "minenet-disc")),
        contestant("glasses", bench.train_on(start, plain, "minenet-glasses")),
        contestant("before", start),
    ]
    rendered = [
        case
        for name, worn in (("rendered, glasses", True), ("rendered, none", False))
        for case in rendered_cases(name, rendered_examples(replace(recipe.renders, glasses=worn), TEST_CHUNKS))
    ]
    return bench.compare(rendered + bench.cases, models)
