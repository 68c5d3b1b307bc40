"""A static subword table distilled from an encoder, so that no transformer runs and nothing is downloaded."""

import json
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.document import Document
from corefnet.model.embedders import encoder as encoders
from corefnet.model.embedders.base import Embedded, Embedder, Inputs

_SHAPES = 4


class SubwordEmbedder(Embedder):
    """A token is the mean of its pieces' rows, its last piece's row (which holds the suffix), and its shape."""

    kind = "subwords"
    table: Tensor
    step: Tensor

    def __init__(self, name: str, tokeniser: str, rows: int, dimensions: int) -> None:
        from tokenizers import Tokenizer

        super().__init__()
        self.name = name
        self.tokeniser = Tokenizer.from_str(tokeniser)
        self.tokeniser.no_truncation()
        self.tokeniser.no_padding()
        self.width = dimensions + dimensions // 4 + _SHAPES
        self.register_buffer("table", torch.zeros(rows, dimensions, dtype=torch.int8))
        self.register_buffer("step", torch.ones(rows, 1))

    @classmethod
    def distil(cls, name: str, dimensions: int) -> "SubwordEmbedder":
        """Reduce the encoder's input table to its whitened principal components, a byte each."""
        encoder = encoders.load_encoder(name, depth=1, attention=False)
        vectors = encoder.network.get_input_embeddings().weight
        vectors = F.normalize(vectors - vectors.mean(0), dim=1)
        dimensions = min(dimensions, vectors.shape[1])
        axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors.flip(1)[:, :dimensions]
        reduced = vectors @ axes
        reduced = reduced / reduced.std(0)
        step = reduced.abs().amax(1, keepdim=True).clamp(min=1e-3) / 127
        tokeniser = json.loads(encoder.tokeniser.backend_tokenizer.to_str())
        tokeniser["added_tokens"] = []  # A token that reads "<s>" is the user's text, not a marker.
        embedder = cls(name, json.dumps(tokeniser), len(reduced), dimensions)
        embedder.load_state_dict({"table": (reduced / step).round().to(torch.int8), "step": step})
        return embedder

    def describe(self) -> dict[str, Any]:
        rows, dimensions = self.table.shape
        return {
            "kind": self.kind,
            "name": self.name,
            "rows": rows,
            "dimensions": dimensions,
            "tokeniser": self.tokeniser.to_str(),
        }

    def _pieces(self, spellings: Sequence[str]) -> list[list[int]]:
        distinct = list(dict.fromkeys(spellings))
        encoded = self.tokeniser.encode_batch_fast(distinct, add_special_tokens=False)
        ids = {
            spelling: pieces.ids[: encoders.MAX_PIECES] or [0]
            for spelling, pieces in zip(distinct, encoded, strict=True)
        }
        return [ids[spelling] for spelling in spellings]

    def prepare(self, document: Document) -> Inputs:
        # Always with the space: without context to help, "He" after a quotation mark must be the usual "He".
        pieces = self._pieces([" " + spelling.lstrip(" ") for spelling in encoders.spellings(document)])
        shapes = [
            (token[0].isupper(), token.isupper(), token[0].isdigit(), len(ids) > 1)
            for token, ids in zip(document.tokens, pieces, strict=True)
        ]
        return {
            "pieces": torch.tensor([piece for ids in pieces for piece in ids], device="cpu"),
            "lengths": torch.tensor([len(ids) for ids in pieces], device="cpu"),
            "shapes": torch.tensor(shapes, device="cpu"),
        }

    def forward(self, inputs: Inputs) -> Embedded:
        pieces, lengths = inputs["pieces"], inputs["lengths"]
        rows = self.table[pieces] * self.step[pieces]
        ends = lengths.cumsum(0)
        mean = F.embedding_bag(torch.arange(len(rows), device=rows.device), rows, ends - lengths, mode="mean")
        suffix = rows[ends - 1, : rows.shape[1] // 4] * (lengths > 1)[:, None]
        return Embedded(torch.cat([mean, suffix, 3.0 * inputs["shapes"]], dim=1))
