"""A frozen RoBERTa for the pinned encoders: no padding, only the attention maps that are read, and a quick start.

Importing transformers takes longer than everything else that a resolver does before its first text.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import safetensors
import torch
import torch.nn.functional as F
from torch import Tensor, nn

FILES = ("config.json", "model.safetensors", "tokenizer.json")
_FIRST_POSITION = 2
_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mixed": "attention.output.dense",
    "mixed_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "norm": "output.LayerNorm",
    "words": "word_embeddings",
    "positions": "position_embeddings",
    "types": "token_type_embeddings",
    "first_norm": "LayerNorm",
}


class _Layer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.mixed = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.mixed_norm, self.norm = nn.LayerNorm(width, epsilon), nn.LayerNorm(width, epsilon)

    def forward(self, states: Tensor, sizes: list[int], read: Sequence[int]) -> tuple[Tensor, list[list[Tensor]]]:
        """The windows lie end to end in ``states``. Also gives each window's maps for the heads in ``read``."""
        parts = (
            each(states).unflatten(1, (self.heads, -1)).transpose(0, 1) for each in (self.query, self.key, self.value)
        )
        attended, maps = [], []
        for query, key, value in zip(*(part.split(sizes, dim=1) for part in parts), strict=True):
            attended.append(F.scaled_dot_product_attention(query[None], key[None], value[None])[0].transpose(0, 1))
            maps.append([(query[head] @ key[head].T / query.shape[2] ** 0.5).softmax(1) for head in read])
        states = self.mixed_norm(self.mixed(torch.cat(attended).flatten(1)).add_(states))
        return self.norm(self.down(F.gelu(self.up(states))).add_(states)), maps


class PackedRoberta(nn.Module):
    def __init__(self, folder: Path, depth: int) -> None:
        """The first ``depth`` layers of the checkpoint in ``folder``. A missing or misshapen weight raises."""
        super().__init__()
        config = json.loads((folder / FILES[0]).read_text(encoding="utf-8"))
        self.width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        with torch.device("meta"):
            self.words, self.positions, self.types = (
                nn.Embedding.from_pretrained(torch.empty(config[rows], self.width))
                for rows in ("vocab_size", "max_position_embeddings", "type_vocab_size")
            )
            self.first_norm = nn.LayerNorm(self.width, epsilon)
            sizes = self.width, config["intermediate_size"], config["num_attention_heads"], epsilon
            self.layers = nn.ModuleList(_Layer(*sizes) for _ in range(depth))
        with safetensors.safe_open(folder / FILES[1], "pt") as file:
            stored = {name.removeprefix("roberta."): name for name in file.keys()}  # noqa: SIM118
            weights = {name: file.get_tensor(stored[_stored_name(name)]).float() for name in self.state_dict()}
        self.load_state_dict(weights, assign=True)
        self.eval().requires_grad_(False)

    def forward(
        self, windows: Sequence[Tensor], layers: Sequence[int], heads: Sequence[tuple[int, int]]
    ) -> list[tuple[Tensor, list[Tensor]]]:
        """For each window, ``[pieces, layers, width]`` and a ``[pieces, pieces]`` map for each head."""
        sizes, device = [len(window) for window in windows], self.words.weight.device
        places = torch.cat([torch.arange(_FIRST_POSITION, _FIRST_POSITION + size, device="cpu") for size in sizes])
        ids, places = torch.stack([torch.cat(list(windows)), places]).to(device)
        states = self.first_norm(self.words(ids) + self.types.weight[0] + self.positions(places))
        kept, maps = {}, [dict[tuple[int, int], Tensor]() for _ in windows]
        for number, layer in enumerate(self.layers, start=1):
            read = [head for own, head in heads if own == number]
            states, found = layer(states, sizes, read)
            kept[number] = states if number in layers else states[:0].clone()
            for window, own in zip(maps, found, strict=True):
                window.update({(number, head): each for head, each in zip(read, own, strict=True)})
        hidden = torch.stack([kept[number] for number in layers], dim=1).split(sizes)
        return [(each, [own[head] for head in heads]) for each, own in zip(hidden, maps, strict=True)]


def _stored_name(name: str) -> str:
    *place, part, kind = name.split(".")
    return ".".join([f"encoder.layer.{place[1]}" if place else "embeddings", _NAMES[part], kind])
