"""The "diluted" gold standard: documents finished from their answers and a model's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from corefnet.active.regrouping import regroup
from corefnet.active.scores import ScoredDocument
from corefnet.document import Document
from corefnet.metrics.counts import report, total
from corefnet.model.decoding import clusters_of
from corefnet.model.targets import Targets, span_tensor


def complete(scored: ScoredDocument, keep_singletons: bool = True) -> Document:
    """Every answer holds in the result. Where answers are silent, the model decides.

    So a known mention stays even if it is alone, and ``keep_singletons`` is about those that the model found.
    """
    labels, scores = scored.labels, scored.scores
    document = labels.document
    # Answers since the scoring may have added mentions, and ruled out others.
    spans = sorted({*document.mentions, *(span for span in scores.spans if not labels.is_rejected(span))})
    if not spans:
        return document.with_clusters(())
    links = Targets.of(document).links(span_tensor(spans)).numpy()
    position = {span: index for index, span in enumerate(spans)}
    rows = [row for row, span in enumerate(scores.spans) if span in position]
    places = [position[scores.spans[row]] for row in rows]
    weights = np.eye(len(spans))
    weights[np.ix_(places, places)] = scores.antecedents.cpu().numpy()[np.ix_(rows, rows)]
    predicted = np.arange(len(spans)) + len(scores.spans)
    predicted[places] = scores.groups.cpu().numpy()[rows]

    groups = regroup(links, weights, predicted)
    likely = set(compress(scores.spans, (scores.mention_probabilities > 0.5).tolist())) if keep_singletons else set()
    clusters = clusters_of(spans, groups.tolist())
    return document.with_clusters(
        each for each in clusters if each[1:] or each[0] in labels.positions or each[0] in likely
    )


def with_sure_labels(scored: ScoredDocument, trust: float) -> Document:
    """The answers, plus the model's own decisions wherever its chance of being wrong is under ``trust``.

    Selection skips the easy cases, and a model that trains on the answers alone takes the hard ones for the rule.
    """
    partial, spans = scored.labels.partial, scored.scores.spans
    sure = scored.open_mentions & (scored.error_chances < trust) & (scored.outcomes[:, -1] < 0.5)
    groups, choices = scored.groups.tolist(), scored.choices.tolist()
    chosen = [(at, choices[at]) for at in sure.nonzero().squeeze(1).tolist()]
    links = tuple((spans[to], spans[at]) for at, to in chosen if to != at and groups[to] == groups[at])
    first = tuple(spans[at] for at, to in chosen if to == at == groups[at])
    mentions = tuple(sorted({*partial.mentions, *first, *(span for link in links for span in link)}))
    grown = replace(
        partial, mentions=mentions, links=partial.links + links, first_mentions=partial.first_mentions + first
    )
    return replace(scored.labels.document, partial=grown)


@dataclass
class Stability:
    """For how many rounds in a row the completed pool has hardly changed. Its fields are plain, for checkpoints."""

    rounds: int = 0
    latest: list[list[list[tuple[int, int]]]] = field(default_factory=list)

    def add(self, completed: Sequence[Document], least_f1: float) -> None:
        clusters = [[[(start, end) for start, end in each] for each in done.cluster_spans or ()] for done in completed]
        agrees = bool(self.latest) and report(total(zip(self.latest, clusters, strict=True)))["conll_f1"] >= least_f1
        self.rounds, self.latest = self.rounds + 1 if agrees else 0, clusters
