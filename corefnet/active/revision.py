"""Changing one's mind: taking facts out of what is known of a document, so that a new answer can stand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from corefnet.active.answers import Answer, AntecedentAnswer, MentionAnswer, PairAnswer
from corefnet.active.pool import Knowledge
from corefnet.closure import SAME
from corefnet.document import Document, Pair, PartialLabels, Span


@dataclass
class _Entity:
    members: set[Span]
    apart: set[Span] = field(default_factory=set)
    #: Whether its earliest member is known to have no antecedent.
    starts: bool = False


class _Facts:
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


def without_contradicted(knowledge: Knowledge, answers: Sequence[Answer]) -> tuple[Knowledge, list[Answer]]:
    """What is known but for the facts that these answers contradict, and those facts."""
    name, labels, facts = knowledge.document.id, knowledge.labels, _Facts()
    dropped: list[Answer] = []
    relinked = set()
    for answer in answers:
        match answer:
            case MentionAnswer(mention=span, valid=True) if span in labels.non_mentions:
                labels = replace(labels, non_mentions=tuple(each for each in labels.non_mentions if each != span))
                dropped.append(replace(answer, valid=False))
            case MentionAnswer(mention=span, valid=False) if span in labels.mentions:
                labels = _without_mention(labels, span)
                dropped.append(replace(answer, valid=True))
            case AntecedentAnswer(antecedent=None):
                facts.start(answer.mention)
            case AntecedentAnswer(antecedent=Span() as antecedent):
                facts.link((antecedent, answer.mention))
                # Two antecedents need not contradict, but joining their entities unasked would be a surprise.
                if knowledge.relation(antecedent, answer.mention) != SAME:
                    relinked.add(answer.mention)
            case PairAnswer():
                (facts.link if answer.same else facts.separate)((answer.antecedent, answer.anaphor))

    links = {pair: max(pair) not in relinked and facts.link(pair) for pair in labels.links}
    non_links = {pair: facts.separate(pair) for pair in labels.non_links}
    starts = {span: facts.start(span) for span in labels.first_mentions}
    for same, pairs in ((True, links), (False, non_links)):
        dropped += [PairAnswer(name, max(pair), min(pair), same) for pair, kept in pairs.items() if not kept]
    dropped += [AntecedentAnswer(name, span, None) for span, kept in starts.items() if not kept]
    if not dropped:
        return knowledge, []
    labels = replace(
        labels,
        links=tuple(filter(links.get, links)),
        non_links=tuple(filter(non_links.get, non_links)),
        first_mentions=tuple(filter(starts.get, starts)),
    )
    return Knowledge(replace(knowledge.document, partial=labels), knowledge.disputed), dropped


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


def with_boundary_moved(knowledge: Knowledge, old: Span, new: Span) -> Knowledge:
    """Whatever was said of one span is now said of the other."""

    def spans(given: Iterable[Span]) -> tuple[Span, ...]:
        return tuple(new if span == old else span for span in given)

    def pairs(given: Iterable[Pair]) -> tuple[Pair, ...]:
        return tuple((first, second) for first, second in map(spans, given))

    labels = knowledge.labels
    moved = replace(
        labels,
        mentions=spans(labels.mentions),
        non_mentions=tuple(span for span in labels.non_mentions if span != new),
        links=pairs(labels.links),
        non_links=pairs(labels.non_links),
        first_mentions=spans(labels.first_mentions),
    )
    return Knowledge(replace(knowledge.document, partial=moved), knowledge.disputed)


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
