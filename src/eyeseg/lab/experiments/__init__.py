"""One experiment for each table of the two papers, and for each item of MinENet's future work."""

from collections.abc import Callable

from eyeseg.lab.experiments import maps, minenet, robustness, scn, sequences
from eyeseg.lab.experiments.bench import Bench

EXPERIMENTS: dict[str, Callable[[Bench], list[str]]] = {
    "ablation": scn.ablation,
    "cross-resolution": scn.cross_resolution,
    "comparison": scn.comparison,
    "minenet": minenet.baselines,
    "adversarial": minenet.adversarial,
    "sequences": sequences.sequences,
    "robustness": robustness.robustness,
    "maps": maps.maps,
}
