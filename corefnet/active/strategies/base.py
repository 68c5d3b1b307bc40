"""What a strategy is given, and how it declares what it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from corefnet.active.scores import ScoredDocument
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies.rules import Visit
from corefnet.active.tasks import PairTask, Task, TaskKind


@dataclass
class ScoredPool:
    """All that a strategy may look at: scores and labels so far, and no gold label."""

    scored: Sequence[ScoredDocument]
    visit: Visit
    settings: ActiveSettings
    generator: torch.Generator
    #: The length of the log.
    answers: int = 0

    @property
    def visited(self) -> ScoredDocument | None:
        """The document that the annotator has open."""
        return self.scored[self.visit.document] if self.visit.document >= 0 else None

    @cached_property
    def distances(self) -> Tensor:
        """Each open pair's signed distance from the decision boundary."""
        return torch.cat([each.open_distances for each in self.scored])

    @cached_property
    def documents(self) -> Tensor:
        """The number of each open pair's document."""
        sizes = [len(each.open_pairs) for each in self.scored]
        return torch.repeat_interleave(torch.tensor(sizes, device=self.distances.device), output_size=sum(sizes))

    def pair_tasks(self, chosen: Tensor) -> list[Task]:
        pairs = torch.cat([each.open_pairs for each in self.scored])[chosen].tolist()
        homes = (self.scored[number] for number in self.documents[chosen].tolist())
        return [
            PairTask(home.document, home.scores.spans[anaphor], home.scores.spans[antecedent])
            for home, (anaphor, antecedent) in zip(homes, pairs, strict=True)
        ]

    # The released names.
    prospects, open_prospect, pair_queries = property(lambda self: self.scored), visited, pair_tasks


#: Returns tasks for about ``count`` answers, best first, or none if nothing is left to ask.
Select = Callable[[ScoredPool, int], list[Task]]


@dataclass(frozen=True)
class Strategy:
    select: Select
    kinds: frozenset[TaskKind]
    #: The default of ``active.trust``. A strategy that leaves most of a document unasked needs the model's help.
    trust: float = 0.0
    #: Whether the editor shows the model's proposals and suggestions.
    assists: bool = True

    def __call__(self, pool: ScoredPool, count: int) -> list[Task]:
        return self.select(pool, count)


def gives(*kinds: TaskKind, trust: float = 0.0) -> Callable[[Select], Strategy]:
    """Make a function a strategy that gives these kinds of task."""
    return lambda select: Strategy(select, frozenset(kinds), trust)
