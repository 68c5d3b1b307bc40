"""Strategies by name: each turns a view of the pool into the next queries."""

from collections.abc import Iterable, Sequence
from functools import partial

from corefnet.active import questions, selection
from corefnet.active.answers import DocumentQuery, Query
from corefnet.active.assessment import Prospect
from corefnet.active.view import PoolView, Strategy
from corefnet.settings import unknown_choice


def _random(view: PoolView, count: int) -> list[Query]:
    return view.pair_queries(selection.random(view.distances, count, view.generator))


def _uncertainty(view: PoolView, count: int) -> list[Query]:
    return view.pair_queries(selection.uncertainty(view.distances, count))


def _inertial(view: PoolView, count: int) -> list[Query]:
    band, cap = view.settings.inertial_band, view.settings.visit_cap
    return view.pair_queries(selection.inertial(view.distances, view.documents, count, view.visit, band, cap))


def _whole_documents(ranked: Iterable[Prospect], count: int) -> list[Query]:
    queries: list[Query] = []
    for prospect in ranked:
        pairs = int(prospect.assessment.instances.sum())
        queries.append(DocumentQuery(prospect.document, prospect.proposals, pairs))
        count -= pairs
        if count <= 0:
            break
    return queries


def _documents(rule: str, view: PoolView, count: int) -> list[Query]:
    ranked = selection.rank_documents(rule, view.distances, view.documents, view.settings.narrow_band, view.generator)
    return _whole_documents((view.prospects[number] for number in ranked.tolist()), count)


def documents_in_order(names: Sequence[str]) -> Strategy:
    """Whole documents, in a fixed order."""

    def strategy(view: PoolView, count: int) -> list[Query]:
        unfinished = {prospect.document: prospect for prospect in view.prospects}
        return _whole_documents((unfinished[name] for name in names if name in unfinished), count)

    return strategy


STRATEGIES: dict[str, Strategy] = {
    "random": _random,
    "uncertainty": _uncertainty,
    "inertial": _inertial,
    **{rule: partial(_documents, rule) for rule in selection.DOCUMENT_RULES},
    "random_mention": questions.random_mention,
    "entropy": questions.entropy,
    "passage": questions.passage,
    "cost_aware": questions.cost_aware,
    "auto": questions.auto,
}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise unknown_choice("strategy", name, STRATEGIES)
    return STRATEGIES[name]
