"""Annotations that point into a text by characters, as brat, Label Studio and WebAnno keep them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from corefnet.corpus.defects import Defect, Reading
from corefnet.document import Document, PartialLabels, Span
from corefnet.document.closure import components, linked_clusters
from corefnet.errors import InputError

#: The relations that mean "the same entity", in lower case and without separators.
_IDENTITY = frozenset(
    "coref coreference coreferent corefers coreferswith corefto coreferenceidentity corefident corefchain ident "
    "identity identical ana anaphor anaphora anaphoric cata cataphor cataphora cataphoric antecedent equiv "
    "equivalent equivalence alias same sameas sameentity refersto".split()
)


class Marked(NamedTuple):
    where: str
    parts: list[tuple[int, int]]
    #: The words that the annotation says are there, if it says.
    quoted: str | None


def is_identity(relation: str) -> bool:
    return re.sub(r"[\W_]", "", relation.lower()) in _IDENTITY


def _countings(text: str) -> Iterator[Callable[[int], int]]:
    """The ways that tools count offsets, each as a map to code points: as they are, after a BOM, and so on."""
    yield lambda offset: offset
    yield lambda offset: offset - 1
    without_returns = [at for at in range(len(text) + 1) if text[at : at + 2] != "\r\n"]
    utf16 = [at for at, letter in enumerate(text + " ") for _ in range(1 + (ord(letter) > 0xFFFF))]
    for places in (without_returns, utf16):
        yield lambda offset: places[offset] if offset < len(places) else len(text) + 1  # noqa: B023


def located(marked: Mapping[str, Marked], text: str) -> dict[str, tuple[int, int]]:
    """Each annotation's characters, by the first way of counting under which all quote the text rightly."""

    def fits(each: Marked, place: Callable[[int], int]) -> bool:
        parts = [(place(start), place(end)) for start, end in each.parts]
        if not all(0 <= start <= end <= len(text) for start, end in parts):
            return False
        return each.quoted is None or each.quoted.split() == " ".join(text[a:b] for a, b in parts).split()

    fewest = list(marked.values())
    for place in _countings(text):
        misfits = [each for each in marked.values() if not fits(each, place)]
        if not misfits:
            return {
                name: (place(min(each.parts)[0]), place(max(end for _, end in each.parts)))
                for name, each in marked.items()
            }
        fewest = min(fewest, misfits, key=len)
    raise InputError(
        f"{fewest[0].where}: its offsets do not point at its words in the text. Restore the text that was annotated."
    )


def labelled(
    document: Document,
    ranges: Mapping[str, tuple[int, int]],
    chains: Iterable[Sequence[str]],
    where: str,
    reading: Reading,
) -> Document:
    """Every range is a mention, and those in one chain are one entity.

    No such file says whether it is finished. It counts as that, unless it is read to be annotated further.
    """
    spans = {name: document.span_of_characters(*each) for name, each in ranges.items()}
    for name in [name for name, span in spans.items() if span.start >= span.end]:
        reading.defects.add(Defect.EMPTY_MENTION, f"{where}, {name}")
        del spans[name]
    mentions: list[Span] = sorted(set(spans.values()))
    position = {span: index for index, span in enumerate(mentions)}
    linked = ([position[spans[name]] for name in chain if name in spans] for chain in chains)
    groups = components(len(mentions), (pair for chain in linked for pair in pairwise(chain)))
    links = tuple(
        (mentions[first], span) for span, first in zip(mentions, groups, strict=True) if mentions[first] != span
    )
    document = replace(document, partial=PartialLabels(tuple(mentions), links=links))
    return document if reading.unfinished else document.with_clusters(linked_clusters(document))
