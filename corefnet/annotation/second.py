"""Passages that go to two people: which, what the second is shown, how far they agree, and what is left to settle."""

import random
from collections.abc import Collection, Iterator
from typing import NamedTuple

from corefnet.active import events
from corefnet.active.marking import Numbered, by_number, numbered
from corefnet.annotation.project import Entry, Project
from corefnet.document import Span
from corefnet.metrics.counts import report, total


class Doubled(NamedTuple):
    """A confirmed passage, and the latest state of its second reading if one has begun."""

    first: Entry
    passage: Span
    second: Entry | None

    @property
    def reading(self) -> events.SecondReading | None:
        return self.second.event if self.second and isinstance(self.second.event, events.SecondReading) else None

    @property
    def is_done(self) -> bool:
        return bool(self.reading and self.reading.done)


def doubled(project: Project, share: float) -> Iterator[Doubled]:
    """A reading that has begun is kept, whatever the share is now."""
    standing = project.standing()
    seconds = {
        (entry.document, entry.event.passage): entry
        for entry in standing
        if isinstance(entry.event, events.SecondReading)
    }
    for entry in standing:
        if isinstance(entry.event, events.Confirm):
            place = entry.document, entry.event.passage
            if place in seconds or (share and random.Random(f"{place[0]}/{place[1].start}").random() < share):
                yield Doubled(entry, place[1], seconds.get(place))


def due_for(project: Project, author: str, share: float, taken: Collection[int | None]) -> Doubled | None:
    waiting = [each for each in doubled(project, share) if each.first.author != author and not each.is_done]
    begun = (each for each in waiting if each.second and each.second.author == author)
    return next(begun, None) or next(
        (each for each in waiting if not each.second and each.first.number not in taken), None
    )


def shown_to_second(project: Project, each: Doubled) -> Numbered:
    """The confirmed text before the passage, and in it the model's reading as the first person got it."""
    if each.reading:
        return numbered(each.reading.clusters)
    name, (start, end) = each.first.document, each.passage
    entities = {span: entity for span, entity in project.labels(name).marking.checked.items() if span.start < start}
    for entry in project.standing(name):
        if isinstance(entry.event, events.Draft) and entry.event.passage.start == start:
            entities |= {span: entity for span, entity in numbered(entry.event.clusters).items() if span.start < end}
    return entities


def agreement(project: Project) -> tuple[float | None, int]:
    """The CoNLL F1 between the two readings of each passage as they were given, and the number of passages."""
    pairs = [
        (_inside(first.clusters, each.passage), _inside(each.reading.clusters, each.passage))
        for each in doubled(project, 0)
        if each.reading and each.is_done and isinstance(first := each.first.event, events.Confirm)
    ]
    return (report(total(pairs))["conll_f1"] if pairs else None), len(pairs)


def _inside(clusters: tuple[tuple[Span, ...], ...], passage: Span) -> list[list[Span]]:
    return [[span for span in cluster if passage.start <= span.start < passage.end] for cluster in clusters]


class Difference(NamedTuple):
    doubled: Doubled
    span: Span
    #: The edits that keep the labels as they are, and that take the second reading. Either settles it.
    keep: events.Edit
    take: events.Edit


def differences(project: Project) -> Iterator[Difference]:
    for each in doubled(project, 0):
        if not (each.second and each.reading and each.is_done):
            continue
        name, marking = each.first.document, project.labels(each.first.document).marking
        later = (entry.event for entry in project.standing(name) if entry.number > each.second.number)
        settled = {span for event in later if isinstance(event, events.Edit) for span in event.spans}
        ours, theirs = marking.checked, numbered(each.reading.clusters)
        shared = {span for span in ours if span in theirs}
        for span in sorted(_inside(((*ours.keys() | theirs.keys(),),), each.passage)[0]):
            own, other = (_antecedent(side, span, shared) for side in (ours, theirs))
            if span not in settled and (span not in shared or own != other):
                taken = (ours[other] if other else marking.last + 1) if span in theirs else None
                yield Difference(each, span, _placing(name, span, ours.get(span)), _placing(name, span, taken))


def _antecedent(entities: Numbered, span: Span, shared: set[Span]) -> Span | None:
    """The latest one among the mentions that both readings have, so that one slip is one difference."""
    mates = by_number(entities)[entities[span] - 1] if span in entities else ()
    return max((each for each in mates if each < span and each in shared), default=None)


def _placing(document: str, span: Span, entity: int | None) -> events.Edit:
    return events.Edit(document, entity, (span,)) if entity else events.Edit(document, dropped=(span,))
