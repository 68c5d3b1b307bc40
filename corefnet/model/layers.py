"""Small building blocks of the ranking model and the mention detector."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_CHUNK, _MARGIN = 104, 12


class Dropout(nn.Module):
    """Dropout that draws eight masks from each random number, which on a CPU is several times quicker."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = round(rate * 256)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.dropped:
            return values
        if not values.is_cpu:
            return F.dropout(values, self.dropped / 256)
        limits = torch.iinfo(torch.long)
        noise = torch.randint(limits.min, limits.max, (values.numel() // 8 + 1,), device=values.device)
        kept = noise.view(torch.uint8)[: values.numel()].view(values.shape) >= self.dropped
        return values * (kept.to(values.dtype) * (256 / (256 - self.dropped)))


class Context(nn.Module):
    """Projects token vectors, tells them the annotation scheme, and lets them see their neighbours."""

    def __init__(self, inputs: int, width: int, layers: int, dropout: float, schemes: int) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.project = nn.Linear(inputs, width)
        self.scheme = nn.Parameter(torch.randn(schemes, width) * (0.3 if schemes > 1 else 0))
        # Sentence end, inside a quotation, and change of speaker.
        self.marks = nn.Linear(3, width, bias=False)
        self.lstms = nn.ModuleList(
            nn.LSTM(width, width // 2, bidirectional=True, batch_first=True) for _ in range(layers)
        )

    def forward(
        self, vectors: Sequence[Tensor], inputs: Sequence[dict[str, Tensor]], schemes: Sequence[int]
    ) -> list[Tensor]:
        """Each argument has an entry for each document of a batch."""
        documents = list(map(self._projected, vectors, inputs, schemes))
        for lstm in self.lstms:
            outputs = _in_chunks(lstm, [self.dropout(states) for states in documents])
            documents = [states + 2 * output for states, output in zip(documents, outputs, strict=True)]
        return [self.dropout(states) for states in documents]

    def _projected(self, vectors: Tensor, inputs: dict[str, Tensor], scheme: int) -> Tensor:
        speaker = inputs["speaker"]
        marks = torch.stack([inputs["ends_sentence"], inputs["quotation"] % 2, speaker != speaker.roll(1)], dim=1)
        states: Tensor = self.project(self.dropout(vectors)) + self.marks(marks.to(vectors.dtype)) + self.scheme[scheme]
        return states


def _in_chunks(lstm: nn.Module, documents: Sequence[Tensor]) -> list[Tensor]:
    """Run overlapping chunks as one batch, which is several times quicker than one long sequence.

    No chunk holds two documents, so a document's result does not depend on the others.
    """
    chunks = [_chunks(states) for states in documents]
    outputs = lstm(torch.cat(chunks))[0][:, _MARGIN:-_MARGIN].split([len(each) for each in chunks])
    return [output.flatten(0, 1)[: len(states)] for output, states in zip(outputs, documents, strict=True)]


def _chunks(states: Tensor) -> Tensor:
    size = len(states)
    padded = F.pad(states, (0, 0, _MARGIN, _MARGIN + -size % _CHUNK))
    starts = torch.arange(0, size, _CHUNK, device=states.device)
    return F.embedding(starts[:, None] + torch.arange(_CHUNK + 2 * _MARGIN, device=states.device), padded)
