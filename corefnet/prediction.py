"""A model's clusters and confidences for a document of any length."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch

from corefnet import english
from corefnet.document import Cluster, Document, PartialLabels, Span, without_singletons
from corefnet.model.base import CorefModel, MentionSource, Scores
from corefnet.model.decoding import clusters_of
from corefnet.model.targets import span_list
from corefnet.windows import WHOLE_TOKENS, cut, whole_tokens

WINDOW_TOKENS, OVERLAP_TOKENS = 2000, 150
# A name that stands alone in its window may recur in a later one, so it is kept on weaker evidence.
_NAME_CUTOFF = -3.0


@torch.no_grad()
def predict(model: CorefModel, document: Document, source: MentionSource, scores: Scores | None = None) -> Document:
    """The document with the model's clusters. ``scores`` saves a pass if the whole document has been scored."""
    if not document.tokens:
        return document.with_clusters(())
    most = whole_tokens(document) if source == "gold" else WHOLE_TOKENS
    if len(document.tokens) > most:
        return predict_in_windows(model, document, source, min(WINDOW_TOKENS, most), min(OVERLAP_TOKENS, most // 4))
    scores = scores or model(model.prepare(document), source)
    groups = model.group(scores, model.calibration(scores))
    clusters = model.clusters(scores, groups, model.calibration(scores))
    confidence = confidences(model, scores, groups)
    return document.with_clusters(clusters, {span: confidence[span] for cluster in clusters for span in cluster})


def confidences(model: CorefModel, scores: Scores, groups: Sequence[int]) -> dict[Span, float]:
    """For a linked mention, the probability of its surest link. For a lone one, that it is a mention with no link."""
    if not groups:
        return {}
    pairs = model.distances(scores).sigmoid().tril(-1)
    pairs = pairs + pairs.T
    group = torch.tensor(groups, device=pairs.device)
    together = group[:, None] == group
    alone = 1 - pairs.amax(1)
    if scores.mention_logits is not None:
        alone = alone * scores.mention_logits.sigmoid()
    confidence = torch.where(together.sum(1) > 1, (pairs * together).amax(1), alone)
    return dict(zip(span_list(scores.mentions), confidence.tolist(), strict=True))


class Entities:
    """The entities of the windows read so far. A new window's cluster joins one by a name or a shared mention."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.entity_of: dict[Span, int] = {}
        self._common = english.common_words(document.tokens)
        self._merged_into: list[int] = []
        self._named: set[int] = set()
        self._bearers: dict[str, Counter[int]] = defaultdict(Counter)

    def name(self, span: Span) -> str | None:
        name = english.name_of(self.document.words(span))
        return None if name is None or self._common.issuperset(name.split()) else name

    def _root(self, entity: int) -> int:
        while self._merged_into[entity] != entity:
            entity = self._merged_into[entity]
        return entity

    def add(self, cluster: Cluster, new: Iterable[Span]) -> None:
        """Take a window's cluster, of which only the ``new`` mentions lie past the earlier windows."""
        names = Counter(filter(None, map(self.name, cluster)))
        shared = Counter(self._root(self.entity_of[span]) for span in cluster if span in self.entity_of)
        by_name: Counter[int] = Counter()
        for name, count in names.items():
            if name in self._bearers:
                by_name[self._bearers[name].most_common(1)[0][0]] += count
        # Names outvote the overlap, and two named entities never merge: one slip would join them for the whole book.
        votes = by_name or shared
        entity = votes.most_common(1)[0][0] if votes else len(self._merged_into)
        if not votes:
            self._merged_into.append(entity)
        if shared and (continued := shared.most_common(1)[0][0]) not in self._named:
            self._merged_into[continued] = entity
        for name, count in names.items():
            self._bearers[name][entity] += count
            self._named.add(entity)
        self.entity_of.update(dict.fromkeys(new, entity))

    def clusters(self) -> tuple[Cluster, ...]:
        return clusters_of(list(self.entity_of), [self._root(entity) for entity in self.entity_of.values()])


@torch.no_grad()
def predict_in_windows(
    model: CorefModel,
    document: Document,
    source: MentionSource,
    size: int = WINDOW_TOKENS,
    overlap: int = OVERLAP_TOKENS,
) -> Document:
    """Time and memory grow in step with the document's length."""
    bare = replace(document, cluster_spans=None, partial=None)
    given = iter(sorted(document.mentions, key=lambda span: span.end) if source == "gold" else ())
    entities = Entities(document)
    confidence: dict[Span, float] = {}
    may_stand_alone: set[Span] = set()
    pending, recent, done = next(given, None), list[Span](), 0
    for window in cut(document, size, overlap):
        recent = [span for span in recent if span.start >= window.start]
        while pending is not None and pending.end <= window.end:
            recent.append(pending)
            pending = next(given, None)
        # A given mention may reach back past the overlap, and is never dropped for that.
        start = min([window.start, *(span.start for span in recent)])
        labels = PartialLabels(mentions=tuple(span.shifted(-start) for span in recent))
        excerpt = replace(bare.excerpt(Span(start, window.end)), partial=labels)
        scores = model(model.prepare(excerpt), source)
        calibration = model.calibration(scores)
        groups = model.group(scores, calibration)
        spans = [span.shifted(start) for span in span_list(scores.mentions)]
        logits = [torch.inf] * len(spans) if scores.mention_logits is None else scores.mention_logits.tolist()
        may_stand_alone.update(
            span for span, logit in zip(spans, logits, strict=True) if logit > calibration.mention_cutoff
        )
        names = {
            span for span, logit in zip(spans, logits, strict=True) if logit > _NAME_CUTOFF and entities.name(span)
        }
        for cluster in sorted(clusters_of(spans, groups), key=len, reverse=True):
            if len(cluster) > 1 or cluster[0] in may_stand_alone or cluster[0] in names:
                entities.add(cluster, (span for span in cluster if span.end > done or span not in entities.entity_of))
        for span, value in confidences(model, scores, groups).items():
            confidence[span.shifted(start)] = max(value, confidence.get(span.shifted(start), 0.0))
        done = window.end
    clusters = tuple(cluster for cluster in entities.clusters() if len(cluster) > 1 or cluster[0] in may_stand_alone)
    if not model.schemes[model.scheme_number(document.scheme)].keeps_singletons:
        clusters = without_singletons(clusters)
    return document.with_clusters(clusters, {span: confidence[span] for cluster in clusters for span in cluster})
