"""Muon for the convolutions' kernels and AdamW for the rest, or Adam for all, with state that is plain tensors."""

import torch
from torch import Tensor, nn

PRETRAINED_SHARE = 0.01  # of the rate, for a network's part named `pretrained`, which should not forget


class Optimiser:
    def __init__(self, network: nn.Module, adam: bool = False) -> None:
        own = [p for name, p in network.named_parameters() if not name.startswith("pretrained.")]
        pretrained = [p for name, p in network.named_parameters() if name.startswith("pretrained.")]
        self._kernels = [p for p in own if p.ndim == 4 and p.shape[-1] > 1 and not adam]
        others = [p for p in own if not any(p is kernel for kernel in self._kernels)]
        # Muon takes only matrices, so it is given views that share the kernels' memory.
        self._matrices = [_rows(kernel.detach()) for kernel in self._kernels]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(others, weight_decay=0 if adam else 0.01, fused=True)
        ]
        if self._matrices:
            self._parts.insert(0, torch.optim.Muon(self._matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"))
        if pretrained:
            self._parts.append(torch.optim.AdamW([{"params": pretrained, "share": PRETRAINED_SHARE}], fused=True))

    def step(self, rate: float) -> None:
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _rows(kernel.grad)
        for part in self._parts:
            part.param_groups[0]["lr"] = rate * part.param_groups[0].get("share", 1)
            part.step()

    def state_dict(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": value
            for number, part in enumerate(self._parts)
            for index, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        saved = [part.state_dict() for part in self._parts]
        for key, value in state.items():
            number, index, name = key.split(".")
            saved[int(number)]["state"].setdefault(int(index), {})[name] = value
        for part, values in zip(self._parts, saved, strict=True):
            part.load_state_dict(values)


def _rows(kernel: Tensor) -> Tensor:
    """One row for each output channel of a kernel that is stored with its channels last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
