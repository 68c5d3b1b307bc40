"""How sure a link is: the chance that a mention is the same as the one that names its entity."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from corefnet.document import Cluster, Document, Span
from corefnet.language import english
from corefnet.language.rewriting import best_name
from corefnet.model.base import Calibration, CorefModel, Scores
from corefnet.model.decoding import clusters_of
from corefnet.model.losses import EPSILON
from corefnet.model.targets import span_list

_LEAST_LINKS = 50


def anchor_of(document: Document, cluster: Cluster, common: set[str]) -> Span:
    """The mention that a pronoun of this cluster would be replaced by, and else its first."""
    named = best_name(document.tokens, cluster, common)
    return Span(*named[0]) if named else cluster[0]


def _links(
    model: CorefModel,
    scores: Scores,
    document: Document,
    spans: Sequence[Span],
    groups: Sequence[int],
    common: set[str],
) -> Iterator[tuple[Span, Span, float]]:
    """Each mention that is no anchor, its anchor, and the logit of their being the same."""
    logits, position = model.together(scores).logit(EPSILON).numpy(), {span: at for at, span in enumerate(spans)}
    for cluster in (each for each in clusters_of(spans, groups) if each[1:]):
        anchor = anchor_of(document, cluster, common)
        yield from (
            (span, anchor, float(logits[position[span], position[anchor]])) for span in cluster if span != anchor
        )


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
    if calibration.confidence_slope is None:  # As the first release had it: the surest link, to any mention.
        return found
    links = list(_links(model, scores, document, spans, groups, common))
    logits = torch.tensor([logit for _, _, logit in links], device="cpu")
    found |= {anchor: 0.0 for _, anchor, _ in links}
    for (span, anchor, _), chance in zip(links, _calibrated(logits, calibration).tolist(), strict=True):
        found[span], found[anchor] = chance, max(chance, found[anchor])
    return found


def _calibrated(logits: Tensor, calibration: Calibration) -> Tensor:
    return (logits * (calibration.confidence_slope or 1.0) + calibration.confidence_shift).sigmoid()


class Judge:
    """Whether gold clusters have two spans as the same. A span may have other ends if its head is right."""

    def __init__(self, gold: Document) -> None:
        self.gold = gold
        self._exact = {span: number for number, cluster in enumerate(gold.cluster_spans or ()) for span in cluster}
        widest_first = sorted(self._exact, key=lambda span: span.start - span.end)
        self._by_head = {self._head(span): self._exact[span] for span in widest_first}

    def _head(self, span: Span) -> int:
        return span.start + english.head_offset(self.gold.words(span))

    def __call__(self, first: Span, second: Span) -> bool:
        one, other = (self._exact.get(span, self._by_head.get(self._head(span))) for span in (first, second))
        return one is not None and one == other


def fitted(model: CorefModel, scored: Iterable[tuple[Document, Scores]], calibration: Calibration) -> Calibration:
    """Platt scaling on labelled documents. Too few links leave it as it is."""
    from sklearn.linear_model import LogisticRegression

    logits, right = [], []
    for gold, scores in scored:
        judge, spans, common = Judge(gold), span_list(scores.mentions), english.common_words(gold.tokens)
        for span, anchor, logit in _links(model, scores, gold, spans, model.group(scores, calibration), common):
            logits.append([logit])
            right.append(judge(span, anchor))
    if min(sum(right), len(right) - sum(right)) < _LEAST_LINKS:
        return calibration
    fit = LogisticRegression().fit(logits, right)
    return replace(calibration, confidence_slope=float(fit.coef_[0, 0]), confidence_shift=float(fit.intercept_[0]))
