"""The one document type."""

from __future__ import annotations

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import Any

from corefnet.document.display import html_fragment
from corefnet.document.partial import PartialLabels
from corefnet.document.spans import Cluster, Mention, Span, sorted_clusters
from corefnet.errors import InputError
from corefnet.language import english
from corefnet.language.rewriting import resolve_pronouns

#: The most mentions in one document, and over one token. Real corpora nest fewer than ten.
MAX_MENTIONS, MAX_NESTING = 2_000_000, 100
#: A pronoun whose link is less sure stays in the resolved text. scripts/check_rewriting.py chose it on dev.
MIN_CONFIDENCE = 0.87


@cache
def _say_english_only(language: str) -> None:
    logging.getLogger(__name__).warning(
        'rewriting is English only, and the model is for "%s", so the resolved text is the text itself', language
    )


def _crowded_token(spans: Sequence[Span]) -> int | None:
    """The first token that lies in more than `MAX_NESTING` of the spans."""
    starts, ends = sorted(span.start for span in spans), sorted(span.end for span in spans)
    return next((start for start, end in zip(starts[MAX_NESTING:], ends, strict=False) if start < end), None)


@dataclass(frozen=True)
class SourceRows:
    """The lines a document was read from, so that a writer can keep the other columns."""

    format: str
    #: A comment or blank line as a string, any other line as its columns.
    lines: tuple[str | tuple[str, ...], ...]
    #: For each token, its index in ``lines``.
    token_lines: tuple[int, ...]
    #: Whether the lines give no document id, so that the file's name stood in.
    nameless: bool = False


@dataclass(frozen=True)
class Document:
    """Tokens in sentences, with complete, partial or no coreference labels.

    >>> document = Document.from_sentences("a", [["Mara", "left", "."], ["She", "ran"]], [[(0, 1), (3, 4)]])
    >>> [mention.text for mention in document.clusters[0]]
    ['Mara', 'She']
    """

    id: str
    tokens: tuple[str, ...]
    sentence_ends: tuple[int, ...]
    #: None means "not annotated"; an empty tuple means "no clusters".
    cluster_spans: tuple[Cluster, ...] | None = None
    partial: PartialLabels | None = None
    #: One for each token, with "" where a token has none.
    tags: tuple[str, ...] | None = None
    speakers: tuple[str, ...] | None = None
    #: The untouched input and each token's place in it, for a document that began as raw text.
    raw_text: str | None = field(default=None, repr=False)
    raw_offsets: tuple[tuple[int, int], ...] | None = field(default=None, repr=False)
    #: The annotation scheme that the labels follow, for models that know several.
    scheme: str | None = field(default=None, compare=False)
    confidences: Mapping[Span, float] = field(default_factory=dict, compare=False, repr=False)
    source: SourceRows | None = field(default=None, compare=False, repr=False)
    #: The head token of each mention whose file names one.
    heads: Mapping[Span, int] = field(default_factory=dict, compare=False, repr=False)
    #: That of the model which resolved it.
    language: str = field(default="en", compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.cluster_spans is not None:
            object.__setattr__(self, "cluster_spans", sorted_clusters(self.cluster_spans))
        problem = next(self._problems(), None)
        if problem:
            raise InputError(f'document "{self.id}": {problem}')

    def _problems(self) -> Iterator[str]:
        size = len(self.tokens)
        bounds = (0, *self.sentence_ends)
        if bounds[-1] != size or any(start >= end for start, end in pairwise(bounds)):
            yield f"its sentences do not cover its {size} tokens. Give rising sentence ends, the last of them {size}."
        if not all(isinstance(token, str) and token for token in self.tokens):
            yield "a token is empty or not a string. Remove it or give it text."
        for name, values in (("tags", self.tags), ("speakers", self.speakers), ("offsets", self.raw_offsets)):
            if values is not None and len(values) != size:
                yield f"it has {len(values)} {name} for {size} tokens. Give one for each token."
        if (self.raw_text is None) != (self.raw_offsets is None):
            yield "it has text without token offsets, or offsets without text. Give both or neither."
        if self.cluster_spans is not None and self.partial is not None:
            yield "it has both clusters and partial labels. Keep one of them."
        spans = [span for cluster in self.cluster_spans or () for span in cluster]
        if len(set(spans)) != len(spans):
            yield "a span stands in the clusters twice. Keep it in one cluster."
        mentions = self.partial.mentions if self.partial else spans
        if len(mentions) > MAX_MENTIONS:
            yield f"it has more than {MAX_MENTIONS:,} mentions. Split it into several documents."
        if (token := _crowded_token(mentions)) is not None:
            yield f"more than {MAX_NESTING} mentions overlap at token {token}. Check that they end where they should."
        if self.partial:
            spans += self.partial.mentions + self.partial.non_mentions + self.partial.passages
            if not self.partial.linked_mentions() <= set(self.partial.mentions):
                yield "its partial labels link a span that is not among their mentions. List it there."
        for span in spans:
            if not 0 <= span.start < span.end <= size:
                yield f"the span {span.start} to {span.end} is empty or outside its {size} tokens. Correct it."

    @classmethod
    def from_sentences(
        cls,
        id: str,
        sentences: Sequence[Sequence[str]],
        clusters: Iterable[Iterable[Sequence[int]]] | None = None,
        speakers: Sequence[str | Sequence[str]] | None = None,
    ) -> Document:
        """Build from tokenised sentences. A sentence's speaker is one name, or a name for each token."""
        if any(isinstance(sentence, str) for sentence in sentences):
            raise InputError(f'document "{id}": a sentence is a string. Give each sentence as a list of tokens.')
        token_speakers = None
        if speakers is not None:
            if len(speakers) != len(sentences):
                raise InputError(
                    f'document "{id}": it has {len(speakers)} speakers for {len(sentences)} sentences. '
                    "Give one name, or one list of names, for each sentence."
                )
            token_speakers = tuple(
                name
                for sentence, given in zip(sentences, speakers, strict=True)
                for name in ([given] * len(sentence) if isinstance(given, str) else given)
            )
        return cls(
            id,
            tuple(token for sentence in sentences for token in sentence),
            tuple(accumulate(len(sentence) for sentence in sentences if sentence)),
            None if clusters is None else sorted_clusters(clusters),
            speakers=token_speakers,
        )

    @property
    def is_annotated(self) -> bool:
        return self.cluster_spans is not None

    @property
    def has_labels(self) -> bool:
        """Whether training can learn anything from this document."""
        labels = self.partial
        answered = labels and (labels.links or labels.non_links or labels.first_mentions or labels.non_mentions)
        return bool(self.tokens and (self.is_annotated or answered))

    @property
    def sentences(self) -> list[Span]:
        return [Span(*bounds) for bounds in pairwise((0, *self.sentence_ends))]

    @cached_property
    def mentions(self) -> tuple[Span, ...]:
        """The spans known to be mentions, in order."""
        if self.partial:
            return tuple(sorted(set(self.partial.mentions)))
        return tuple(sorted(span for cluster in self.cluster_spans or () for span in cluster))

    @property
    def knows_all_mentions(self) -> bool:
        return self.is_annotated or bool(self.partial and Span(0, len(self.tokens)) in self.partial.passages)

    def words(self, span: Span) -> tuple[str, ...]:
        return self.tokens[span.start : span.end]

    def sentence_of(self, token: int) -> int:
        return bisect_right(self.sentence_ends, token)

    @cached_property
    def text(self) -> str:
        """The input text, or the tokens joined as running text."""
        if self.raw_text is not None:
            return self.raw_text
        return "".join(" " * gap + token for gap, token in zip(self._gaps, self.tokens, strict=True))

    @cached_property
    def offsets(self) -> tuple[tuple[int, int], ...]:
        """Each token's start and end in `text`."""
        if self.raw_offsets is not None:
            return self.raw_offsets
        ends = accumulate(gap + len(token) for gap, token in zip(self._gaps, self.tokens, strict=True))
        return tuple((end - len(token), end) for end, token in zip(ends, self.tokens, strict=True))

    @cached_property
    def _gaps(self) -> list[bool]:
        return english.spaces_before(self.tokens)

    def mention(self, span: Span) -> Mention:
        start, end = self.offsets[span.start][0], self.offsets[span.end - 1][1]
        return Mention(self.text[start:end], start, end, self.confidences.get(span, 1.0), span)

    def context(self, span: Span, tokens: int = 12) -> tuple[str, str, str]:
        """The text before a span, the span, and the text after it."""
        around, own = (
            self.mention(Span(max(span.start - tokens, 0), min(span.end + tokens, len(self.tokens)))),
            self.mention(span),
        )
        return self.text[around.start_char : own.start_char], own.text, self.text[own.end_char : around.end_char]

    def span_of_characters(self, start_char: int, end_char: int) -> Span:
        """The tokens that overlap a range of `text`."""
        start = bisect_right(self.offsets, start_char, key=lambda offsets: offsets[1])
        return Span(start, bisect_left(self.offsets, end_char, key=lambda offsets: offsets[0]))

    @cached_property
    def clusters(self) -> list[list[Mention]]:
        return [[self.mention(span) for span in cluster] for cluster in self.cluster_spans or ()]

    @cached_property
    def resolved_text(self) -> str:
        """`text` with pronouns replaced by the best name in their cluster, as `rewritten` does by default."""
        return self.rewritten()

    def rewritten(self, min_confidence: float = MIN_CONFIDENCE, across_sentences: bool = False) -> str:
        """``across_sentences`` leaves a pronoun whose entity has been mentioned in its own sentence."""
        if self.language != "en":
            _say_english_only(self.language)
            return self.text

        def allowed(pronoun: int, cluster: Sequence[tuple[int, int]]) -> bool:
            sentence = self.sentence_of(pronoun)
            before = bisect_left(cluster, (pronoun, 0))
            is_new = before > 0 and self.sentence_of(cluster[before - 1][0]) < sentence
            return self.confidences.get(Span(pronoun, pronoun + 1), 1.0) >= min_confidence and (
                is_new or not across_sentences
            )

        return resolve_pronouns(self.text, self.tokens, self.offsets, self.cluster_spans or (), allowed)

    def confident(self, min_confidence: float) -> Document:
        """Without the mentions whose link is less sure than this, and the clusters that are then left with one."""
        kept = (
            (cluster, [span for span in cluster if self.confidences.get(span, 1.0) >= min_confidence])
            for cluster in self.cluster_spans or ()
        )
        return self.with_clusters((sure for all, sure in kept if len(sure) >= min(len(all), 2)), self.confidences)

    def to_json(self, min_confidence: float | None = None, across_sentences: bool = False) -> dict[str, Any]:
        """What ``corefnet resolve --format json`` and the service give, as plain values."""
        document = self if min_confidence is None else self.confident(min_confidence)
        clusters = [
            [
                {
                    "text": each.text,
                    "start_char": each.start_char,
                    "end_char": each.end_char,
                    "confidence": round(each.confidence, 4),
                }
                for each in cluster
            ]
            for cluster in document.clusters
        ]
        resolved = document.rewritten(MIN_CONFIDENCE if min_confidence is None else min_confidence, across_sentences)
        return {"id": self.id, "text": self.text, "resolved_text": resolved, "clusters": clusters}

    def with_clusters(
        self, clusters: Iterable[Iterable[Span]], confidences: Mapping[Span, float] | None = None
    ) -> Document:
        spans = sorted_clusters(clusters)
        return replace(self, cluster_spans=spans, partial=None, confidences=confidences or {}, heads={})

    def unlabelled(self, keep_mentions: bool = False) -> Document:
        """A copy that says nothing about links, and nothing about mentions unless asked."""
        partial = None
        if keep_mentions and self.tokens:
            partial = PartialLabels(mentions=self.mentions, passages=(Span(0, len(self.tokens)),))
        return replace(self, cluster_spans=None, partial=partial, confidences={}, source=None)

    def excerpt(self, window: Span) -> Document:
        """The tokens in ``window`` as a document, with the labels that lie wholly inside it."""
        start, end = window
        inner = self.sentence_ends[self.sentence_of(start) : bisect_left(self.sentence_ends, end)]
        clusters = None
        if self.cluster_spans is not None:
            clusters = tuple(
                tuple(span.shifted(-start) for span in cluster if window.contains(span))
                for cluster in self.cluster_spans
            )
        return Document(
            f"{self.id}[{start}:{end}]",
            self.tokens[start:end],
            tuple(position - start for position in (*inner, end)),
            clusters,
            self.partial.inside(window) if self.partial else None,
            self.tags[start:end] if self.tags else None,
            self.speakers[start:end] if self.speakers else None,
            scheme=self.scheme,
        )

    def _repr_html_(self) -> str:
        return html_fragment(self.id, self.text, self.clusters)
