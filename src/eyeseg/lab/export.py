"""Writes a trained network as ONNX, with the weights to train on from and a manifest entry."""

import hashlib
import json
import logging
import warnings
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from eyeseg.lab.recipes import Recipe
from eyeseg.locate import CHANNELS, TILE_PX
from eyeseg.model import FORMAT_VERSION
from eyeseg.patch import PATCH_HEIGHT, PATCH_SPAN, PATCH_WIDTH

INTERFACES: dict[str, dict[str, object]] = {
    "locator": {"input": "frame", "colour": "grey", "output": "cells", "channels": CHANNELS},
    "segmenter": {
        "input": "patch",
        "colour": "rgb",
        "patch": {"width_px": PATCH_WIDTH, "height_px": PATCH_HEIGHT, "eye_widths": PATCH_SPAN},
        "output": "nested",
        "classes": ("opening", "iris", "pupil"),
    },
}


def export(recipe: Recipe, network: nn.Module, folder: Path) -> None:
    path = folder / f"{recipe.name}.onnx"
    network = network.cpu().eval()
    save_file(
        {key: value.contiguous() for key, value in network.state_dict().items()}, path.with_suffix(".safetensors")
    )
    if recipe.name == "locator":
        example = torch.zeros(1, TILE_PX, TILE_PX, 1, dtype=torch.uint8)
        free = ({1: 16 * torch.export.Dim("rows", min=2), 2: 16 * torch.export.Dim("columns", min=2)},)
    else:
        example, free = torch.zeros(1, PATCH_HEIGHT, PATCH_WIDTH, 3, dtype=torch.uint8), None
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns that torchvision is absent
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(network, (example,), dynamic_shapes=free, opset_version=18, verbose=False)
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of the machine that trained
    program.save(path)
    entry = {
        "format_version": FORMAT_VERSION,
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        **INTERFACES[recipe.name],
        "preprocessing": "none: the graph takes 8-bit pixels, channels last, and standardises them",
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "recipe": recipe.settings(),
    }
    path.with_suffix(".json").write_text(json.dumps(entry, indent=2) + "\n", encoding="utf-8")
