"""The eleven selection rules of Miller, Dligach and Savova (2012), as functions of scores alone.

``distances`` holds each open instance's signed distance from the decision boundary, and ``documents`` the number
of the document it lies in, in rising order. Ties go to the earlier instance or document, on any device.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor


def least(values: Tensor, count: int) -> Tensor:
    """The positions of the ``count`` least values, least first."""
    count = min(count, len(values))
    if not count:
        return torch.zeros(0, dtype=torch.long, device=values.device)
    # topk alone breaks ties differently on each device.
    near = (values <= values.topk(count, largest=False).values[-1]).nonzero().squeeze(1)
    return near[values[near].argsort(stable=True)[:count]]


def noise(size: int, generator: torch.Generator, device: torch.device) -> Tensor:
    """Uniform numbers, drawn on the CPU so that a seed means the same on any device."""
    return torch.rand(size, generator=generator, device="cpu").to(device)


def random(distances: Tensor, count: int, generator: torch.Generator) -> Tensor:
    return least(noise(len(distances), generator, distances.device), count)


def uncertainty(distances: Tensor, count: int) -> Tensor:
    return least(distances.abs(), count)


class Visit(NamedTuple):
    """The document that is open, and how many answers have been given since it was opened."""

    document: int = -1
    answers: int = 0


def inertial(
    distances: Tensor, documents: Tensor, count: int, visit: Visit, band: float, cap: int | None = None
) -> Tensor:
    """Stay in a document while it has an instance within ``band``, but for at most ``cap`` answers a visit."""
    doubt = distances.abs()
    chosen = [documents.new_zeros(0)]
    current, given = visit
    remaining = min(count, len(doubt))
    while remaining:
        here = documents == current
        near = (here & (doubt < band)).nonzero().squeeze(1)
        picks = near[least(doubt[near], remaining if cap is None else max(min(remaining, cap - given), 0))]
        if not len(picks):
            elsewhere = doubt.masked_fill(here, torch.inf) if cap is not None and given >= cap else doubt
            picks = least(elsewhere if elsewhere.isfinite().any() else doubt, 1)
            if int(documents[picks]) != current:
                current, given = int(documents[picks]), 0
        doubt = doubt.index_fill(0, picks, torch.inf)
        chosen.append(picks)
        given += len(picks)
        remaining -= len(picks)
    return torch.cat(chosen)


#: Reduces a value for each instance to one for each document, by "sum", "mean", "amin" or "amax".
PerDocument = Callable[[Tensor, str], Tensor]

#: For each document rule, what it minimises, given the distances and the narrow band.
DOCUMENT_COSTS: dict[str, Callable[[Tensor, PerDocument, float], Tensor]] = {
    "best_instance": lambda distances, per, band: per(distances.abs(), "amin"),
    "average_uncertainty": lambda distances, per, band: per(distances.abs(), "mean"),
    "least_bad": lambda distances, per, band: per(distances.abs(), "amax"),
    "narrow_band": lambda distances, per, band: -per(distances.abs() < band, "sum"),
    "smallest_spread": lambda distances, per, band: per(distances.abs(), "amax") - per(distances.abs(), "amin"),
    "most_positives": lambda distances, per, band: -per(distances > 0, "sum"),
    "positive_ratio": lambda distances, per, band: -per(distances > 0, "mean"),
}
DOCUMENT_RULES = ("random_document", *DOCUMENT_COSTS)


def rank_documents(rule: str, distances: Tensor, documents: Tensor, band: float, generator: torch.Generator) -> Tensor:
    """The numbers of the documents that have an open instance, best first."""
    numbers, rows = documents.unique_consecutive(return_inverse=True)

    def per_document(values: Tensor, how: str) -> Tensor:
        return distances.new_zeros(len(numbers)).scatter_reduce_(
            0, rows, values.to(distances.dtype), how, include_self=False
        )

    if rule == "random_document":
        costs = noise(len(numbers), generator, distances.device)
    else:
        costs = DOCUMENT_COSTS[rule](distances, per_document, band)
    ranked: Tensor = numbers[costs.argsort(stable=True)]
    return ranked
