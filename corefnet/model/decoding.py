"""From pair scores to entities. Each decoder gives every mention the position of its entity's first mention."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from torch import Tensor

from corefnet.document import Cluster, Span


def _first_of_each(labels: np.ndarray) -> list[int]:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    groups: list[int] = first[inverse].tolist()
    return groups


def connected_components(matrix: Tensor, threshold: float) -> list[int]:
    """Link the pairs above the threshold, and follow the links."""
    if not len(matrix):
        return []
    links = (matrix > threshold).cpu().numpy() & np.tri(len(matrix), k=-1, dtype=bool)
    # Tuning decodes each document dozens of times, and scipy's checks of a sparse graph take longer than this.
    groups = np.where(links.any(1), links.argmax(1), np.arange(len(links))).astype(np.int32)
    while True:
        while ((roots := groups[groups]) != groups).any():
            groups = roots
        ends = groups[np.stack(np.divmod(np.flatnonzero(links & (groups[:, None] != groups)), len(links)))]
        if not ends.size:
            break
        np.minimum.at(groups, ends.max(0), ends.min(0))
    first_mentions: list[int] = groups.tolist()
    return first_mentions


def average_linkage(matrix: Tensor, threshold: float) -> list[int]:
    """Merge entities while their mean pair score reaches the threshold, so one bad link cannot join two of them."""
    if len(matrix) < 2:
        return list(range(len(matrix)))
    distances = squareform((1 - matrix.detach().float()).clamp(min=0).cpu().numpy(), checks=False)
    return _first_of_each(hierarchy.fcluster(hierarchy.linkage(distances, "average"), 1 - threshold, "distance"))


def best_entities(logits: Tensor, threshold: float) -> list[int]:
    """Read in order, and join each mention to the entity whose antecedents together are likeliest."""
    weights = logits.detach().float().softmax(1).cpu().numpy()
    alone = weights.diagonal() * np.exp(threshold)
    groups = np.arange(len(weights))
    for anaphor in np.flatnonzero(1 - weights.diagonal() > alone):
        entities = np.bincount(groups[:anaphor], weights[anaphor, :anaphor], minlength=1)
        best = entities.argmax()
        if entities[best] > alone[anaphor]:
            groups[anaphor] = best
    first_mentions: list[int] = groups.tolist()
    return first_mentions


def follow_best_antecedents(logits: Tensor) -> Tensor:
    """Follow each mention's best antecedent to the end, on the logits' device."""
    if not len(logits):
        return torch.zeros(0, dtype=torch.long, device=logits.device)
    groups = logits.argmax(1)
    for _ in range(len(groups).bit_length()):
        groups = groups[groups]
    return groups


def clusters_of(spans: Sequence[Span], groups: Sequence[int]) -> tuple[Cluster, ...]:
    clusters: dict[int, list[Span]] = defaultdict(list)
    for span, group in zip(spans, groups, strict=True):
        clusters[group].append(span)
    return tuple(tuple(cluster) for cluster in clusters.values())
