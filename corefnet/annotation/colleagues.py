"""Where one person's edit would replace what another has said, and both readings in words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corefnet.active import events
from corefnet.active.events import Event
from corefnet.active.labels import Labels
from corefnet.active.marking import Numbered
from corefnet.document import Document, Span
from corefnet.language import english


class Disagreement(NamedTuple):
    span: Span
    #: The place in the log of what the colleague said.
    entry: int
    theirs: str
    yours: str


def quoted(document: Document, span: Span) -> str:
    return f"“{' '.join(document.mention(span).text.split())}”"


def reading_of(document: Document, entities: Numbered, span: Span) -> str:
    if span not in entities:
        return f"{quoted(document, span)} is not a mention"
    others = sorted(each for each, entity in entities.items() if entity == entities[span] and each != span)
    named = [each for each in others if not english.is_pronoun(document.words(each))] or others
    return f"{quoted(document, span)} {f'is the same as {quoted(document, named[0])}' if named else 'stands alone'}"


def _subjects(event: Event) -> Sequence[Span]:
    """The spans that an event passes judgement on."""
    if isinstance(event, events.AntecedentAnswer | events.MentionAnswer):
        return event.spans[:1]
    judges = events.Edit | events.BoundaryAnswer | events.Confirm | events.DocumentAnswer | events.GroupAnswer
    return event.spans if isinstance(event, judges) else ()


def _entities(labels: Labels) -> Numbered:
    """A mention whose entity nobody has given yet is one of its own."""
    return {span: -position - 1 for span, position in labels.positions.items()} | dict(labels.marking.checked)


def overridden(event: Event, labels: Labels, standing: dict[int, Event]) -> Iterator[Disagreement]:
    if not isinstance(event, events.Edit | events.BoundaryAnswer):
        return
    if all(each.author == event.author for each in standing.values()):
        return
    latest = {span: number for number, each in standing.items() for span in _subjects(each)}
    before, after = _entities(labels), _entities(labels.after(event))
    for span in event.spans:
        said = standing.get(latest.get(span, 0))
        is_resized = isinstance(event, events.BoundaryAnswer) and (span == event.to or isinstance(said, type(event)))
        differs = is_resized if isinstance(event, events.BoundaryAnswer) else before.get(span) != after.get(span)
        if said and said.author != event.author and differs:
            theirs, yours = (reading_of(labels.document, each, span) for each in (before, after))
            yield Disagreement(span, latest[span], theirs, yours)
