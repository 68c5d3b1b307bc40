"""What a text's own structure says about a model's clusters: where mentions can end, and who "I" and "you" are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from corefnet.document import Cluster, Document, Span
from corefnet.language import english, markup
from corefnet.language.speakers import turns_of
from corefnet.model.surface import quotation_turns

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_I, _YOU = english.PRONOUN_GROUP["i"], english.PRONOUN_GROUP["you"]


def _unmatched(document: Document, span: Span) -> list[int]:
    """The places between tokens at which a bracket or markup opens or closes, with its other half outside the span."""
    text, offsets, opened, loose = document.text, document.offsets, list[tuple[str, int]](), list[int]()
    for at in range(*span):
        gap = text[offsets[at - 1][1] : offsets[at][0]] if at > span.start else ""
        # The rest of a link after its "]" is balanced in itself.
        for mark in gap.partition("](")[0] + "]" * ("](" in gap) + document.tokens[at]:
            is_emphasis = mark in "*_~" and mark in gap
            if opened and mark == opened[-1][0] and not (is_emphasis and opened[-1][1] == at):
                opened.pop()
            elif mark in _CLOSERS or is_emphasis:
                opened.append((_CLOSERS.get(mark, mark), at))
            elif mark in _CLOSERS.values():
                loose.append(at)
    return [*loose, *(at for _, at in opened)]


def whole_span(document: Document, span: Span) -> Span | None:
    """The span without half a bracket or half of some markup. None if no mention is left, or it is only code."""
    if _unmatched(document, span):
        longer = Span(span.start, span.end + 1)
        if document.tokens[span.end : span.end + 1] in ((")",), ("]",)) and not _unmatched(document, longer):
            return longer
        head = span.start + english.head_offset(document.words(span))
        cuts = sorted({*span, *_unmatched(document, span)})
        start, end = next(part for part in pairwise(cuts) if part[0] <= head < part[1])
        span = Span(start + (not english.may_be_head(document.tokens[start]) and start < head), end)
        if _unmatched(document, span):
            return None
    words = [word for word in document.words(span) if english.may_be_head(word)]
    return span if not all(map(markup.is_code, words)) else None


def _people(document: Document) -> Iterator[tuple[Span, str, bool]]:
    """Spans whose person is certain, that person, and whether they count even if the model missed them."""
    turns = turns_of(document.text) if document.raw_text is not None else []
    addressees: dict[int, str] = {}
    for turn in turns:
        for name in filter(None, (turn.speaker, turn.addressee)):
            if (span := document.span_of_characters(*name)).start < span.end:
                yield span, document.text[slice(*name)].lower(), True
        if turn.addressee:
            said = document.span_of_characters(turn.start, turn.end)
            addressees |= dict.fromkeys(range(*said), document.text[slice(*turn.addressee)].lower())
    for at, (word, speaker, quoted) in enumerate(
        zip(document.tokens, document.speakers or (), quotation_turns(document), strict=False)
    ):
        group = None if quoted % 2 else english.PRONOUN_GROUP.get(word.lower())
        if person := speaker.lower() if group == _I else addressees.get(at) if group == _YOU else None:
            yield Span(at, at + 1), person, bool(turns)


def by_speaker(document: Document, clusters: Iterable[Cluster], may_add: bool) -> tuple[list[Cluster], set[Span]]:
    """Each speaker as one entity, and no two as the same. Also gives the spans that this placed."""
    clusters = list(clusters)
    if not document.speakers:
        return clusters, set()
    found, people = {span for cluster in clusters for span in cluster}, list(_people(document))
    person_of = {span: person for span, person, is_sure in people if span in found or (is_sure and may_add)}
    placed = set(person_of)
    parts = Counter(part for person in set(person_of.values()) for part in {person, *person.split()})
    called = {part: person for person in person_of.values() for part in (person, *person.split()) if parts[part] == 1}
    for span in found - placed:
        if (name := english.name_of(document.words(span))) in called:
            person_of[span] = called[str(name)]
    entities: dict[object, list[Span]] = {}
    for number, cluster in enumerate(clusters):
        votes = Counter(person_of[span] for span in cluster if span in person_of)
        for span in cluster:
            entities.setdefault(
                person_of.get(span) or (max(votes, key=votes.__getitem__) if votes else number), []
            ).append(span)
    for span in placed - found:
        entities.setdefault(person_of[span], []).append(span)
    return [tuple(sorted(each)) for each in entities.values()], placed
