"""A model's clusters for documents of any length: tokens, then features, then scores, then clusters."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch

from corefnet.document import Cluster, Document, Span
from corefnet.document.joining import Entities
from corefnet.document.windows import WHOLE_TOKENS, overlapping, whole_tokens
from corefnet.inference import tidying
from corefnet.inference.memory import Memory
from corefnet.model.base import CorefModel, MentionSource, Scores
from corefnet.model.confidence import confidences
from corefnet.model.decoding import clusters_of
from corefnet.model.losses import IMPOSSIBLE
from corefnet.model.ranking import RankingModel
from corefnet.model.targets import span_list

WINDOW_TOKENS, OVERLAP_TOKENS = 2000, 150
# A name that stands alone in its window may recur in a later one, so it is kept on weaker evidence.
_NAME_CUTOFF = -3.0


class ScoredWindow(NamedTuple):
    tokens: Span
    scores: Scores


def predict(model: CorefModel, document: Document, source: MentionSource) -> Document:
    """The document with the model's clusters. Time and memory grow in step with its length."""
    return predict_batch(model, [document], source)[0]


@torch.no_grad()
def predict_batch(model: CorefModel, documents: Sequence[Document], source: MentionSource) -> list[Document]:
    """Those that fit one window are read together."""
    planned = [windows_of(document, source) for document in documents]
    short = {at: each[0][1] for at, each in enumerate(planned) if isinstance(each, list) and each}
    scores = model.score_batch(model.prepare_batch(list(short.values())), source) if short else []
    whole = {at: ScoredWindow(Span(0, len(short[at].tokens)), each) for at, each in zip(short, scores, strict=True)}
    return [
        clustered(model, document, [whole[at]]) if at in whole else predict_in_windows(model, document, windows, source)
        for at, (document, windows) in enumerate(zip(documents, planned, strict=True))
    ]


def windows_of(document: Document, source: MentionSource) -> Iterable[tuple[int, Document]]:
    """The stretches that a model reads at once, each with its start. A list if there is no more than one."""
    most = whole_tokens(document) if source == "gold" else WHOLE_TOKENS
    if len(document.tokens) <= most:
        return [(0, document)] if document.tokens else []
    return overlapping(document, min(WINDOW_TOKENS, most), min(OVERLAP_TOKENS, most // 4), source == "gold")


@torch.no_grad()
def predict_in_windows(
    model: CorefModel, document: Document, windows: Iterable[tuple[int, Document]], source: MentionSource
) -> Document:
    found = _Clustering(model, document)
    memory = Memory(model, document) if type(model).link is RankingModel.link else None
    for start, window in windows:
        (example,), tokens = model.prepare_batch([window]), Span(start, start + len(window.tokens))
        if memory:
            spans, scores = memory.score(example, start, source)
            known = found.entities.numbers(spans)
            found.add(ScoredWindow(tokens, _with_entities_kept(scores, spans, known)), spans, remembers=True)
            memory.update(found.entities.numbers(spans))
        else:
            found.add(ScoredWindow(tokens, model.score_batch([example], source)[0]))
    return found.result()


def _with_entities_kept(scores: Scores, spans: Sequence[Span], entity_of: dict[Span, int]) -> Scores:
    """Earlier windows' mentions choose no antecedent again."""
    links, first = scores.links.clone(), dict[int, int]()
    for row, span in enumerate(spans):
        if span in entity_of:
            links[row] = IMPOSSIBLE
            links[row, first.setdefault(entity_of[span], row)] = 0
    return replace(scores, links=links)


def clustered(model: CorefModel, document: Document, windows: Iterable[ScoredWindow]) -> Document:
    """Group each window's mentions, and join the groups of different windows."""
    found = _Clustering(model, document)
    for window in windows:
        found.add(window)
    return found.result()


class _Clustering:
    def __init__(self, model: CorefModel, document: Document) -> None:
        self.model, self.document, self.entities = model, document, Entities(document)
        self._confidence: dict[Span, float] = {}
        self._may_stand_alone: set[Span] = set()
        #: Mentions with no link so far. A later window's link replaces their confidence.
        self._lone: set[Span] = set()
        self._done, self._are_given = 0, True

    def add(self, scored: ScoredWindow, spans: Sequence[Span] | None = None, remembers: bool = False) -> None:
        (window, scores), entities = scored, self.entities
        calibration, self._are_given = self.model.calibration(scores), scores.mention_logits is None
        groups = self.model.group(scores, calibration)
        spans = spans or [span.shifted(window.start) for span in span_list(scores.mentions)]
        logits = [torch.inf] * len(spans) if scores.mention_logits is None else scores.mention_logits.tolist()
        logit_of = dict(zip(spans, logits, strict=True))
        self._may_stand_alone.update(span for span in spans if logit_of[span] > calibration.mention_cutoff)
        for span, value in confidences(self.model, scores, self.document, spans, groups, entities.common).items():
            if span not in entities.entity_of or span in self._lone:
                self._confidence[span] = value
        # Where the model has seen the whole text, it had its reasons to keep equal names apart.
        is_whole, taken = window == (0, len(self.document.tokens)), set[int]()
        for cluster in sorted(clusters_of(spans, groups), key=len, reverse=True):
            first = cluster[0]
            self._lone.difference_update(cluster)
            self._lone.update(cluster if not cluster[1:] else ())
            if (
                cluster[1:]
                or first in self._may_stand_alone
                or (logit_of[first] > _NAME_CUTOFF and entities.name(first))
            ):
                new = [span for span in cluster if span.end > self._done or span not in entities.entity_of]
                taken.add(entities.add(cluster, new, taken if is_whole else (), trusts_shared=remembers))
        self._done = window.end

    def result(self) -> Document:
        document, clusters = self.document, self.entities.clusters()
        if document.raw_text is not None and not self._are_given:
            clusters = self._with_whole_spans(clusters)
        grouped, placed = tidying.by_speaker(document, clusters, may_add=not self._are_given)
        # A speaker's label in the text says who "I" is. A corpus's list of speakers only keeps them apart.
        is_labelled = document.raw_text is not None
        confidence = self._confidence | {span: 1.0 for span in placed if is_labelled or span not in self._confidence}
        keeps_singletons = self.model.schemes[self.model.scheme_number(document.scheme)].keeps_singletons
        alone = self._may_stand_alone | placed if keeps_singletons else ()
        kept = [each for each in grouped if each[1:] or each[0] in alone]
        return document.with_clusters(kept, {span: confidence[span] for cluster in kept for span in cluster})

    def _with_whole_spans(self, clusters: Sequence[Cluster]) -> tuple[Cluster, ...]:
        taken, repaired = set(self.entities.entity_of), []
        for cluster in clusters:
            kept = []
            for span in cluster:
                whole = tidying.whole_span(self.document, span)
                if whole and (whole == span or whole not in taken):
                    kept.append(whole)
                    taken.add(whole)
                    self._confidence[whole] = self._confidence[span]
                    self._may_stand_alone.update([whole] * (span in self._may_stand_alone))
            repaired.append(tuple(sorted(kept)))
        return tuple(filter(None, repaired))
