"""The one training loop."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from eyeseg.errors import InputError
from eyeseg.lab.data.mix import Mix
from eyeseg.lab.optimiser import Optimiser
from eyeseg.lab.recipes import Recipe

CHECKPOINT_STEPS = 500
WARM_UP_STEPS = 100


def new_network(recipe: Recipe, device: str = "cpu") -> nn.Module:
    torch.manual_seed(recipe.seed)
    return recipe.network().to(device=device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def train(
    recipe: Recipe, network: nn.Module, mix: Mix, checkpoint: Path, compiled: bool = False
) -> Iterator[tuple[int, dict[str, float]]]:
    """Trains in place, from the checkpoint if there is one. Yields each step's number and losses."""
    device = next(network.parameters()).device
    optimiser = Optimiser(network)
    start = _restore(checkpoint, recipe, network, optimiser) if checkpoint.exists() else 0
    # Without the processor's own support, 16-bit arithmetic is emulated and slower.
    narrow = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    # Only the loss: compiled whole, PyTorch 2.13 on a CPU gives the upsampled features no gradient, silently.
    loss = torch.compile(recipe.loss) if compiled else recipe.loss
    network.train()
    for step in range(start, recipe.steps):
        mix.use(recipe.data_sets_at(step))
        mix.seek(step)
        rng = random.Random(f"{recipe.seed} {step}")
        samples = [recipe.sample(mix, rng) for _ in range(recipe.batch)]
        batch = {key: torch.from_numpy(np.stack([s[key] for s in samples])).to(device) for key in samples[0]}
        with torch.autocast(device.type, torch.bfloat16, enabled=narrow):
            outputs = network(batch["image"])
        losses = loss(outputs, batch)
        network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        optimiser.step(recipe.rate * min((step + 1) / WARM_UP_STEPS, 1, (1 - step / recipe.steps) / 0.8))
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == recipe.steps:
            _save(checkpoint, recipe, step + 1, network, optimiser)
        yield step + 1, {name: value.item() for name, value in losses.items()}


def _save(path: Path, recipe: Recipe, step: int, network: nn.Module, optimiser: Optimiser) -> None:
    parts = {"network": network.state_dict(), "optimiser": optimiser.state()}
    tensors = {f"{part}/{key}": value.contiguous() for part, state in parts.items() for key, value in state.items()}
    draft = path.with_suffix(".partial")
    save_file(tensors, draft, {"step": str(step), "recipe": repr(recipe.settings())})
    draft.replace(path)


def _restore(path: Path, recipe: Recipe, network: nn.Module, optimiser: Optimiser) -> int:
    with safe_open(path, "pt") as file:
        if file.metadata()["recipe"] != repr(recipe.settings()):
            raise InputError(path, "was made with other settings. Repeat them, or train into another folder")
        parts: dict[str, dict[str, Tensor]] = {"network": {}, "optimiser": {}}
        for name in file.keys():  # noqa: SIM118 (it is no dict)
            part, key = name.split("/")
            parts[part][key] = file.get_tensor(name).clone()
        network.load_state_dict(parts["network"])
        optimiser.restore(parts["optimiser"])
        return int(file.metadata()["step"])
