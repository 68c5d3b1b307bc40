"""A ranking model that remembers a project's terms: which were mentions, and which were of one entity."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import TypeVar

import torch
from torch import Tensor, nn

from corefnet.active.labels import Labels
from corefnet.active.marking import Numbered
from corefnet.active.suggestions import Term, copies, term_of
from corefnet.document import Document, Span
from corefnet.model.base import Encoded, Scores
from corefnet.model.embedders.base import Inputs
from corefnet.model.mentions import MAX_WIDTH, MentionDetector
from corefnet.model.ranking import RankingModel
from corefnet.model.surface import MentionStrings

#: For each document with a verdict, the share of its verdicts that were "yes".
Votes = dict[str, float]
Key = TypeVar("Key")


def _evidence(votes: Votes, apart_from: str) -> float:
    """Log odds, a vote a document. A document's own is left out, or training would learn to copy the answer."""
    shares = [share for name, share in votes.items() if name != apart_from]
    return math.log((sum(shares) + 0.5) / (len(shares) - sum(shares) + 0.5))


def _shares(verdicts: Iterable[tuple[Key, bool]]) -> dict[Key, float]:
    counts = Counter(verdicts)
    return {key: counts[key, True] / (counts[key, True] + counts[key, False]) for key, _ in counts}


def _linked(labels: Labels) -> Numbered:
    sizes = Counter(labels.marking.checked.values())
    return {span: entity for span, entity in labels.marking.checked.items() if sizes[entity] > 1}


class Memory:
    def __init__(self, labelled: Sequence[Labels]) -> None:
        judged = (
            term_of(each.document, span) for each in labelled for span in (*each.marking.checked, *each.marking.dropped)
        )
        self.terms = {term: number for number, term in enumerate(sorted(set(filter(None, judged))), start=1)}
        self.mentions: dict[Term, Votes] = defaultdict(dict)
        self.pairs: dict[tuple[int, int], Votes] = defaultdict(dict)
        for labels in labelled:
            document, linked = labels.document, _linked(labels)
            found = list(self.places(document, labels.marking.read))
            for term, share in _shares((term, span in linked) for term, span in found).items():
                self.mentions[term][document.id] = share
            entities = sorted((self.terms[term], linked[span]) for term, span in found if span in linked)
            for pair, share in _shares(((a, b), x == y) for (a, x), (b, y) in combinations(entities, 2)).items():
                self.pairs[pair][document.id] = share

    def places(self, document: Document, end: int) -> Iterator[tuple[Term, Span]]:
        found = copies([token.lower() for token in document.tokens[:end]], set(self.terms), Span(0, end))
        return ((term, span) for term, span in found if len(term) <= MAX_WIDTH)

    def span_tables(self, document: Document) -> Inputs:
        """``[last token, width - 1]``: each span's term, or 0, and the evidence for it and against it."""
        numbers = torch.zeros(len(document.tokens), MAX_WIDTH, dtype=torch.long)
        odds = torch.zeros(numbers.shape)
        for term, span in self.places(document, len(document.tokens)):
            numbers[span.end - 1, len(term) - 1] = self.terms[term]
            odds[span.end - 1, len(term) - 1] = _evidence(self.mentions[term], document.id)
        return {"term": numbers, "remembered": _by_sign(odds)}

    def pair_table(self, apart_from: str) -> Tensor:
        odds = torch.zeros(len(self.terms) + 1, len(self.terms) + 1)
        for (first, second), votes in self.pairs.items():
            odds[first, second] = odds[second, first] = _evidence(votes, apart_from)
        return odds


def _by_sign(odds: Tensor) -> Tensor:
    return torch.stack([odds.clamp(min=0), odds.clamp(max=0)], dim=-1)


class _RememberingDetector(MentionDetector):
    trust: nn.Parameter

    def _span_logits(
        self, states: Tensor, first: Tensor, attention: Tensor | None, inputs: Inputs
    ) -> tuple[Tensor, Tensor | None]:
        logits, phrase_logits = super()._span_logits(states, first, attention, inputs)
        return logits + inputs["remembered"] @ self.trust, phrase_logits


class Remembering(RankingModel):
    """The memory's log odds, times ``trust``, are added to the model's logits. Training learns that as a habit."""

    detector: _RememberingDetector

    def __init__(self, model: RankingModel, memory: Memory, trust: Sequence[float]) -> None:
        """``trust`` is in accepted terms, rejected terms, terms of one entity and terms of different ones."""
        super().__init__(settings := model.settings, model.embedder, model.schemes)
        channels = model.embedder.attention_channels
        self.detector = _RememberingDetector(settings.hidden_size, channels, settings.copies, settings.phrases)
        self.load_state_dict(model.state_dict())
        self.detector.trust, self.trust = (nn.Parameter(each.clone()) for each in torch.tensor(trust).chunk(2))
        self.memory, self._pair_tables = memory, list[Tensor]()

    def habits(self) -> list[nn.Parameter]:
        return [*super().habits(), self.detector.trust, self.trust]

    def surface(self, document: Document) -> Inputs:
        table = torch.full((len(document.tokens),), len(self._pair_tables))
        self._pair_tables.append(self.memory.pair_table(document.id))
        return super().surface(document) | self.memory.span_tables(document) | {"pair_table": table}

    def link(self, encoded: Encoded, mentions: Tensor, mention_logits: Tensor | None) -> Scores:
        start, end = mentions.unbind(1)
        terms = encoded.inputs["term"][end - 1, (end - start - 1).clamp(max=MAX_WIDTH - 1)] * (end - start <= MAX_WIDTH)
        self._pairs = _by_sign(self._pair_tables[int(encoded.inputs["pair_table"][0])][terms][:, terms])
        return super().link(encoded, mentions, mention_logits)

    def _coarse(self, query: Tensor, key: Tensor, strings: MentionStrings, overlap: Tensor) -> Tensor:
        return super()._coarse(query, key, strings, overlap) + self._pairs @ self.trust
