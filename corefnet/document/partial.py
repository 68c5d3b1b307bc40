"""The labels of a document that is not finished."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from corefnet.document.spans import Pair, Span


@dataclass(frozen=True)
class PartialLabels:
    """Facts about an unfinished document. Whatever is not listed is unknown, never "no link"."""

    mentions: tuple[Span, ...] = ()
    non_mentions: tuple[Span, ...] = ()
    #: Stretches of tokens in which ``mentions`` lists every mention.
    passages: tuple[Span, ...] = ()
    links: tuple[Pair, ...] = ()
    non_links: tuple[Pair, ...] = ()
    #: Mentions known to have no antecedent.
    first_mentions: tuple[Span, ...] = ()
    #: Whether transitivity may supply further labels. The paper's protocol turns it off.
    closure: bool = True

    def linked_mentions(self) -> set[Span]:
        """The mentions that some fact about links names."""
        return {span for pair in self.links + self.non_links for span in pair} | set(self.first_mentions)

    def inside(self, window: Span) -> PartialLabels:
        """The facts that lie wholly in ``window``, counted from its start."""

        def spans(given: Iterable[Span]) -> tuple[Span, ...]:
            return tuple(span.shifted(-window.start) for span in given if window.contains(span))

        def pairs(given: Iterable[Pair]) -> tuple[Pair, ...]:
            return tuple((kept[0], kept[1]) for kept in map(spans, given) if len(kept) == 2)

        clipped = (Span(max(start, window.start), min(end, window.end)) for start, end in self.passages)
        return PartialLabels(
            spans(self.mentions),
            spans(self.non_mentions),
            spans(span for span in clipped if span.start < span.end),
            pairs(self.links),
            pairs(self.non_links),
            spans(self.first_mentions),
            self.closure,
        )
