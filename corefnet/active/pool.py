"""The pool: documents without their gold labels, and what the answer log has said about each."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from corefnet.active.answers import (
    Answer,
    AntecedentAnswer,
    DocumentAnswer,
    Logged,
    MentionAnswer,
    PairAnswer,
    PassageAnswer,
)
from corefnet.closure import DIFFERENT, SAME, UNKNOWN, relations
from corefnet.document import Document, PartialLabels, Span
from corefnet.errors import InputError


class Knowledge:
    """What is known of one document. An answer gives a new `Knowledge`, and leaves this one as it was."""

    def __init__(self, document: Document, disputed: frozenset[Span] = frozenset()) -> None:
        self.document = document
        #: Mentions that were skipped, or whose answer contradicted earlier ones. They are not asked about again.
        self.disputed = disputed

    @property
    def labels(self) -> PartialLabels:
        return self.document.partial or PartialLabels()

    @cached_property
    def relations(self) -> NDArray[np.int8]:
        return relations(self.document)

    @cached_property
    def positions(self) -> dict[Span, int]:
        return {span: position for position, span in enumerate(self.document.mentions)}

    def is_rejected(self, span: Span) -> bool:
        """Whether the span is known not to be a mention."""
        if span in self.positions:
            return False
        read = self.document.is_annotated or any(passage.contains(span) for passage in self.labels.passages)
        return read or span in self.labels.non_mentions

    @cached_property
    def _linked(self) -> set[Span]:
        return self.labels.linked_mentions()

    def _is_untouched(self, mention: Span) -> bool:
        """Then nothing is known of its antecedents, and most answers can do without working out `relations`."""
        return not self.document.is_annotated and mention not in self._linked

    def relation(self, first: Span, second: Span) -> int:
        if first in self.positions and second in self.positions:
            if first != second and self._is_untouched(max(first, second)):
                return UNKNOWN
            return int(self.relations[self.positions[first], self.positions[second]])
        rejected = self.is_rejected(first) or self.is_rejected(second)
        return DIFFERENT if rejected or max(first, second) in self.labels.first_mentions else UNKNOWN

    def is_settled(self, mention: Span) -> bool:
        """Whether there is no point in asking for this span's antecedent."""
        return self.is_answered(mention) or mention in self.disputed or self.is_rejected(mention)

    def is_answered(self, mention: Span) -> bool:
        """Whether the labels give this mention an antecedent, or say that it has none."""
        return mention in self._answered

    @cached_property
    def _answered(self) -> set[Span]:
        earlier = np.tri(len(self.positions), k=-1, dtype=bool)
        answered = ((self.relations == SAME) & earlier).any(1)
        if self.document.knows_all_mentions:
            answered |= ~((self.relations != DIFFERENT) & earlier).any(1)
        return {*compress(self.document.mentions, answered), *self.labels.first_mentions}

    def contradicts(self, answer: Answer) -> bool:
        """Whether the answer is at odds with earlier ones. A whole document replaces them instead."""
        match answer:
            case PairAnswer():
                return self.relation(answer.anaphor, answer.antecedent) == (DIFFERENT if answer.same else SAME)
            case AntecedentAnswer(mention=mention, antecedent=None):
                position = 0 if self._is_untouched(mention) else self.positions.get(mention, 0)
                return self.is_rejected(mention) or bool(
                    position and (self.relations[position, :position] == SAME).any()
                )
            case AntecedentAnswer(mention=mention, antecedent=Span() as antecedent):
                return self.relation(mention, antecedent) == DIFFERENT
            case MentionAnswer():
                return answer.mention in (self.labels.non_mentions if answer.valid else self.positions)
        return False

    def after(self, answer: Answer) -> "Knowledge":
        """With this answer too. If it contradicts the earlier ones, they stand."""
        if isinstance(answer, DocumentAnswer):
            return Knowledge(self.document.with_clusters(answer.clusters))
        if self.document.is_annotated:
            return self
        if self.contradicts(answer):
            if isinstance(answer, AntecedentAnswer | MentionAnswer):
                return Knowledge(self.document, self.disputed | {answer.mention})
            return self
        match answer:
            case AntecedentAnswer(mention=mention, antecedent=antecedent, rejected=rejected):
                if antecedent is None:
                    return self._adding((mention,), first_mentions=(mention,))
                linked = self._adding((antecedent, mention), links=((antecedent, mention),))
                if rejected in linked.positions and linked.relation(mention, rejected) == UNKNOWN:
                    return linked._adding((), non_links=((rejected, mention),))
                return linked
            case PassageAnswer():
                return self if self.document.knows_all_mentions else self._adding((), passages=(answer.passage,))
            case PairAnswer():
                pair = (answer.antecedent, answer.anaphor)
                if any(map(self.is_rejected, pair)):
                    return self
                return self._adding(pair, **{"links" if answer.same else "non_links": (pair,)})
            case MentionAnswer():
                return (
                    self._adding((answer.mention,))
                    if answer.valid
                    else self._adding((), non_mentions=(answer.mention,))
                )

    def _adding(self, mentions: Iterable[Span], **facts: tuple[object, ...]) -> "Knowledge":
        facts["mentions"] = tuple(span for span in mentions if span not in self.positions)
        grown = {name: getattr(self.labels, name) + more for name, more in facts.items()}
        return Knowledge(replace(self.document, partial=replace(self.labels, **grown)), self.disputed)


class Pool:
    """A replay of the answer log over the documents, which is what gives resuming and undoing."""

    def __init__(self, documents: Sequence[Document], closure: bool = True) -> None:
        self.closure = closure
        #: What was known of each document before any answer.
        self.start: dict[str, Knowledge] = {}
        self.knowledge: dict[str, Knowledge] = {}
        self.log: list[Logged] = []
        self.contradictions = 0
        self.extend(documents)

    def extend(self, documents: Sequence[Document]) -> None:
        if not self.closure:
            documents = [
                document
                if document.is_annotated
                else replace(document, partial=replace(document.partial or PartialLabels(), closure=False))
                for document in documents
            ]
        for document in documents:
            self.start[document.id] = self.knowledge[document.id] = Knowledge(document)

    def add(self, answer: Answer, round: int) -> None:
        known = self.knowledge.get(answer.document)
        if known is None:
            raise InputError(
                f'an answer names the document "{answer.document}", which is not in the pool. Use the same data.'
            )
        self.contradictions += known.contradicts(answer)
        self.knowledge[answer.document] = known.after(answer)
        self.log.append(Logged(round, answer))

    def restate(self, knowledge: Knowledge, answers: Iterable[Answer]) -> None:
        """Take a document's knowledge as a person has revised it, and log the answers that did so."""
        self.knowledge[knowledge.document.id] = knowledge
        self.log += [Logged(1, answer) for answer in answers]

    def replay(self, log: Iterable[Logged]) -> None:
        """Forget every answer, and take these instead."""
        entries = list(log)
        self.knowledge, self.log, self.contradictions = dict(self.start), [], 0
        for entry in entries:
            self.add(entry.answer, entry.round)

    def labelled(self) -> list[Document]:
        """The documents that have an answer, with all that the answers imply."""
        return [known.document for name, known in self.knowledge.items() if known is not self.start[name]]

    def unfinished(self, among: Iterable[str] | None = None) -> list[Document]:
        documents = (self.knowledge[name].document for name in (self.knowledge if among is None else among))
        return [document for document in documents if not document.is_annotated and document.tokens]
