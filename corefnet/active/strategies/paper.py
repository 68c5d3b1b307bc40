"""The pair and document strategies of Miller, Dligach and Savova (2012)."""

from collections.abc import Iterable, Sequence

from corefnet.active.scores import ScoredDocument
from corefnet.active.strategies import rules
from corefnet.active.strategies.base import ScoredPool, Strategy, gives
from corefnet.active.tasks import DocumentTask, Task


@gives("pair")
def random(pool: ScoredPool, count: int) -> list[Task]:
    return pool.pair_tasks(rules.random(pool.distances, count, pool.generator))


@gives("pair")
def uncertainty(pool: ScoredPool, count: int) -> list[Task]:
    return pool.pair_tasks(rules.uncertainty(pool.distances, count))


@gives("pair")
def inertial(pool: ScoredPool, count: int) -> list[Task]:
    band, cap = pool.settings.inertial_band, pool.settings.visit_cap
    return pool.pair_tasks(rules.inertial(pool.distances, pool.documents, count, pool.visit, band, cap))


def _whole_documents(ranked: Iterable[ScoredDocument], count: int) -> list[Task]:
    tasks: list[Task] = []
    for scored in ranked:
        pairs = int(scored.scores.instances.sum())
        tasks.append(DocumentTask(scored.document, scored.proposals, pairs))
        count -= pairs
        if count <= 0:
            break
    return tasks


def documents_by(rule: str) -> Strategy:
    @gives("document")
    def strategy(pool: ScoredPool, count: int) -> list[Task]:
        ranked = rules.rank_documents(rule, pool.distances, pool.documents, pool.settings.narrow_band, pool.generator)
        return _whole_documents((pool.scored[number] for number in ranked.tolist()), count)

    return strategy


def documents_in_order(names: Sequence[str]) -> Strategy:
    @gives("document")
    def strategy(pool: ScoredPool, count: int) -> list[Task]:
        unfinished = {scored.document: scored for scored in pool.scored}
        return _whole_documents((unfinished[name] for name in names if name in unfinished), count)

    return strategy
