"""The losses. Each works in float32, stays finite, and ignores whatever is not labelled."""

import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.document.closure import DIFFERENT, SAME, UNKNOWN

#: Stands in for minus infinity, which makes gradients NaN.
IMPOSSIBLE = -1e4
EPSILON = 1e-6
_LEAST_LIKELIHOOD = 1e-30


def matrix_loss(cosines: Tensor, labels: Tensor, partial: bool) -> Tensor:
    """Cross-entropy between ReLU(cosines) and the labelled entries of the gold matrix.

    With ``partial``, the sum is divided by the square root of the label count. A mean would let a document's five
    hard pairs weigh as much as another's 16,000.
    """
    # Written out, because CUDA's autocast refuses binary_cross_entropy.
    matrix = cosines.float().relu().clamp(EPSILON, 1 - EPSILON)
    losses = -torch.where(labels == SAME, matrix, 1 - matrix).log()
    labelled = labels != UNKNOWN
    if partial:
        labelled = labelled.tril(-1)
    count = labelled.sum().clamp(min=1)
    return (losses * labelled).sum() / (count.sqrt() if partial else count)


def right_antecedents(labels: Tensor, groups: Tensor | None) -> Tensor:
    """``[anaphor, antecedent]``: the choices that the labels allow, with "new entity" on the diagonal.

    A partial label names one antecedent of several. Counting the others as wrong would punish true links, so
    ``groups``, the predicted entities, extend it to the rest of that antecedent's entity.
    """
    linked = (labels == SAME).tril(-1)
    possible = (labels != DIFFERENT).tril()
    has_antecedent = linked.any(1, keepdim=True)
    if groups is not None:
        named = torch.zeros_like(labels, dtype=torch.float).index_add_(1, groups, linked.float()) > 0
        linked = (named[:, groups] & possible).tril(-1)
    return torch.where(has_antecedent, linked, possible)


def ranking_loss(logits: Tensor, right: Tensor) -> Tensor:
    """The negative marginal log-likelihood of the right antecedents, summed over the anaphors that still have one."""
    # An anaphor whose right antecedents were all pruned has a likelihood of zero, and is left out.
    likelihood = (logits.float().softmax(1) * right).sum(1)
    return -torch.where(likelihood > _LEAST_LIKELIHOOD, likelihood, 1.0).log().sum()


def mention_loss(logits: Tensor, validity: Tensor) -> Tensor:
    losses = F.binary_cross_entropy_with_logits(logits.float(), (validity == 1).float(), reduction="none")
    return (losses * (validity >= 0)).sum()
