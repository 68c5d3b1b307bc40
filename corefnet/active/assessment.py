"""What a model makes of a pool document, and what is left to ask about it. Never any gold label."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from corefnet.active.answers import Proposals
from corefnet.active.pool import Knowledge
from corefnet.active.regrouping import regroup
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
    #: For each mention, the position of the first mention of its predicted entity.
    groups: Tensor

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
        scores.mentions.new_tensor(model.group(scores, model.calibration(scores))),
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
    def labels(self) -> Tensor:
        mentions = self.assessment.mentions
        if tuple(self.assessment.spans) == self.knowledge.document.mentions:  # Then there is nothing to look up.
            return torch.from_numpy(self.knowledge.relations).to(mentions.device)
        return Targets.of(self.knowledge.document).to(mentions.device).links(mentions)

    @cached_property
    def open_pairs(self) -> Tensor:
        """``[pairs, 2]``: the anaphor and antecedent of each instance that no answer implies."""
        is_open = self.assessment.instances & (self.labels == UNKNOWN)
        if disputed := self.knowledge.disputed:
            is_open &= is_open.new_tensor([span not in disputed for span in self.assessment.spans])[:, None]
        return is_open.nonzero()

    @cached_property
    def open_distances(self) -> Tensor:
        distances = self.assessment.distances
        return distances.take(self.open_pairs[:, 0] * len(distances) + self.open_pairs[:, 1])

    @cached_property
    def open_mentions(self) -> Tensor:
        """``[mentions]``: true for those whose antecedent is still worth asking for."""
        unsettled = [not self.knowledge.is_settled(span) for span in self.assessment.spans]
        return torch.tensor(unsettled, dtype=torch.bool, device=self.assessment.mentions.device)

    @cached_property
    def antecedents(self) -> Tensor:
        """The antecedent probabilities without the choices that answers rule out."""
        allowed = (self.assessment.antecedents + 1e-12).masked_fill_(self.labels == DIFFERENT, 0).tril_()
        return allowed.div_(allowed.sum(1, keepdim=True))

    @cached_property
    def groups(self) -> Tensor:
        """``[mentions]``: the predicted entities, split and joined as the answers say."""
        predicted = self.assessment.groups
        if not len(predicted) or not self.knowledge.document.has_labels:
            return predicted
        arrays = (each.cpu().numpy() for each in (self.labels, self.assessment.antecedents, predicted))
        return torch.from_numpy(regroup(*arrays)).to(predicted.device)

    @cached_property
    def outcomes(self) -> Tensor:
        """``[mentions, mentions + 2]``: the chance of each entity (at its first mention), "new" and "not a mention"."""
        links = self.antecedents.tril(-1)
        unlinked = self.antecedents.diagonal()
        known = [span in self.knowledge.positions for span in self.assessment.spans]
        is_known = links.new_tensor(known, dtype=torch.bool)
        valid = self.assessment.mention_probabilities.masked_fill(is_known, 1)
        entities = torch.zeros_like(links).index_add_(1, self.groups, links)
        return torch.cat([entities, (unlinked * valid)[:, None], (unlinked * (1 - valid))[:, None]], dim=1)

    @cached_property
    def error_chances(self) -> Tensor:
        """``[mentions]``: the chance that the likeliest outcome is wrong."""
        return 1 - self.outcomes.amax(1)

    @cached_property
    def choices(self) -> Tensor:
        """``[mentions]``: the likeliest antecedent in the likeliest entity, or the mention itself for none."""
        size = len(self.antecedents)
        own = torch.arange(size, device=self.antecedents.device)
        if not size:
            return own
        entity = self.outcomes.argmax(1)
        members = self.antecedents.tril(-1) * (self.groups == entity[:, None])
        return torch.where(entity < size, members.argmax(1), own)

    @cached_property
    def _proposed(self) -> dict[Span, Span | None]:
        spans = self.assessment.spans
        return {spans[at]: None if choice == at else spans[choice] for at, choice in enumerate(self.choices.tolist())}

    def proposal(self, mention: Span) -> Span | None:
        return self._proposed[mention]

    @cached_property
    def proposals(self) -> Proposals:
        """The proposal for each span that is more likely a mention than not."""
        likely = (self.outcomes[:, -1] < 0.5).tolist()
        return {
            span: self._proposed[span]
            for span, is_likely in zip(self.assessment.spans, likely, strict=True)
            if is_likely
        }

    def rescored(self, assessment: Assessment) -> "Prospect":
        """With new scores. What follows from the answers alone is kept if the instances are the very same."""
        prospect = Prospect(assessment, self.knowledge)
        if assessment.instances is self.assessment.instances:
            vars(prospect).update({name: vars(self)[name] for name in ("labels", "open_pairs") if name in vars(self)})
        return prospect
