"""What the events so far imply for one document."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, compress, pairwise

import numpy as np
from numpy.typing import NDArray

from corefnet.active import events
from corefnet.active.contradictions import Fact, sift
from corefnet.active.events import AntecedentAnswer, Event, MentionAnswer, PairAnswer
from corefnet.active.marking import Marking
from corefnet.document import Document, Pair, PartialLabels, Span
from corefnet.document.closure import DIFFERENT, SAME, UNKNOWN, relations


@dataclass(frozen=True, eq=False)
class Labels:
    document: Document
    #: Mentions that were skipped, or whose answer contradicted earlier ones. They are not asked about again.
    disputed: frozenset[Span] = frozenset()
    #: Whether the document is set aside, never to be trained on.
    is_test: bool = False
    #: As the editor's latest event left it.
    edited: Marking = field(default_factory=Marking, repr=False)
    #: The passages whose questions are over, even those that a skipped span has left partly unknown.
    passed: tuple[Span, ...] = field(default=(), repr=False)

    @cached_property
    def marking(self) -> Marking:
        return self.edited.following(self.document)

    @property
    def partial(self) -> PartialLabels:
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
        read = self.document.is_annotated or any(passage.contains(span) for passage in self.partial.passages)
        return read or span in self.partial.non_mentions

    @cached_property
    def _linked(self) -> set[Span]:
        return self.partial.linked_mentions()

    def relation(self, first: Span, second: Span) -> int:
        if first in self.positions and second in self.positions:
            if first != second and not self.document.is_annotated and max(first, second) not in self._linked:
                return UNKNOWN  # Most answers can do without working out `relations`.
            return int(self.relations[self.positions[first], self.positions[second]])
        rejected = self.is_rejected(first) or self.is_rejected(second)
        return DIFFERENT if rejected or max(first, second) in self.partial.first_mentions else UNKNOWN

    def is_settled(self, mention: Span) -> bool:
        """Whether there is no point in asking for this span's antecedent."""
        is_passed = mention not in self.positions and any(passage.contains(Span(*mention)) for passage in self.passed)
        return self.is_answered(mention) or mention in self.disputed or self.is_rejected(mention) or is_passed

    @property
    def is_put_off(self) -> bool:
        """Whether the editor's open passage was skipped. Text is read in order, so the rest waits too."""
        return self.edited.passage in self.disputed

    def is_answered(self, mention: Span) -> bool:
        """Whether the labels give this mention an antecedent, or say that it has none."""
        return mention in self._answered

    @cached_property
    def _answered(self) -> set[Span]:
        earlier = np.tri(len(self.positions), k=-1, dtype=bool)
        answered = ((self.relations == SAME) & earlier).any(1)
        if self.document.knows_all_mentions:
            answered |= ~((self.relations != DIFFERENT) & earlier).any(1)
        return {*compress(self.document.mentions, answered), *self.partial.first_mentions}

    def _facts(self, event: Event) -> list[Fact]:
        """What an event says about mentions and links. To name a span is to say that it is a mention."""
        name, named, links = event.document, event.spans, list[Fact]()
        match event:
            case MentionAnswer():
                return [event]
            case PairAnswer():
                links = [event]
            case AntecedentAnswer(mention=mention, antecedent=antecedent):
                named = [mention, antecedent] if antecedent else [mention]
                links = [PairAnswer(name, mention, antecedent, True) if antecedent else event]
            case events.GroupAnswer() | events.DocumentAnswer():
                firsts = sorted(map(min, event.clusters))
                chains = (pair for cluster in event.clusters for pair in pairwise(sorted(cluster)))
                links = [PairAnswer(name, later, earlier, True) for earlier, later in chains]
                if isinstance(event, events.GroupAnswer):
                    links += [PairAnswer(name, later, earlier, False) for earlier, later in combinations(firsts, 2)]
                else:
                    links += [AntecedentAnswer(name, span, None) for span in firsts]
                    links += [MentionAnswer(name, span, False) for span in self.positions.keys() - set(named)]
            case _:
                return []
        return [*(MentionAnswer(name, span, True) for span in named if span not in self.positions), *links]

    def contradicted(self, event: Event) -> list[Fact]:
        """The earlier facts that an event would remove if it overruled them."""
        return self._sifted(event)[1]

    def _sifted(self, event: Event) -> tuple[PartialLabels, list[Fact]]:
        # Two antecedents need not contradict, but joining their entities unasked would be a surprise.
        is_link = isinstance(event, AntecedentAnswer) and event.antecedent
        moved = event.spans[:1] if is_link and self.relation(*event.spans[:2]) != SAME else []
        return sift(self.document, self._facts(event), moved)

    def contradicts(self, event: Event) -> bool:
        """Whether an event is at odds with earlier ones, and so gives way. A whole document replaces them instead."""
        facts = [] if isinstance(event, events.DocumentAnswer) else self._facts(event)
        subjects = {max(fact.spans) for fact in facts if not isinstance(fact, MentionAnswer) or not fact.valid}
        if not (subjects & self._linked or any(isinstance(fact, MentionAnswer) for fact in facts)):
            return False
        # Imported labels may contradict themselves, which is no fault of these facts.
        dropped = sift(self.document, facts)[1]
        return bool(dropped) and not set(dropped) <= set(sift(self.document, ())[1])

    def after(self, event: Event) -> "Labels":
        match event:
            case events.DocumentAnswer():
                return Labels(self.document.with_clusters(event.clusters), is_test=self.is_test, edited=self.edited)
            case events.Edit() | events.Merge() | events.Confirm():
                marking = self.marking.after(event)
                document = marking.written_into(self.document, event.spans if isinstance(event, events.Edit) else ())
                return replace(self, document=document, edited=marking)
            case events.Draft() | events.Rename() | events.SecondReading():
                return replace(self, edited=self.marking.after(event))
            case events.SetAside():
                return replace(self, is_test=event.test)
            case events.Reopen() if self.document.is_annotated:
                return Labels(reopened(self.document), edited=replace(self.marking, read=0, shown=0))
            case _ if self.document.is_annotated:
                return self
            case events.Skip():
                return replace(self, disputed=self.disputed | {event.mention})
            case events.PassageAnswer() if not self.document.knows_all_mentions:
                read = self._adding(passages=self._without_skipped(event.passage))
                return replace(read, passed=(*self.passed, event.passage)) if self.disputed else read
            case events.BoundaryAnswer(document=name, mention=old, to=new):
                moved = self._moving(old, new)
                return moved.after(MentionAnswer(name, old, False)).after(MentionAnswer(name, new, True))
        labels = self._with(self._sifted(event)[0]) if event.overrule else self
        if labels.contradicts(event):
            is_about_mention = isinstance(event, AntecedentAnswer | MentionAnswer)
            return replace(self, disputed=self.disputed.union(event.spans[:1])) if is_about_mention else self
        labels = labels._taking(labels._facts(event))
        rejected = event.rejected if isinstance(event, AntecedentAnswer) and event.antecedent else None
        if rejected and rejected in labels.positions and labels.relation(event.spans[0], rejected) == UNKNOWN:
            return labels._adding(non_links=[(rejected, event.spans[0])])
        return labels

    def _taking(self, facts: list[Fact]) -> "Labels":
        judged = [fact for fact in facts if isinstance(fact, MentionAnswer)]
        pairs = [fact for fact in facts if isinstance(fact, PairAnswer)]
        return self._adding(
            mentions=(fact.mention for fact in judged if fact.valid and fact.mention not in self.positions),
            non_mentions=(fact.mention for fact in judged if not fact.valid),
            links=((fact.antecedent, fact.anaphor) for fact in pairs if fact.same),
            non_links=((fact.antecedent, fact.anaphor) for fact in pairs if not fact.same),
            first_mentions=(fact.mention for fact in facts if isinstance(fact, AntecedentAnswer)),
        )

    def _without_skipped(self, passage: Span) -> list[Span]:
        """A skipped span must stay unknown, so the stretch is cut in such a way that no piece holds all of it."""
        pieces = {passage}
        for skipped in self.disputed - self.positions.keys():
            for whole in [each for each in pieces if each.contains(skipped)]:
                pieces = pieces - {whole} | {Span(whole.start, skipped.end - 1), Span(skipped.start + 1, whole.end)}
        return [piece for piece in pieces if piece.start < piece.end]

    def _moving(self, old: Span, new: Span) -> "Labels":
        def spans(given: Iterable[Span]) -> tuple[Span, ...]:
            return tuple(new if span == old else span for span in given)

        def pairs(given: Iterable[Pair]) -> tuple[Pair, ...]:
            return tuple((first, second) for first, second in map(spans, given))

        was = self.partial
        moved = replace(was, mentions=spans(was.mentions), first_mentions=spans(was.first_mentions))
        moved = replace(moved, links=pairs(was.links), non_links=pairs(was.non_links))
        return self._with(replace(moved, non_mentions=tuple(span for span in was.non_mentions if span != new)))

    def _adding(self, **facts: Iterable[object]) -> "Labels":
        grown = {name: getattr(self.partial, name) + tuple(more) for name, more in facts.items()}
        return self._with(replace(self.partial, **grown))

    def _with(self, partial: PartialLabels) -> "Labels":
        return self if partial == self.partial else replace(self, document=replace(self.document, partial=partial))


def reopened(document: Document) -> Document:
    """A complete document as partial labels that say the same, so that answers can change it again."""
    clusters = document.cluster_spans or ()
    labels = PartialLabels(
        document.mentions,
        passages=(Span(0, len(document.tokens)),),
        links=tuple(pair for cluster in clusters for pair in pairwise(cluster)),
        first_mentions=tuple(cluster[0] for cluster in clusters),
    )
    return replace(document, cluster_spans=None, partial=labels)
