"""A response's errors by kind, and what each kind costs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from corefnet.document import Document, Span
from corefnet.language import english
from corefnet.metrics.counts import report, total
from corefnet.metrics.documents import Match, paired, scored_clusters
from corefnet.metrics.heads import aligned

#: In the order in which they are corrected.
KINDS = ("wrong boundary", "extra mention", "merged entities", "split entity", "missed mention")
_DISTANCES = (
    (0, "same sentence"),
    (1, "1 sentence back"),
    (4, "2 to 4 back"),
    (10, "5 to 10 back"),
    (10**9, "further"),
)
#: The entity of each mention.
Entities = dict[Span, Hashable]


class Error(NamedTuple):
    kind: str
    document: Document
    #: The mention, then the key's for a wrong boundary. For entities, a mention of each part.
    spans: tuple[Span, ...]


@dataclass
class Analysis:
    conll_f1: float = 0.0
    errors: list[Error] = field(default_factory=list)
    #: The CoNLL F1 that correcting each kind gains, after those before it. They add up to what is missing from 100.
    points: dict[str, float] = field(default_factory=dict)
    #: For each type of mention and each distance: "key", "response" and "found" mentions, "anaphors" and "linked" ones.
    by_type: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    by_distance: dict[str, Counter[str]] = field(default_factory=lambda: {name: Counter() for _, name in _DISTANCES})


def _clusters(entities: Entities) -> list[list[Span]]:
    members = defaultdict(list)
    for span in sorted(entities):
        members[entities[span]].append(span)
    return list(members.values())


def _parts(cluster: list[Span], others: Entities) -> tuple[Span, ...]:
    """The cluster's first mention in each of the other side's entities."""
    return tuple(sorted({others[span]: span for span in reversed(cluster) if span in others}.values()))


def _corrected(
    key: Entities, response: Entities, matched: dict[Span, Span]
) -> Iterator[tuple[Entities, list[tuple[Span, ...]]]]:
    """The response after each kind is corrected, with the errors of that kind."""
    moved = {span: to for span, to in matched.items() if span not in key and to not in response}
    response = {moved.get(span, span): entity for span, entity in response.items()}
    yield response, sorted(moved.items())
    kept = {span: entity for span, entity in response.items() if span in key}
    yield kept, [(span,) for span in sorted(response.keys() - key.keys())]
    mixed = (_parts(cluster, key) for cluster in _clusters(kept))
    yield {span: (entity, key[span]) for span, entity in kept.items()}, [each for each in mixed if each[1:]]
    scattered = (_parts(cluster, kept) for cluster in _clusters(key))
    yield {span: key[span] for span in kept}, [each for each in scattered if each[1:]]
    yield key, [(span,) for span in sorted(key.keys() - kept.keys())]


def _type_of(document: Document, span: Span) -> str:
    words = document.words(span)
    return "pronoun" if english.is_pronoun(words) else "name" if english.name_of(words) else "other"


def _tally(analysis: Analysis, document: Document, key: Entities, response: Entities) -> None:
    for side, entities in (("key", key), ("response", response)):
        for span in entities:
            analysis.by_type[_type_of(document, span)].update([side] + ["found"] * (side == "key" and span in response))
    for cluster in _clusters(key):
        earlier = set()
        for before, span in pairwise(cluster):
            earlier.add(response.get(before))
            gap = document.sentence_of(span.start) - document.sentence_of(before.start)
            outcome = ["anaphors"] + ["linked"] * (span in response and response[span] in earlier)
            analysis.by_type[_type_of(document, span)].update(outcome)
            analysis.by_distance[next(name for most, name in _DISTANCES if gap <= most)].update(outcome)


def analyse(
    key: Sequence[Document], response: Sequence[Document], keep_singletons: bool = True, match: Match = "exact"
) -> Analysis:
    analysis, stages = Analysis(), [total([]) for _ in range(len(KINDS) + 1)]
    for gold, predicted in paired(key, response):
        sides = [scored_clusters(each, keep_singletons) for each in (gold, predicted)]
        wanted, given = (
            dict[Span, Hashable]((span, at) for at, each in enumerate(side) for span in each) for side in sides
        )
        matched = aligned(gold, predicted, *sides)
        steps = list(_corrected(wanted, given, matched))
        if match == "head":
            given, steps[0] = steps[0][0], (steps[0][0], [])
        _tally(analysis, gold, wanted, given)
        for at, entities in enumerate([given, *(each for each, _ in steps)]):
            stages[at] += total([(sides[0], _clusters(entities))], keep_singletons)
        analysis.errors += [
            Error(kind, gold, spans) for kind, (_, found) in zip(KINDS, steps, strict=True) for spans in found
        ]
    scores = [report(each)["conll_f1"] for each in stages]
    analysis.conll_f1 = scores[0]
    analysis.points = {kind: after - before for kind, (before, after) in zip(KINDS, pairwise(scores), strict=True)}
    return analysis
