"""A model's clusters for a document of any length: tokens, then features, then scores, then clusters."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch

from corefnet.document import Document, Span
from corefnet.document.joining import Entities
from corefnet.document.windows import WHOLE_TOKENS, overlapping, whole_tokens
from corefnet.model.base import CorefModel, MentionSource, Scores
from corefnet.model.decoding import clusters_of
from corefnet.model.targets import span_list

WINDOW_TOKENS, OVERLAP_TOKENS = 2000, 150
# A name that stands alone in its window may recur in a later one, so it is kept on weaker evidence.
_NAME_CUTOFF = -3.0


class ScoredWindow(NamedTuple):
    tokens: Span
    scores: Scores


@torch.no_grad()
def predict(model: CorefModel, document: Document, source: MentionSource) -> Document:
    """The document with the model's clusters. Time and memory grow in step with its length."""
    windows = windows_of(document, source)
    examples = ((start, model.prepare(window)) for start, window in windows)
    scored = (ScoredWindow(Span(at, at + len(each.document.tokens)), model(each, source)) for at, each in examples)
    return clustered(model, document, scored)


def windows_of(document: Document, source: MentionSource) -> Iterable[tuple[int, Document]]:
    """The stretches that a model reads at once, each with its start."""
    most = whole_tokens(document) if source == "gold" else WHOLE_TOKENS
    if len(document.tokens) <= most:
        return [(0, document)] if document.tokens else []
    return overlapping(document, min(WINDOW_TOKENS, most), min(OVERLAP_TOKENS, most // 4), source == "gold")


def clustered(model: CorefModel, document: Document, windows: Iterable[ScoredWindow]) -> Document:
    """Group each window's mentions, and join the groups of different windows."""
    entities, done = Entities(document), 0
    confidence: dict[Span, float] = {}
    may_stand_alone: set[Span] = set()
    for window, scores in windows:
        calibration = model.calibration(scores)
        groups = model.group(scores, calibration)
        spans = [span.shifted(window.start) for span in span_list(scores.mentions)]
        logits = [torch.inf] * len(spans) if scores.mention_logits is None else scores.mention_logits.tolist()
        logit_of = dict(zip(spans, logits, strict=True))
        may_stand_alone.update(span for span in spans if logit_of[span] > calibration.mention_cutoff)
        for span, value in zip(spans, confidences(model, scores, groups), strict=True):
            confidence[span] = max(value, confidence.get(span, 0.0))
        # Where the model has seen the whole text, it had its reasons to keep equal names apart.
        is_whole, taken = window == (0, len(document.tokens)), set[int]()
        for cluster in sorted(clusters_of(spans, groups), key=len, reverse=True):
            first = cluster[0]
            if cluster[1:] or first in may_stand_alone or (logit_of[first] > _NAME_CUTOFF and entities.name(first)):
                new = [span for span in cluster if span.end > done or span not in entities.entity_of]
                taken.add(entities.add(cluster, new, taken if is_whole else ()))
        done = window.end
    keeps_singletons = model.schemes[model.scheme_number(document.scheme)].keeps_singletons
    clusters = [each for each in entities.clusters() if each[1:] or (keeps_singletons and each[0] in may_stand_alone)]
    return document.with_clusters(clusters, {span: confidence[span] for cluster in clusters for span in cluster})


def confidences(model: CorefModel, scores: Scores, groups: Sequence[int]) -> list[float]:
    """For a linked mention, the probability of its surest link. For a lone one, that it is a mention with no link."""
    if not groups:
        return []
    pairs = model.distances(scores).sigmoid().tril(-1)
    pairs = pairs + pairs.T
    group = torch.tensor(groups, device=pairs.device)
    together = group[:, None] == group
    alone = 1 - pairs.amax(1)
    if scores.mention_logits is not None:
        alone = alone * scores.mention_logits.sigmoid()
    confidence: list[float] = torch.where(together.sum(1) > 1, (pairs * together).amax(1), alone).tolist()
    return confidence
