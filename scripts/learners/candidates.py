"""A ranking model whose candidates include repeated strings, abbreviations and the parts of hyphenated words."""

import torch
from torch import Tensor

from corefnet.document import Document, Span
from corefnet.language import english
from corefnet.model.base import Encoded
from corefnet.model.embedders.base import Inputs
from corefnet.model.mentions import MAX_WIDTH, Candidates, copy_counts
from corefnet.model.ranking import RankingModel
from corefnet.model.targets import Targets

_WIDEST_REPEAT = 4
_FUNCTION_WORDS = english.RELATIVES.union(
    "a an the and or but of in on at to by for from with as is are was were be been not".split()
)


def by_rule(document: Document, codes: Tensor) -> list[Span]:
    tokens = document.tokens
    is_content = [any(map(str.isalpha, token)) and token.lower() not in _FUNCTION_WORDS for token in tokens]
    repeats = (copy_counts(codes)[:, :_WIDEST_REPEAT] > 1).nonzero().tolist()
    spans = {Span(last - more, last + 1) for last, more in repeats if more <= last}
    for at, token in enumerate(tokens):
        if sum(map(str.isupper, token)) > 1 or "-" in tokens[max(at - 1, 0) : at + 2]:
            spans.add(Span(at, at + 1))
    return [
        span
        for span in spans
        if all(is_content[span.start : span.end])
        and document.sentence_of(span.start) == document.sentence_of(span.end - 1)
    ]


class RuleCandidates(RankingModel):
    def __init__(self, model: RankingModel) -> None:
        super().__init__(model.settings, model.embedder, model.schemes)
        self.load_state_dict(model.state_dict())

    def surface(self, document: Document) -> Inputs:
        inputs = super().surface(document)
        table = torch.zeros(len(document.tokens), MAX_WIDTH, dtype=torch.bool)
        for start, end in by_rule(document, inputs["code"]):
            table[end - 1, end - start - 1] = True
        return inputs | {"by_rule": table}

    def _padded_candidates(self, encoded: Encoded, known: Targets | None) -> Candidates:
        assert self.detector is not None
        lasts, more = encoded.inputs["by_rule"].nonzero().unbind(1)
        extra = torch.stack([lasts - more, lasts + 1], dim=1)
        extra = torch.cat([extra, known.mentions]) if known else extra
        return self.detector.padded(encoded.states, encoded.inputs, encoded.attention, extra)
