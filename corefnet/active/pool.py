"""The pool: documents without their gold labels, and what the answer log has said about each."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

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
        #: Mentions whose answer contradicted earlier ones. Asking again would only repeat the dispute.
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

    def relation(self, first: Span, second: Span) -> int:
        if first in self.positions and second in self.positions:
            return int(self.relations[self.positions[first], self.positions[second]])
        rejected = self.is_rejected(first) or self.is_rejected(second)
        return DIFFERENT if rejected or max(first, second) in self.labels.first_mentions else UNKNOWN

    def is_settled(self, mention: Span) -> bool:
        """Whether there is no point in asking for this span's antecedent."""
        if mention in self.disputed or mention in self.labels.first_mentions or self.is_rejected(mention):
            return True
        if mention not in self.positions:
            return False
        position = self.positions[mention]
        before = self.relations[position, :position]
        return bool((before == SAME).any() or (self.document.knows_all_mentions and (before == DIFFERENT).all()))

    def contradicts(self, answer: Answer) -> bool:
        """Whether the answer is at odds with earlier ones. A whole document replaces them instead."""
        match answer:
            case PairAnswer():
                return self.relation(answer.anaphor, answer.antecedent) == (DIFFERENT if answer.same else SAME)
            case AntecedentAnswer(mention=mention, antecedent=None):
                position = self.positions.get(mention, 0)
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
        if not closure:
            documents = [
                document
                if document.is_annotated
                else replace(document, partial=replace(document.partial or PartialLabels(), closure=False))
                for document in documents
            ]
        self._start = {document.id: Knowledge(document) for document in documents}
        self.knowledge = dict(self._start)
        self.log: list[Logged] = []
        self.contradictions = 0

    def add(self, answer: Answer, round: int) -> None:
        known = self.knowledge.get(answer.document)
        if known is None:
            raise InputError(
                f'an answer names the document "{answer.document}", which is not in the pool. Use the same data.'
            )
        self.contradictions += known.contradicts(answer)
        self.knowledge[answer.document] = known.after(answer)
        self.log.append(Logged(round, answer))

    def replay(self, log: Iterable[Logged]) -> None:
        """Forget every answer, and take these instead."""
        entries = list(log)
        self.knowledge, self.log, self.contradictions = dict(self._start), [], 0
        for entry in entries:
            self.add(entry.answer, entry.round)

    def labelled(self) -> list[Document]:
        """The documents that have an answer, with all that the answers imply."""
        return [known.document for name, known in self.knowledge.items() if known is not self._start[name]]

    def unfinished(self) -> list[Document]:
        return [
            known.document
            for known in self.knowledge.values()
            if not known.document.is_annotated and known.document.tokens
        ]
