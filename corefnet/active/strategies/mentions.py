"""Strategies that ask for antecedents, which say more for their price than pairs do."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.active.scores import ScoredDocument
from corefnet.active.strategies import rules
from corefnet.active.strategies.base import ScoredPool, gives
from corefnet.active.strategies.reading import added_coverage as added_coverage
from corefnet.active.strategies.reading import most_typical, read_openings
from corefnet.active.tasks import MentionTask, PassageTask, Task
from corefnet.document import Span

_NEAR_DUPLICATE_COSINE = 0.9
_DUPLICATE_DISCOUNT = 0.3
_READING_TURN = 100
_BATCH_ERRORS = 0.4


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
    return chosen[rules.least(-ratios[chosen], count)]


class OpenMentions(NamedTuple):
    """The pool's open mentions in one list: the number of each one's document, and its position there."""

    documents: Tensor
    positions: Tensor
    pool: ScoredPool

    @classmethod
    def of(cls, pool: ScoredPool) -> "OpenMentions":
        positions = [scored.open_mentions.nonzero().squeeze(1) for scored in pool.scored]
        documents = [torch.full_like(each, number) for number, each in enumerate(positions)]
        return cls(torch.cat(documents), torch.cat(positions), pool)

    def values(self, of: Callable[[ScoredDocument], Tensor]) -> Tensor:
        return torch.cat([of(scored)[scored.open_mentions] for scored in self.pool.scored])

    def tasks(self, chosen: Tensor) -> list[Task]:
        places = zip(self.documents[chosen].tolist(), self.positions[chosen].tolist(), strict=True)
        return [_question(self.pool.scored[document], position) for document, position in places]


def _question(scored: ScoredDocument, position: int) -> MentionTask:
    mention = scored.scores.spans[position]
    return MentionTask(scored.document, mention, scored.proposal(mention))


@gives("mention", trust=1.0)
def random_mention(pool: ScoredPool, count: int) -> list[Task]:
    mentions = OpenMentions.of(pool)
    # Likely mentions first: a baseline that asked about every weak candidate would be too easy to beat.
    unlikely = mentions.values(lambda scored: scored.outcomes[:, -1] >= 0.5)
    return mentions.tasks(rules.least(rules.noise(len(unlikely), pool.generator, unlikely.device) + unlikely, count))


@gives("mention")
def entropy(pool: ScoredPool, count: int) -> list[Task]:
    mentions = OpenMentions.of(pool)
    return mentions.tasks(rules.least(-mentions.values(lambda scored: scored.entropies), count))


@gives("mention")
def cost_aware(pool: ScoredPool, count: int) -> list[Task]:
    def gain(scored: ScoredDocument) -> Tensor:
        # Settled mentions take part, so that a question like one just answered is discounted too.
        impact = scored.entropies * (1 + descendants(scored.choices).log())
        return discount_duplicates(impact, scored.scores.vectors, scored.outcomes.argmax(1))

    mentions, prices = OpenMentions.of(pool), pool.settings.prices
    if not len(mentions.positions):
        return []
    seconds = prices.question + prices.correction * mentions.values(lambda scored: scored.error_chances)
    opening = seconds.new_tensor(
        [prices.document_change * (number != pool.visit.document) for number in range(len(pool.scored))]
    )
    return mentions.tasks(worth_asking(mentions.values(gain), seconds, mentions.documents, opening, count))


def passages(scored: ScoredDocument, size: int) -> Iterable[tuple[float, PassageTask]]:
    """Whole sentences that hold about ``size`` likely mentions, each stretch with its open mentions' mean entropy."""
    document, proposals = scored.labels.document, scored.proposals
    ends = sorted(
        {document.sentence_ends[document.sentence_of(span.end - 1)] for span in list(proposals)[size - 1 :: size]}
        | {len(document.tokens)}
    )
    doubts = zip(scored.scores.spans, scored.open_mentions.tolist(), scored.entropies.tolist(), strict=True)
    unsettled = {span: doubt for span, is_open, doubt in doubts if is_open}
    settled = frozenset(span for span in document.mentions if span not in unsettled and scored.labels.is_settled(span))
    for start, end in zip([0, *ends], ends, strict=False):
        inside = [span for span in unsettled if start <= span.start < end]
        if inside:
            stretch = Span(start, max(end, *(span.end for span in inside)))
            asked = {span: proposals[span] for span in inside if span in proposals}
            yield (
                sum(unsettled[span] for span in inside) / max(len(asked), 1),
                PassageTask(document.id, stretch, asked, settled),
            )


@gives("passage")
def passage(pool: ScoredPool, count: int) -> list[Task]:
    """The most uncertain passage. One at a time, since its answers change what is settled in the next."""
    found = [each for scored in pool.scored for each in passages(scored, pool.settings.passage_mentions)]
    return [max(found, key=lambda each: each[0])[1]] if found else []


def _reading(pool: ScoredPool) -> list[Task]:
    """The next passage whose mentions are not given: of the open document, else of a random one."""
    order = rules.noise(len(pool.scored), pool.generator, torch.device("cpu")).argsort().tolist()
    for scored in filter(None, [pool.visited, *(pool.scored[number] for number in order)]):
        if not scored.labels.document.knows_all_mentions:
            for _, task in passages(scored, pool.settings.passage_mentions):
                return [task]
    return []


@gives("mention", "passage", "edit", "copies", trust=1.0)
def auto(pool: ScoredPool, count: int) -> list[Task]:
    """Go through the document that best stands for the rest, in order.

    Raw text is read in the editor, if that is on. Otherwise it asks, and skips most of what the model is sure of.
    """
    settings = pool.settings
    if settings.editor and (edit := read_openings(pool)):
        return edit
    # Only reading finds the mentions that the model misses.
    reads = pool.answers < settings.reading_answers or pool.answers // _READING_TURN % 2 == 1
    if reads and (read := _reading(pool)):
        return read

    def wanted(scored: ScoredDocument) -> Tensor:
        lucky = _lasting_noise(scored.scores.mentions) < settings.confident_share
        return scored.open_mentions & ((scored.error_chances > settings.doubt) | lucky)

    scored = pool.visited
    if scored is None or not wanted(scored).any():
        has_questions = torch.stack([wanted(each).any() for each in pool.scored])
        if not has_questions.any():
            mentions = OpenMentions.of(pool)
            return mentions.tasks(rules.least(-mentions.values(lambda scored: scored.error_chances), count))
        scored = pool.scored[most_typical(pool, has_questions)]
    positions = wanted(scored).nonzero().squeeze(1)[:count]
    # A correction changes the later questions, so a batch ends where one has become likely.
    errors, positions = scored.error_chances[positions].cpu(), positions.cpu()
    return [_question(scored, at) for at in positions[errors.cumsum(0) - errors < _BATCH_ERRORS].tolist()]


def _lasting_noise(spans: Tensor) -> Tensor:
    """A number from 0 to 1 for each span that is the same in every round, so that a share stays a share."""
    return (spans[:, 0] * 7919 + spans[:, 1] * 104729) % 1009 / 1009
