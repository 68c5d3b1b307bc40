"""Load a model; text or a `Document` in, a `Document` out."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

import safetensors.torch
import torch

from corefnet.corpus.text import MAX_TOKENS, tokenise, too_many_tokens
from corefnet.document import Document, Mention, Span
from corefnet.errors import ConfigError, InputError, ModelError
from corefnet.inference.pair_scoring import pair_probability
from corefnet.inference.prediction import predict_batch
from corefnet.model.base import CorefModel
from corefnet.model.embedders.precision import PRECISIONS, Precision, quickest
from corefnet.model.embedders.transformer import TransformerEmbedder
from corefnet.model.saving import build, describe, load_model, weights_file
from corefnet.settings import unknown_choice

log = logging.getLogger(__name__)

DEFAULT_MODEL = "en"
#: What a batch holds. Each text counts for some tokens more than it has, since each has its own tensors.
BATCH_TOKENS, _TOKENS_A_TEXT = 6000, 40


class Resolver:
    def __init__(self, model: CorefModel) -> None:
        self.model = model.eval()

    @classmethod
    def load(
        cls,
        model: str | Path = DEFAULT_MODEL,
        device: str = "auto",
        scheme: str | None = None,
        precision: Precision = "auto",
    ) -> "Resolver":
        """``model`` is a released name, a model folder or a .ckpt. ``scheme`` picks among those that it learned.

        ``precision`` is that of a frozen encoder. "auto" takes the quickest, and "float32" is the one of training.
        """
        if precision not in PRECISIONS:
            raise unknown_choice("precision", precision, PRECISIONS)
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            torch.zeros(1, device=device)
        except (RuntimeError, AssertionError):
            raise ConfigError(f'the device "{device}" is not available here. Use "cpu" or "auto".') from None
        loaded = load_model(model).to(device)
        if scheme is not None:
            loaded.choose_scheme(scheme)
        if isinstance(loaded.embedder, TransformerEmbedder) and loaded.embedder.settings.tune == "frozen":
            if precision == "int8" and loaded.device.type != "cpu":
                raise ConfigError('the precision "int8" runs on the CPU only. Use "bfloat16", or the device "cpu".')
            loaded.embedder.use_precision(quickest(loaded.device) if precision == "auto" else precision)
        elif precision not in ("auto", "float32"):
            raise ConfigError(
                f'{model} has no frozen encoder, so the precision "{precision}" would do nothing. Omit it.'
            )
        return cls(loaded)

    @overload
    def resolve(self, text: str | Document, *, gold_mentions: bool = False) -> Document: ...  # type: ignore[overload-overlap]

    @overload
    def resolve(self, text: Iterable[str | Document], *, gold_mentions: bool = False) -> list[Document]: ...

    def resolve(
        self, text: str | Document | Iterable[str | Document], *, gold_mentions: bool = False
    ) -> Document | list[Document]:
        """Resolve one text or document, or a list of them in order.

        With ``gold_mentions``, a document's own mentions are grouped, and none is looked for.
        """
        if isinstance(text, Iterable) and not isinstance(text, str | bytes):
            return list(self.stream(text, gold_mentions=gold_mentions, batch_tokens=BATCH_TOKENS))
        return self._resolve([self._document(text, "text", gold_mentions)], gold_mentions)[0]

    def stream(
        self, texts: Iterable[str | Document], *, gold_mentions: bool = False, batch_tokens: int = 0
    ) -> Iterator[Document]:
        """Yield each result in order, taking the next text only when it is needed.

        With ``batch_tokens``, texts are taken until they hold that many, and resolved together, which is quicker.
        """
        batch, size = [], 0
        for number, text in enumerate([texts] if isinstance(texts, str) else texts, start=1):
            batch.append(self._document(text, f"text_{number}", gold_mentions))
            size += len(batch[-1].tokens) + _TOKENS_A_TEXT
            if size >= batch_tokens:
                yield from self._resolve(batch, gold_mentions)
                batch, size = [], 0
        yield from self._resolve(batch, gold_mentions)

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels with its own weights. A frozen encoder is loaded again by name, once in each process."""
        embedder = self.model.embedder
        frozen = embedder if isinstance(embedder, TransformerEmbedder) else None
        folder = frozen.folder.resolve().parent if frozen and frozen.folder else None
        described = json.dumps(describe(self.model)), weights_file(self.model)
        return _unpickled, (*described, folder, str(self.model.device), frozen.precision if frozen else "float32")

    def resolve_tokens(
        self,
        sentences: Sequence[Sequence[str]],
        speakers: Sequence[str | Sequence[str]] | None = None,
        mentions: Iterable[tuple[int, int]] | None = None,
    ) -> Document:
        """Resolve tokenised sentences. ``mentions`` are half-open token ranges to group instead of looking for any."""
        clusters = None if mentions is None else [[span] for span in set(map(tuple, mentions))]
        return self.resolve(
            Document.from_sentences("text", sentences, clusters, speakers), gold_mentions=mentions is not None
        )

    def score_pair(
        self, document: Document, first: Mention | tuple[int, int], second: Mention | tuple[int, int]
    ) -> float:
        """The probability that two mentions corefer. Each is a `Mention`, or any range of characters in the text."""
        return pair_probability(self.model, document, _span(document, first), _span(document, second))

    def _resolve(self, documents: Sequence[Document], gold_mentions: bool) -> list[Document]:
        return predict_batch(self.model, documents, "gold" if gold_mentions else "predicted")

    def _document(self, text: object, name: str, gold_mentions: bool) -> Document:
        if not isinstance(text, str | Document):
            raise InputError(
                f"{name} is of type {type(text).__name__}. Give a string or a Document; decode bytes first, and pass "
                "tokenised sentences to resolve_tokens."
            )
        if not gold_mentions and self.model.detector is None:
            raise ModelError(
                "this model has no mention detector, so it cannot find mentions in raw text. "
                "Give it a corpus file with "
                '--gold-mentions (in Python: gold_mentions=True), use the model "en", or train with '
                "model.mentions=predicted."
            )
        document = tokenise(text, name, language=self.model.language) if isinstance(text, str) else text
        if len(document.tokens) > MAX_TOKENS:
            raise too_many_tokens(document.id)
        if gold_mentions and not (document.is_annotated or document.partial):
            if isinstance(text, str) or document.raw_text is not None:
                raise InputError(
                    f'document "{document.id}" is raw text, which marks no mentions. Leave out --gold-mentions.'
                )
            log.warning('document "%s" marks no mentions, so there are none to group', document.id)
        # The resolver's scheme decides, not the one that a named corpus put on the document.
        is_plain = document.scheme is None and document.language == self.model.language
        return document if is_plain else replace(document, scheme=None, language=self.model.language)


@lru_cache(maxsize=1)
def _unpickled(description: str, weights: bytes, folder: Path | None, device: str, precision: Precision) -> Resolver:
    model = build(json.loads(description), folder)
    model.load_state_dict(safetensors.torch.load(weights))
    if isinstance(model.embedder, TransformerEmbedder):
        model.embedder.use_precision(precision)
    return Resolver(model.to(device))


def _span(document: Document, mention: Mention | tuple[int, int]) -> Span:
    start, end = (mention.start_char, mention.end_char) if isinstance(mention, Mention) else mention
    span = document.span_of_characters(start, end)
    if not 0 <= start < end <= len(document.text) or span.start >= span.end:
        raise InputError(
            f'characters {start} to {end} hold no token of document "{document.id}". Give a range inside its text.'
        )
    return span
