"""One step of training: forward, backward and the optimiser."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from eyeseg.lab.batch import Batch
from eyeseg.lab.recipes.recipe import Recipe
from eyeseg.lab.training.optimiser import Optimiser

STEPS_BEFORE_RECORDING = 3  # in which compilers, cuDNN and the optimiser set themselves up
Step = Callable[[Batch], dict[str, Tensor]]


def supports_bf16(device: torch.device) -> bool:
    """Whether to compute in 16 bits. Without the processor's own support, that is emulated and slower."""
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def stepper(
    recipe: Recipe, network: nn.Module, optimiser: Optimiser, compiled: bool
) -> Callable[[Batch], dict[str, float]]:
    """The function that trains on a batch, and returns its losses."""
    device = next(network.parameters()).device
    narrow, on_gpu = supports_bf16(device), device.type == "cuda"
    # Compiled, PyTorch 2.13 on a CPU gives `interpolate`'s input no gradient, silently.
    # The networks for frames do not use it, and MinENet's PReLUs make it five times slower uncompiled.
    whole = compiled and (on_gpu or recipe.framing.input == "frame")
    forward = torch.compile(network, dynamic=False) if whole else network
    loss = torch.compile(recipe.loss, dynamic=False) if compiled else recipe.loss

    def step(batch: Batch) -> dict[str, Tensor]:
        with torch.autocast(device.type, torch.bfloat16, enabled=narrow):
            outputs = forward(batch["image"])
        losses = loss(outputs, batch)
        network.zero_grad()
        recipe.backward(network, losses)
        optimiser.step()
        return {name: value.detach() for name, value in losses.items()}

    taken = CudaGraphStep(step) if on_gpu and recipe.echo else step
    return lambda batch: {name: value.item() for name, value in taken(batch).items()}


class CudaGraphStep:
    """A step as one CUDA graph. The networks are so small that launching their kernels would take most of the time."""

    def __init__(self, step: Step) -> None:
        self._step, self._calls = step, 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        self._batch: Batch = {}
        self._losses: dict[str, Tensor] = {}
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")

    def __call__(self, batch: Batch) -> dict[str, Tensor]:
        self._calls += 1
        if self._calls <= STEPS_BEFORE_RECORDING:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                losses = self._step(batch)
            torch.cuda.current_stream().wait_stream(self._stream)
            return losses
        if not self._batch:
            self._batch = {key: part.clone() for key, part in batch.items()}
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._losses = self._step(self._batch)
        for key, part in batch.items():
            self._batch[key].copy_(part)
        self._graph.replay()
        return self._losses
