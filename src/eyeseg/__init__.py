"""Sclera, iris and pupil masks, ellipses, lid aperture and blinks from any picture or video of eyes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eyeseg.analysis.field_functions import (
        calibrate,
        condition_means,
        find_flashes,
        find_movements,
        measure_gaze,
        measure_lids,
        measure_trials,
    )
    from eyeseg.analysis.functions import clean_trace, find_blinks, find_lid_events, mean_responses, resample
    from eyeseg.analysis.run import Run, read, to_pandas
    from eyeseg.api import draw, segment, track
    from eyeseg.core.result import Ellipse, Eye, Result
    from eyeseg.errors import InputError
    from eyeseg.study import run

__all__ = [
    "Ellipse",
    "Eye",
    "InputError",
    "Result",
    "Run",
    "calibrate",
    "clean_trace",
    "condition_means",
    "draw",
    "find_blinks",
    "find_flashes",
    "find_lid_events",
    "find_movements",
    "mean_responses",
    "measure_gaze",
    "measure_lids",
    "measure_trials",
    "read",
    "resample",
    "run",
    "segment",
    "to_pandas",
    "track",
]
__version__ = "0.7.0"


def __getattr__(name: str) -> object:
    """The names are imported on first use, so that the command can set up before the libraries load."""
    if name not in __all__:
        raise AttributeError(f"module 'eyeseg' has no attribute {name!r}")
    homes = "errors", "core.result", "api", "analysis.run", "study", "analysis.functions", "analysis.field_functions"
    modules = (import_module(f"eyeseg.{module}") for module in homes)
    globals()[name] = value = next(getattr(module, name) for module in modules if hasattr(module, name))
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
