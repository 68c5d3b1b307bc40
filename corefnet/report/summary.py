"""Learning curves averaged over cells, and what they cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Row = dict[str, Any]
WITHIN_POINTS = 1.5


@dataclass
class Curves:
    """One strategy's results in every fold and seed, on one split."""

    name: str
    rule: str
    protocol: str
    cells: list[list[Row]]
    #: The scores of models trained on every label.
    full: list[Row] = field(default_factory=list)
    completed: list[list[Row]] = field(default_factory=list)
    diluted: list[Row] = field(default_factory=list)
    shares: list[Mapping[str, float]] = field(default_factory=list)
    asks_pairs: bool = False


class Mean(NamedTuple):
    costs: NDArray[np.float64]
    scores: NDArray[np.float64]
    #: Half the width of the 95% confidence interval.
    margins: NDArray[np.float64]

    def cost_to_reach(self, target: float | None) -> float | None:
        """Where the curve first meets the target, between its points if need be."""
        if target is None or not (self.scores >= target).any():
            return None
        first = int((self.scores >= target).argmax())
        steps = slice(max(first - 1, 0), first + 1)
        return float(np.interp(target, self.scores[steps], self.costs[steps]))

    def average_until(self, cost: float) -> float:
        """The area under the curve, over its width."""
        return float(np.interp(np.linspace(0, cost, 2001), self.costs, self.scores).mean())


def mean_curve(cells: Sequence[Sequence[Row]], axis: str, metric: str) -> Mean:
    """Cells are measured at different costs, so each is interpolated, as far as all of them go."""
    end = min(cell[-1][axis] for cell in cells)
    costs = np.unique([row[axis] for cell in cells for row in cell if row[axis] <= end]).astype(float)
    scores = np.array(
        [
            np.interp(costs, [row[axis] for row in cell], np.array([row[metric] for row in cell], float))
            for cell in cells
        ]
    )
    return Mean(costs, scores.mean(0), _margins(scores))


def _margins(samples: NDArray[np.float64]) -> Any:
    count = len(samples)
    return stats.t.ppf(0.975, count - 1) * samples.std(0, ddof=1) / count**0.5 if count > 1 else 0 * samples[0]


def without_shared_levels(strategies: Sequence[Sequence[Sequence[Row]]], metric: str) -> list[list[list[Row]]]:
    """Take from each fold and seed how far it lies above the others under all strategies alike.

    The means stay. The intervals lose the part that says only that one fold is harder than another.
    """
    levels = np.mean(
        [[np.array([row[metric] for row in cell], float).mean() for cell in cells] for cells in strategies], axis=0
    )
    return [
        [
            [row | {metric: np.float64(row[metric]) - shift} for row in cell]
            for cell, shift in zip(cells, levels - levels.mean(), strict=True)
        ]
        for cells in strategies
    ]


def mean_of(rows: Sequence[Row], metric: str) -> float | None:
    values = [row[metric] for row in rows if row[metric] is not None]
    return float(np.mean(values)) if values else None


@dataclass
class Summary:
    """One strategy against one kind of cost. None is "never reached" or "nothing to compare with"."""

    strategy: str
    axis: str
    spent: float
    final: float
    full: float | None
    to_95: float | None
    to_99: float | None
    to_within: float | None
    #: The mean score up to the cost that every strategy of its protocol reached.
    area: float
    baseline: str | None
    #: The share of the baseline's cost that is saved in reaching the baseline's final score.
    saving: float | None
    document_changes: float
    #: The area less the baseline's in the same fold and seed: the mean, and half its 95% confidence interval.
    lead: float | None = None
    lead_margin: float | None = None


def _baseline(strategy: Curves, peers: Sequence[Curves]) -> str | None:
    """Random pairs for a pair strategy, and otherwise whole random documents, which are the harder to beat."""
    order = ["random_document", "random_mention", "random"]
    if strategy.asks_pairs:
        order.insert(0, "random")
    return next((other.name for rule in order for other in peers if other.rule == rule), None)


def summarise(strategies: Sequence[Curves], metric: str) -> list[Summary]:
    summaries = []
    for axis in ("answers", "minutes"):
        means = {each.name: mean_curve(each.cells, axis, metric) for each in strategies}
        for each in strategies:
            mean, full = means[each.name], mean_of(each.full, metric)
            peers = [other for other in strategies if other.protocol == each.protocol]
            baseline = _baseline(each, peers)
            saving = None
            if baseline:
                target = float(means[baseline].scores[-1])
                own, theirs = mean.cost_to_reach(target), means[baseline].cost_to_reach(target)
                saving = 1 - own / theirs if own is not None and theirs else None
            targets = (None, None, None) if full is None else (0.95 * full, 0.99 * full, full - WITHIN_POINTS)
            to_95, to_99, to_within = map(mean.cost_to_reach, targets)
            end = min(means[other.name].costs[-1] for other in peers)
            area = mean.average_until(end)
            changes = float(np.mean([cell[-1]["document_changes"] for cell in each.cells]))
            spent, final = float(mean.costs[-1]), float(mean.scores[-1])
            summary = Summary(
                each.name, axis, spent, final, full, to_95, to_99, to_within, area, baseline, saving, changes
            )
            for other in (other for other in peers if other.name == baseline):
                areas = [
                    [mean_curve([cell], axis, metric).average_until(end) for cell in x.cells] for x in (each, other)
                ]
                leads = np.subtract(areas[0], areas[1])
                summary.lead = float(leads.mean())
                summary.lead_margin = float(_margins(leads)) if len(leads) > 1 else None
            summaries.append(summary)
    return summaries


def way_table(strategies: Sequence[Curves], metric: str) -> list[list[str]]:
    """The minutes to 80% and 90% of the way. Empty without a score for all labels."""
    rows = []
    for each in strategies:
        mean, full = mean_curve(each.cells, "minutes", metric), mean_of(each.full, metric)
        if full is not None:
            costs = (mean.cost_to_reach(mean.scores[0] + share * (full - mean.scores[0])) for share in (0.8, 0.9))
            rows.append([each.name, *("-" if cost is None else f"{cost:,.0f}" for cost in costs)])
    return [["Strategy", "80%", "90%"], *rows] if rows else []


def minutes_table(strategies: Sequence[Curves], metric: str, minutes: Sequence[float]) -> list[list[str]]:
    """Mean scores with their 95% intervals. A dash where a strategy's curves end earlier."""

    def shown(cells: list[list[Row]], cost: float) -> str:
        if any(cell[-1]["minutes"] < cost for cell in cells):
            return "-"
        scores = np.array([np.interp(cost, *mean_curve([cell], "minutes", metric)[:2]) for cell in cells])
        return f"{scores.mean():.1f}" + (f" ± {margin:.1f}" if (margin := _margins(scores)) else "")

    rows = [[each.name, *(shown(each.cells, cost) for cost in minutes)] for each in strategies]
    return [["Minutes", *(f"{cost:g}" for cost in minutes)], *rows] if minutes else []


def estimate_table(strategies: Sequence[Curves]) -> list[list[str]]:
    """What the page would show as the model's CoNLL F1 after each round, beside the score of that round's model."""
    rows = []
    for each in strategies:
        estimated = [row for cell in each.cells for row in cell if row.get("estimate") is not None]
        for round in sorted({row["round"] for row in estimated}):
            own = [row for row in estimated if row["round"] == round]
            worst = max((row["estimate"] - row["conll_f1"] for row in own), key=abs)
            minutes, estimate, score = (mean_of(own, name) for name in ("minutes", "estimate", "conll_f1"))
            rows.append([each.name, f"{minutes:,.0f}", f"{estimate:.1f}", f"{score:.1f}", f"{worst:+.1f}"])
    return [["Strategy", "Minutes", "Estimate", "Score", "Largest error of a cell"], *rows] if rows else []


def table(summaries: Sequence[Summary], axis: str) -> list[list[str]]:
    """The rows of a table against one cost, headings first."""

    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    rows = [
        [
            "Strategy",
            axis.capitalize(),
            "Final",
            "Full data",
            "To 95%",
            "To 99%",
            f"To within {WITHIN_POINTS}",
            "Area",
            "Lead",
            "Saving",
            "Against",
            "Document changes",
        ]
    ]
    for each in (summary for summary in summaries if summary.axis == axis):
        scores = [shown(value, ".1f") for value in (each.final, each.full)]
        costs = [shown(value, ",.0f") for value in (each.to_95, each.to_99, each.to_within)]
        lead = shown(each.lead, "+.1f") + ("" if each.lead_margin is None else f" ± {each.lead_margin:.1f}")
        compared = [lead, shown(each.saving, ".0%"), str(each.baseline)]
        saving = ["-"] * 3 if each.baseline in (None, each.strategy) else compared
        rows.append(
            [
                each.strategy,
                f"{each.spent:,.0f}",
                *scores,
                *costs,
                f"{each.area:.1f}",
                *saving,
                f"{each.document_changes:,.0f}",
            ]
        )
    return rows
