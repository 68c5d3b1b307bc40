"""The one active-learning loop. People and simulations differ only in who answers, and when."""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile

import torch

from corefnet.active.answers import Answer, AntecedentQuery, Logged, PairQuery, Query
from corefnet.active.assessment import Assessment, Prospect
from corefnet.active.completion import complete, with_sure_labels
from corefnet.active.cost import Totals, answer_count, totals
from corefnet.active.pool import Pool
from corefnet.active.selection import Visit
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import strategy_named
from corefnet.active.view import PoolView, Strategy
from corefnet.closure import UNKNOWN
from corefnet.document import Document

#: Whoever answers: one query may bring several answers.
Answerer = Callable[[Query], Sequence[Answer]]


class ActiveLoop:
    """Call `rescore` with a model's assessments, then `query` and `update` until it is time to retrain."""

    def __init__(
        self,
        documents: Sequence[Document] | Pool,
        settings: ActiveSettings,
        seed: int = 0,
        strategy: Strategy | None = None,
    ) -> None:
        self.pool = documents if isinstance(documents, Pool) else Pool(documents, settings.closure)
        self.settings, self.seed = settings, seed
        self.strategy = strategy or strategy_named(settings.strategy)
        #: The round that answers are logged under. 0 is the seed.
        self.round = 0
        self._prospects: dict[str, Prospect] = {}
        self._priced: tuple[list[Logged], int, Totals] | None = None

    def rescore(self, assessments: Mapping[str, Assessment]) -> None:
        for name, assessment in assessments.items():
            is_new = name not in self._prospects
            self._prospects[name] = (
                Prospect(assessment, self.pool.knowledge[name]) if is_new else self.prospect(name).rescored(assessment)
            )

    def forget(self, document: str) -> None:
        """Drop a document's scores. It is not asked about until it has new ones."""
        del self._prospects[document]

    def prospect(self, document: str) -> Prospect:
        prospect, knowledge = self._prospects[document], self.pool.knowledge[document]
        if prospect.knowledge is not knowledge:
            prospect = self._prospects[document] = Prospect(prospect.assessment, knowledge)
        return prospect

    def query(self, count: int = 1, among: Iterable[str] | None = None, visiting: str | None = None) -> list[Query]:
        """The best queries among the documents scored so far. They depend on the scores, the log and the seed alone.

        With several annotators, ``among`` narrows the documents, and ``visiting`` is the one that is open.
        """
        names = [document.id for document in self.pool.unfinished(among) if document.id in self._prospects]
        if not names:
            return []
        generator = torch.Generator().manual_seed(random.Random(f"{self.seed}/{len(self.pool.log)}").getrandbits(62))
        prospects = [self.prospect(name) for name in names]
        view = PoolView(prospects, self._visit(names, visiting), self.settings, generator, len(self.pool.log))
        return self.strategy(view, count)

    def _visit(self, names: list[str], visiting: str | None) -> Visit:
        paid = (entry.answer.document for entry in reversed(self.pool.log) if entry.round > 0)
        latest = next(paid, None)
        name = visiting or latest
        if name is None or name not in names:
            return Visit()
        return Visit(names.index(name), 1 + len(list(takewhile(name.__eq__, paid))) if name == latest else 0)

    def update(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            self.pool.add(answer, self.round)

    def is_open(self, query: Query) -> bool:
        """Whether the query is still worth asking, which an answer since `query` may have changed."""
        knowledge = self.pool.knowledge[query.document]
        if isinstance(query, PairQuery):
            return knowledge.relation(query.anaphor, query.antecedent) == UNKNOWN
        if isinstance(query, AntecedentQuery):
            return not knowledge.is_settled(query.mention)
        return not knowledge.document.is_annotated

    @property
    def totals(self) -> Totals:
        log = self.pool.log  # It only grows; a replay makes a new list.
        if self._priced is None or self._priced[0] is not log or self._priced[1] != len(log):
            self._priced = log, len(log), totals(log, self.settings.prices)
        return self._priced[2]

    def completed(self, keep_singletons: bool = True) -> list[Document]:
        """Every document, finished from its answers and the latest scores. Answers always win."""
        return [
            complete(self.prospect(name), keep_singletons)
            if name in self._prospects and not known.document.is_annotated
            else known.document
            for name, known in self.pool.knowledge.items()
        ]

    def training_documents(
        self, assess: Callable[[Document], Assessment], labelled: Sequence[Document] | None = None
    ) -> list[Document]:
        """The documents that have an answer, with what the answers imply and what the settings trust the model on."""
        settings = self.settings
        trust = settings.trust
        if trust is None:
            trust = float(settings.strategy in ("auto", "random_mention") and settings.mentions == "gold")
        return [
            with_sure_labels(Prospect(assess(document), self.pool.knowledge[document.id]), trust)
            if trust and not document.is_annotated
            else document
            for document in (self.pool.labelled() if labelled is None else labelled)
        ]

    @property
    def is_spent(self) -> bool:
        """Whether a limit of the settings has been reached."""
        settings, spent = self.settings, self.totals
        limits = (
            (settings.budget, spent.answers),
            (settings.budget_minutes, spent.minutes),
            (settings.rounds, self.round),
        )
        return any(limit is not None and used >= limit for limit, used in limits)

    def _allowance(self, size: int | None) -> tuple[float, float]:
        """The answers and the seconds that the round just begun may take."""
        settings, spent = self.settings, self.totals
        answers = math.inf if settings.budget is None else settings.budget - spent.answers
        minutes = math.inf if settings.budget_minutes is None else settings.budget_minutes - spent.minutes
        if size or settings.round_minutes is None:
            return min(
                answers, size or round(settings.round_size * settings.round_growth ** (self.round - 1))
            ), 60 * minutes
        # Measured from the start, so that a round which overshoots shortens the next, and all strategies retrain alike.
        due = sum(settings.round_minutes * settings.round_growth**earlier for earlier in range(self.round))
        return answers, 60 * min(minutes, max(due - spent.minutes, 1e-6))

    def ask_round(self, answerer: Answerer, size: int | None = None) -> bool:
        """Ask one round within the budget, of ``size`` answers if given. False if nothing was left to ask."""
        prices, before = self.settings.prices, len(self.pool.log)
        opened = {entry.answer.document for entry in self.pool.log[-1:] if entry.round}
        self.round += 1
        wanted, seconds = self._allowance(size)
        typical = max(prices.question + prices.correction / 2, 1.0)
        # Closure settles some of a batch on the way, so the batch is topped up until the round is full.
        while wanted > 0 and seconds > 0 and (queries := self.query(math.ceil(min(wanted, seconds / typical)))):
            for query in filter(self.is_open, queries):
                answers = answerer(query)
                self.update(answers)
                wanted -= max(sum(map(answer_count, answers)), 1)
                seconds -= sum(map(prices.seconds, answers)) + prices.document_change * (query.document not in opened)
                opened.add(query.document)
                if wanted <= 0 or seconds <= 0:
                    break
        if len(self.pool.log) == before:
            self.round -= 1
        return len(self.pool.log) > before
