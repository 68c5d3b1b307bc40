"""Finding mentions: a score for every span of a sentence, and the likely ones as candidates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from corefnet.model.embedders.base import Inputs
from corefnet.model.losses import mention_loss
from corefnet.model.targets import Targets, is_among, span_keys, spans_of_keys

MAX_WIDTH = 30
# Low, because in a scheme without singletons a span may only look like a mention once it links.
_CANDIDATE_FLOOR = -4.0
_CANDIDATES_PER_TOKEN = 0.28
_HIDDEN, _MATCH = 48, 48
_COPY_STEPS = (2, 3, 5)
_NO_SPAN = 2**62


@dataclass
class Candidates:
    #: ``[candidates, 2]`` in order, and their logits.
    spans: Tensor
    logits: Tensor
    #: ``[last token, width - 1]``: every span, its logit, and whether it lies within a sentence.
    all_spans: Tensor
    all_logits: Tensor
    exists: Tensor
    #: Like ``all_logits``, for being a noun phrase. Only in training, and only from a detector that learns them.
    phrase_logits: Tensor | None = None

    def phrase_loss(self, phrases: Tensor, targets: Targets) -> Tensor:
        """Chains show the bounds of under half the noun phrases. A parse shows those of the rest."""
        assert self.phrase_logits is not None
        validity = is_among(self.all_spans, phrases).long().masked_fill(~self.exists, -1)
        return mention_loss(self.phrase_logits, validity) / math.sqrt(max(len(targets.mentions), 1))

    def loss(self, targets: Targets, refined: Tensor | None) -> Tensor:
        """``refined`` is a later stage's opinion of the candidates."""
        loss = mention_loss(self.all_logits, targets.validity(self.all_spans).masked_fill(~self.exists, -1))
        if refined is not None and refined is not self.logits:
            loss = loss + mention_loss(refined, targets.validity(self.spans))
        return loss / math.sqrt(max(len(targets.mentions) + len(targets.non_mentions), 1))


def cut_to_size(padded: Sequence[Candidates]) -> list[Candidates]:
    """Without their padding. Learning how many there are is a step's one wait for the device, so a batch shares it."""
    counts = torch.stack([(each.spans[:, 1] > 0).sum() for each in padded]).tolist()
    return [replace(each, spans=each.spans[:n], logits=each.logits[:n]) for each, n in zip(padded, counts, strict=True)]


class MentionDetector(nn.Module):
    def __init__(self, width: int, attention_channels: int, copies: bool = False, phrases: bool = False) -> None:
        super().__init__()
        self.boundaries = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, 2 * (_HIDDEN + _MATCH)))
        self.width = nn.Parameter(torch.zeros(MAX_WIDTH, _HIDDEN))
        self.width_bias = nn.Parameter(-2.0 - torch.arange(1, MAX_WIDTH + 1).log() * 1.5)
        self.attention = nn.Parameter(torch.zeros(attention_channels))
        self.output = nn.Parameter(torch.randn(_HIDDEN) / _HIDDEN**0.5)
        self.copies = copies_table() if copies else None
        self.phrase_output = nn.Parameter(torch.randn(_HIDDEN) / _HIDDEN**0.5) if phrases else None
        self.phrase_bias = nn.Parameter(self.width_bias.detach() + 1) if phrases else None

    def forward(
        self, states: Tensor, inputs: Inputs, attention: Tensor | None, extra: Tensor | None = None
    ) -> Candidates:
        """``extra`` spans are candidates whatever they score."""
        return cut_to_size([self.padded(states, inputs, attention, extra)])[0]

    def padded(self, states: Tensor, inputs: Inputs, attention: Tensor | None, extra: Tensor | None) -> Candidates:
        """The candidates, followed by empty spans, so that no shape depends on a score."""
        size = len(states)
        last = torch.arange(size, device=states.device)[:, None]
        first = last - torch.arange(MAX_WIDTH, device=states.device)  # [last token, width - 1]
        exists = (first >= 0) & (inputs["sentence"][first.clamp(min=0)] == inputs["sentence"][last])
        logits, phrase_logits = self._span_logits(states, first, attention, inputs)
        spans = torch.stack([first.clamp(min=0), (last + 1).expand_as(first)], dim=-1)

        best = logits.detach().masked_fill(~exists, -torch.inf).flatten().topk(int(size * _CANDIDATES_PER_TOKEN) + 8)
        ranked = spans.flatten(0, 1)[best.indices]
        keys = span_keys(ranked).masked_fill(~((best.values > _CANDIDATE_FLOOR) & _uncrossed(ranked)), _NO_SPAN)
        keys = (keys if extra is None else torch.cat([keys, span_keys(extra)])).sort().values
        keys = keys.masked_fill(F.pad(keys[1:] == keys[:-1], (1, 0)), _NO_SPAN).sort().values
        chosen = spans_of_keys(keys.masked_fill(keys == _NO_SPAN, 0))
        # A known mention that is too wide to be found gets a neutral logit.
        widths = chosen[:, 1] - chosen[:, 0] - 1
        chosen_logits = logits[chosen[:, 1] - 1, widths.clamp(max=MAX_WIDTH - 1)] * (widths < MAX_WIDTH)
        return Candidates(chosen, chosen_logits, spans, logits, exists, phrase_logits)

    def _span_logits(
        self, states: Tensor, first: Tensor, attention: Tensor | None, inputs: Inputs
    ) -> tuple[Tensor, Tensor | None]:
        """For being a mention, and a noun phrase: ``[last token, width - 1]``, whether or not such a span exists."""
        start, end, start_match, end_match = self.boundaries(states).split([_HIDDEN, _HIDDEN, _MATCH, _MATCH], dim=1)
        first = first.clamp(min=0)
        hidden = F.embedding(first, start).add_(end[:, None]).add_(self.width)
        if self.copies is not None:
            hidden = hidden.add_(F.embedding(inputs["copies"].int(), self.copies))
        matches = (F.embedding(first, start_match) * end_match[:, None]).sum(-1) / _MATCH**0.5
        attended = 0 if attention is None else attention[:, :MAX_WIDTH].to(states.dtype) @ (self.attention / 32)
        logits = (hidden.relu_() @ self.output + matches + self.width_bias + attended).float()
        if not self.training or self.phrase_output is None:
            return logits, None
        return logits, hidden @ self.phrase_output + matches + self.phrase_bias + attended


def copies_table() -> nn.Parameter:
    """A row for each of the `copy_kinds`."""
    return nn.Parameter(torch.zeros((len(_COPY_STEPS) + 1) ** 2, _HIDDEN))


def copy_counts(codes: Tensor) -> Tensor:
    """``[last token, width - 1]``: how often the text has each span's words."""
    last, widths = torch.arange(len(codes), device=codes.device)[:, None], torch.arange(MAX_WIDTH, device=codes.device)
    totals = F.pad(codes.cumsum(0), (1, 0))
    strings = (totals[last + 1] - totals[(last - widths).clamp(min=0)]) * MAX_WIDTH + widths
    _, inverse, counts = strings.unique(return_inverse=True, return_counts=True)
    found: Tensor = counts[inverse]
    return found


def copy_kinds(inputs: Inputs) -> Tensor:
    """``[last token, width - 1]``: a byte that says how often a span's words recur, and how often its head does."""
    counts = copy_counts(inputs["code"])
    own = torch.bucketize(counts, counts.new_tensor(_COPY_STEPS), right=True)
    last = torch.arange(len(counts), device=counts.device)[:, None]
    first = (last - torch.arange(MAX_WIDTH, device=counts.device)).clamp(min=0)
    head = inputs["last_head"][torch.minimum(last + 1, inputs["next_break"][first]) - 1].maximum(first)
    return (own * (len(_COPY_STEPS) + 1) + own[:, 0][head]).to(torch.uint8)


def _uncrossed(ranked: Tensor) -> Tensor:
    """Which spans, given best first, cross no better one."""
    start, end = ranked.to(torch.int32).unbind(1)
    crosses = (start[:, None] < start) & (start < end[:, None]) & (end[:, None] < end)
    return ~(crosses.tril(-1).any(1) | crosses.triu(1).any(0))
