"""What answers would cost a person. Modelled, never timed, so that a seed always gives the same curve."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from corefnet.active import events
from corefnet.active.events import Event, Logged
from corefnet.settings import bounded


@dataclass(frozen=True)
class Prices:
    """Seconds. The first two are the constants of Li, Stanovsky and Zettlemoyer (2020); the third is rough."""

    question: float = bounded(15.96, ge=0)
    #: More, for naming the right antecedent after a "no".
    correction: float = bounded(15.57, ge=0)
    document_change: float = bounded(40.0, ge=0)
    #: Scales the questions of a whole document, since people are probably quicker when they read in order.
    whole_document_share: float = bounded(1.0, ge=0)
    #: In the editor: reading a word, checking a mention of the final reading, and dropping a wrong proposal. To add
    #: a mention or change one costs a ``correction``.
    word: float = bounded(0.25, ge=0)
    check: float = bounded(3.0, ge=0)
    drop: float = bounded(3.0, ge=0)

    def seconds(self, answer: Event) -> float:
        match answer:
            case events.PairAnswer():
                return self.question
            case events.AntecedentAnswer():
                return self.question + self.correction * answer.corrected
            case events.MentionAnswer() | events.BoundaryAnswer() | events.GroupAnswer():
                return self.question + self.correction
            case events.DocumentAnswer():
                return self.whole_document_share * (
                    answer.questions * self.question + answer.corrections * self.correction
                )
            case events.CopiesAnswer():
                return answer.words * self.word + len(answer.mentions) * self.check + len(answer.dropped) * self.drop
            case events.Edit():
                return self.correction if answer.mentions else self.drop * len(answer.dropped)
            case events.Merge():
                return self.correction
            case events.Confirm(passage=(start, end)):
                return (end - start) * self.word + len(answer.spans) * self.check
        return 0.0  # A passage's questions are answers of their own.


def answer_count(answer: Event) -> int:
    """A whole document counts one answer for each of its pairs, as in Miller et al."""
    if isinstance(answer, events.DocumentAnswer):
        return answer.pairs
    if isinstance(answer, events.Confirm | events.CopiesAnswer):
        return max(len(answer.spans), 1)
    return int(isinstance(answer, events.Answer) and not isinstance(answer, events.PassageAnswer))


@dataclass(frozen=True)
class Totals:
    """Since the seed."""

    answers: int
    documents: int
    document_changes: int
    minutes: float


def totals(log: Iterable[Logged], prices: Prices) -> Totals:
    """Price a log. A round's questions are asked document by document, starting with the one that is open.

    Passages are read in the order of the log.
    """
    paid = [entry for entry in log if entry.round > 0]
    changes, current = 0, None
    for _, entries in groupby(paid, key=lambda entry: entry.round):
        given = [entry.answer for entry in entries]
        names = [event.document for event in given]
        if any(isinstance(event, events.Editing) for event in given):
            visits = [name for name, _ in groupby([current, *names])][1:]
        else:
            visits = [name for name in dict.fromkeys(names) if name != current]
        changes += len(visits)
        current = visits[-1] if visits else current
    seconds = changes * prices.document_change + sum(prices.seconds(entry.answer) for entry in paid)
    documents = len({entry.answer.document for entry in paid})
    return Totals(sum(answer_count(entry.answer) for entry in paid), documents, changes, seconds / 60)
