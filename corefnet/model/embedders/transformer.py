"""Token vectors from a Hugging Face encoder: frozen and cached, or tuned."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import safetensors.torch
import torch
from torch import Tensor, nn

from corefnet.document import Document
from corefnet.errors import ConfigError, ModelError
from corefnet.files import replacing
from corefnet.model.embedders import encoder as encoders
from corefnet.model.embedders.base import Embedded, Embedder, Inputs
from corefnet.model.embedders.precision import Precision, convert
from corefnet.settings import bounded

ATTENTION_REACH = 128
# (layer from 1, head from 0) pairs that predict antecedents well. scripts/choose_heads.py finds 14 of them.
_ROBERTA_HEADS = (
    (7, 9), (2, 7), (9, 6), (3, 8), (8, 2), (1, 3), (5, 1), (8, 4),
    (2, 6), (1, 8), (6, 5), (5, 5), (3, 11), (1, 7), (7, 4), (2, 9),
)  # fmt: skip
KNOWN_HEADS = {"FacebookAI/roberta-base": _ROBERTA_HEADS, "roberta-base": _ROBERTA_HEADS}


@dataclass(frozen=True)
class TransformerSettings:
    name: str = "FacebookAI/roberta-base"
    #: Hidden layers to average, from 1. None takes three from the middle of a frozen encoder, and a tuned one's last.
    layers: tuple[int, ...] | None = None
    #: Attention heads whose maps become pair features. None takes the known ones, if any.
    heads: tuple[tuple[int, int], ...] | None = None
    window: int = bounded(512, ge=64, le=65536)
    overlap: int = bounded(96, ge=0)
    tune: Literal["frozen", "lora", "full"] = "frozen"
    lora_rank: int = bounded(16, gt=0, le=1024)
    #: Set once the encoder is loaded, so that a saved model notices another.
    checksum: str | None = None
    #: A commit, tag or branch on the hub. A saved model holds the commit that it was trained on.
    revision: str | None = None


class TransformerEmbedder(Embedder):
    kind = "transformer"
    mean: Tensor
    scale: Tensor

    def __init__(self, settings: TransformerSettings, folder: Path | None = None) -> None:
        """``folder`` holds a copy of the encoder to use in place of the named one."""
        super().__init__()
        self.folder = folder
        source = str(folder or settings.name)
        settings = _with_defaults(settings, source)
        self.layers, self.heads = settings.layers or (), settings.heads or ()
        self.depth = max(*self.layers, *(layer for layer, _ in self.heads), 1)
        # Held outside the module tree, so that checkpoints carry only the weights that training changes.
        self.encoder = encoders.load_encoder(source, self.depth, bool(self.heads), settings.revision)
        if settings.checksum not in (None, self.encoder.checksum):
            raise ModelError(
                f'the encoder "{source}" has changed since this model was trained on it: its checksum is '
                f"{self.encoder.checksum[:12]}, not {str(settings.checksum)[:12]}. "
                "Restore that version, or train again."
            )
        self.settings = replace(settings, checksum=self.encoder.checksum)
        #: Where frozen features are kept. Only training sets it; inference writes nothing.
        self.cache: Path | None = None
        self.precision: Precision = "float32"
        self.width = self.encoder.network.config.hidden_size
        self.attention_channels = 2 * len(self.heads)
        self.tuned = nn.ParameterDict(self._unfreeze())
        self.register_buffer("mean", torch.zeros(len(self.layers), self.width))
        self.register_buffer("scale", torch.ones(len(self.layers), self.width))

    def _unfreeze(self) -> dict[str, nn.Parameter]:
        network = self.encoder.network
        if self.settings.tune == "lora":
            import peft

            rank = self.settings.lora_rank
            linear = [name for name, part in network.named_modules() if isinstance(part, nn.Linear)]
            peft.inject_adapter_in_model(peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=linear), network)
        elif self.settings.tune == "full":
            network.requires_grad_(True)
        return {name.replace(".", "/"): weight for name, weight in network.named_parameters() if weight.requires_grad}

    def use_precision(self, precision: Precision) -> None:
        """For inference only, and for good: it rounds the encoder's weights."""
        convert(self.encoder.network, precision)
        self.precision = precision

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, **json.loads(json.dumps(asdict(self.settings)))}

    def save_encoder(self, folder: Path) -> None:
        encoders.copy_encoder(str(self.folder or self.settings.name), folder, self.settings.revision)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.tuned.values())

    def prepare(self, document: Document) -> Inputs:
        if self.settings.tune != "frozen":
            return self._windows(document)
        if self.cache is None:
            return self._features(document)
        path = self.cache / f"{self._cache_key(document)}.safetensors"
        try:
            return safetensors.torch.load_file(path)
        except (FileNotFoundError, safetensors.SafetensorError):
            with replacing(path) as scratch:
                safetensors.torch.save_file(self._features(document), scratch)
        # Reading it back maps the file, so a corpus need not fit in memory.
        return safetensors.torch.load_file(path)

    def _cache_key(self, document: Document) -> str:
        settings = self.settings
        facts = [settings.checksum, self.layers, self.heads, settings.window, settings.overlap, ATTENTION_REACH]
        facts += [self.precision] * (self.precision != "float32")
        return hashlib.sha256(
            json.dumps([facts, encoders.spellings(document), document.sentence_ends]).encode()
        ).hexdigest()

    def _windows(self, document: Document) -> Inputs:
        pieces = encoders.pieces_of(document, self.encoder.tokeniser)
        lengths = [len(token) for token in pieces]
        size = self.settings.window - sum(map(len, encoders.markers(self.encoder.tokeniser)))
        windows = encoders.plan_windows(lengths, document.sentence_ends, size, min(self.settings.overlap, size // 2))
        return {
            "pieces": torch.tensor([piece for token in pieces for piece in token], device="cpu"),
            "lengths": torch.tensor(lengths, device="cpu"),
            "windows": torch.tensor(windows, device="cpu"),
        }

    @torch.no_grad()
    def _features(self, document: Document) -> Inputs:
        # No autocast inside, and float16 outside, so cached and fresh features are the same numbers.
        with torch.autocast(self.mean.device.type, enabled=False):
            features = self._encode(self._windows(document), training=False)
        features["states"] = features["states"].clamp(-6e4, 6e4).half()
        return {name: values.cpu().contiguous() for name, values in features.items()}

    def _encode(self, inputs: Inputs, training: bool) -> Inputs:
        device = self.mean.device
        network = self.encoder.network.to(device).train(training)
        pieces, lengths = inputs["pieces"].to(device), inputs["lengths"].to(device)
        before = [0, *lengths.cumsum(0).tolist()]
        opening, closing = (pieces.new_tensor(ids) for ids in encoders.markers(self.encoder.tokeniser))
        states, bands = [], []
        for context, start, end in inputs["windows"].tolist():
            ids = torch.cat([opening, pieces[before[context] : before[end]], closing])
            with torch.device(device):
                output = network(input_ids=ids[None], output_hidden_states=True, output_attentions=bool(self.heads))
            text = slice(len(opening), len(ids) - len(closing))
            counts = lengths[context:end]
            hidden = torch.stack([output.hidden_states[layer][0, text] for layer in self.layers], dim=1)
            states.append((encoders.sum_pieces(hidden, counts) / counts[:, None, None])[start - context :])
            if self.heads:
                maps = [output.attentions[layer - 1][0, head, text, text].detach() for layer, head in self.heads]
                bands.append(encoders.attention_band(torch.stack(maps), counts, start - context, ATTENTION_REACH))
        return {"states": torch.cat(states)} | ({"attention": torch.cat(bands)} if bands else {})

    @torch.no_grad()
    def adapt(self, documents: Sequence[Document]) -> None:
        # A few dimensions of most encoders are many times larger than the rest, which slows training.
        sample = documents[:: max(len(documents) // 20, 1)]
        frozen = self.settings.tune == "frozen"
        states = torch.cat(
            [(self.prepare if frozen else self._features)(document)["states"] for document in sample]
        ).float()
        self.mean.copy_(states.mean(0))
        self.scale.copy_(1 / states.std(0, correction=0).clamp(min=0.05))

    def forward(self, inputs: Inputs) -> Embedded:
        features = inputs if self.settings.tune == "frozen" else self._encode(inputs, self.training)
        weights = self.scale / len(self.layers)
        vectors = -(self.mean * weights).sum(0)
        for layer, weight in zip(features["states"].unbind(1), weights, strict=True):
            vectors = torch.addcmul(vectors, layer.float(), weight)
        return Embedded(vectors, features.get("attention"))


def _with_defaults(settings: TransformerSettings, source: str) -> TransformerSettings:
    from transformers import AutoConfig

    config = encoders.from_pretrained(AutoConfig, source, settings.revision)
    depth, frozen = config.num_hidden_layers, settings.tune == "frozen"
    middle = tuple(sorted({max(round(depth * twelfths / 12), 1) for twelfths in (4, 7, 9)}))
    layers = settings.layers or (middle if frozen else (depth,))
    heads = settings.heads if settings.heads is not None else KNOWN_HEADS.get(settings.name, ()) if frozen else ()
    if min(layers) < 1 or not all(layer > 0 and 0 <= head < config.num_attention_heads for layer, head in heads):
        raise ConfigError(
            f'embeddings.layers or embeddings.heads does not fit "{settings.name}". Count layers from 1 to {depth}, '
            f"and heads from 0 to {config.num_attention_heads - 1}."
        )
    positions = getattr(config, "max_position_embeddings", None) or settings.window
    # RoBERTa's family reserves two positions, which shows as a limit such as 514.
    limit = positions - positions % 8 if positions > 0 else settings.window
    revision = encoders.commit_of(source, settings.revision)
    return replace(settings, layers=layers, heads=heads, window=min(settings.window, limit), revision=revision)
