"""Mention detection and antecedent ranking, coarse to fine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from corefnet.document import Document
from corefnet.document.closure import SAME, UNKNOWN
from corefnet.model import decoding, pair_features
from corefnet.model.base import Calibration, CorefModel, Encoded, Scheme, Scores
from corefnet.model.device import constant
from corefnet.model.embedders.base import Embedder, Inputs
from corefnet.model.layers import Context, Dropout
from corefnet.model.losses import EPSILON, IMPOSSIBLE, ranking_loss, right_antecedents
from corefnet.model.mentions import MentionDetector, copies_table, copy_kinds
from corefnet.model.surface import MentionStrings, mention_strings
from corefnet.model.targets import Targets, earlier
from corefnet.settings import bounded

_WIDTHS = (2, 3, 4, 6, 10, 18)
_KINDS = tuple(range(pair_features.PRONOUN_KINDS))
_DRAFT_WEIGHT, _NEGLIGIBLE = 0.3, 1e-4
_SURE_LOGIT, _RULED_OUT_LOGIT = 2.0, -20.0


@dataclass(frozen=True)
class RankingSettings:
    hidden_size: int = bounded(256, gt=0, le=8192, multiple_of=2)
    lstm_layers: int = bounded(1, ge=0, le=16)
    pair_size: int = bounded(128, gt=0, le=8192)
    #: How many antecedents of each mention survive the coarse score.
    antecedents: int = bounded(24, gt=0)
    dropout: float = bounded(0.2, ge=0, lt=0.99)
    mentions: Literal["gold", "predicted", "both"] = "both"
    #: Tell the mention detector how often a span's words recur in the text.
    copies: bool = False
    #: Also teach it every noun phrase of those training documents that have a dependency parse.
    phrases: bool = False


class RankingModel(CorefModel):
    kind = "ranking"
    settings_class = RankingSettings
    settings: RankingSettings

    def __init__(self, settings: RankingSettings, embedder: Embedder, schemes: Sequence[Scheme]) -> None:
        super().__init__(embedder, schemes)
        self.settings = settings
        width, pair = settings.hidden_size, settings.pair_size
        self.dropout = Dropout(settings.dropout)
        self.context = Context(embedder.width, width, settings.lstm_layers, settings.dropout, len(schemes))
        self.salience = nn.Linear(width, 1)
        self.mention = nn.Linear(3 * width + len(_WIDTHS) + pair_features.PRONOUN_KINDS + 1, width)
        # Added for given mentions, which link more readily than candidates, and for each scheme.
        self.given = nn.Parameter(torch.zeros(width))
        self.scheme = nn.Parameter(torch.zeros(len(schemes), width))
        self.roles = nn.Linear(width, 6 * pair)
        self.coarse_weights = nn.Parameter(torch.tensor([0.5, 0.5, 0.5, -0.25]))
        self.features = nn.Linear(pair_features.SURFACE_FEATURES + embedder.attention_channels, pair, bias=False)
        self.fine = nn.Linear(pair, 1)
        if settings.mentions != "gold":
            self.detector = MentionDetector(width, embedder.attention_channels, settings.copies, settings.phrases)
            self.second_opinion = nn.Linear(width, 1)

    def habits(self) -> list[nn.Parameter]:
        detecting = (self.detector.width_bias, self.detector.copies) if self.detector else ()
        return [weight for weight in (self.coarse_weights, self.fine.bias, *detecting) if weight is not None]

    def count_copies(self) -> None:
        if self.detector and not self.settings.copies:
            self.settings, self.detector.copies = replace(self.settings, copies=True), copies_table()

    def surface(self, document: Document) -> Inputs:
        inputs = super().surface(document)
        return inputs | {"copies": copy_kinds(inputs)} if self.settings.copies else inputs

    def read(self, inputs: Sequence[Inputs], schemes: Sequence[int]) -> list[Encoded]:
        vectors, attention = zip(*map(self.embedder, inputs), strict=True)
        states = self.context(vectors, inputs, schemes)
        return list(map(Encoded, inputs, schemes, states, states, attention))

    def link(self, encoded: Encoded, mentions: Tensor, mention_logits: Tensor | None) -> Scores:
        inputs = encoded.inputs
        tokens, inside = pair_features.padded_tokens(mentions)
        vectors = self._mention_vectors(encoded, mentions, tokens, inside, given=mention_logits is None)
        strings, overlap = mention_strings(inputs, mentions), pair_features.word_overlap(inputs, tokens, inside)
        prior = torch.zeros(len(mentions), device=mentions.device)
        if mention_logits is not None:
            mention_logits = mention_logits + self.second_opinion(vectors).squeeze(1)
            if not self.training:
                mention_logits = _one_span_a_head(mention_logits, strings.head)
            prior = F.logsigmoid(mention_logits)
        query, key, *roles = self.roles(vectors).chunk(6, dim=1)

        coarse = self._coarse(query, key, strings, overlap) + prior[:, None] + prior
        coarse = coarse.float().masked_fill(~earlier(len(mentions), mentions.device), IMPOSSIBLE)
        if not self.training:
            coarse = coarse.masked_fill(pair_features.different_selves(inputs, mentions), IMPOSSIBLE)
        kept, antecedents = coarse.topk(min(self.settings.antecedents, len(mentions)), dim=1)

        features = pair_features.surface_features(inputs, mentions, strings, overlap, antecedents)
        if encoded.attention is not None:
            attended = pair_features.attention_features(encoded.attention, mentions, strings.head, antecedents)
            features = torch.cat([features, attended], dim=-1)
        anaphor, antecedent, left, right = roles
        # [mentions, antecedents, pair]. In place, because these sums take most of a step's memory traffic.
        hidden = self.features(features).add_(anaphor[:, None]).add_(F.embedding(antecedents, antecedent))
        hidden = hidden.addcmul_(left[:, None], F.embedding(antecedents, right))
        fine = kept + self.fine(hidden.relu_()).squeeze(-1)
        links = _with_new_entity(torch.full_like(coarse, IMPOSSIBLE).scatter(1, antecedents, fine))
        draft = _with_new_entity(coarse) if self.training else None
        return Scores(
            mentions, inputs["sentence"][mentions[:, 0]], links, vectors, mention_logits, encoded.scheme, draft
        )

    def _mention_vectors(
        self, encoded: Encoded, mentions: Tensor, tokens: Tensor, inside: Tensor, given: bool
    ) -> Tensor:
        states = encoded.states
        start, end = mentions.unbind(1)
        weights = F.embedding(tokens, self.salience(states)).squeeze(-1).masked_fill(~inside, IMPOSSIBLE).softmax(1)
        widths = inside.sum(1)
        if states.is_cpu:  # Leaving out the padding is quicker here. Elsewhere it would wait for the device.
            offsets, picked = widths.cumsum(0) - widths, weights[inside].float()
            salient = F.embedding_bag(tokens[inside], states.float(), offsets, mode="sum", per_sample_weights=picked)
        else:
            salient = (F.embedding(tokens, states) * weights[..., None]).sum(1)
        parts = [
            F.embedding(start, states),
            F.embedding(end - 1, states),
            salient,
            widths[:, None] >= constant(_WIDTHS, widths.device),
            2 * (pair_features.pronoun_kinds(encoded.inputs, mentions)[:, None] == constant(_KINDS, widths.device)),
            encoded.inputs["quotation"][start, None] % 2,
        ]
        hidden = self.mention(torch.cat([part.to(states.dtype) for part in parts], dim=1))
        vectors: Tensor = self.dropout(F.gelu(hidden + self.scheme[encoded.scheme] + self.given * given))
        return vectors

    def _coarse(self, query: Tensor, key: Tensor, strings: MentionStrings, overlap: Tensor) -> Tensor:
        positions = torch.arange(len(query), device=query.device)
        same_string, same_head, shared_words, distance = 3 * self.coarse_weights
        coarse: Tensor = (
            query @ key.T / query.shape[1] ** 0.5
            + same_string * (strings.content_code[:, None] == strings.content_code)
            + same_head * (strings.head_code[:, None] == strings.head_code)
            + shared_words * overlap
            + distance * (positions[:, None] - positions).clamp(min=1).log()
        )
        return coarse

    def link_loss(self, scores: Scores, targets: Targets, partial: bool) -> Tensor:
        labels = targets.links(scores.mentions)
        right = right_antecedents(labels, decoding.follow_best_antecedents(scores.links.detach()) if partial else None)
        loss = ranking_loss(scores.links, right)
        if scores.draft is not None:
            loss = loss + _DRAFT_WEIGHT * ranking_loss(scores.draft, right)
        answered = (labels == SAME).tril(-1).any(1) | ~(labels == UNKNOWN).tril(-1).any(1)
        return loss / answered.sum().clamp(min=1).sqrt()

    def group(self, scores: Scores, calibration: Calibration) -> list[int]:
        return decoding.best_entities(scores.links, calibration.threshold)

    def antecedent_probabilities(self, scores: Scores) -> Tensor:
        return scores.links.softmax(1)

    def distances(self, scores: Scores) -> Tensor:
        groups = torch.tensor(
            self.group(scores, self.calibration(scores)), dtype=torch.long, device=scores.links.device
        )
        links = self.antecedent_probabilities(scores).tril(-1)
        return torch.zeros_like(links).index_add_(1, groups, links)[:, groups].logit(EPSILON)

    def together(self, scores: Scores) -> Tensor:
        """Each mention picks its antecedent on its own, so it is with whatever that antecedent is with."""
        links = self.antecedent_probabilities(scores).detach().cpu().numpy()
        same = np.eye(len(links), dtype=np.float32)
        for anaphor in np.flatnonzero(links.diagonal() < 1 - _NEGLIGIBLE):
            chosen = np.flatnonzero(links[anaphor, :anaphor] > _NEGLIGIBLE)
            same[anaphor, :anaphor] = same[:anaphor, anaphor] = links[anaphor, chosen] @ same[chosen, :anaphor]
        return torch.from_numpy(same)

    def thresholds(self, around: float | None = None) -> Iterable[float]:
        return (0.0, -0.5, 0.5, -1.0, 1.0, -2.0) if around is None else ()


def _one_span_a_head(logits: Tensor, heads: Tensor) -> Tensor:
    """Rule out a doubtful span if a likelier one has the same head. Sure ones stay, as "Ann" in "Tom and Ann"."""
    outscored = ((heads[:, None] == heads) & (logits[:, None] < logits)).any(1)
    return logits.masked_fill(outscored & (logits < _SURE_LOGIT), _RULED_OUT_LOGIT)


def _with_new_entity(logits: Tensor) -> Tensor:
    return logits.masked_fill(torch.eye(len(logits), dtype=torch.bool, device=logits.device), 0.0)
