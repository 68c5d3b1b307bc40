"""The noun phrases of a Universal Dependencies parse, bounded as the OntoNotes scheme bounds its mentions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corefnet.document import Document, Span

_NOMINALS = frozenset({"NOUN", "PROPN", "PRON", "NUM"})
#: Dependents that belong to the clause around a noun, and not to its phrase.
_OF_THE_CLAUSE = frozenset(
    "cc punct mark cop nsubj csubj aux discourse parataxis advcl obl expl vocative reparandum dislocated dep orphan "
    "list".split()
)
#: A word in one of these relations heads no phrase of its own.
_PARTS = frozenset({"appos", "compound", "flat", "fixed", "goeswith", "amod", "det", "nummod"})
_TRAILING = frozenset(",.;:-–—")


class _Word(NamedTuple):
    tag: str
    features: str
    #: The place of its head in the sentence. The root has none.
    head: int | None
    relation: str


def noun_phrases(document: Document) -> set[Span] | None:
    """Whether they corefer or not. None unless the document came from a CoNLL-U file with a parse of every sentence."""
    source = document.source
    if source is None or source.format != "conllu":
        return None
    found = set()
    for start, end in document.sentences:
        rows = [source.lines[line] for line in source.token_lines[start:end]]
        places = {row[0]: at for at, row in enumerate(rows)}
        words = [_Word(row[3], row[5], places.get(row[6]), row[7].partition(":")[0]) for row in rows]
        if all(word.relation == "_" for word in words):
            return None
        for first, last in _phrases(words):
            while last > first and document.tokens[start + last] in _TRAILING:
                last -= 1
            found.add(Span(start + first, start + last + 1))
    return found


def _phrases(words: Sequence[_Word]) -> Iterator[tuple[int, int]]:
    """Each phrase's first and last word: with what is coordinated with its head, and without."""
    dependents: dict[int | None, list[int]] = defaultdict(list)
    for at, word in enumerate(words):
        dependents[word.head].append(at)
    # From the root down, so that a cycle in a faulty parse is never entered.
    order = list(dependents[None])
    for at in order:
        order += dependents[at]
    reach: dict[int, tuple[int, int]] = {}

    def spanned(head: int, own: Sequence[int]) -> tuple[int, int]:
        ends = [head, *(end for each in own for end in reach[each])]
        return min(ends), max(ends)

    for at in reversed(order):
        reach[at] = spanned(at, dependents[at])
        if _heads_a_phrase(words[at], words):
            is_predicate = any(words[each].relation == "cop" for each in dependents[at])
            own = [each for each in dependents[at] if _is_inside(words[each], each > at, is_predicate)]
            joined = next((each for each in own if words[each].relation == "conj"), len(words))
            yield from (spanned(at, own), spanned(at, [each for each in own if each < joined]))


def _heads_a_phrase(word: _Word, words: Sequence[_Word]) -> bool:
    if word.tag not in _NOMINALS or "PronType=Rel" in word.features or "PronType=Int" in word.features:
        return False
    if word.relation == "compound" and word.tag == "PROPN":  # As in "the Boston office".
        return word.head is None or words[word.head].tag != "PROPN"
    return word.relation not in _PARTS


def _is_inside(word: _Word, follows_head: bool, of_predicate: bool) -> bool:
    if word.relation == "case":
        return follows_head  # A possessive mark, and no preposition.
    if word.relation == "conj" and word.tag in ("VERB", "AUX"):
        return False
    return word.relation not in _OF_THE_CLAUSE and not (of_predicate and word.relation in ("advmod", "conj"))
