"""The pool: documents, the log of events about them, and the labels that replaying it gives."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from corefnet.active.events import Event, Logged, Reopen, Undo
from corefnet.active.labels import Labels
from corefnet.document import Document, PartialLabels
from corefnet.errors import InputError


class Pool:
    def __init__(self, documents: Sequence[Document], closure: bool = True) -> None:
        self.closure = closure
        #: What was known of each document before any event.
        self.start: dict[str, Labels] = {}
        self._tried: tuple[Event, Labels, Labels] | None = None
        self.replay(())
        self.extend(documents)

    def extend(self, documents: Sequence[Document]) -> None:
        for document in documents:
            if not (self.closure or document.is_annotated):
                document = replace(document, partial=replace(document.partial or PartialLabels(), closure=False))
            self.start[document.id] = self.labels[document.id] = Labels(document)

    def replay(self, log: Iterable[Logged]) -> None:
        """Forget every event, and take these instead."""
        entries = list(log)
        self.labels, self.log, self.contradictions = dict(self.start), list[Logged](), 0
        #: Each document's events that count, by their place in the log: neither undone nor themselves an undoing.
        self.standing: dict[str, dict[int, Event]] = defaultdict(dict)
        #: How often each document has had labels taken back, which outdates any scores that rested on them.
        self.retractions: Counter[str] = Counter()
        for round, event in entries:
            self.add(event, round)

    @property
    def knowledge(self) -> dict[str, Labels]:
        """The released name of ``labels``."""
        return self.labels

    def after(self, event: Event) -> Labels:
        """What an event would make of its document's labels."""
        name = event.document
        if name not in self.labels:
            raise InputError(f'an answer names the document "{name}", which is not in the pool. Use the same data.')
        if not isinstance(event, Undo):
            # The page tries an event before it stores it, and then adds it.
            if self._tried is None or self._tried[0] is not event or self._tried[1] is not self.labels[name]:
                self._tried = event, self.labels[name], self.labels[name].after(event)
            return self._tried[2]
        if event.entry not in self.standing[name]:
            raise InputError(f'entry {event.entry} is no standing event of "{name}", so it cannot be undone.')
        others = (each for number, each in self.standing[name].items() if number != event.entry)
        return reduce(Labels.after, others, self.start[name])

    def add(self, answer: Event, round: int) -> None:
        name, labels = answer.document, self.after(answer)
        self.contradictions += not answer.overrule and self.labels[name].contradicts(answer)
        self.labels[name] = labels
        self.log.append(Logged(round, answer))
        self.retractions[name] += isinstance(answer, Undo | Reopen)
        if isinstance(answer, Undo):
            del self.standing[name][answer.entry]
        else:
            self.standing[name][len(self.log)] = answer

    def labelled(self) -> list[Document]:
        """What may be trained on: every document with a label, but for the test set."""
        return [each.document for each in self.labels.values() if each.document.has_labels and not each.is_test]

    def test_documents(self) -> dict[str, Document]:
        return dict(sorted((name, each.document) for name, each in self.labels.items() if each.is_test))

    def unfinished(self, among: Iterable[str] | None = None) -> list[Document]:
        documents = (self.labels[name].document for name in (self.labels if among is None else among))
        return [document for document in documents if not document.is_annotated and document.tokens]
