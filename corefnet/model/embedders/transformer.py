"""Token vectors from a Hugging Face encoder: frozen and cached, or tuned."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

import safetensors.torch
import torch
from torch import Tensor, nn

from corefnet.document import Document
from corefnet.errors import ConfigError, ModelError
from corefnet.files import replacing
from corefnet.model.device import full_precision
from corefnet.model.embedders import encoder as encoders
from corefnet.model.embedders import pieces
from corefnet.model.embedders.base import Embedded, Embedder, Inputs
from corefnet.model.embedders.precision import Precision, convert
from corefnet.settings import bounded

ATTENTION_REACH = 128
#: The most pieces in one call of the encoder. On a CPU, more no longer fit its cache.
_CALL_PIECES = {"cpu": 1024}
# (layer from 1, head from 0) pairs that predict antecedents well. scripts/choose_heads.py finds 14 of them.
_ROBERTA_HEADS = (
    (7, 9), (2, 7), (9, 6), (3, 8), (8, 2), (1, 3), (5, 1), (8, 4),
    (2, 6), (1, 8), (6, 5), (5, 5), (3, 11), (1, 7), (7, 4), (2, 9),
)  # fmt: skip
KNOWN_HEADS = {"FacebookAI/roberta-base": _ROBERTA_HEADS, "roberta-base": _ROBERTA_HEADS}
_PLANS = frozenset({"pieces", "lengths", "windows"})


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
    #: Read as in pretraining: SentencePiece text cut naturally, and no final norm on an inner layer. It is set for
    #: every new model. Those of the first release were trained without it, and stay so.
    native: bool = False


class _Window(NamedTuple):
    ids: Tensor
    document: int
    #: The number of pieces of each token, and of tokens that are only context.
    counts: Tensor
    skipped: int


class TransformerEmbedder(Embedder):
    kind = "transformer"
    host_inputs = _PLANS
    mean: Tensor
    scale: Tensor

    def __init__(self, settings: TransformerSettings, folder: Path | None = None) -> None:
        """``folder`` holds a copy of the encoder to use in place of the named one."""
        super().__init__()
        self.folder = folder
        source = str(folder or settings.name)
        if settings.checksum is None:
            settings = replace(settings, native=True)
        is_complete = settings.checksum and settings.layers and settings.heads is not None
        settings = settings if is_complete else _with_defaults(settings, source)
        self.layers, self.heads = settings.layers or (), settings.heads or ()
        self.depth = max(*self.layers, *(layer for layer, _ in self.heads), 1)
        # Held outside the module tree, so that checkpoints carry only the weights that training changes.
        self.encoder = self._load(settings, source)
        if settings.checksum not in (None, self.encoder.checksum):
            raise ModelError(
                f'the encoder "{source}" has changed since this model was trained on it: its checksum is '
                f"{self.encoder.checksum[:12]}, not {str(settings.checksum)[:12]}. "
                "Restore that version, or train again."
            )
        # The first release stored no commit, so a model continued from one of its models learns it here.
        revision = settings.revision or encoders.commit_of(source, None)
        self.settings = replace(settings, checksum=self.encoder.checksum, revision=revision)
        #: Where frozen features are kept. Only training sets it; inference writes nothing.
        self.cache: Path | None = None
        self.precision: Precision = "float32"
        self.width = self.encoder.width
        self._markers = pieces.markers(self.encoder.tokeniser)
        self._is_natural = settings.native and pieces.begins_with_a_space(self.encoder.tokeniser)
        self.attention_channels = 2 * len(self.heads)
        self.tuned = nn.ParameterDict(self._unfreeze())
        self.register_buffer("mean", torch.zeros(len(self.layers), self.width))
        self.register_buffer("scale", torch.ones(len(self.layers), self.width))

    def _load(self, settings: TransformerSettings, source: str) -> encoders.Encoder:
        def general() -> encoders.Encoder:
            return encoders.load_encoder(source, self.depth, bool(self.heads), settings.revision, not settings.native)

        pinned = partial(encoders.pinned_folder, settings.name, settings.revision, self.folder)
        if settings.tune != "frozen":
            return general()
        # Loading it the general way also fetches it.
        loaded = None if pinned() else general()
        return encoders.load_packed(folder, self.depth) if (folder := pinned()) else loaded or general()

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
        if precision == "int8" and getattr(getattr(self.encoder.network, "config", None), "model_type", "").endswith(
            "t5"
        ):
            raise ConfigError('T5 reads the weights of its own layers, so it cannot run in "int8". Use "float32".')
        convert(self.encoder.network, precision)
        self.precision = precision

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, **json.loads(json.dumps(asdict(self.settings)))}

    def save_encoder(self, folder: Path) -> None:
        encoders.copy_encoder(str(self.folder or self.settings.name), folder, self.settings.revision)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.tuned.values())

    def prepare(self, document: Document) -> Inputs:
        return {name: values.cpu() for name, values in self.prepare_batch([document])[0].items()}

    def prepare_batch(self, documents: Sequence[Document]) -> list[Inputs]:
        if self.settings.tune != "frozen":
            return [self._windows(document) for document in documents]
        if self.cache is None:
            return self._features(documents)
        paths = [self.cache / f"{self._cache_key(document)}.safetensors" for document in documents]
        found = [_cached(path) for path in paths]
        missing = {path: document for path, document, own in zip(paths, documents, found, strict=True) if own is None}
        for path, features in zip(missing, self._features(list(missing.values())), strict=True):
            with replacing(path) as scratch:
                safetensors.torch.save_file({name: each.cpu().contiguous() for name, each in features.items()}, scratch)
        # Reading it back maps the file, so a corpus need not fit in memory.
        return [own or safetensors.torch.load_file(path) for path, own in zip(paths, found, strict=True)]

    def _cache_key(self, document: Document) -> str:
        settings = self.settings
        facts = [settings.checksum, self.layers, self.heads, settings.window, settings.overlap, ATTENTION_REACH]
        facts += [self.precision] * (self.precision != "float32") + ["natural"] * self._is_natural
        return hashlib.sha256(
            json.dumps([facts, pieces.spellings(document), document.sentence_ends]).encode()
        ).hexdigest()

    def _windows(self, document: Document) -> Inputs:
        ids = pieces.pieces_of(document, self.encoder.tokeniser, self._is_natural)
        lengths = [len(token) for token in ids]
        size = self.settings.window - sum(map(len, self._markers))
        windows = pieces.plan_windows(lengths, document.sentence_ends, size, min(self.settings.overlap, size // 2))
        return {
            "pieces": torch.tensor([piece for token in ids for piece in token], device="cpu"),
            "lengths": torch.tensor(lengths, device="cpu"),
            "windows": torch.tensor(windows, device="cpu"),
        }

    @torch.no_grad()
    def _features(self, documents: Sequence[Document]) -> list[Inputs]:
        # No autocast inside, and float16 outside, so cached and fresh features are the same numbers.
        with full_precision(self.mean.device):
            found = self._encode([self._windows(document) for document in documents], training=False)
        return [each | {"states": each["states"].clamp_(-6e4, 6e4).half()} for each in found]

    def _encode(self, documents: Sequence[Inputs], training: bool) -> list[Inputs]:
        """Windows of like length run together, whichever document they are from."""
        if not documents:
            return []
        device = self.mean.device
        self.encoder.network.to(device).train(training)
        opening, closing = (torch.tensor(ids, dtype=torch.long, device="cpu") for ids in self._markers)
        windows = []
        for number, inputs in enumerate(documents):
            before, lengths = [0, *inputs["lengths"].cumsum(0).tolist()], inputs["lengths"].to(device)
            for context, start, end in inputs["windows"].tolist():
                ids = torch.cat([opening, inputs["pieces"][before[context] : before[end]], closing])
                windows.append(_Window(ids, number, lengths[context:end], start - context))
        results: dict[int, Inputs] = {}
        for group in _grouped([len(window.ids) for window in windows], _CALL_PIECES.get(device.type, 8192)):
            outputs = self.encoder.run([windows[at].ids for at in group], self.layers, self.heads)
            for at, (hidden, maps) in zip(group, outputs, strict=True):
                ids, _, counts, skipped = windows[at]
                text = slice(len(opening), len(ids) - len(closing))
                results[at] = {"states": (pieces.sum_pieces(hidden[text], counts) / counts[:, None, None])[skipped:]}
                if maps:
                    inner = torch.stack(maps)[:, text, text]
                    results[at]["attention"] = pieces.attention_band(inner, counts, skipped, ATTENTION_REACH)
        by_document = (list(own) for _, own in groupby(range(len(windows)), key=lambda at: windows[at].document))
        return [{name: torch.cat([results[at][name] for at in own]) for name in results[0]} for own in by_document]

    @torch.no_grad()
    def adapt(self, documents: Sequence[Document]) -> None:
        # A few dimensions of most encoders are many times larger than the rest, which slows training.
        sample = documents[:: max(len(documents) // 20, 1)]
        read = self.prepare_batch if self.settings.tune == "frozen" else self._features
        states = torch.cat([read([document])[0]["states"] for document in sample]).float()
        self.mean.copy_(states.mean(0))
        self.scale.copy_(1 / states.std(0, correction=0).clamp(min=0.05))

    def forward(self, inputs: Inputs) -> Embedded:
        is_frozen = self.settings.tune == "frozen"
        features = inputs if is_frozen else self._encode([inputs], self.training)[0]
        weights = self.scale / len(self.layers)
        vectors = -(self.mean * weights).sum(0)
        for layer, weight in zip(features["states"].unbind(1), weights, strict=True):
            vectors = torch.addcmul(vectors, layer.float(), weight)
        return Embedded(vectors, features.get("attention"))


def _cached(path: Path) -> Inputs | None:
    try:
        return safetensors.torch.load_file(path)
    except (FileNotFoundError, safetensors.SafetensorError):
        return None


def _grouped(sizes: Sequence[int], most: int) -> Iterator[list[int]]:
    """The places of these windows, longest first, in groups that hold at most ``most`` pieces with their padding."""
    waiting = sorted(range(len(sizes)), key=lambda at: -sizes[at])
    while waiting:
        count = max(most // sizes[waiting[0]], 1)
        yield waiting[:count]
        del waiting[:count]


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
