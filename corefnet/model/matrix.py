"""The coreference matrix of Cheng and Voigt (2015)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from corefnet.document import Document
from corefnet.document.closure import SAME, UNKNOWN
from corefnet.model import decoding
from corefnet.model.base import Calibration, CorefModel, Encoded, Scheme, Scores
from corefnet.model.device import full_precision
from corefnet.model.embedders.base import Embedder, Inputs
from corefnet.model.layers import Context
from corefnet.model.losses import matrix_loss
from corefnet.model.mentions import MentionDetector
from corefnet.model.surface import CODE_BITS, mention_strings
from corefnet.model.targets import Targets
from corefnet.settings import bounded

_INDEX_WIDTH = 8
_SPEAKERS = 32


@dataclass(frozen=True)
class MatrixSettings:
    hidden_size: int = bounded(128, gt=0, le=8192, multiple_of=2)
    dropout: float = bounded(0.2, ge=0, lt=0.99)
    mentions: Literal["gold", "predicted", "both"] = "gold"
    #: The share of a mention's average that goes to its head word first.
    head_weight: float = bounded(0.0, ge=0, le=1)
    string_match: bool = False
    decoding: Literal["components", "average_linkage"] = "components"
    use_tags: bool = True
    #: The part-of-speech tags of the training documents, filled in when the model is made.
    tags: tuple[str, ...] = ()


def average_tokens(states: Tensor, mentions: Tensor) -> Tensor:
    """The paper's S A, without S: ``[tokens, width]`` to ``[mentions, width]``."""
    start, end = mentions.unbind(1)
    widths = end - start
    if not states.is_cpu:  # There, a product with S costs less than waiting to learn how many tokens mentions have.
        tokens = torch.arange(len(states), device=states.device)
        return (((start[:, None] <= tokens) & (tokens < end[:, None])) / widths[:, None]).to(states.dtype) @ states
    offsets = widths.cumsum(0) - widths
    shifts = (start - offsets).repeat_interleave(widths)
    # Segment means, not prefix sums, whose differences lose precision late in a long document.
    return F.embedding_bag(torch.arange(len(shifts), device=states.device) + shifts, states, offsets, mode="mean")


class MatrixModel(CorefModel):
    kind = "matrix"
    default_calibration = Calibration(threshold=0.79)
    settings_class = MatrixSettings
    settings: MatrixSettings

    def __init__(self, settings: MatrixSettings, embedder: Embedder, schemes: Sequence[Scheme]) -> None:
        super().__init__(embedder, schemes)
        self.settings = settings
        width = settings.hidden_size
        self.dropout = nn.Dropout(settings.dropout)
        # Row 0 is a fixed zero, for a token without a tag or speaker.
        self.tags = nn.Embedding(len(settings.tags) + 1, _INDEX_WIDTH, padding_idx=0)
        self.speakers = nn.Embedding(_SPEAKERS + 1, _INDEX_WIDTH, padding_idx=0)
        # From zero, so that speakers which training never met change nothing.
        nn.init.zeros_(self.speakers.weight)
        self.lstm = nn.LSTM(embedder.width + 2 + 2 * _INDEX_WIDTH, width)
        self.projection = nn.Linear(width, width, bias=False)
        self.string_gates = nn.Linear(width, 2) if settings.string_match else None
        self.context = None
        if settings.mentions != "gold":
            self.context = Context(embedder.width, width, 1, settings.dropout, len(schemes))
            self.detector = MentionDetector(width, embedder.attention_channels)

    def surface(self, document: Document) -> Inputs:
        rows = {tag: row for row, tag in enumerate(self.settings.tags, start=1)}
        tags = [rows.get(tag, 0) for tag in document.tags or [""] * len(document.tokens)]
        return super().surface(document) | {"tag": torch.tensor(tags, device="cpu")}

    def read(self, inputs: Sequence[Inputs], schemes: Sequence[int]) -> list[Encoded]:
        vectors, attention = zip(*map(self.embedder, inputs), strict=True)
        # The LSTM reads forwards, so padding at the end changes nothing. Packing is many times slower on a CPU.
        hidden = self.lstm(pad_sequence(list(map(self.lstm_inputs, vectors, inputs))))[0].unbind(1)
        states = [each[: len(own)] for each, own in zip(hidden, vectors, strict=True)]
        contexts = self.context(vectors, inputs, schemes) if self.context else [None] * len(inputs)
        return list(map(Encoded, inputs, schemes, states, contexts, attention))

    def lstm_inputs(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        flags = torch.stack([inputs["capitalised"], inputs["ends_sentence"]], dim=1).to(vectors.dtype)
        speakers = torch.where(inputs["speaker"] > 0, (inputs["speaker"] - 1) % _SPEAKERS + 1, 0)
        return torch.cat([self.dropout(vectors), flags, self.tags(inputs["tag"]), self.speakers(speakers)], dim=1)

    def link(self, encoded: Encoded, mentions: Tensor, mention_logits: Tensor | None) -> Scores:
        # Cosines in bfloat16 are too coarse to threshold.
        with full_precision(mentions.device):
            states = encoded.states.to(self.projection.weight.dtype)
            vectors = average_tokens(states, mentions)
            if self.settings.head_weight:
                heads = mention_strings(encoded.inputs, mentions).head
                vectors = vectors.lerp(states[heads], self.settings.head_weight)
            # W is linear, so it may come after the average, where there are far fewer rows.
            unit = F.normalize(self.projection(vectors), dim=1)
            if self.string_gates is not None:
                unit = F.normalize(
                    torch.cat([unit, _string_codes(encoded.inputs, mentions, self.string_gates(unit))], dim=1), dim=1
                )
            # C before its ReLU, which would make most pairs tie for the selection strategies.
            cosines = unit @ unit.T
        return Scores(
            mentions, encoded.inputs["sentence"][mentions[:, 0]], cosines, unit, mention_logits, encoded.scheme
        )

    def link_loss(self, scores: Scores, targets: Targets, partial: bool) -> Tensor:
        # The mention detector's loss is a sum over a square root, so beside it a mean would vanish.
        return matrix_loss(scores.links, targets.links(scores.mentions), partial or scores.source == "predicted")

    def coreference_matrix(self, scores: Scores) -> Tensor:
        """The paper's C."""
        return scores.links.relu()

    def group(self, scores: Scores, calibration: Calibration) -> list[int]:
        matrix = self.coreference_matrix(scores)
        if scores.mention_logits is not None:
            likely = scores.mention_logits > calibration.mention_cutoff
            matrix = matrix * (likely[:, None] & likely)
        by_components = self.settings.decoding == "components"
        return (decoding.connected_components if by_components else decoding.average_linkage)(
            matrix, calibration.threshold
        )

    def distances(self, scores: Scores) -> Tensor:
        calibration = self.calibration(scores)
        return calibration.slope * (scores.links - calibration.boundary)

    def thresholds(self, around: float | None = None) -> Iterable[float]:
        hundredths = range(5, 100, 5) if around is None else range(round(100 * around) - 4, round(100 * around) + 5)
        return [value / 100 for value in hundredths]

    def fit_distances(self, scored: Sequence[tuple[Scores, Targets]], calibration: Calibration) -> Calibration:
        cosines, same = [], []
        for scores, targets in scored:
            labels = targets.to(scores.links.device).links(scores.mentions)
            known = scores.instances() & (labels != UNKNOWN)
            cosines.append(scores.links[known].cpu())
            same.append((labels[known] == SAME).cpu())
        fitted = fit_boundary(torch.cat(cosines), torch.cat(same))
        return calibration if fitted is None else replace(calibration, boundary=fitted[0], slope=fitted[1])


def _string_codes(inputs: Inputs, mentions: Tensor, gates: Tensor) -> Tensor:
    """Unit vectors that are equal for equal strings, and for equal heads, and nearly orthogonal otherwise."""
    strings = mention_strings(inputs, mentions)
    codes = torch.stack([strings.content_code, strings.head_code], dim=1)
    bits = (codes[..., None] >> torch.arange(CODE_BITS, device=codes.device)) & 1
    return ((2 * bits - 1) / math.sqrt(CODE_BITS) * F.softplus(4 * gates)[..., None]).flatten(1)


def fit_boundary(cosines: Tensor, same: Tensor) -> tuple[float, float] | None:
    """The cosine with the best pairwise F1, and the slope of a logistic fit. None without both kinds of pair."""
    if same.all() or not same.any():
        return None
    ranked, order = cosines.double().sort(descending=True, stable=True)
    right = same[order].cumsum(0)
    f1 = right / (torch.arange(1, len(ranked) + 1, device=ranked.device) + right[-1])
    # A boundary cannot fall between equal cosines.
    best = int((f1[:-1] * (ranked[:-1] > ranked[1:])).argmax())
    boundary = float(ranked[best : best + 2].mean())

    design = torch.stack([ranked - boundary, torch.ones_like(ranked)], dim=1)
    target = same[order].double()
    weights = design.new_zeros(2)
    ridge = 1e-2 * torch.eye(2, dtype=design.dtype, device=design.device)  # Keeps separable data finite.
    for _ in range(12):  # Newton's method
        probabilities = (design @ weights).sigmoid()
        hessian = design.T @ (design * (probabilities * (1 - probabilities))[:, None]) + ridge
        weights = weights - torch.linalg.solve(hessian, design.T @ (probabilities - target) + ridge @ weights)
    # The floor keeps dist's sign meaningful for a model that is no better than chance.
    return boundary, max(float(weights[0]), 0.1)
