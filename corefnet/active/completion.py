"""The "diluted" gold standard: documents finished from their answers and a model's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from corefnet.active.assessment import Prospect
from corefnet.active.regrouping import regroup
from corefnet.document import Document
from corefnet.metrics.counts import report, total
from corefnet.model.decoding import clusters_of
from corefnet.model.targets import Targets, span_tensor


def complete(prospect: Prospect, keep_singletons: bool = True) -> Document:
    """Every answer holds in the result. Where answers are silent, the model decides.

    So a known mention stays even if it is alone, and ``keep_singletons`` is about those that the model found.
    """
    knowledge, assessment = prospect.knowledge, prospect.assessment
    document = knowledge.document
    # Answers since the scoring may have added mentions, and ruled out others.
    spans = sorted({*document.mentions, *(span for span in assessment.spans if not knowledge.is_rejected(span))})
    if not spans:
        return document.with_clusters(())
    labels = Targets.of(document).links(span_tensor(spans)).numpy()
    position = {span: index for index, span in enumerate(spans)}
    rows = [row for row, span in enumerate(assessment.spans) if span in position]
    places = [position[assessment.spans[row]] for row in rows]
    weights = np.eye(len(spans))
    weights[np.ix_(places, places)] = assessment.antecedents.cpu().numpy()[np.ix_(rows, rows)]
    predicted = np.arange(len(spans)) + len(assessment.spans)
    predicted[places] = assessment.groups.cpu().numpy()[rows]

    groups = regroup(labels, weights, predicted)
    likely = {
        span
        for span, chance in zip(assessment.spans, assessment.mention_probabilities.tolist(), strict=True)
        if chance > 0.5
    }
    return document.with_clusters(
        each
        for each in clusters_of(spans, groups.tolist())
        if len(each) > 1 or each[0] in knowledge.positions or (keep_singletons and each[0] in likely)
    )


def with_sure_labels(prospect: Prospect, trust: float) -> Document:
    """The answers, plus the model's own decisions wherever its chance of being wrong is under ``trust``.

    Selection skips the easy cases, and a model that trains on the answers alone takes the hard ones for the rule.
    """
    labels, spans = prospect.knowledge.labels, prospect.assessment.spans
    sure = prospect.open_mentions & (prospect.error_chances < trust) & (prospect.outcomes[:, -1] < 0.5)
    groups, choices = prospect.groups.tolist(), prospect.choices.tolist()
    chosen = [(at, choices[at]) for at in sure.nonzero().squeeze(1).tolist()]
    links = tuple((spans[to], spans[at]) for at, to in chosen if to != at and groups[to] == groups[at])
    first = tuple(spans[at] for at, to in chosen if to == at == groups[at])
    mentions = tuple(sorted({*labels.mentions, *first, *(span for link in links for span in link)}))
    grown = replace(labels, mentions=mentions, links=labels.links + links, first_mentions=labels.first_mentions + first)
    return replace(prospect.knowledge.document, partial=grown)


@dataclass
class Stability:
    """For how many rounds in a row the completed pool has hardly changed. Its fields are plain, for checkpoints."""

    rounds: int = 0
    latest: list[list[list[tuple[int, int]]]] = field(default_factory=list)

    def add(self, completed: Sequence[Document], least_f1: float) -> None:
        clusters = [
            [[(start, end) for start, end in cluster] for cluster in each.cluster_spans or ()] for each in completed
        ]
        agrees = bool(self.latest) and report(total(zip(self.latest, clusters, strict=True)))["conll_f1"] >= least_f1
        self.rounds, self.latest = self.rounds + 1 if agrees else 0, clusters
