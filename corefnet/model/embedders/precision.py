"""Running a frozen encoder in fewer bits, on the processors where that is quicker."""

from typing import Literal, get_args

import torch
from torch import Tensor, nn

Precision = Literal["auto", "float32", "bfloat16", "int8"]
PRECISIONS = get_args(Precision)
_OUTLIERS = 16


def quickest(device: torch.device) -> Precision:
    """Without the processor's own instructions for them, the short formats are many times slower."""
    if device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0):
        return "bfloat16"
    has: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)() if device.type == "cpu" else {}
    return "bfloat16" if has.get("avx512_bf16") else "int8" if has.get("avx512_vnni") else "float32"


class Int8Linear(nn.Module):
    """One scale for each token and each output. The largest input channels, which would swamp those, stay floats."""

    weights: Tensor
    scales: Tensor

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.register_buffer("scales", linear.weight.abs().amax(1).clamp(min=1e-12) / 127)
        self.register_buffer("weights", (linear.weight.T / self.scales).round().to(torch.int8).contiguous())
        self.bias = linear.bias

    def forward(self, values: Tensor) -> Tensor:
        rows = values.flatten(0, -2)
        sizes = rows.abs()
        large = sizes.amax(0).topk(min(_OUTLIERS, rows.shape[1])).indices
        steps = sizes.index_fill_(1, large, 0).amax(1, keepdim=True).clamp_(min=1e-12) / 127
        small = torch.div(rows, steps, out=sizes).index_fill_(1, large, 0).round_().to(torch.int8)
        sums: Tensor = torch._int_mm(small, self.weights).float().mul_(steps)
        sums.addmm_(rows[:, large], self.weights[large].float()).mul_(self.scales)
        return (sums if self.bias is None else sums.add_(self.bias)).view(*values.shape[:-1], -1)


def convert(network: nn.Module, precision: Precision) -> None:
    """Change a float32 network in place."""
    if precision == "bfloat16":
        network.bfloat16()
    elif precision == "int8":
        for name, part in list(network.named_modules()):
            if isinstance(part, nn.Linear):
                network.set_submodule(name, Int8Linear(part))
