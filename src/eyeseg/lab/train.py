"""The one training loop."""

import random
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from eyeseg.errors import InputError
from eyeseg.lab.data.mix import Mix
from eyeseg.lab.data.patches import Sample
from eyeseg.lab.losses import Batch
from eyeseg.lab.optimiser import Optimiser
from eyeseg.lab.recipes import Recipe
from eyeseg.lab.stopping import EarlyStopping

CHECKPOINT_STEPS = 500
WARM_UP_STEPS = 100


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Tensor]: ...
    def load_state_dict(self, state: dict[str, Tensor], /) -> object: ...


def new_network(recipe: Recipe, device: str = "cpu") -> nn.Module:
    torch.manual_seed(recipe.seed)
    return recipe.network().to(device=device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def is_narrow(device: torch.device) -> bool:
    """Whether to compute in 16 bits. Without the processor's own support, that is emulated and slower."""
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def batched(samples: list[Sample], device: torch.device | str = "cpu") -> Batch:
    """The frames of clips are laid end to end."""
    join = np.concatenate if samples[0]["image"].ndim == 4 else np.stack
    return {key: torch.from_numpy(join([sample[key] for sample in samples])).to(device) for key in samples[0]}


def train(
    recipe: Recipe,
    network: nn.Module,
    mix: Mix,
    checkpoint: Path,
    compiled: bool = False,
    stopping: EarlyStopping | None = None,
) -> Generator[tuple[int, dict[str, float]]]:
    """Trains in place, from the checkpoint if there is one. Yields each step's number and losses."""
    device = next(network.parameters()).device
    optimiser = Optimiser(network, adam=recipe.optimiser == "adam")
    parts: dict[str, Stateful] = {"network": network, "optimiser": optimiser}
    if stopping:
        parts["best"] = stopping
    start = _restore(checkpoint, recipe, parts) if checkpoint.exists() else 0
    narrow = is_narrow(device)
    # Compiled, PyTorch 2.13 on a CPU gives `interpolate`'s input no gradient, silently.
    # The networks for frames do not use it, and MinENet's PReLUs make it five times slower uncompiled.
    whole = compiled and recipe.framing.input == "frame"
    forward = torch.compile(network, dynamic=False) if whole else network
    loss = torch.compile(recipe.loss, dynamic=False) if compiled else recipe.loss
    for step, (batch, seed) in enumerate(_batches(recipe, mix, start, device), start):
        if stopping and stopping.is_over(step):
            break
        network.train()
        torch.manual_seed(seed)
        with torch.autocast(device.type, torch.bfloat16, enabled=narrow):
            outputs = forward(batch["image"])
        losses = loss(outputs, batch)
        network.zero_grad()
        recipe.backward(network, losses)
        optimiser.step(recipe.rate * min((step + 1) / WARM_UP_STEPS, 1, (1 - step / recipe.steps) / 0.8))
        last = step + 1 == recipe.steps
        if stopping:
            stopping.watch(network, step + 1, last)
            last |= stopping.is_over(step + 1)
        if (step + 1) % CHECKPOINT_STEPS == 0 or last:
            _save(checkpoint, recipe, step + 1, parts)
        yield step + 1, {name: value.item() for name, value in losses.items()}
    if stopping:
        network.load_state_dict(stopping.weights)


def _batches(recipe: Recipe, mix: Mix, start: int, device: torch.device) -> Iterator[tuple[Batch, int]]:
    """Each step's batch and seed. They depend on the step alone, so the next is drawn while this one trains."""

    def drawn(step: int) -> tuple[Batch, int]:
        mix.use(recipe.data_sets_at(step))
        mix.seek(step)
        rng = random.Random(f"{recipe.seed} {step}")
        return batched([recipe.sample(mix, rng) for _ in range(recipe.batch)], device), rng.getrandbits(32)

    with ThreadPoolExecutor(1) as drawer:
        coming = (drawer.submit(drawn, step) for step in range(start, recipe.steps))
        for ready, _ in pairwise(chain(coming, [None])):
            assert ready
            yield ready.result()


def check_settings(checkpoint: Path, recipe: Recipe) -> None:
    try:
        with safe_open(checkpoint, "pt") as file:
            made_with = file.metadata()["recipe"]
    except (SafetensorError, KeyError, TypeError) as error:
        raise InputError(checkpoint, f"is damaged, or is no checkpoint ({error})") from error
    if made_with != repr(recipe.settings()):
        raise InputError(checkpoint, "was made with other settings. Repeat them, or train into another folder")


def _save(path: Path, recipe: Recipe, step: int, parts: dict[str, Stateful]) -> None:
    tensors = {f"{name}/{k}": v.contiguous() for name, part in parts.items() for k, v in part.state_dict().items()}
    draft = path.with_suffix(".partial")
    draft.write_bytes(save(tensors, {"step": str(step), "recipe": repr(recipe.settings())}))
    draft.replace(path)


def _restore(path: Path, recipe: Recipe, parts: dict[str, Stateful]) -> int:
    check_settings(path, recipe)
    with safe_open(path, "pt") as file:
        for name, part in parts.items():
            keys = [key for key in file.keys() if key.startswith(f"{name}/")]  # noqa: SIM118 (it is no dict)
            part.load_state_dict({key.split("/")[1]: file.get_tensor(key).clone() for key in keys})
        return int(file.metadata()["step"])
