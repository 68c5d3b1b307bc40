"""The one active-learning loop. People and simulations differ only in who answers, and when."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile

import torch

from corefnet.active.answers import Answer, PairQuery, Query
from corefnet.active.assessment import Assessment, Prospect
from corefnet.active.cost import Totals, answer_count, totals
from corefnet.active.pool import Pool
from corefnet.active.selection import Visit
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import PoolView, Strategy, strategy_named
from corefnet.closure import UNKNOWN
from corefnet.document import Document

#: Whoever answers: one query may bring several answers.
Answerer = Callable[[Query], Sequence[Answer]]


class ActiveLoop:
    """Call `rescore` with a model's assessments, then `query` and `update` until it is time to retrain."""

    def __init__(
        self, documents: Sequence[Document], settings: ActiveSettings, seed: int = 0, strategy: Strategy | None = None
    ) -> None:
        self.pool = Pool(documents, settings.closure)
        self.settings, self.seed = settings, seed
        self.strategy = strategy or strategy_named(settings.strategy)
        #: The round that answers are logged under. 0 is the seed.
        self.round = 0
        self._prospects: dict[str, Prospect] = {}

    def rescore(self, assessments: Mapping[str, Assessment]) -> None:
        self._prospects |= {
            name: Prospect(assessment, self.pool.knowledge[name]) for name, assessment in assessments.items()
        }

    def prospect(self, document: str) -> Prospect:
        prospect, knowledge = self._prospects[document], self.pool.knowledge[document]
        if prospect.knowledge is not knowledge:
            prospect = self._prospects[document] = Prospect(prospect.assessment, knowledge)
        return prospect

    def query(self, count: int = 1) -> list[Query]:
        """The best queries among the documents scored so far. They depend on the scores, the log and the seed alone."""
        names = [document.id for document in self.pool.unfinished() if document.id in self._prospects]
        if not names:
            return []
        generator = torch.Generator().manual_seed(random.Random(f"{self.seed}/{len(self.pool.log)}").getrandbits(62))
        return self.strategy(
            PoolView([self.prospect(name) for name in names], self._visit(names), self.settings, generator), count
        )

    def _visit(self, names: list[str]) -> Visit:
        paid = [entry.answer.document for entry in self.pool.log if entry.round > 0]
        if not paid or paid[-1] not in names:
            return Visit()
        return Visit(names.index(paid[-1]), len(list(takewhile(paid[-1].__eq__, reversed(paid)))))

    def update(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            self.pool.add(answer, self.round)

    def is_open(self, query: Query) -> bool:
        """Whether the query is still worth asking, which an answer since `query` may have changed."""
        knowledge = self.pool.knowledge[query.document]
        if isinstance(query, PairQuery):
            return knowledge.relation(query.anaphor, query.antecedent) == UNKNOWN
        return not knowledge.document.is_annotated

    @property
    def totals(self) -> Totals:
        return totals(self.pool.log, self.settings.prices)

    @property
    def is_spent(self) -> bool:
        """Whether a limit of the settings has been reached."""
        limits = ((self.settings.budget, self.totals.answers), (self.settings.rounds, self.round))
        return any(limit is not None and used >= limit for limit, used in limits)

    def ask_round(self, answerer: Answerer, size: int | None = None) -> bool:
        """Ask one round within the budget. False if nothing was left to ask."""
        wanted = size or self.settings.round_size
        if self.settings.budget is not None:
            wanted = min(wanted, self.settings.budget - self.totals.answers)
        before = len(self.pool.log)
        self.round += 1
        # Closure settles some of a batch on the way, so the batch is topped up until the round is full.
        while wanted > 0 and (queries := self.query(wanted)):
            for query in filter(self.is_open, queries):
                answers = answerer(query)
                self.update(answers)
                wanted -= max(sum(map(answer_count, answers)), 1)
        if len(self.pool.log) == before:
            self.round -= 1
        return len(self.pool.log) > before
