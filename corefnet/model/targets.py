"""A document's labels as tensors that answer for any list of spans."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import chain

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.document import Document, PartialLabels, Span
from corefnet.document.closure import DIFFERENT, SAME, UNKNOWN, relations
from corefnet.model.device import moved

_KEY_BASE = 2**31


def span_tensor(spans: Sequence[Span], device: torch.device | str = "cpu") -> Tensor:
    return torch.from_numpy(np.fromiter(chain.from_iterable(spans), np.int64).reshape(-1, 2)).to(device)


def span_list(spans: Tensor) -> list[Span]:
    return [Span(start, end) for start, end in spans.tolist()]


def span_keys(spans: Tensor) -> Tensor:
    """One integer a span, in the spans' order."""
    return spans[..., 0] * _KEY_BASE + spans[..., 1]


def spans_of_keys(keys: Tensor) -> Tensor:
    return torch.stack([keys // _KEY_BASE, keys % _KEY_BASE], dim=-1)


def earlier(size: int, device: torch.device) -> Tensor:
    """``[i, j]`` is true where mention j comes before mention i."""
    return torch.ones(size, size, dtype=torch.bool, device=device).tril_(-1)


def _places(spans: Tensor, ordered: Tensor) -> Tensor:
    """Each span's place among the ordered ones, or their number if it is not there."""
    known = F.pad(span_keys(ordered), (0, 1), value=_KEY_BASE**2)
    keys = span_keys(spans).contiguous()
    rows = torch.searchsorted(known, keys)
    return torch.where(known[rows] == keys, rows, len(ordered))


def is_among(spans: Tensor, ordered: Tensor) -> Tensor:
    return _places(spans, ordered) < len(ordered)


@dataclass
class Targets:
    mentions: Tensor
    non_mentions: Tensor
    #: ``[tokens]``: the end of the fully read passage that a token lies in, or 0.
    read_until: Tensor
    #: These two have one more row than ``mentions``, which answers for any other span.
    relations: Tensor
    is_first: Tensor
    #: Spans in read text that may yet turn out to be mentions, because their partner has not been read. In order.
    unsure: Tensor = field(default_factory=lambda: span_tensor(()))

    @classmethod
    def of(cls, document: Document) -> "Targets":
        labels = document.partial or PartialLabels()
        size = len(document.tokens)
        read_until = torch.zeros(size, dtype=torch.long, device="cpu")
        for start, end in [Span(0, size)] if document.is_annotated else labels.passages:
            read_until[start:end].clamp_(min=end)
        first = set(labels.first_mentions).union(cluster[0] for cluster in document.cluster_spans or ())
        return cls(
            span_tensor(document.mentions),
            span_tensor(sorted(labels.non_mentions)),
            read_until,
            F.pad(torch.from_numpy(relations(document)), (0, 1, 0, 1), value=UNKNOWN),
            torch.tensor([span in first for span in document.mentions] + [False], device="cpu"),
        )

    def to(self, device: torch.device) -> "Targets":
        return Targets(*moved([getattr(self, each.name) for each in fields(self)], device))

    def _rows(self, spans: Tensor) -> Tensor:
        return _places(spans, self.mentions)

    def validity(self, spans: Tensor) -> Tensor:
        """1 for each span that is a mention, 0 for one that is not, and -1 where nobody has said."""
        rejected = is_among(spans, self.non_mentions)
        read = spans[..., 1] <= self.read_until[spans[..., 0]]
        if len(self.unsure):
            read &= ~is_among(spans, self.unsure)
        return torch.where(self._rows(spans) < len(self.mentions), 1, (rejected | read).long() - 1)

    def links(self, spans: Tensor) -> Tensor:
        """``[spans, spans]`` of `SAME`, `DIFFERENT` and `UNKNOWN`, for spans in order."""
        if spans is self.mentions:
            return self.relations[:-1, :-1]
        rows = self._rows(spans)
        links = self.relations.index_select(0, rows).index_select(1, rows)
        apart = (self.validity(spans) == 0)[:, None] | (
            self.is_first[rows][:, None] & earlier(len(spans), spans.device)
        )
        return links.masked_fill((apart | apart.T) & (links == UNKNOWN), DIFFERENT).fill_diagonal_(SAME)
