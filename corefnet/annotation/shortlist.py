"""The documents that have scores at any one time. A few dozen keep the page quick, however large the project."""

import random
from collections import deque
from collections.abc import Collection
from itertools import islice

from corefnet.active.scores import DocumentScores
from corefnet.active.session import Session

#: What scores rest on: the number of the model, and of the times that the document's labels were taken back.
Stamp = tuple[int, int]


class Shortlist:
    def __init__(self, session: Session, size: int) -> None:
        self.session, self.size, self.version = session, size, 0
        #: The scored documents, oldest first.
        self.scored: dict[str, Stamp] = {}
        self._waiting: deque[str] = deque()
        self._met = 0
        self._retractions = session.pool.retractions.copy()

    def stamp(self, document: str) -> Stamp:
        return self.version, self.session.pool.retractions[document]

    def _is_open(self, document: str) -> bool:
        return not self.session.pool.labels[document].document.is_annotated

    def _needs_scores(self, document: str) -> bool:
        scored = self.session.scored(document)
        if scored is None or self.scored[document] != self.stamp(document):
            return self._is_open(document)
        return not scored.labels.positions.keys() <= set(scored.scores.spans)

    def _newcomer(self) -> str | None:
        pool = self.session.pool
        new = list(islice(pool.labels, self._met, None))
        self._waiting.extendleft(random.Random(self._met).sample(new, len(new)))
        self._waiting.extend(pool.retractions - self._retractions)  # They may have questions again.
        self._met, self._retractions = len(pool.labels), pool.retractions.copy()
        while self._waiting and (self._waiting[0] in self.scored or not self._is_open(self._waiting[0])):
            self._waiting.popleft()
        return self._waiting[0] if self._waiting and len(self.scored) < self.size else None

    def next_to_score(self, in_use: Collection[str], frozen: Collection[str]) -> str | None:
        """First what people are looking at. ``frozen`` documents keep the scores that they have."""
        for name in [name for name in self.scored if not self._is_open(name)]:
            self.drop(name)
        due = (name for name in (*in_use, *self.scored) if not (name in frozen and name in self.scored))
        return next(filter(self._needs_scores, due), None) or self._newcomer()

    def add(self, document: str, stamp: Stamp, scores: DocumentScores) -> None:
        """``stamp`` is the one from before the scoring, so that whatever has happened since still outdates them."""
        self.session.rescore({document: scores})
        self.scored[document] = stamp
        asks = not self.session.settings.editor or any(seat.wants_questions for seat in self.session.seats.values())
        if asks and (scored := self.session.scored(document)):
            _ = scored.proposals, scored.open_mentions, scored.error_chances  # Now, and not while a person waits.

    def drop(self, document: str) -> None:
        del self.scored[document]
        self.session.forget(document)

    def postpone(self, document: str) -> None:
        if document in self.scored:
            self.drop(document)
        elif document in self._waiting:
            self._waiting.remove(document)
        self._waiting.append(document)

    def renew(self, in_use: Collection[str]) -> None:
        """There is a new model. The oldest quarter makes room, so that every document gets its turn."""
        self.version += 1
        for name in [name for name in self.scored if name not in in_use][: min(self.size // 4 + 1, len(self._waiting))]:
            self.postpone(name)
