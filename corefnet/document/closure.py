"""What a document's labels say about each pair of its mentions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corefnet.document import Cluster, Document, Span

SAME, DIFFERENT, UNKNOWN = 1, 0, -1


def components(size: int, edges: Iterable[tuple[int, int]]) -> list[int]:
    """For each node, the lowest node connected to it."""
    parents = list(range(size))

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for first, second in edges:
        low, high = sorted((root(first), root(second)))
        parents[high] = low
    return [root(node) for node in range(size)]


def linked_clusters(document: Document) -> tuple[Cluster, ...]:
    """The document's clusters, or those that its partial labels' links make of its mentions."""
    if document.partial is None:
        return document.cluster_spans or ()
    index = {span: position for position, span in enumerate(document.mentions)}
    groups = components(len(index), ((index[first], index[second]) for first, second in document.partial.links))
    clusters: dict[int, list[Span]] = {}
    for span, group in zip(index, groups, strict=True):
        clusters.setdefault(group, []).append(span)
    return tuple(map(tuple, clusters.values()))


def relations(document: Document) -> NDArray[np.int8]:
    """`SAME`, `DIFFERENT` or `UNKNOWN` for each pair of ``document.mentions``. Links win over contradictions."""
    index = {span: position for position, span in enumerate(document.mentions)}
    size = len(index)
    labels = document.partial
    if labels is None:
        cluster_of = np.zeros(size, dtype=np.int64)
        for number, cluster in enumerate(document.cluster_spans or ()):
            cluster_of[[index[span] for span in cluster]] = number
        return np.equal.outer(cluster_of, cluster_of).astype(np.int8)

    def positions(pairs: Iterable[Any]) -> NDArray[np.int64]:
        return np.array([(index[first], index[second]) for first, second in pairs], dtype=np.int64).reshape(-1, 2)

    links = positions(labels.links)
    group = np.array(components(size, links.tolist() if labels.closure else ()), dtype=np.int64)
    known = np.full((size, size), UNKNOWN, dtype=np.int8)
    first, second = group[positions(labels.non_links)].T
    known[first, second] = known[second, first] = DIFFERENT
    for position in (index[span] for span in labels.first_mentions):
        known[group[position], group[:position]] = known[group[:position], group[position]] = DIFFERENT
    first, second = group[links].T
    known[first, second] = known[second, first] = SAME
    np.fill_diagonal(known, SAME)
    return known[group][:, group]
