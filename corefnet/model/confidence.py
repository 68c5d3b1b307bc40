"""How sure a link is: the chance that a mention is the same as the one that names its entity."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import torch

from corefnet.document import Cluster, Document, Span
from corefnet.language import english
from corefnet.language.rewriting import REPLACED, best_name
from corefnet.model.base import Calibration, CorefModel, Scores
from corefnet.model.decoding import clusters_of
from corefnet.model.losses import EPSILON
from corefnet.model.targets import span_list

_LEAST_LINKS = 50


def anchor_of(document: Document, cluster: Cluster, common: set[str]) -> Span:
    """The mention that a pronoun of this cluster would be replaced by, and else its first."""
    named = best_name(document.tokens, cluster, common)
    return Span(*named[0]) if named else cluster[0]


def _head_word(document: Document, span: Span) -> str:
    return document.tokens[span.start + english.head_offset(document.words(span))].lower()


def _links(
    model: CorefModel,
    scores: Scores,
    document: Document,
    spans: Sequence[Span],
    groups: Sequence[int],
    common: set[str],
) -> Iterator[tuple[Span, Span, list[float]]]:
    """Each mention that is no anchor, its anchor, and what speaks for their being the same."""
    logits, position = model.together(scores).logit(EPSILON).numpy(), {span: at for at, span in enumerate(spans)}
    for cluster in (each for each in clusters_of(spans, groups) if each[1:]):
        anchor = anchor_of(document, cluster, common)
        # Any mention with the anchor's head word names the entity as well as the anchor does.
        namesakes = [span for span in cluster if _head_word(document, span) == _head_word(document, anchor)]
        for span in (span for span in cluster if span != anchor):
            surest = max(
                (each for each in namesakes if each != span), key=lambda each: logits[position[span], position[each]]
            )
            logit = float(logits[position[span], position[surest]])
            words = document.words(span)
            is_third = float(len(words) == 1 and words[0].lower() in REPLACED)
            gap = math.log1p(abs(document.sentence_of(span.start) - document.sentence_of(surest.start)))
            yield span, anchor, [1.0, logit, is_third, is_third * logit, gap, english.is_pronoun(words) - is_third]


def confidences(
    model: CorefModel,
    scores: Scores,
    document: Document,
    spans: Sequence[Span],
    groups: Sequence[int],
    common: set[str],
) -> dict[Span, float]:
    """An anchor has that of its surest link. A lone mention has the chance that it is one, and has no link."""
    if not groups:
        return {}
    calibration, pairs = model.calibration(scores), model.distances(scores).sigmoid().tril(-1)
    pairs = pairs + pairs.T
    group = torch.tensor(groups, device=pairs.device)
    together = group[:, None] == group
    alone = (1 - pairs.amax(1)) * (1 if scores.mention_logits is None else scores.mention_logits.sigmoid())
    found = dict(zip(spans, torch.where(together.sum(1) > 1, (pairs * together).amax(1), alone).tolist(), strict=True))
    if not calibration.confidence:  # As the first release had it: the surest link, to any mention.
        return found
    links = list(_links(model, scores, document, spans, groups, common))
    found |= {anchor: 0.0 for _, anchor, _ in links}
    for span, anchor, features in links:
        chance = round(1 / (1 + math.exp(-sum(map(operator.mul, features, calibration.confidence)))), 2)
        found[span], found[anchor] = chance, max(chance, found[anchor])
    return found


class Judge:
    """Whether gold bears out a link: the mention's own cluster has another mention with the anchor's head word."""

    def __init__(self, gold: Document) -> None:
        self.gold = gold
        self._exact = {span: cluster for cluster in gold.cluster_spans or () for span in cluster}
        widest_first = sorted(self._exact, key=lambda span: span.start - span.end)
        self._by_head = {self._head(span): span for span in widest_first}

    def _head(self, span: Span) -> int:
        return span.start + english.head_offset(self.gold.words(span))

    def __call__(self, mention: Span, anchor: Span) -> bool:
        own = mention if mention in self._exact else self._by_head.get(self._head(mention))
        others = (span for span in self._exact[own] if span != own) if own else ()
        return any(span == anchor or _head_word(self.gold, span) == _head_word(self.gold, anchor) for span in others)


def fitted(model: CorefModel, scored: Iterable[tuple[Document, Scores]], calibration: Calibration) -> Calibration:
    """Fitted to labelled documents. Too few links leave it as it is."""
    from sklearn.linear_model import LogisticRegression

    rows, right = [], []
    for gold, scores in scored:
        judge, spans, common = Judge(gold), span_list(scores.mentions), english.common_words(gold.tokens)
        for span, anchor, features in _links(model, scores, gold, spans, model.group(scores, calibration), common):
            rows.append(features)
            right.append(judge(span, anchor))
    if min(sum(right), len(right) - sum(right)) < _LEAST_LINKS:
        return calibration
    fit = LogisticRegression(fit_intercept=False, max_iter=1000).fit(rows, right)
    return replace(calibration, confidence=tuple(fit.coef_[0].tolist()))
