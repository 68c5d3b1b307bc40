"""What the editor shows: checked mentions, the model's guesses, and what a person's work implies for later copies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corefnet.active.events import Confirm
from corefnet.active.marking import Marking, by_number
from corefnet.document import Document, Span
from corefnet.language import english

Term = tuple[str, ...]
_NO_TERM = english.PRONOUN_GROUP.keys() | english.DETERMINERS | english.RELATIVES


class Shown(NamedTuple):
    entities: dict[Span, int]
    #: The mentions that a suggestion added or moved, and the guesses that one took away.
    suggested: set[Span]
    withdrawn: set[Span]


def term_of(document: Document, span: Span) -> Term | None:
    """The words whose copies probably refer to the same thing. A pronoun's do not."""
    words = tuple(word.lower() for word in document.words(span))
    return None if len(words) == 1 and words[0] in _NO_TERM else words


def copies(words: Sequence[str], terms: set[Term], stretch: Span) -> Iterator[tuple[Term, Span]]:
    """Where the terms begin in a stretch of these lower-cased words, in order."""
    by_first = defaultdict(list)
    for term in sorted(terms, key=len, reverse=True):
        by_first[term[0]].append(term)
    for start in range(*stretch):
        for term in by_first.get(words[start], ()):
            if tuple(words[start : start + len(term)]) == term:
                yield term, Span(start, start + len(term))


def shown(document: Document, marking: Marking) -> Shown:
    result = Shown({**marking.guessed, **marking.checked}, set(), set())
    if not (marking.suggests and marking.passage) or document.knows_all_mentions:
        return result
    words = [token.lower() for token in document.tokens[: marking.shown]]
    terms = {term for span in (*marking.checked, *marking.dropped) if (term := term_of(document, span))}
    # For each term so far: how many more of its copies are mentions than not, and the entity of the latest.
    balance, latest = defaultdict[Term, int](int), dict[Term, int]()
    ends: dict[int, list[Span]] = defaultdict(list)
    for span in result.entities:
        ends[span.end].append(span)
    for term, span in copies(words, terms, Span(0, marking.shown)):
        # "mice" in "the mutant mice" is no mention of its own, and says nothing about other copies.
        is_tail = any(other.start < span.start for other in ends[span.end])
        if span in marking.checked:
            balance[term], latest[term] = max(balance[term], 0) + 1, marking.checked[span]
        elif span in marking.dropped:
            balance[term] -= 1
        elif span.start < marking.read:
            balance[term] -= not is_tail and term in latest
        elif balance[term] < 0 and span in marking.guessed:
            del result.entities[span]
            result.withdrawn.add(span)
        elif (
            balance[term] > 0
            and result.entities.get(span) != latest[term]
            and (span in result.entities or not (is_tail or _crosses(span, result.entities)))
        ):
            result.entities[span] = latest[term]
            result.suggested.add(span)
            ends[span.end].append(span)
    return result


def _crosses(span: Span, others: dict[Span, int]) -> bool:
    start, end = span
    return any(first < start < last < end or start < first < end < last for first, last in others)


def confirmation(document: Document, marking: Marking, author: str = "") -> Confirm:
    """The event that confirms the open passage as it is shown."""
    entities = shown(document, marking).entities
    inside = {span: entity for span, entity in entities.items() if marking.read <= span.start < marking.shown}
    return Confirm(document.id, Span(marking.read, marking.shown), by_number(inside), author=author)
