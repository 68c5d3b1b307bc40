"""Strategies by name: each turns a view of the pool into the next queries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import torch
from torch import Tensor

from corefnet.active import selection
from corefnet.active.answers import DocumentQuery, PairQuery, Query
from corefnet.active.assessment import Prospect
from corefnet.active.settings import ActiveSettings
from corefnet.settings import unknown_choice


@dataclass
class PoolView:
    """All that a strategy may look at: scores and answers so far, and no gold label."""

    prospects: Sequence[Prospect]
    visit: selection.Visit
    settings: ActiveSettings
    generator: torch.Generator

    @cached_property
    def distances(self) -> Tensor:
        return torch.cat([prospect.open_distances for prospect in self.prospects])

    @cached_property
    def documents(self) -> Tensor:
        sizes = [len(prospect.open_pairs) for prospect in self.prospects]
        return torch.repeat_interleave(torch.tensor(sizes, device=self.distances.device), output_size=sum(sizes))

    def pair_queries(self, chosen: Tensor) -> list[Query]:
        pairs = torch.cat([prospect.open_pairs for prospect in self.prospects])[chosen].tolist()
        queries: list[Query] = []
        for number, (anaphor, antecedent) in zip(self.documents[chosen].tolist(), pairs, strict=True):
            prospect = self.prospects[number]
            spans = prospect.assessment.spans
            queries.append(PairQuery(prospect.document, spans[anaphor], spans[antecedent]))
        return queries


#: Returns queries for about ``count`` answers, best first, or none if nothing is left to ask.
Strategy = Callable[[PoolView, int], list[Query]]


def _random(view: PoolView, count: int) -> list[Query]:
    return view.pair_queries(selection.random(view.distances, count, view.generator))


def _uncertainty(view: PoolView, count: int) -> list[Query]:
    return view.pair_queries(selection.uncertainty(view.distances, count))


def _inertial(view: PoolView, count: int) -> list[Query]:
    band, cap = view.settings.inertial_band, view.settings.visit_cap
    return view.pair_queries(selection.inertial(view.distances, view.documents, count, view.visit, band, cap))


def whole_document(prospect: Prospect) -> DocumentQuery:
    return DocumentQuery(prospect.document, prospect.proposals, int(prospect.assessment.instances.sum()))


def _documents(rule: str, view: PoolView, count: int) -> list[Query]:
    queries: list[Query] = []
    for number in selection.rank_documents(
        rule, view.distances, view.documents, view.settings.narrow_band, view.generator
    ).tolist():
        query = whole_document(view.prospects[number])
        queries.append(query)
        count -= query.pairs
        if count <= 0:
            break
    return queries


STRATEGIES: dict[str, Strategy] = {
    "random": _random,
    "uncertainty": _uncertainty,
    "inertial": _inertial,
    **{rule: partial(_documents, rule) for rule in selection.DOCUMENT_RULES},
}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise unknown_choice("strategy", name, STRATEGIES)
    return STRATEGIES[name]
