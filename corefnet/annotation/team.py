"""A session with people in it: who is where, and which documents each may be asked about."""

import threading
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass

from corefnet.active.drafts import next_passage
from corefnet.active.events import Draft, to_plain
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.tasks import CopiesTask, DocumentTask, EditTask, Task
from corefnet.annotation import second
from corefnet.annotation.actions import Submission, parse_action
from corefnet.annotation.project import Entry, Project
from corefnet.annotation.questions import Question, first_question
from corefnet.annotation.shortlist import Shortlist
from corefnet.document import Span

SHORTLIST = 40
_AWAY_SECONDS = 600


@dataclass
class Presence:
    seen: float = 0.0
    reviews: bool = False
    #: The document that this person chose to read in order.
    reads: str | None = None
    #: The confirmation whose passage this person is reading a second time.
    checks: int | None = None


class Team:
    """Hold ``lock`` around every use. ``changed`` wakes the background work."""

    def __init__(
        self, project: Project, settings: ActiveSettings, shortlist: int = SHORTLIST, double_share: float = 0.0
    ) -> None:
        self.double_share = double_share
        self.project, self.session = project, Session(project.pool, settings)
        self.session.round = len(project.good_trainings())
        self.session.begin_round()
        self.shortlist = Shortlist(self.session, shortlist)
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self._people: dict[str, Presence] = defaultdict(Presence)

    def _present(self) -> list[str]:
        return [author for author, person in self._people.items() if time.monotonic() - person.seen < _AWAY_SECONDS]

    def _in_use(self) -> dict[str, str]:
        """The open document of each person who is present."""
        return {author: name for author in self._present() if (name := self.session.seats[author].document)}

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

    def visit(self, author: str, document: str | None, reviews: bool = False, editor: bool = False) -> None:
        person, seat = self._people[author], self.session.seats[author]
        if not reviews and seat.wants_questions == editor:
            seat.wants_questions = not editor
            self.session.reseat(author, document)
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
        seat = self.session.seats[author]
        others = {name for other, name in self._in_use().items() if other != author}
        seat.waiting = [task for task in seat.waiting if task.document not in others]
        if task := self.session.current(author):
            return task
        if reads := self._people[author].reads:
            seat.waiting = [DocumentTask(reads)]
            return self.session.current(author)
        scored = [name for name in self.project.places if name in self.shortlist.scored]
        if task := self.session.next(author, [name for name in scored if name not in others]):
            return task
        for name in set(scored) - set(self._in_use().values()):
            self.shortlist.drop(name)
        # Questions can be shared out within a document once no other is left. A passage cannot.
        is_last = others and not self.session.uses_editor(author) and not self.next_to_score()
        return self.session.next(author, others) if is_last else None

    def editor_task(self, author: str) -> EditTask | CopiesTask | Question | None:
        while task := self.task(author):
            if isinstance(task, EditTask) and task.draft:
                self._log(author, task.draft)
            if isinstance(task, EditTask | CopiesTask):
                return task
            if question := first_question(self.session, author):
                return question
        return None

    def open_passage(self, author: str, document: str, whole: bool = False) -> None:
        """Log the model's reading of the next passage, or of all the rest, unless that is on the screen already."""
        labels = self.project.labels(document)
        marking, size = labels.marking, len(labels.document.tokens)
        if marking.shown == size or (marking.passage and not whole):
            return
        passage = Span(marking.read, size) if whole else next_passage(labels, self.session.settings.passage_tokens)
        if draft := self.session.draft(document, passage):
            self._log(author, draft)

    def _log(self, author: str, draft: Draft) -> None:
        action = parse_action({name: value for name, value in to_plain(draft).items() if name != "document"})
        key, revision = uuid.uuid4().hex, self.project.revision(draft.document)
        self.submit(Submission(key=key, author=author, document=draft.document, revision=revision, action=action))

    def second_reading(self, author: str) -> second.Doubled | None:
        """One that is due for this person, between two passages of their own, and that nobody else has in hand."""
        person, open_one = self._people[author], self.session.seats[author].document
        if not self.double_share:
            return None
        taken = {self._people[other].checks for other in self._present() if other != author}
        doubled = second.due_for(self.project, author, self.double_share, taken)
        is_busy = open_one and self.project.labels(open_one).edited.passage and not (doubled and doubled.second)
        person.checks = doubled.first.number if doubled and (not is_busy or person.checks) else None
        return doubled if person.checks else None

    def question(self, author: str) -> Question | None:
        """None if nothing can be asked yet, or any more."""
        question = first_question(self.session, author)
        return question if question or not self.task(author) else first_question(self.session, author)

    def is_waiting(self, author: str) -> bool:
        """Whether more scores may yet bring a question."""
        if reads := self._people[author].reads:
            return reads not in self.shortlist.scored and not self.project.labels(reads).document.is_annotated
        return self.next_to_score() is not None
