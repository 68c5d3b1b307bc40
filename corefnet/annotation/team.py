"""A session with people in it: who is where, and which documents each may be asked about."""

import threading
import time
from collections import defaultdict
from dataclasses import dataclass

from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.tasks import DocumentTask, Task
from corefnet.annotation.actions import Submission
from corefnet.annotation.project import Entry, Project
from corefnet.annotation.questions import Question, first_question
from corefnet.annotation.shortlist import Shortlist

SHORTLIST = 40
_AWAY_SECONDS = 600


@dataclass
class Presence:
    seen: float = 0.0
    reviews: bool = False
    #: The document that this person chose to read in order.
    reads: str | None = None


class Team:
    """Hold ``lock`` around every use. ``changed`` wakes the background work."""

    def __init__(self, project: Project, settings: ActiveSettings, shortlist: int = SHORTLIST) -> None:
        self.project, self.session = project, Session(project.pool, settings)
        self.session.round = len(project.good_trainings())
        self.session.begin_round()
        self.shortlist = Shortlist(self.session, shortlist)
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self._people: dict[str, Presence] = defaultdict(Presence)

    def _in_use(self) -> dict[str, str]:
        """The open document of each person who is present."""
        present = (author for author, person in self._people.items() if time.monotonic() - person.seen < _AWAY_SECONDS)
        return {author: name for author in present if (name := self.session.seats[author].document)}

    def next_to_score(self) -> str | None:
        # Under review, the model's guesses must not shift in the parts that have been checked.
        in_use = self._in_use()
        frozen = [name for author, name in in_use.items() if self._people[author].reviews]
        return self.shortlist.next_to_score(in_use.values(), frozen)

    def take_new_model(self) -> None:
        self.shortlist.renew(self._in_use().values())
        self.session.begin_round()
        self.changed.notify_all()

    def submit(self, submission: Submission) -> Entry:
        entry = self.project.submit(submission, self.session.record)
        self.changed.notify_all()
        return entry

    def visit(self, author: str, document: str | None, reviews: bool = False) -> None:
        person = self._people[author]
        if document:
            self.project.labels(document)
        if not reviews and person.reads != document:
            person.reads = document
            self.session.reseat(author, document)
        seat = self.session.seats[author]
        seat.begun = [task for task in seat.begun if person.reads in (None, task.document)]
        seat.document, person.reviews, person.seen = document or seat.document, reviews, time.monotonic()
        self.changed.notify_all()

    def task(self, author: str) -> Task | None:
        """Away from other people if possible, and in no other document than one that the person chose to read."""
        if task := self.session.current(author):
            return task
        if reads := self._people[author].reads:
            self.session.seats[author].waiting = [DocumentTask(reads)]
            return self.session.current(author)
        others = {name for other, name in self._in_use().items() if other != author}
        scored = [name for name in self.project.places if name in self.shortlist.scored]
        for among in dict.fromkeys((tuple(name for name in scored if name not in others), tuple(scored))):
            if task := self.session.next(author, among):
                return task
        for name in set(scored) - set(self._in_use().values()):
            self.shortlist.drop(name)
        return None

    def question(self, author: str) -> Question | None:
        """None if nothing can be asked yet, or any more."""
        question = first_question(self.session, author)
        return question if question or not self.task(author) else first_question(self.session, author)

    def is_waiting(self, author: str) -> bool:
        """Whether more scores may yet bring a question."""
        if reads := self._people[author].reads:
            return reads not in self.shortlist.scored and not self.project.labels(reads).document.is_annotated
        return self.next_to_score() is not None
