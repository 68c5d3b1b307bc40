"""A long text's entities so far, as a few mentions of each that the model can link the next window to."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.document import Document, Span
from corefnet.language import english
from corefnet.model.base import CorefModel, Encoded, Example, MentionSource, Scores, on_host
from corefnet.model.embedders.base import Inputs
from corefnet.model.targets import span_list, span_tensor

#: The mentions that are remembered, and those of one entity: its latest, and its latest different phrases.
_CAPACITY, _LATEST, _PHRASES = 400, 4, 6
_READ = ("code", "content", "pronoun", "speaker", "quotation", "sentence", "position", "next_break", "last_head")
#: Even, so that a remembered mention is still inside or outside a quotation, but in none of this window's.
_LONG_AGO = -100


class _Remembered(NamedTuple):
    #: Token numbers among these count from the mention's start.
    inputs: Inputs
    states: Tensor
    logit: Tensor


class Memory:
    def __init__(self, model: CorefModel, document: Document) -> None:
        self.model, self.document = model, document
        self._mentions: dict[Span, _Remembered] = {}
        self._speakers = {"": 0}

    def score(self, example: Example, start: int, source: MentionSource) -> tuple[list[Span], Scores]:
        """The window that begins at ``start``, with the remembered mentions before its own. Also each one's span."""
        encoded, device = self.model.encode(example), self.model.device
        size, speakers = len(example.document.tokens), example.document.speakers
        numbers = [self._speakers.setdefault(name, len(self._speakers)) for name in speakers or [""] * size]
        inputs = encoded.inputs | {
            "speaker": torch.tensor(numbers, device="cpu").to(device),
            "sentence": encoded.inputs["sentence"] + self.document.sentence_of(start),
            "position": torch.arange(start, start + size, device=device),
        }
        if source == "gold":
            mentions, logits = span_tensor(example.document.mentions, device), None
        else:
            (candidates,) = self.model.detect([encoded], [None])
            mentions, logits = candidates.spans, candidates.logits
        self._window = replace(encoded, inputs=inputs), start, logits
        earlier = sorted(span for span in self._mentions if span.start < start)
        kept = [self._mentions[span] for span in earlier]
        widths = torch.tensor([0, *(len(each.states) for each in kept)], device="cpu").cumsum(0)
        bounds, before = torch.stack([widths[:-1], widths[1:]], dim=1).to(device), int(widths[-1])

        def joined(name: str) -> Tensor:
            shifts = widths.tolist() if name in ("next_break", "last_head") else [0] * len(widths)
            parts = [*(each.inputs[name] for each in kept), inputs[name]]
            return torch.cat([part + shift for part, shift in zip(parts, shifts, strict=True)])

        attention = None if encoded.attention is None else F.pad(encoded.attention, (0, 0, 0, 0, before, 0))
        states = torch.cat([*(each.states for each in kept), encoded.states])
        whole = Encoded({name: joined(name) for name in _READ}, encoded.scheme, states, None, attention)
        all_logits = None if logits is None else torch.cat([*(each.logit for each in kept), logits])
        (scores,) = on_host([self.model.link(whole, torch.cat([bounds, mentions + before]), all_logits)])
        self._own = [span.shifted(start - before) for span in span_list(scores.mentions[len(earlier) :])]
        return [*earlier, *self._own], scores

    def update(self, entity_of: Mapping[Span, int]) -> None:
        """After the latest window has been clustered."""
        members: dict[int, list[Span]] = {}
        for span in sorted({*self._mentions, *self._own} & entity_of.keys(), reverse=True):
            members.setdefault(entity_of[span], []).append(span)
        # An entity with a name, or with several mentions, outlasts one that was mentioned in passing.
        ranked = sorted(
            map(self._chosen, members.values()), key=lambda spans: not (spans[1:] or self._is_name(spans[0]))
        )
        rows = {span: row for row, span in enumerate(self._own)}
        self._mentions = {
            span: self._mentions.get(span) or self._remembered(span, rows[span])
            for span in [span for spans in ranked for span in spans][:_CAPACITY]
        }

    def _is_name(self, span: Span) -> bool:
        return english.name_of(self.document.words(span)) is not None

    def _chosen(self, latest_first: list[Span]) -> list[Span]:
        phrases = {self.document.words(span): span for span in reversed(latest_first)}
        distinct = sorted(phrases.values(), key=lambda span: (not self._is_name(span), -span.start))
        return list(dict.fromkeys([*latest_first[:_LATEST], *distinct[:_PHRASES]]))

    def _remembered(self, span: Span, row: int) -> _Remembered:
        encoded, start, logits = self._window
        first, last = span.shifted(-start)
        inputs = {name: encoded.inputs[name][first:last].clone() for name in _READ}
        for name in ("next_break", "last_head"):
            inputs[name] = (inputs[name] - first).clamp(0, last - first)
        inputs["quotation"] = inputs["quotation"] % 2 + _LONG_AGO
        logit = encoded.states.new_zeros(1) if logits is None else logits[row : row + 1]
        return _Remembered(inputs, encoded.states[first:last].clone(), logit)
