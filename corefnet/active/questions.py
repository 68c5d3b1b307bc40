"""Strategies that ask for antecedents, which say more for their price than pairs do."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.active import selection
from corefnet.active.answers import AntecedentQuery, PassageQuery, Query
from corefnet.active.assessment import Prospect
from corefnet.active.view import PoolView
from corefnet.document import Span

_NEAR_DUPLICATE_COSINE = 0.9
_DUPLICATE_DISCOUNT = 0.3
_READING_TURN = 100
_BATCH_ERRORS = 0.4


def clustered_entropy(outcomes: Tensor) -> Tensor:
    """Li et al. (2020): doubt between two mentions of one entity is no doubt, so entropy is taken over entities."""
    # torch.special.entr is not vectorised on a CPU, and takes several times as long.
    return -outcomes.clamp(min=1e-30).log_().mul_(outcomes).sum(1)


def descendants(choices: Tensor) -> Tensor:
    """For each mention, how many mentions hang from it, itself included: all of them move if its link is wrong."""
    counts = [1] * len(choices)
    for mention, antecedent in reversed(list(enumerate(choices.tolist()))):
        if antecedent != mention:
            counts[antecedent] += counts[mention]
    return choices.new_tensor(counts)


def discount_duplicates(gains: Tensor, vectors: Tensor, entities: Tensor) -> Tensor:
    """Discount a question once for each better one about a similar mention with the same proposed entity."""
    unit = F.normalize(vectors.float(), dim=1)
    alike = (unit @ unit.T > _NEAR_DUPLICATE_COSINE) & (entities[:, None] == entities)
    ranks = gains.argsort(descending=True, stable=True).argsort()
    discounted: Tensor = gains * _DUPLICATE_DISCOUNT ** (alike & (ranks < ranks[:, None])).sum(1)
    return discounted


def worth_asking(gains: Tensor, seconds: Tensor, documents: Tensor, opening: Tensor, count: int) -> Tensor:
    """About ``count`` questions with the most gain per second, where ``opening`` is each document's reading time.

    At a given rate, a question pays if its gain covers its seconds, and a document if its paying questions also
    cover its opening. The rate is lowered until enough questions pay.
    """
    gains = gains + 1e-9
    ratios = gains / seconds.clamp(min=1e-3)
    low, high = ratios.new_zeros(()), ratios.max()

    def paying(rate: Tensor) -> Tensor:
        profits = (gains - rate * seconds).clamp(min=0)
        return (profits > 0) & (torch.zeros_like(opening).index_add_(0, documents, profits) > rate * opening)[documents]

    for _ in range(30):
        middle = (low + high) / 2
        enough = paying(middle).sum() >= count
        low, high = torch.where(enough, middle, low), torch.where(enough, high, middle)
    chosen = paying(low).nonzero().squeeze(1)
    return chosen[selection.least(-ratios[chosen], count)]


class OpenMentions(NamedTuple):
    """The pool's open mentions in one list: the number of each one's document, and its position there."""

    documents: Tensor
    positions: Tensor
    view: PoolView

    @classmethod
    def of(cls, view: PoolView) -> "OpenMentions":
        positions = [prospect.open_mentions.nonzero().squeeze(1) for prospect in view.prospects]
        documents = [torch.full_like(each, number) for number, each in enumerate(positions)]
        return cls(torch.cat(documents), torch.cat(positions), view)

    def values(self, of: Callable[[Prospect], Tensor]) -> Tensor:
        return torch.cat([of(prospect)[prospect.open_mentions] for prospect in self.view.prospects])

    def queries(self, chosen: Tensor) -> list[Query]:
        places = zip(self.documents[chosen].tolist(), self.positions[chosen].tolist(), strict=True)
        return [_question(self.view.prospects[document], position) for document, position in places]


def _question(prospect: Prospect, position: int) -> AntecedentQuery:
    mention = prospect.assessment.spans[position]
    return AntecedentQuery(prospect.document, mention, prospect.proposal(mention))


def _entropies(prospect: Prospect) -> Tensor:
    return clustered_entropy(prospect.outcomes)


def _error_chances(prospect: Prospect) -> Tensor:
    return prospect.error_chances


def random_mention(view: PoolView, count: int) -> list[Query]:
    mentions = OpenMentions.of(view)
    # Likely mentions first: a baseline that asked about every weak candidate would be too easy to beat.
    unlikely = mentions.values(lambda prospect: prospect.outcomes[:, -1] >= 0.5)
    return mentions.queries(
        selection.least(selection.noise(len(unlikely), view.generator, unlikely.device) + unlikely, count)
    )


def entropy(view: PoolView, count: int) -> list[Query]:
    mentions = OpenMentions.of(view)
    return mentions.queries(selection.least(-mentions.values(_entropies), count))


def cost_aware(view: PoolView, count: int) -> list[Query]:
    def gain(prospect: Prospect) -> Tensor:
        # Settled mentions take part, so that a question like one just answered is discounted too.
        impact = _entropies(prospect) * (1 + descendants(prospect.choices).log())
        return discount_duplicates(impact, prospect.assessment.vectors, prospect.outcomes.argmax(1))

    mentions, prices = OpenMentions.of(view), view.settings.prices
    if not len(mentions.positions):
        return []
    seconds = prices.question + prices.correction * mentions.values(_error_chances)
    opening = seconds.new_tensor(
        [prices.document_change * (number != view.visit.document) for number in range(len(view.prospects))]
    )
    return mentions.queries(worth_asking(mentions.values(gain), seconds, mentions.documents, opening, count))


def passages(prospect: Prospect, size: int) -> Iterable[tuple[float, PassageQuery]]:
    """Whole sentences that hold about ``size`` likely mentions, each stretch with its open mentions' mean entropy."""
    document, proposals = prospect.knowledge.document, prospect.proposals
    ends = sorted(
        {document.sentence_ends[document.sentence_of(span.end - 1)] for span in list(proposals)[size - 1 :: size]}
        | {len(document.tokens)}
    )
    doubts = zip(prospect.assessment.spans, prospect.open_mentions.tolist(), _entropies(prospect).tolist(), strict=True)
    unsettled = {span: doubt for span, is_open, doubt in doubts if is_open}
    settled = frozenset(
        span for span in document.mentions if span not in unsettled and prospect.knowledge.is_settled(span)
    )
    for start, end in zip([0, *ends], ends, strict=False):
        inside = [span for span in unsettled if start <= span.start < end]
        if inside:
            stretch = Span(start, max(end, *(span.end for span in inside)))
            asked = {span: proposals[span] for span in inside if span in proposals}
            yield (
                sum(unsettled[span] for span in inside) / max(len(asked), 1),
                PassageQuery(document.id, stretch, asked, settled),
            )


def passage(view: PoolView, count: int) -> list[Query]:
    """The most uncertain passage. One at a time, since its answers change what is settled in the next."""
    found = [each for prospect in view.prospects for each in passages(prospect, view.settings.passage_mentions)]
    return [max(found, key=lambda each: each[0])[1]] if found else []


def _reading(view: PoolView) -> list[Query]:
    """The next passage whose mentions are not given: of the open document, else of a random one."""
    order = selection.noise(len(view.prospects), view.generator, torch.device("cpu")).argsort().tolist()
    for prospect in filter(None, [view.open_prospect, *(view.prospects[number] for number in order)]):
        if not prospect.knowledge.document.knows_all_mentions:
            for _, query in passages(prospect, view.settings.passage_mentions):
                return [query]
    return []


def added_coverage(vectors: Tensor, chosen: Tensor) -> Tensor:
    """For each document, how much choosing it would raise all documents' likeness to their nearest chosen one."""
    unit = F.normalize(vectors - vectors.mean(0), dim=1)
    likeness = (unit @ unit.T).clamp(min=0)
    return (likeness - (likeness * chosen).amax(1, keepdim=True)).clamp(min=0).sum(0)


def auto(view: PoolView, count: int) -> list[Query]:
    """Go through the document that best stands for the rest, in order, skipping most of what the model is sure of."""
    settings = view.settings
    # Only reading finds the mentions that the model misses.
    reads = view.answers < settings.reading_answers or view.answers // _READING_TURN % 2 == 1
    if reads and (read := _reading(view)):
        return read

    def wanted(prospect: Prospect) -> Tensor:
        lucky = _lasting_noise(prospect.assessment.mentions) < settings.confident_share
        return prospect.open_mentions & ((prospect.error_chances > settings.doubt) | lucky)

    prospect = view.open_prospect
    if prospect is None or not wanted(prospect).any():
        has_questions = torch.stack([wanted(each).any() for each in view.prospects])
        if not has_questions.any():
            mentions = OpenMentions.of(view)
            return mentions.queries(selection.least(-mentions.values(_error_chances), count))
        # Not the document with the most doubt: those are odd ones, and teach less than a random one does.
        means = torch.stack([each.assessment.vectors.float().mean(0) for each in view.prospects]).nan_to_num()
        started = has_questions.new_tensor([each.knowledge.document.has_labels for each in view.prospects])
        ties = 1e-3 * selection.noise(len(means), view.generator, means.device)
        prospect = view.prospects[int(((added_coverage(means, started) + ties + 1e-6) * has_questions).argmax())]
    positions = wanted(prospect).nonzero().squeeze(1)[:count]
    # A correction changes the later questions, so a batch ends where one has become likely.
    errors = prospect.error_chances[positions]
    return [_question(prospect, at) for at in positions[errors.cumsum(0) - errors < _BATCH_ERRORS].tolist()]


def _lasting_noise(spans: Tensor) -> Tensor:
    """A number from 0 to 1 for each span that is the same in every round, so that a share stays a share."""
    return (spans[:, 0] * 7919 + spans[:, 1] * 104729) % 1009 / 1009
