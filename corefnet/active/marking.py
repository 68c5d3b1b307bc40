"""A document as the editor holds it: numbered entities, with what a person has checked and what is still a guess."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from corefnet.active import events
from corefnet.document import Cluster, Document, PartialLabels, Span
from corefnet.document.closure import linked_clusters

#: The number of each mention's entity.
Numbered = Mapping[Span, int]


def numbered(clusters: Sequence[Cluster]) -> dict[Span, int]:
    return {span: number for number, cluster in enumerate(clusters, start=1) for span in cluster}


def by_number(entities: Numbered) -> tuple[Cluster, ...]:
    """The inverse of `numbered`."""
    members = _members(entities)
    return tuple(tuple(members.get(number, ())) for number in range(1, max(members, default=0) + 1))


def _members(entities: Numbered) -> dict[int, list[Span]]:
    members = defaultdict(list)
    for span in sorted(entities):
        members[entities[span]].append(span)
    return members


def _without(entities: Numbered, spans: Iterable[Span]) -> dict[Span, int]:
    gone = set(spans)
    return {span: entity for span, entity in entities.items() if span not in gone}


@dataclass(frozen=True)
class Marking:
    #: Text is confirmed in order, up to this token. The open passage goes from there to ``shown``.
    read: int = 0
    shown: int = 0
    checked: Numbered = field(default_factory=dict)
    guessed: Numbered = field(default_factory=dict)
    doubtful: frozenset[Span] = frozenset()
    dropped: frozenset[Span] = frozenset()
    names: Mapping[int, str] = field(default_factory=dict)
    #: The highest number that an entity has had. None is used twice.
    last: int = 0
    suggests: bool = True

    @property
    def passage(self) -> Span | None:
        return Span(self.read, self.shown) if self.read < self.shown else None

    def after(self, event: events.Editing) -> "Marking":
        match event:
            case events.Draft(passage=(start, end)) if start == self.read and end > self.shown:
                # One that starts elsewhere followed a confirmation that has been undone. A longer one adds its end.
                new = {span: entity for span, entity in numbered(event.clusters).items() if span.start >= self.shown}
                return replace(
                    self,
                    shown=end,
                    guessed={**self.guessed, **_without(new, [*self.checked, *self.dropped])},
                    doubtful=self.doubtful.union(event.doubtful),
                    last=max(self.last, len(event.clusters)),
                    suggests=event.suggests,
                )
            case events.Edit():
                return replace(
                    self,
                    checked=_without(self.checked, event.dropped) | dict.fromkeys(event.mentions, event.entity),
                    guessed=_without(self.guessed, event.spans),
                    dropped=self.dropped.union(event.dropped).difference(event.mentions),
                    last=max(self.last, event.entity),
                )
            case events.Merge(entity=old, into=new):
                checked, guessed = (
                    {span: new if entity == old else entity for span, entity in each.items()}
                    for each in (self.checked, self.guessed)
                )
                inherited = {new: self.names[old]} if old in self.names else {}
                return replace(self, checked=checked, guessed=guessed, names={**inherited, **self.names})
            case events.Rename():
                return replace(self, names={**self.names, event.entity: event.name})
            case events.Confirm(passage=(start, end)) if start == self.read:
                outside = {span: entity for span, entity in self.checked.items() if not start <= span.start < end}
                inside = numbered(event.clusters)
                return replace(
                    self,
                    read=end,
                    shown=max(end, self.shown),
                    checked=outside | inside,
                    guessed={span: entity for span, entity in self.guessed.items() if span.start >= end},
                    dropped=self.dropped.difference(inside),
                    last=max(self.last, len(event.clusters)),
                )
        return self

    def following(self, document: Document) -> "Marking":
        """Brought in line with labels that came another way: by import, or as answers to questions."""
        labels = document.partial or PartialLabels()
        read = len(document.tokens) if document.is_annotated else self.read
        decided = {*self.checked, *labels.first_mentions}
        checked, taken, last = dict[Span, int](), set[int](), self.last
        for cluster in linked_clusters(document):
            if cluster[1:] or cluster[0] in decided or cluster[0].start < read:
                earlier = (each[span] for each in (self.checked, self.guessed) for span in cluster if span in each)
                entity = next((number for number in earlier if number not in taken), last + 1)
                checked |= dict.fromkeys(cluster, entity)
                taken.add(entity)
                last = max(last, entity)
        dropped = self.dropped.union(labels.non_mentions).difference(document.mentions)
        guessed = {} if document.is_annotated else _without(self.guessed, [*checked, *dropped])
        shown = max(read, self.shown)
        return replace(self, read=read, shown=shown, checked=checked, guessed=guessed, dropped=dropped, last=last)

    def written_into(self, document: Document, changed: Iterable[Span]) -> Document:
        """The document with all that is checked as its labels. Other facts stay, unless they name a changed span."""
        clusters = _members(self.checked).values()
        if self.read == len(document.tokens):
            return document.with_clusters(clusters)
        old, gone = document.partial or PartialLabels(), set(changed)
        undecided = {span for span in old.mentions if span.start >= self.read and span not in self.dropped}
        mentions, firsts = undecided.union(self.checked), {cluster[0] for cluster in clusters}
        labels = replace(
            old,
            mentions=tuple(sorted(mentions)),
            non_mentions=tuple(sorted(self.dropped)),
            passages=tuple(
                [each for each in old.passages if each.end > self.read] + [Span(0, self.read)] * bool(self.read)
            ),
            links=tuple(pair for cluster in clusters for pair in pairwise(cluster)),
            non_links=tuple(
                (one, other)
                for one, other in old.non_links
                if {one, other} <= mentions - gone and self.checked.get(one, -1) != self.checked.get(other)
            ),
            first_mentions=tuple(
                sorted(span for span in firsts if span.start < self.read or span in set(old.first_mentions) - gone)
            ),
        )
        return replace(document, cluster_spans=None, partial=labels)
