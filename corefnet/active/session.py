"""The one active-learning loop. People and simulations differ only in who answers, and when."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

import torch

from corefnet.active import events
from corefnet.active.completion import complete
from corefnet.active.cost import Totals, answer_count, totals
from corefnet.active.drafts import draft, next_passage
from corefnet.active.events import Event
from corefnet.active.pool import Pool
from corefnet.active.scores import DocumentScores, ScoredDocument
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import ScoredPool, Strategy, strategy_of
from corefnet.active.strategies.rules import Visit
from corefnet.active.tasks import CopiesTask, DocumentTask, EditTask, MentionTask, PairTask, PassageTask, Task
from corefnet.document import Document, Span
from corefnet.document.closure import UNKNOWN

#: Whoever answers: one task may bring several events.
Annotator = Callable[[Task], Sequence[Event]]


@dataclass
class Seat:
    """One author's place. Losing it loses no answer."""

    document: str | None = None
    #: The tasks in hand, the innermost last, and then those that wait.
    begun: list[Task] = field(default_factory=list)
    waiting: list[Task] = field(default_factory=list)
    #: Single questions in place of the editor.
    wants_questions: bool = False


class Session:
    """Give it scores with `rescore`. Then take tasks from `next` and `record` events until the round is over."""

    def __init__(
        self,
        documents: Sequence[Document] | Pool,
        settings: ActiveSettings,
        seed: int = 0,
        strategy: Strategy | None = None,
    ) -> None:
        self.pool = documents if isinstance(documents, Pool) else Pool(documents, settings.closure)
        self.settings, self.seed, self.strategy = settings, seed, strategy or strategy_of(settings)
        #: The round that events are logged under. 0 is the seed.
        self.round = 0
        self.seats: dict[str, Seat] = defaultdict(Seat)
        self._scored: dict[str, ScoredDocument] = {}
        self._answers_left, self._seconds_left, self._opened = 0.0, 0.0, set[str]()
        self._priced: tuple[object, int, Totals] | None = None
        for author in {event.author for _, event in self.pool.log}:
            self.reseat(author)

    def reseat(self, author: str, only: str | None = None) -> None:
        """Drop an author's tasks, but for what follows from their latest event, if that is in the ``only`` document."""
        self.seats[author] = Seat(wants_questions=self.seats[author].wants_questions)
        latest = next((event for round, event in reversed(self.pool.log) if round and event.author == author), None)
        if latest and only in (None, latest.document):
            self._follow_up(latest)

    def rescore(self, assessments: Mapping[str, DocumentScores]) -> None:
        for name, scores in assessments.items():
            earlier = self.scored(name)
            self._scored[name] = earlier.rescored(scores) if earlier else ScoredDocument(scores, self.pool.labels[name])

    def forget(self, document: str) -> None:
        """Drop a document's scores. It is not asked about until it has new ones."""
        del self._scored[document]

    def scored(self, document: str) -> ScoredDocument | None:
        scored, labels = self._scored.get(document), self.pool.labels[document]
        if scored and scored.labels is not labels:
            scored = self._scored[document] = ScoredDocument(scored.scores, labels)
        return scored

    def query(
        self, count: int = 1, among: Iterable[str] | None = None, visiting: str | None = None, questions: bool = False
    ) -> list[Task]:
        """The strategy's best tasks. They depend on the scores, the log and the seed alone.

        With several annotators, ``among`` narrows the documents, and ``visiting`` is the one that is open.
        """
        unfinished = (self.scored(document.id) for document in self.pool.unfinished(among))
        scored = [each for each in unfinished if each and not each.labels.is_put_off]
        if not scored:
            return []
        generator = torch.Generator().manual_seed(random.Random(f"{self.seed}/{len(self.pool.log)}").getrandbits(62))
        visit = self._visit([each.document for each in scored], visiting)
        settings = replace(self.settings, editor=False) if questions else self.settings
        return self.strategy(ScoredPool(scored, visit, settings, generator, len(self.pool.log)), count)

    def _visit(self, names: list[str], visiting: str | None) -> Visit:
        paid = (event.document for round, event in reversed(self.pool.log) if round)
        latest = next(paid, None)
        name = visiting or latest
        if name is None or name not in names:
            return Visit()
        return Visit(names.index(name), 1 + len(list(takewhile(name.__eq__, paid))) if name == latest else 0)

    def next(self, author: str = "", among: Iterable[str] | None = None) -> Task | None:
        """An author's task, the same one until it is answered. None if nothing can be asked yet, or any more."""
        seat = self.seats[author]
        if task := self.current(author):
            return task
        typical = max(self.settings.prices.question + self.settings.prices.correction / 2, 1.0)
        # People go on answering while the model learns.
        wanted = (
            self.settings.round_size if self.is_round_over else min(self._answers_left, self._seconds_left / typical)
        )
        seat.waiting = self._arranged(
            self.query(math.ceil(wanted), among, seat.document, seat.wants_questions), seat.document
        )
        return self.current(author)

    def current(self, author: str) -> Task | None:
        """The first of an author's tasks that is still open, without asking the strategy for more."""
        seat = self.seats[author]
        while seat.begun or seat.waiting:
            seat.begun = seat.begun or [seat.waiting.pop(0)]
            if not self.is_open(task := seat.begun[-1]):
                seat.begun.pop()
            elif isinstance(task, DocumentTask) and self.uses_editor(author):
                passage = next_passage(self.pool.labels[task.document], self.settings.passage_tokens)
                seat.begun.append(EditTask(task.document, passage))
            else:
                seat.document = task.document
                return self._refreshed(task)
        return None

    def uses_editor(self, author: str) -> bool:
        return (self.settings.editor or not self.strategy.assists) and not self.seats[author].wants_questions

    def _arranged(self, tasks: list[Task], visiting: str | None) -> list[Task]:
        order = list(dict.fromkeys([visiting, *(task.document for task in tasks)]))
        return sorted(tasks, key=lambda task: order.index(task.document))

    def _refreshed(self, task: Task) -> Task:
        scored = self.scored(task.document)
        if isinstance(task, EditTask):
            marking = self.pool.labels[task.document].marking
            new = None if marking.passage else self.draft(task.document, task.passage)
            return EditTask(task.document, marking.passage or task.passage, marking, new)
        return (
            replace(task, proposal=scored.proposal(task.mention)) if scored and isinstance(task, MentionTask) else task
        )

    def draft(self, document: str, passage: Span) -> events.Draft | None:
        """None while the document has no scores."""
        if not self.strategy.assists:
            return events.Draft(document, passage, suggests=False)
        scored = self.scored(document)
        return draft(scored, passage, self.settings.suggestions) if scored else None

    def is_open(self, query: Task) -> bool:
        """Whether a task is still worth doing, which an answer since it was chosen may have changed."""
        labels = self.pool.labels[query.document]
        if labels.is_put_off and isinstance(query, EditTask | DocumentTask):
            return False
        if isinstance(query, PairTask):
            return query.anaphor not in labels.disputed and labels.relation(query.anaphor, query.antecedent) == UNKNOWN
        if isinstance(query, MentionTask):
            return not labels.is_settled(query.mention)
        if isinstance(query, EditTask):
            return labels.marking.read == query.passage.start
        if isinstance(query, CopiesTask):
            return not any(span in labels.positions or labels.is_rejected(span) for span in query.spans)
        return not labels.document.is_annotated

    def record(self, answers: Iterable[Event]) -> None:
        prices = self.settings.prices
        for event in answers:
            self.pool.add(event, self.round)
            self._answers_left -= answer_count(event)
            self._seconds_left -= prices.seconds(event) + prices.document_change * (event.document not in self._opened)
            self._opened.add(event.document)
            if self.round and not isinstance(event, events.SecondReading):
                self._follow_up(event)

    def _follow_up(self, event: Event) -> None:
        """A mention that was just added or moved needs its antecedent, and an undone answer is asked again."""
        seat, name = self.seats[event.author], event.document
        seat.document = name
        match event, self.pool.log[event.entry - 1].answer if isinstance(event, events.Undo) else None:
            case events.Draft() | events.Edit() | events.Merge(), _ if not seat.begun:
                passage = self.pool.labels[name].edited.passage
                seat.begun = [EditTask(name, passage)] if passage and self.uses_editor(event.author) else []
            case events.Confirm(), _ if self.strategy.kinds == {"document"} and DocumentTask not in map(
                type, seat.begun
            ):
                seat.begun = [DocumentTask(name)]  # A document that was begun is finished, after a restart too.
            case events.PassageAnswer(), _:
                seat.begun = [task for task in seat.begun if not isinstance(task, PassageTask)]
            case ((events.MentionAnswer(mention=span, valid=True) | events.BoundaryAnswer(to=span)), _):
                seat.begun.append(MentionTask(name, span, None))
            case _, events.MentionAnswer(mention=span, valid=True):
                seat.begun = [task for task in seat.begun if task != MentionTask(name, span, None)]
            case _, events.PassageAnswer(passage=passage):
                seat.begun = [PassageTask(name, passage, {})]
            case _, events.PairAnswer(anaphor=anaphor, antecedent=antecedent):
                seat.begun.append(PairTask(name, anaphor, antecedent))
            case _, events.Confirm(passage=passage):
                seat.begun += [EditTask(name, passage)] * self.uses_editor(event.author)
            case _, events.Skip(mention=span) if span == self.pool.labels[name].edited.passage:
                seat.begun += [EditTask(name, span)] * self.uses_editor(event.author)
            case _, undone if mention := getattr(undone, "mention", None):
                seat.begun.append(MentionTask(name, mention, None))

    @property
    def trust(self) -> float:
        """Training takes the model's own decisions too, where their chance of being wrong is under this."""
        declared = getattr(self.strategy, "trust", 0.0) if self.settings.mentions == "gold" else 0.0
        return declared if self.settings.trust is None else self.settings.trust

    @property
    def totals(self) -> Totals:
        log = self.pool.log  # It only grows; a replay makes a new list.
        if self._priced is None or self._priced[0] is not log or self._priced[1] != len(log):
            self._priced = log, len(log), totals(log, self.settings.prices)
        return self._priced[2]

    @property
    def is_spent(self) -> bool:
        """Whether a limit of the settings has been reached, so that it is time to stop."""
        settings, spent = self.settings, self.totals
        limits = (
            (settings.budget, spent.answers),
            (settings.budget_minutes, spent.minutes),
            (settings.rounds, self.round),
        )
        return any(limit is not None and used >= limit for limit, used in limits)

    @property
    def is_round_over(self) -> bool:
        """Whether the round has had its answers or its minutes, so that it is time to learn."""
        return min(self._answers_left, self._seconds_left) <= 0

    def begin_round(self, size: int | None = None) -> None:
        """There is a new model. The round may take ``size`` answers if given, and never more than the budget."""
        settings, spent = self.settings, self.totals
        answers = math.inf if settings.budget is None else settings.budget - spent.answers
        minutes = math.inf if settings.budget_minutes is None else settings.budget_minutes - spent.minutes
        if size or settings.round_minutes is None:
            answers = min(answers, size or round(settings.round_size * settings.round_growth**self.round))
        else:
            # Measured from the start, so that an overshoot shortens the next round, and all strategies learn alike.
            due = sum(settings.round_minutes * settings.round_growth**earlier for earlier in range(self.round + 1))
            minutes = min(minutes, max(due - spent.minutes, 1e-6))
        self.round, self._answers_left, self._seconds_left = self.round + 1, answers, 60 * minutes
        self._opened = {event.document for round, event in self.pool.log[-1:] if round}
        for seat in self.seats.values():
            seat.waiting = []

    def ask_round(self, answerer: Annotator, size: int | None = None) -> bool:
        """Put one round of tasks to an annotator who answers at once. False if nothing was left to ask."""
        before = len(self.pool.log)
        self.begin_round(size)
        while not self.is_round_over and (task := self.next()):
            self.seats[""].begun.pop()
            answers = answerer(task)
            self.record(answers)
            self._answers_left -= not any(map(answer_count, answers))  # So that a round of silence ends too.
        self.round -= len(self.pool.log) == before
        return len(self.pool.log) > before

    def completed(self, keep_singletons: bool = True) -> list[Document]:
        """Every document, finished from its answers and the latest scores. Answers always win."""
        return [
            complete(scored, keep_singletons)
            if not each.document.is_annotated and (scored := self.scored(name))
            else each.document
            for name, each in self.pool.labels.items()
        ]
