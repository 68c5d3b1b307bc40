"""A running average of the weights, which is steadier to score and select with than the latest ones."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


class WeightAverage:
    """With a decay of 0 it keeps nothing and changes nothing."""

    def __init__(self, model: nn.Module, decay: float) -> None:
        self.model, self.decay = model, decay
        self.values: dict[str, Tensor] = {}

    @torch.no_grad()
    def update(self, step: int) -> None:
        if not self.decay:
            return
        # Early on the average follows quickly, so that the random start does not linger in it.
        rate = max(1 - self.decay, 8 / (step + 8))
        for name, weight in self.model.named_parameters():
            if name in self.values:
                self.values[name] = self.values[name].to(weight.device).lerp_(weight, rate)
            else:
                self.values[name] = weight.detach().clone()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Let the model use the average for the length of the block."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        for name, weight in self.model.named_parameters():
            if name in self.values:
                other = weight.detach().clone()
                weight.copy_(self.values[name])
                self.values[name] = other
