"""Scores on GAP and WinoBias, from the clusters that a system found in their raw texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from corefnet.corpus.pronouns import PronounCase
from corefnet.document import Document, Span

#: A mention stands for a name if it overlaps it, and has at most this many tokens more.
_SLACK = 3


def is_linked(response: Document, pronoun: Span, name: Span) -> bool:
    cluster = next((each for each in response.cluster_spans or () if pronoun in each), ())
    longest = name.end - name.start + _SLACK
    return any(
        start < name.end and name.start < end and end - start <= longest for start, end in set(cluster) - {pronoun}
    )


def score_pronouns(cases: Iterable[PronounCase], responses: Iterable[Document]) -> dict[str, Any]:
    """In percent: F1 over the names for GAP, and the share that is linked for WinoBias."""
    counts: dict[str, dict[str, Counter[tuple[bool, bool]]]] = defaultdict(lambda: defaultdict(Counter))
    for case, response in zip(cases, responses, strict=True):
        for name, is_antecedent in case.candidates:
            counts[case.corpus][case.part][is_antecedent, is_linked(response, case.pronoun, name)] += 1
    scores: dict[str, Any] = {}
    if gap := counts["gap"]:
        feminine, masculine = _f1(gap["feminine"]), _f1(gap["masculine"])
        scores["gap"] = {"f1": _f1(gap["feminine"] + gap["masculine"]), "feminine_f1": feminine}
        scores["gap"] |= {"masculine_f1": masculine, "bias": feminine / masculine if masculine else None}
    if winobias := counts["winobias"]:
        scores["winobias"] = {part: 100 * each[True, True] / each.total() for part, each in sorted(winobias.items())}
    return scores


def _f1(outcomes: Counter[tuple[bool, bool]]) -> float:
    right = 2 * outcomes[True, True]
    return 100 * right / max(right + outcomes[True, False] + outcomes[False, True], 1)
