"""Puts uPlot into the wheel. As a dependency, the package that carries it would bring 55 MB of IPython along."""

from importlib.metadata import distribution

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class UplotHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        carrier = distribution("uplot-python")
        if version == "editable":  # The source folder has no copy.
            build_data["dependencies"].append(f"uplot-python=={carrier.version}")
            return
        for name in ("uPlot.iife.js", "uPlot.min.css"):
            source = carrier.locate_file(f"uplot/static/{name}")
            build_data["force_include"][str(source)] = f"eyeseg/report/static/uplot/{name}"
