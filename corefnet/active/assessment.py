"""What a model makes of a pool document, and what is left to ask about it. Never any gold label."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from corefnet.active.answers import Proposals
from corefnet.active.pool import Knowledge
from corefnet.closure import DIFFERENT, UNKNOWN
from corefnet.document import Span
from corefnet.model.base import CorefModel, Example, MentionSource
from corefnet.model.targets import Targets, span_list


@dataclass
class Assessment:
    """The tensors stay on the model's device. Square ones are ``[anaphor, antecedent]``."""

    mentions: Tensor
    #: The pairs that may be asked about.
    instances: Tensor
    distances: Tensor
    #: Each row sums to one, with "new entity" on the diagonal.
    antecedents: Tensor
    mention_probabilities: Tensor
    vectors: Tensor

    @cached_property
    def spans(self) -> list[Span]:
        return span_list(self.mentions)


@torch.no_grad()
def assess(model: CorefModel, example: Example, source: MentionSource) -> Assessment:
    known = example.targets if source == "predicted" else None
    scores = model.score(model.encode(example), example.document, source, known)
    logits = scores.mention_logits
    return Assessment(
        scores.mentions,
        scores.instances(),
        model.distances(scores),
        model.antecedent_probabilities(scores),
        torch.ones(len(scores.links), device=scores.links.device) if logits is None else logits.sigmoid(),
        scores.vectors,
    )


@dataclass
class Prospect:
    """An assessment, brought up to date with the answers that have come since."""

    assessment: Assessment
    knowledge: Knowledge

    @property
    def document(self) -> str:
        return self.knowledge.document.id

    @cached_property
    def _targets(self) -> Targets:
        return Targets.of(self.knowledge.document).to(self.assessment.mentions.device)

    @cached_property
    def labels(self) -> Tensor:
        return self._targets.links(self.assessment.mentions)

    @cached_property
    def open_pairs(self) -> Tensor:
        """``[pairs, 2]``: the anaphor and antecedent of each instance that no answer implies."""
        return (self.assessment.instances & (self.labels == UNKNOWN)).nonzero()

    @cached_property
    def open_distances(self) -> Tensor:
        return self.assessment.distances[self.open_pairs[:, 0], self.open_pairs[:, 1]]

    @cached_property
    def antecedents(self) -> Tensor:
        """The antecedent probabilities without the choices that answers rule out."""
        allowed = (self.assessment.antecedents + 1e-12) * (self.labels != DIFFERENT).tril()
        return allowed / allowed.sum(1, keepdim=True)

    @cached_property
    def proposals(self) -> Proposals:
        """The likeliest antecedent of each likely mention."""
        spans = self.assessment.spans
        if not spans:
            return {}
        linking = self.antecedents.tril(-1)
        best = torch.where(linking.sum(1) > 0.5, linking.argmax(1), -1).tolist()
        likely = (self.assessment.mention_probabilities > 0.5).tolist()
        return {
            span: spans[antecedent] if antecedent >= 0 else None
            for span, antecedent, is_likely in zip(spans, best, likely, strict=True)
            if is_likely or antecedent >= 0
        }
