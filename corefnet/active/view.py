"""What a strategy is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from corefnet.active import selection
from corefnet.active.answers import PairQuery, Query
from corefnet.active.assessment import Prospect
from corefnet.active.settings import ActiveSettings


@dataclass
class PoolView:
    """All that a strategy may look at: scores and answers so far, and no gold label."""

    prospects: Sequence[Prospect]
    visit: selection.Visit
    settings: ActiveSettings
    generator: torch.Generator
    #: The length of the answer log.
    answers: int = 0

    @property
    def open_prospect(self) -> Prospect | None:
        return self.prospects[self.visit.document] if self.visit.document >= 0 else None

    @cached_property
    def distances(self) -> Tensor:
        return torch.cat([prospect.open_distances for prospect in self.prospects])

    @cached_property
    def documents(self) -> Tensor:
        sizes = [len(prospect.open_pairs) for prospect in self.prospects]
        return torch.repeat_interleave(torch.tensor(sizes, device=self.distances.device), output_size=sum(sizes))

    def pair_queries(self, chosen: Tensor) -> list[Query]:
        pairs = torch.cat([prospect.open_pairs for prospect in self.prospects])[chosen].tolist()
        queries: list[Query] = []
        for number, (anaphor, antecedent) in zip(self.documents[chosen].tolist(), pairs, strict=True):
            prospect = self.prospects[number]
            spans = prospect.assessment.spans
            queries.append(PairQuery(prospect.document, spans[anaphor], spans[antecedent]))
        return queries


#: Returns queries for about ``count`` answers, best first, or none if nothing is left to ask.
Strategy = Callable[[PoolView, int], list[Query]]
