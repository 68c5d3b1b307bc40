"""The learner of Miller, Dligach and Savova (2012): an RBF SVM on pairs whose anaphor is no pronoun."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from torch import Tensor

from corefnet.document import Document
from corefnet.language import english
from corefnet.model import pair_features
from corefnet.model.base import instances
from corefnet.model.embedders.base import Embedder
from corefnet.model.matrix import average_tokens
from corefnet.model.surface import mention_strings, token_features
from corefnet.model.targets import span_tensor
from corefnet.settings import bounded

# A study refits hundreds of times on the same pairs, so up to this many their kernel is computed once.
_MOST_PAIRS_FOR_A_KERNEL = 12_000
_NEAR_MARGIN = 1.02


@dataclass(frozen=True)
class SvmSettings:
    c: float = bounded(3.0, gt=0)
    #: The kernel's width, on standardised features, as a multiple of one over their number.
    gamma: float = bounded(0.5, gt=0)
    #: Retrain after each of this many answers, and from then on after each ``active.round_size``.
    single_answers: int = bounded(500, ge=0)


class Pairs(NamedTuple):
    mentions: Tensor
    #: ``[anaphor, antecedent]``
    instances: Tensor
    #: ``[instances, features]``, in row order.
    features: Tensor


@torch.no_grad()
def pairs_of(document: Document, embedder: Embedder) -> Pairs:
    """Surface, distance, agreement and word-vector features, in the style of Ng and Cardie."""
    inputs, mentions = token_features(document), span_tensor(document.mentions)
    start, end = mentions.unbind(1)
    strings, pronouns = mention_strings(inputs, mentions), pair_features.pronoun_kinds(inputs, mentions)
    wanted = instances(inputs["sentence"][start]) & (pronouns == 0)[:, None]
    anaphor, antecedent = wanted.nonzero().unbind(1)
    overlap = pair_features.word_overlap(inputs, *pair_features.padded_tokens(mentions))
    vectors = embedder(embedder.prepare(document)).vectors
    means, heads = (F.normalize(each, dim=1) for each in (average_tokens(vectors, mentions), vectors[strings.head]))

    first_words = [document.tokens[token].lower() for token in start.tolist()]
    head_words = [document.tokens[token].lower() for token in strings.head.tolist()]
    plural = torch.tensor([word.endswith("s") and not word.endswith("ss") for word in head_words], dtype=torch.bool)
    plural = torch.where(
        pronouns > 0,
        torch.isin(pronouns, torch.tensor([english.PRONOUN_GROUP[word] for word in ("we", "they")])),
        plural,
    )
    is_name = torch.tensor(
        [english.name_of(document.words(span)) is not None for span in document.mentions], dtype=torch.bool
    )
    definite = torch.tensor([word == "the" or word in english.DEMONSTRATIVES for word in first_words], dtype=torch.bool)
    indefinite = torch.tensor([word in ("a", "an") for word in first_words], dtype=torch.bool)

    agreeing = (strings.code, strings.content_code, strings.head_code, inputs["code"][start], plural, is_name)
    rising = (start, inputs["sentence"][start], torch.arange(len(start)))
    columns = [
        *(values[anaphor] == values[antecedent] for values in agreeing),
        *((values[anaphor] - values[antecedent]).log1p() for values in rising),
        *(
            values[side]
            for values in (is_name, definite, indefinite, (end - start).log())
            for side in (anaphor, antecedent)
        ),
        *((unit[anaphor] * unit[antecedent]).sum(1) for unit in (means, heads)),
        overlap[anaphor, antecedent],
        overlap[antecedent, anaphor],
        pronouns[antecedent] > 0,
        start[anaphor] < end[antecedent],
    ]
    return Pairs(mentions, wanted, torch.stack([column.float() for column in columns], dim=1))


class PairSvm:
    """Fits on some of a fixed list of pairs, and gives all of them their distance. The margin lies at 1."""

    def __init__(self, features: Sequence[Tensor], settings: SvmSettings) -> None:
        table = torch.cat(list(features))
        self.settings, self.gamma = settings, settings.gamma / table.shape[1]
        self.features = ((table - table.mean(0)) / table.std(0, correction=0).clamp(min=1e-6)).numpy()
        self.kernel = rbf_kernel(self.features, gamma=self.gamma) if len(table) <= _MOST_PAIRS_FOR_A_KERNEL else None
        self._latest = np.zeros(len(table))

    def distances(self, rows: NDArray[Any], same: NDArray[Any]) -> Tensor:
        if same.all() or not same.any():
            # One class has no boundary: everything lies on its margin.
            return torch.full((len(self.features),), 1.0 if same.any() else -1.0)
        if self.kernel is None:
            machine = SVC(C=self.settings.c, gamma=self.gamma).fit(self.features[rows], same)
            return torch.from_numpy(machine.decision_function(self.features)).float()
        # Pairs beyond the margin do not affect the solution, so fit on those that were near it, and add any that
        # the new fit leaves inside the margin until there is none. That gives the same machine, many times sooner.
        signs = np.where(same, 1, -1)
        working = same | (signs * self._latest[rows] < _NEAR_MARGIN)
        working[same.argmin()] = True
        while True:
            chosen = rows[working]
            machine = SVC(C=self.settings.c, kernel="precomputed").fit(
                self.kernel[np.ix_(chosen, chosen)], same[working]
            )
            weights = machine.dual_coef_[0].astype(np.float32)
            self._latest = weights @ self.kernel[chosen[machine.support_]] + machine.intercept_[0]
            margins = signs * self._latest[rows]
            if (margins[~working] >= 1).all():
                return torch.from_numpy(self._latest).float()
            working |= margins < _NEAR_MARGIN
