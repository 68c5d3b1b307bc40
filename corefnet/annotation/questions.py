"""The page's way through a task: one question at a time."""

from typing import Literal, NamedTuple

from corefnet.active.events import AntecedentAnswer
from corefnet.active.session import Session
from corefnet.active.strategies.mentions import passages
from corefnet.active.tasks import CopiesTask, DocumentTask, EditTask, MentionTask, PairTask, PassageTask
from corefnet.document import Span


class Question(NamedTuple):
    document: str
    kind: Literal["antecedent", "pair", "passage"]
    mention: Span | None = None
    other: Span | None = None
    #: The stretch being read, if any.
    passage: Span | None = None


def first_question(session: Session, author: str) -> Question | None:
    """That of the tasks in an author's hands. Those that have none left are put away."""
    seat = session.seats[author]
    while task := session.current(author):
        name = task.document
        match task:
            case PairTask():
                return Question(name, "pair", task.anaphor, task.antecedent)
            case MentionTask():
                reading = (
                    each.passage for each in seat.begun if isinstance(each, PassageTask) and each.document == name
                )
                return Question(name, "antecedent", task.mention, passage=next(reading, None))
            case PassageTask() if question := _in_passage(session, task):
                return question
            case DocumentTask() if scored := session.scored(name):
                for _, passage in passages(scored, session.settings.passage_mentions):
                    if question := _in_passage(session, passage):
                        seat.begun.append(passage)
                        return question
            case EditTask() | CopiesTask():
                return None
        seat.begun.pop()
    return None


def _in_passage(session: Session, task: PassageTask) -> Question | None:
    labels = session.pool.labels[task.document]
    # An answer that was undone is asked again, whatever the model now makes of its span.
    standing = session.pool.standing[task.document]
    undone = (event for number, (_, event) in enumerate(session.pool.log, start=1) if number not in standing)
    again = {each.mention for each in undone if isinstance(each, AntecedentAnswer) and each.document == task.document}
    inside = filter(task.passage.contains, sorted({*task.proposals, *labels.positions, *again}))
    if mention := next((span for span in inside if not labels.is_settled(span)), None):
        return Question(task.document, "antecedent", mention, passage=task.passage)
    return None if labels.document.knows_all_mentions else Question(task.document, "passage", passage=task.passage)
