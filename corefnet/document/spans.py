"""Spans of tokens, their clusters, and a span as a user sees it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Span(NamedTuple):
    """A half-open range of tokens."""

    start: int
    end: int

    def contains(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end

    def shifted(self, by: int) -> Span:
        return Span(self.start + by, self.end + by)


Cluster = tuple[Span, ...]
Pair = tuple[Span, Span]


def sorted_clusters(clusters: Iterable[Iterable[Sequence[int]]]) -> tuple[Cluster, ...]:
    """The one order that clusters are kept in: by position, inside and out."""
    ordered = (tuple(sorted(Span(*span) for span in cluster)) for cluster in clusters)
    return tuple(sorted(cluster for cluster in ordered if cluster))


def without_singletons(clusters: Iterable[Cluster]) -> tuple[Cluster, ...]:
    return tuple(cluster for cluster in clusters if len(cluster) > 1)


@dataclass(frozen=True)
class Mention:
    """A span as a user sees it. Character offsets are code points, and ends are exclusive."""

    text: str
    start_char: int
    end_char: int
    #: Not compared, since rounding makes it differ a little with what else was in the batch.
    confidence: float = field(compare=False)
    span: Span
