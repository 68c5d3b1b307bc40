"""An embedder that knows a word by its three-letter pieces, and so needs no vocabulary.

corefnet train model=ranking embeddings=own embeddings._target_=own_embedder.Trigrams +embeddings.width=32
"""

import zlib
from typing import Any

import torch

from corefnet import Document
from corefnet.model.embedders.base import Embedded, Embedder, Inputs


class Trigrams(Embedder):
    kind = "trigrams"

    def __init__(self, width: int = 64, rows: int = 4096) -> None:
        super().__init__()
        self.width, self.rows = width, rows
        self.table = torch.nn.EmbeddingBag(rows, width)

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "width": self.width, "rows": self.rows}

    def prepare(self, document: Document) -> Inputs:
        words = [f"<{token.lower()}>".encode(errors="replace") for token in document.tokens]
        pieces = [zlib.crc32(word[at : at + 3]) % self.rows for word in words for at in range(len(word) - 2)]
        lengths = torch.tensor([len(word) - 2 for word in words])
        return {"pieces": torch.tensor(pieces), "starts": lengths.cumsum(0) - lengths}

    def forward(self, inputs: Inputs) -> Embedded:
        return Embedded(self.table(inputs["pieces"], inputs["starts"]))
