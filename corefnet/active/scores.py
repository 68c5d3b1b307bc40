"""What a model makes of a pool document, and what is left to ask about it. Never any gold label."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import torch
from torch import Tensor

from corefnet.active.labels import Labels
from corefnet.active.regrouping import regroup
from corefnet.active.tasks import Proposals
from corefnet.document import Span
from corefnet.document.closure import DIFFERENT, UNKNOWN
from corefnet.model.base import CorefModel, Example, MentionSource
from corefnet.model.targets import Targets, span_list


@dataclass
class DocumentScores:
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
    #: Whether the model's scheme has entities of one mention.
    keeps_singletons: bool = True

    @cached_property
    def spans(self) -> list[Span]:
        return span_list(self.mentions)

    @cached_property
    def mean_vector(self) -> Tensor:
        return self.vectors.float().mean(0)


@torch.no_grad()
def score_document(model: CorefModel, example: Example, source: MentionSource) -> DocumentScores:
    known = example.targets if source == "predicted" else None
    scores = model.score(model.encode(example), example.document, source, known)
    logits = scores.mention_logits
    return DocumentScores(
        scores.mentions,
        scores.instances(),
        model.distances(scores),
        model.antecedent_probabilities(scores),
        torch.ones(len(scores.links), device=scores.links.device) if logits is None else logits.sigmoid(),
        scores.vectors,
        scores.mentions.new_tensor(model.group(scores, model.calibration(scores))),
        model.schemes[scores.scheme].keeps_singletons,
    )


@dataclass
class ScoredDocument:
    """A document's scores, brought up to date with the answers that have come since."""

    scores: DocumentScores
    labels: Labels

    @property
    def document(self) -> str:
        return self.labels.document.id

    assessment = property(lambda self: self.scores, doc="The released name of ``scores``.")
    knowledge = property(lambda self: self.labels, doc="The released name of ``labels``.")

    @cached_property
    def links(self) -> Tensor:
        """``[mentions, mentions]``: `SAME`, `DIFFERENT` or `UNKNOWN`, by the labels."""
        mentions = self.scores.mentions
        if tuple(self.scores.spans) == self.labels.document.mentions:  # Then there is nothing to look up.
            return torch.from_numpy(self.labels.relations).to(mentions.device)
        return Targets.of(self.labels.document).to(mentions.device).links(mentions)

    @cached_property
    def open_pairs(self) -> Tensor:
        """``[pairs, 2]``: the anaphor and antecedent of each instance that no answer implies."""
        is_open = self.scores.instances & (self.links == UNKNOWN)
        if disputed := self.labels.disputed:
            is_open &= is_open.new_tensor([span not in disputed for span in self.scores.spans])[:, None]
        return is_open.nonzero()

    @cached_property
    def open_distances(self) -> Tensor:
        distances = self.scores.distances
        return distances.flatten().index_select(0, self.open_pairs[:, 0] * len(distances) + self.open_pairs[:, 1])

    @cached_property
    def open_mentions(self) -> Tensor:
        """``[mentions]``: true for those whose antecedent is still worth asking for."""
        unsettled = [not self.labels.is_settled(span) for span in self.scores.spans]
        return torch.tensor(unsettled, dtype=torch.bool, device=self.scores.mentions.device)

    @cached_property
    def antecedents(self) -> Tensor:
        """The antecedent probabilities without the choices that answers rule out."""
        allowed = (self.scores.antecedents + 1e-12).masked_fill_(self.links == DIFFERENT, 0).tril_()
        return allowed.div_(allowed.sum(1, keepdim=True))

    @cached_property
    def groups(self) -> Tensor:
        """``[mentions]``: the predicted entities, split and joined as the answers say."""
        predicted = self.scores.groups
        if not len(predicted) or not self.labels.document.has_labels:
            return predicted
        arrays = (each.cpu().numpy() for each in (self.links, self.scores.antecedents, predicted))
        return torch.from_numpy(regroup(*arrays)).to(predicted.device)

    @cached_property
    def outcomes(self) -> Tensor:
        """``[mentions, mentions + 2]``: the chance of each entity (at its first mention), "new" and "not a mention"."""
        links = self.antecedents.tril(-1)
        unlinked = self.antecedents.diagonal()
        known = [span in self.labels.positions for span in self.scores.spans]
        is_known = links.new_tensor(known, dtype=torch.bool)
        valid = self.scores.mention_probabilities.masked_fill(is_known, 1)
        entities = torch.zeros_like(links).index_add_(1, self.groups, links)
        return torch.cat([entities, (unlinked * valid)[:, None], (unlinked * (1 - valid))[:, None]], dim=1)

    @cached_property
    def error_chances(self) -> Tensor:
        """``[mentions]``: the chance that the likeliest outcome is wrong."""
        return 1 - self.outcomes.amax(1)

    @cached_property
    def entropies(self) -> Tensor:
        """Li et al. (2020): doubt between two mentions of one entity is no doubt, so entropy is taken over entities."""
        # torch.special.entr is not vectorised on a CPU, and takes several times as long.
        return -self.outcomes.clamp(min=1e-30).log_().mul_(self.outcomes).sum(1)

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
        spans = self.scores.spans
        return {spans[at]: None if choice == at else spans[choice] for at, choice in enumerate(self.choices.tolist())}

    def stand_in(self, mention: Span) -> Span | None:
        """The scored span that is most like this one, since a new or moved mention has no scores yet."""

        def likeness(span: Span) -> float:
            ends, starts = (span.end, mention.end), (span.start, mention.start)
            return (min(ends) - max(starts)) / (max(ends) - min(starts))

        best = mention if mention in self._proposed else max(self._proposed, key=likeness, default=None)
        return best if best and likeness(best) >= 0.3 else None

    def proposal(self, mention: Span) -> Span | None:
        proposed = (like := self.stand_in(mention)) and self._proposed[like]
        return proposed if proposed and proposed < mention else None

    @cached_property
    def proposals(self) -> Proposals:
        """The proposal for each span that is more likely a mention than not."""
        return dict(compress(self._proposed.items(), (self.outcomes[:, -1] < 0.5).tolist()))

    def rescored(self, scores: DocumentScores) -> "ScoredDocument":
        """With new scores. What follows from the answers alone is kept if the instances are the very same."""
        scored = ScoredDocument(scores, self.labels)
        if scores.instances is self.scores.instances:
            vars(scored).update({name: vars(self)[name] for name in ("links", "open_pairs") if name in vars(self)})
        return scored
