"""What every embedder offers the models."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor, nn

from corefnet.document import Document

Inputs = dict[str, Tensor]


class Embedded(NamedTuple):
    #: ``[tokens, width]``
    vectors: Tensor
    #: ``[tokens, reach, channels]`` bytes: attention between a token and the one that many places back.
    attention: Tensor | None = None


class Embedder(nn.Module):
    width: int
    attention_channels: int = 0

    def prepare(self, document: Document) -> Inputs:
        """The CPU tensors that `forward` needs and that training does not change."""
        raise NotImplementedError

    def forward(self, inputs: Inputs) -> Embedded:
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """Plain values from which `corefnet.model.saving` rebuilds this embedder, without its weights."""
        raise NotImplementedError

    def adapt(self, documents: Sequence[Document]) -> None:
        """Take any statistics that a new model needs from its training text."""

    def pretrained_parameters(self) -> list[nn.Parameter]:
        """The weights of a tuned encoder, which need a far smaller learning rate than the rest."""
        return []
