"""Running a frozen encoder in fewer bits, on the processors where that is quicker."""

from typing import Literal, get_args

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Precision = Literal["auto", "float32", "bfloat16", "int8"]
PRECISIONS = get_args(Precision)
_OUTLIERS = 16


def _cpu_has(instructions: str) -> bool:
    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get(instructions))


def quickest(device: torch.device) -> Precision:
    """Without the processor's own instructions for them, the short formats are many times slower."""
    if device.type == "cpu":
        return "bfloat16" if _cpu_has("avx512_bf16") else "int8" if _cpu_has("avx2") else "float32"
    return "bfloat16" if device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0) else "float32"


class Int8Linear(nn.Module):
    """One scale for each token and each output. The largest input channels, which would swamp those, stay floats."""

    weights: Tensor
    scales: Tensor

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        # Without VNNI, torch._int_mm is a plain loop, some seventy times slower than float32.
        needs_packing = _cpu_has("avx2") and not _cpu_has("avx512_vnni")
        largest = linear.weight.abs().amax(1)
        if needs_packing:
            # AVX2 adds each two neighbouring products in 16 bits, so their weights must fit a byte together.
            pairs = F.pad(linear.weight, (0, linear.in_features % 2)).unflatten(1, (-1, 2))
            largest = largest.maximum(pairs.sum(2).abs().amax(1))
        self.register_buffer("scales", largest.clamp(min=1e-12) / 127)
        self.register_buffer("weights", (linear.weight.T / self.scales).round().to(torch.int8).contiguous())
        self.bias = linear.bias
        self.packed = torch.ops.onednn.qlinear_prepack(self.weights.T.contiguous(), None) if needs_packing else None

    def _product(self, rows: Tensor) -> Tensor:
        """Of rows within +-127, which are rounded in place, and the weights."""
        if self.packed is None:
            return torch._int_mm(rows.round_().to(torch.int8), self.weights).float()
        unsigned = rows.add_(128.5).to(torch.uint8)
        unscaled = torch.ones(1), torch.zeros(1, dtype=torch.long)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self.packed, *unscaled, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product

    def forward(self, values: Tensor) -> Tensor:
        rows = values.flatten(0, -2)
        sizes = rows.abs()
        large = sizes.amax(0).topk(min(_OUTLIERS, rows.shape[1])).indices
        steps = sizes.index_fill_(1, large, 0).amax(1, keepdim=True).clamp_(min=1e-12) / 127
        sums = self._product(torch.div(rows, steps, out=sizes).index_fill_(1, large, 0)).mul_(steps)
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
