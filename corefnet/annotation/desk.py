"""Who is asked what next. The loop chooses; this walks each person through its choices one mention at a time."""

import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from corefnet.active import questions
from corefnet.active.answers import AntecedentQuery, DocumentQuery, PairQuery, PassageQuery, Query
from corefnet.active.loop import ActiveLoop
from corefnet.active.settings import ActiveSettings
from corefnet.annotation.actions import Boundary, Mention, Passage, Reopen, Submission, Undo
from corefnet.annotation.project import Entry, Project
from corefnet.annotation.shortlist import Shortlist
from corefnet.document import Span

SHORTLIST = 40
_AWAY_SECONDS = 600


class Question(NamedTuple):
    document: str
    kind: Literal["antecedent", "pair", "passage"]
    mention: Span | None = None
    other: Span | None = None
    #: The stretch being read, if any.
    passage: Span | None = None


@dataclass
class Seat:
    """One person's place. Losing it loses no answer."""

    document: str | None = None
    reviews: bool = False
    #: The document that this person chose to read in order.
    reads: str | None = None
    queries: list[Query] = field(default_factory=list)
    seen: float = 0.0


class Desk:
    """Hold ``lock`` around every use. ``changed`` wakes the background work."""

    def __init__(self, project: Project, settings: ActiveSettings, shortlist: int = SHORTLIST) -> None:
        self.project, self.settings = project, settings
        self.loop = ActiveLoop(project.pool, settings)
        self.shortlist = Shortlist(self.loop, shortlist)
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self._seats: dict[str, Seat] = defaultdict(Seat)

    def _present(self) -> list[Seat]:
        return [seat for seat in self._seats.values() if time.monotonic() - seat.seen < _AWAY_SECONDS]

    def _in_use(self) -> list[str]:
        return [seat.document for seat in self._present() if seat.document]

    def next_to_score(self) -> str | None:
        # Under review, the model's guesses must not shift in the parts that have been checked.
        frozen = [seat.document for seat in self._present() if seat.document and seat.reviews]
        return self.shortlist.next_to_score(self._in_use(), frozen)

    def take_new_model(self) -> None:
        self.shortlist.renew(self._in_use())
        for seat in self._seats.values():
            del seat.queries[1:]
        self.changed.notify_all()

    def submit(self, submission: Submission) -> Entry:
        entry = self.project.submit(submission)
        seat, action = self._seats[entry.author], entry.action
        if isinstance(action, Undo | Reopen):
            self.shortlist.recall(entry.document)
        if isinstance(action, Undo) and isinstance(undone := self.project.by_number[action.entry].action, Passage):
            seat.queries = [PassageQuery(entry.document, undone.spans[0], {})]
        elif isinstance(action, Passage):
            seat.queries = [query for query in seat.queries if not isinstance(query, PassageQuery)]
        self.changed.notify_all()
        return entry

    def _sit(self, author: str, document: str | None, reviews: bool = False) -> Seat:
        seat = self._seats[author]
        seat.document, seat.reviews, seat.seen = document or seat.document, reviews, time.monotonic()
        self.changed.notify_all()
        return seat

    def review(self, author: str, document: str) -> None:
        self.project.knowledge(document)
        self._sit(author, document, reviews=True)

    def question(self, author: str, reads: str | None = None) -> Question | None:
        """None if nothing can be asked yet, or any more. ``reads`` asks about one document only, in order."""
        if reads:
            self.project.knowledge(reads)
        latest = self.project.latest.get(author)
        seat = self._sit(author, reads or self._seats[author].document or (latest.document if latest else None))
        if seat.reads != reads:
            seat.reads, seat.queries = reads, []
        question = self._follow_up(latest, seat) or self._next_of(seat)
        if question is None and not self._awaits_scores(seat):
            seat.queries = self._reading(reads) if reads else self._choose(seat)
            question = self._next_of(seat)
        if question:
            seat.document = question.document
        return question

    def is_waiting(self, author: str) -> bool:
        """Whether more scores may yet bring a question."""
        seat = self._seats[author]
        return self._awaits_scores(seat) if seat.reads else self.next_to_score() is not None

    def _awaits_scores(self, seat: Seat) -> bool:
        name = seat.reads
        return bool(
            name and name not in self.shortlist.scored and not self.project.knowledge(name).document.is_annotated
        )

    def _follow_up(self, latest: Entry | None, seat: Seat) -> Question | None:
        """A mention that was just added or moved needs its antecedent, and an undone answer is asked again."""
        if latest is None or seat.reads not in (None, latest.document):
            return None
        action, known = latest.action, self.project.knowledge(latest.document)
        if isinstance(action, Undo):
            undone = self.project.by_number[action.entry].action
            was_added = isinstance(undone, Mention) and undone.valid
            spans = [] if was_added or undone.kind not in ("link", "mention", "boundary", "skip") else undone.spans[:1]
        else:
            spans = action.spans[-1:] if isinstance(action, Mention | Boundary) else []
        if not spans or known.document.is_annotated or known.is_settled(spans[0]):
            return None
        reading = next((query for query in seat.queries[:1] if isinstance(query, PassageQuery)), None)
        passage = reading.passage if reading and reading.document == latest.document else None
        return Question(latest.document, "antecedent", spans[0], passage=passage)

    def _reading(self, document: str) -> list[Query]:
        prospect = self.shortlist.prospect(document)
        if prospect is None or prospect.knowledge.document.is_annotated:
            return []
        return [query for _, query in islice(questions.passages(prospect, self.settings.passage_mentions), 1)]

    def _choose(self, seat: Seat) -> list[Query]:
        """A round of the strategy's queries, document by document, away from other people if possible."""
        others = {other.document for other in self._present() if other is not seat}
        scored = list(self.shortlist.scored)
        for among in dict.fromkeys((tuple(name for name in scored if name not in others), tuple(scored))):
            if queries := self.loop.query(self.settings.round_size, among, seat.document):
                order = list(dict.fromkeys([seat.document, *(query.document for query in queries)]))
                return sorted(queries, key=lambda query: order.index(query.document))
        for name in set(scored) - set(self._in_use()):
            self.shortlist.drop(name)
        return []

    def _next_of(self, seat: Seat) -> Question | None:
        while seat.queries:
            query = seat.queries[0]
            if question := self._asking(query):
                return question
            del seat.queries[0]
            if isinstance(query, DocumentQuery) and (reading := self._reading(query.document)):
                seat.queries[:0] = [*reading, query]
                if not self._asking(reading[0]):
                    del seat.queries[:2]
        return None

    def _asking(self, query: Query) -> Question | None:
        """The query as it stands now, since answers may have settled it, or part of it."""
        name, known = query.document, self.project.knowledge(query.document)
        if known.document.is_annotated or not self.loop.is_open(query):
            return None
        match query:
            case AntecedentQuery():
                return Question(name, "antecedent", query.mention)
            case PairQuery() if query.anaphor not in known.disputed:
                return Question(name, "pair", query.anaphor, query.antecedent)
            case PassageQuery():
                inside = filter(query.passage.contains, sorted({*query.proposals, *known.positions}))
                if mention := next((span for span in inside if not known.is_settled(span)), None):
                    return Question(name, "antecedent", mention, passage=query.passage)
                if not known.document.knows_all_mentions:
                    return Question(name, "passage", passage=query.passage)
        return None
