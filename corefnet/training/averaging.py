"""A running average of the weights, which is steadier to score and select with than the latest ones."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn


class WeightAverage:
    """With a decay of 0 it keeps nothing and changes nothing.

    Lightning's WeightAveraging copies the whole model, frozen encoder included, and swaps the average in only for its
    own validation loop. A round needs it for scoring the pool as well.
    """

    def __init__(self, model: nn.Module, decay: float) -> None:
        self.model, self.decay = model, decay
        self.values: dict[str, Tensor] = {}

    @torch.no_grad()
    def update(self, step: int) -> None:
        if not self.decay:
            return
        weights = dict(self.model.named_parameters())
        self.values = {
            name: self.values[name].to(weight.device) if name in self.values else weight.clone()
            for name, weight in weights.items()
        }
        # Early on the average follows quickly, so that the random start does not linger in it.
        blend = get_ema_multi_avg_fn(min(self.decay, step / (step + 8)))
        blend(list(self.values.values()), list(weights.values()), None)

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
