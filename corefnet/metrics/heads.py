"""Head matching, as in the CorefUD scorer: a mention with the right head stands for the key's, whatever its ends."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from corefnet.corpus.corefud import head_of
from corefnet.document import Cluster, Document, Span


def aligned(
    key: Document, response: Document, keys: Sequence[Cluster], responses: Sequence[Cluster]
) -> dict[Span, Span]:
    """The key mention that each response mention stands for, if any. Equal spans pair first, then the most overlap."""
    by_head: dict[int, tuple[set[Span], set[Span]]] = defaultdict(lambda: (set(), set()))
    for side, (document, clusters) in enumerate(((key, keys), (response, responses))):
        for span in (span for cluster in clusters for span in cluster):
            by_head[document.heads[span] if span in document.heads else head_of(key, span)][side].add(span)
    found: dict[Span, Span] = {}
    for gold, given in by_head.values():
        found |= {span: span for span in gold & given}
        rows, columns = sorted(gold - given), sorted(given - gold)
        if rows and columns:
            shares = np.array(
                [[(min(a.end, b.end) - max(a.start, b.start)) / (a.end - a.start) for b in columns] for a in rows]
            )
            found |= {columns[to]: rows[at] for at, to in zip(*linear_sum_assignment(-shares), strict=True)}
    return found


def by_head(
    key: Document, response: Document, keys: Sequence[Cluster], responses: Sequence[Cluster]
) -> list[list[Hashable]]:
    """The response's clusters in the key's own mentions."""
    found = aligned(key, response, keys, responses)
    return [[found.get(span, ("unmatched", span)) for span in cluster] for cluster in responses]
