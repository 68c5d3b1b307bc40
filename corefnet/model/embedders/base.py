"""What every embedder offers the models."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from corefnet.document import Document
from corefnet.model.kinds import EMBEDDERS

Inputs = dict[str, Tensor]


class Embedded(NamedTuple):
    #: ``[tokens, width]``
    vectors: Tensor
    #: ``[tokens, reach, channels]`` bytes: attention between a token and the one that many places back.
    attention: Tensor | None = None


class Embedder(nn.Module):
    kind: ClassVar[str]
    width: int
    attention_channels: int = 0
    #: The inputs that steer the work from the host, and never go to the device.
    host_inputs: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            EMBEDDERS[cls.kind] = cls

    def prepare(self, document: Document) -> Inputs:
        """The CPU tensors that `forward` needs and that training does not change."""
        raise NotImplementedError

    def prepare_batch(self, documents: Sequence[Document]) -> list[Inputs]:
        """`prepare` for each, where doing several at once is quicker. The tensors may stay on the device."""
        return [self.prepare(document) for document in documents]

    def forward(self, inputs: Inputs) -> Embedded:
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """Its ``kind``, and the plain arguments that build it again without its weights."""
        raise NotImplementedError

    def adapt(self, documents: Sequence[Document]) -> None:
        """Take any statistics that a new model needs from its training text."""

    def pretrained_parameters(self) -> list[nn.Parameter]:
        """The weights of a tuned encoder, which need a far smaller learning rate than the rest."""
        return []
