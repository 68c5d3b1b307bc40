"""The documents that have scores at any one time. A few dozen keep the page quick, however large the project."""

import random
from collections import deque
from collections.abc import Collection, Iterator

from corefnet.active.assessment import Assessment, Prospect
from corefnet.active.loop import ActiveLoop


class Shortlist:
    def __init__(self, loop: ActiveLoop, size: int) -> None:
        self.loop, self.size = loop, size
        #: Counts the models.
        self.version = 0
        #: For each scored document, oldest first, the model that scored it.
        self.scored: dict[str, int] = {}
        self._waiting: deque[str] = deque()
        self._met = 0

    def prospect(self, document: str) -> Prospect | None:
        return self.loop.prospect(document) if document in self.scored else None

    def _is_open(self, document: str) -> bool:
        return not self.loop.pool.knowledge[document].document.is_annotated

    def _needs_scores(self, document: str) -> bool:
        prospect = self.prospect(document)
        if prospect is None or self.scored[document] != self.version:
            return self._is_open(document)
        return self._is_open(document) and not prospect.knowledge.positions.keys() <= set(prospect.assessment.spans)

    def _newcomers(self) -> Iterator[str]:
        knowledge = self.loop.pool.knowledge
        if len(knowledge) > self._met:
            new = list(knowledge)[self._met :]
            self._waiting.extendleft(random.Random(self._met).sample(new, len(new)))
            self._met = len(knowledge)
        while self._waiting and (self._waiting[0] in self.scored or not self._is_open(self._waiting[0])):
            self._waiting.popleft()
        if self._waiting and len(self.scored) < self.size:
            yield self._waiting[0]

    def next_to_score(self, in_use: Collection[str], frozen: Collection[str]) -> str | None:
        """First what people are looking at. ``frozen`` documents keep the scores that they have."""
        for name in [name for name in self.scored if not self._is_open(name)]:
            self.drop(name)
        due = (name for name in (*in_use, *self.scored) if not (name in frozen and name in self.scored))
        return next(filter(self._needs_scores, due), None) or next(self._newcomers(), None)

    def add(self, document: str, version: int, assessment: Assessment) -> None:
        self.loop.rescore({document: assessment})
        self.scored[document] = version
        prospect = self.loop.prospect(document)
        _ = prospect.proposals, prospect.open_mentions, prospect.error_chances  # Now, and not while a person waits.

    def drop(self, document: str) -> None:
        del self.scored[document]
        self.loop.forget(document)

    def postpone(self, document: str) -> None:
        """It could not be scored, which must not hold up the others."""
        if document in self.scored:
            self.drop(document)
        elif document in self._waiting:
            self._waiting.remove(document)
        self._waiting.append(document)

    def recall(self, document: str) -> None:
        """Answers were taken back: let the document take its turn again, with scores that do not rest on them."""
        if document in self.scored:
            self.scored[document] = -1
        else:
            self._waiting.append(document)

    def renew(self, in_use: Collection[str]) -> None:
        """There is a new model. The oldest quarter makes room, so that every document gets its turn."""
        self.version += 1
        for name in [name for name in self.scored if name not in in_use][: min(self.size // 4 + 1, len(self._waiting))]:
            self.drop(name)
            self._waiting.append(name)
