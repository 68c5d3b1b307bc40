"""Whether two systems differ by more than the choice of documents would explain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from corefnet.document import Document
from corefnet.errors import InputError
from corefnet.metrics.counts import ROWS, Counts
from corefnet.metrics.documents import Match, document_counts

_RESAMPLES, _BATCH = 9999, 500
_CONLL_ROWS = [ROWS.index(name) for name in ("muc", "b_cubed", "ceaf_e")]


def compare(
    key: Sequence[Document],
    first: Sequence[Document],
    second: Sequence[Document],
    keep_singletons: bool = True,
    match: Match = "exact",
) -> dict[str, Any]:
    """CoNLL F1 of each, the second's lead, its 95% bootstrap interval, and a paired randomisation test's p."""
    if len(key) < 2:
        raise InputError("the key holds one document, and a comparison varies which are counted. Give at least two.")
    return compare_counts(
        document_counts(key, first, keep_singletons, match), document_counts(key, second, keep_singletons, match)
    )


def compare_counts(first: Sequence[Counts], second: Sequence[Counts], resamples: int = _RESAMPLES) -> dict[str, Any]:
    table = np.array([*first, *second])[:, _CONLL_ROWS]

    def conll_f1(documents: NDArray[Any]) -> Any:
        found, wanted, right, given = np.moveaxis(table[documents.astype(int)].sum(-3), -1, 0)
        recall, precision = found / np.maximum(wanted, 1e-12), right / np.maximum(given, 1e-12)
        return 100 * (2 * recall * precision / np.maximum(recall + precision, 1e-12)).mean(-1)

    def lead(one: NDArray[Any], other: NDArray[Any], axis: int = -1) -> Any:
        return conll_f1(other) - conll_f1(one)

    sides = np.arange(len(first)), len(first) + np.arange(len(second))
    options = {"n_resamples": resamples, "vectorized": True, "batch": _BATCH, "random_state": np.random.default_rng(0)}
    interval = stats.bootstrap(sides, lead, paired=True, method="percentile", **options).confidence_interval
    return {
        "first": float(conll_f1(sides[0])),
        "second": float(conll_f1(sides[1])),
        "difference": float(lead(*sides)),
        "interval": [float(interval.low), float(interval.high)],
        "p_value": float(stats.permutation_test(sides, lead, permutation_type="samples", **options).pvalue),
    }
