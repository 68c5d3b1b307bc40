"""Finding the facts of a document that new ones contradict."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from corefnet.active.events import AntecedentAnswer, MentionAnswer, PairAnswer
from corefnet.document import Document, Pair, PartialLabels, Span

#: Every answer about mentions and links comes down to these. An `AntecedentAnswer` here says "no antecedent".
Fact = MentionAnswer | PairAnswer | AntecedentAnswer


@dataclass
class _Entity:
    members: set[Span]
    apart: set[Span] = field(default_factory=set)
    #: Whether its earliest member is known to have no antecedent.
    starts: bool = False


class _Entities:
    """Takes facts one at a time, and refuses each that contradicts those before it."""

    def __init__(self) -> None:
        self._entities: dict[Span, _Entity] = {}

    def _of(self, span: Span) -> _Entity:
        return self._entities.get(span) or self._entities.setdefault(span, _Entity({span}))

    def link(self, pair: Pair) -> bool:
        early, late = sorted(map(self._of, pair), key=lambda entity: min(entity.members))
        if early is late:
            return True
        if late.starts or early.apart & late.members:
            return False
        early.members |= late.members
        early.apart |= late.apart
        self._entities.update(dict.fromkeys(late.members, early))
        return True

    def separate(self, pair: Pair) -> bool:
        first, second = map(self._of, pair)
        if first is not second:
            first.apart.add(pair[1])
            second.apart.add(pair[0])
        return first is not second

    def start(self, mention: Span) -> bool:
        entity = self._of(mention)
        entity.starts |= mention == min(entity.members)
        return mention == min(entity.members)


def sift(document: Document, facts: Sequence[Fact], moved: Collection[Span] = ()) -> tuple[PartialLabels, list[Fact]]:
    """The labels that can stand beside the new facts, and those that cannot. ``moved`` mentions lose their links."""
    name, labels, entities = document.id, document.partial or PartialLabels(), _Entities()
    dropped: list[Fact] = []
    for fact in facts:
        match fact:
            case MentionAnswer(mention=span, valid=True) if span in labels.non_mentions:
                labels = replace(labels, non_mentions=tuple(each for each in labels.non_mentions if each != span))
                dropped.append(MentionAnswer(name, span, False))
            case MentionAnswer(mention=span, valid=False) if span in labels.mentions:
                labels = _without_mention(labels, span)
                dropped.append(MentionAnswer(name, span, True))
            case AntecedentAnswer():
                entities.start(fact.mention)
            case PairAnswer():
                (entities.link if fact.same else entities.separate)((fact.antecedent, fact.anaphor))
    subjects = {max(fact.spans) for fact in facts}

    def is_clear(span: Span) -> bool:
        return not labels.closure and span not in subjects  # Without transitivity, only its own facts bear on it.

    links = {pair: is_clear(max(pair)) or (max(pair) not in moved and entities.link(pair)) for pair in labels.links}
    non_links = {pair: is_clear(max(pair)) or entities.separate(pair) for pair in labels.non_links}
    starts = {span: is_clear(span) or entities.start(span) for span in labels.first_mentions}
    for same, pairs in ((True, links), (False, non_links)):
        dropped += [PairAnswer(name, max(pair), min(pair), same) for pair, kept in pairs.items() if not kept]
    dropped += [AntecedentAnswer(name, span, None) for span, kept in starts.items() if not kept]
    if dropped:
        labels = replace(
            labels, links=tuple(filter(links.get, links)), first_mentions=tuple(filter(starts.get, starts))
        )
        labels = replace(labels, non_links=tuple(filter(non_links.get, non_links)))
    return labels, dropped


def _without_mention(labels: PartialLabels, span: Span) -> PartialLabels:
    """The mentions that were linked through it stay linked."""
    neighbours = sorted({other for pair in labels.links if span in pair for other in pair} - {span})
    return replace(
        labels,
        mentions=tuple(each for each in labels.mentions if each != span),
        links=(*(pair for pair in labels.links if span not in pair), *pairwise(neighbours)),
        non_links=tuple(pair for pair in labels.non_links if span not in pair),
        first_mentions=tuple(each for each in labels.first_mentions if each != span),
    )
