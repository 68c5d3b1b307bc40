"""A table of pretrained word vectors, updated in training."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from corefnet.document import Document
from corefnet.model.embedders.base import Embedded, Embedder, Inputs


class WordEmbedder(Embedder):
    """The first ``trainable`` words train. The rest keep their vectors, and cost the optimiser nothing."""

    kind = "words"
    frozen: Tensor

    def __init__(self, words: Sequence[str], trainable: int, width: int, lowercase: bool) -> None:
        super().__init__()
        self.words, self.width, self.lowercase = list(words), width, lowercase
        self._rows = {word: row for row, word in enumerate(self.words)}
        self.trained = nn.Parameter(torch.zeros(trainable, width))
        # The last row stays zero, for unknown words.
        self.register_buffer("frozen", torch.zeros(len(self.words) - trainable + 1, width))

    @classmethod
    def from_vectors(cls, words: Sequence[str], vectors: Tensor, documents: Iterable[Document]) -> "WordEmbedder":
        """Make the words of ``documents`` trainable. One without a vector starts at zero."""
        # An uncased table, such as GloVe 6B, is looked up in lower case.
        lowercase = sum(word != word.lower() for word in words) <= len(words) / 100
        seen = dict.fromkeys(
            token.lower() if lowercase else token for document in documents for token in document.tokens
        )
        rows = {word: row for row, word in reversed(list(enumerate(words)))}
        ordered = [*seen, *(word for word in dict.fromkeys(words) if word not in seen)]
        embedder = cls(ordered, len(seen), vectors.shape[1], lowercase)
        padded = F.pad(vectors.float(), (0, 0, 0, 1))
        table = padded[[rows.get(word, rows.get(word.lower(), -1)) for word in ordered] + [-1]]
        embedder.load_state_dict({"trained": table[: len(seen)], "frozen": table[len(seen) :]})
        return embedder

    def describe(self) -> dict[str, Any]:
        sizes = {"trainable": len(self.trained), "width": self.width}
        return {"kind": self.kind, **sizes, "lowercase": self.lowercase, "words": self.words}

    def prepare(self, document: Document) -> Inputs:
        def row(token: str) -> int:
            lowered = self._rows.get(token.lower(), len(self.words))
            return lowered if self.lowercase else self._rows.get(token, lowered)

        return {"rows": torch.tensor([row(token) for token in document.tokens], dtype=torch.long, device="cpu")}

    def forward(self, inputs: Inputs) -> Embedded:
        rows, trainable = inputs["rows"], len(self.trained)
        trained = F.embedding(rows.clamp(max=trainable - 1), self.trained)
        frozen = F.embedding((rows - trainable).clamp(min=0), self.frozen)
        return Embedded(torch.where((rows < trainable)[:, None], trained, frozen))
