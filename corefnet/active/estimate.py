"""How good the model is, with no test set: each proposal is scored against its correction, made before any training."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from corefnet.active import events
from corefnet.active.marking import by_number, numbered
from corefnet.active.pool import Pool
from corefnet.document import Span
from corefnet.metrics.counts import report, total

#: Trends are taken over passages of this many tokens. Fewer are too noisy, and more lag behind the model.
WINDOW_TOKENS, _LEAST_TOKENS = 5000, 600


@dataclass
class Corrected:
    """A confirmed passage: the model's reading and the person's, and the entries of the log that it took."""

    document: str
    proposed: dict[Span, int] = field(default_factory=dict)
    confirmed: dict[Span, int] = field(default_factory=dict)
    tokens: int = 0
    corrections: int = 0
    entries: list[int] = field(default_factory=list)


def corrected_passages(pool: Pool) -> list[Corrected]:
    """In the order of their confirmation."""
    passages = []
    for name, standing in pool.standing.items():
        passage, read = Corrected(name), 0
        for number, event in standing.items():
            passage.entries.append(number)
            passage.corrections += isinstance(event, events.Edit | events.Merge)
            if isinstance(event, events.Draft) and event.passage.start == read:
                passage.proposed |= numbered(event.clusters)
            elif isinstance(event, events.Reopen):
                passage, read = Corrected(name), 0
            elif isinstance(event, events.Confirm):
                passage.confirmed, passage.tokens = numbered(event.clusters), event.passage.end - event.passage.start
                passages.append(passage)
                passage, read = Corrected(name), event.passage.end
    return sorted(passages, key=lambda each: each.entries[-1])


def latest(passages: Sequence[Corrected], tokens: int = WINDOW_TOKENS) -> Sequence[Corrected]:
    start = len(passages)
    while start and tokens > 0:
        start -= 1
        tokens -= passages[start].tokens
    return passages[start:]


def estimate(passages: Sequence[Corrected], keeps_singletons: bool) -> float | None:
    """The CoNLL F1 of the later half of the proposals, in two windows at most. None if there are too few."""
    half = sum(each.tokens for each in passages) // 2
    return _conll_f1(latest(passages, min(max(half, _LEAST_TOKENS), 2 * WINDOW_TOKENS)), keeps_singletons)


def _conll_f1(recent: Sequence[Corrected], keeps_singletons: bool) -> float | None:
    if sum(each.tokens for each in recent) < _LEAST_TOKENS or not any(each.proposed for each in recent):
        return None
    sides: dict[str, tuple[dict[Span, int], dict[Span, int]]] = defaultdict(lambda: ({}, {}))
    for each in recent:
        sides[each.document][0].update(each.confirmed)
        sides[each.document][1].update(each.proposed)
    pairs = ((by_number(key), by_number(response)) for key, response in sides.values())
    return float(report(total(pairs, keeps_singletons))["conll_f1"])


def has_levelled(passages: Sequence[Corrected], keeps_singletons: bool) -> bool:
    """Whether the latest window is no better than the one two before it. Neighbouring ones differ too little."""
    earlier = passages[: len(passages) - len(latest(passages, 2 * WINDOW_TOKENS))]
    if sum(each.tokens for each in earlier) < WINDOW_TOKENS:
        return False
    now, then = (_conll_f1(latest(each), keeps_singletons) for each in (passages, earlier))
    return now is not None and then is not None and now <= then
