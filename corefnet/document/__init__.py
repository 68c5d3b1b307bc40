"""Documents, their spans and clusters, and what is known of them."""

from corefnet.document.document import MAX_MENTIONS, MAX_NESTING, Document, SourceRows
from corefnet.document.partial import PartialLabels
from corefnet.document.spans import Cluster, Mention, Pair, Span, sorted_clusters, without_singletons

__all__ = [
    "MAX_MENTIONS",
    "MAX_NESTING",
    "Cluster",
    "Document",
    "Mention",
    "Pair",
    "PartialLabels",
    "SourceRows",
    "Span",
    "sorted_clusters",
    "without_singletons",
]
