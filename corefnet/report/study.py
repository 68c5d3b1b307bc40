"""A study's figures, and its self-contained report."""

import base64
import html
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corefnet.report.errors import STYLE, html_table
from corefnet.report.summary import (
    Curves,
    estimate_table,
    mean_curve,
    mean_of,
    minutes_table,
    summarise,
    table,
    way_table,
    without_shared_levels,
)

_METRICS = {"pair_f1": "Pairwise F1", "conll_f1": "CoNLL F1"}
_AXES = {"answers": "Answers since the seed", "minutes": "Modelled minutes since the seed"}
_CAPTIONS = {
    "minutes": "Against modelled minutes",
    "answers": "Against answers",
    "instance_selection": "Instance selection (the paper's figure 1)",
    "document_selection": "Document selection (the paper's figure 2)",
    "cheating": "Uncertainty's picks by document, and the cheating order, a diagnostic (the paper's figure 3)",
    "inertial": "Document-inertial selection (the paper's figure 4)",
    "completed": "The seed and pool documents, completed from answers and predictions, against their gold",
}
_DOCUMENT_PANELS = (
    ("positive_ratio", "least_bad", "average_uncertainty", "narrow_band"),
    ("best_instance", "smallest_spread", "most_positives"),
)


@dataclass
class Study:
    method: str
    metric: str
    curves: list[Curves]
    repriced: dict[str, list[Curves]] = field(default_factory=dict)
    contradictions: int = 0
    at_minutes: Sequence[float] = ()


def _draw(axes: Axes, study: Study, shown: Sequence[Curves], axis: str, completed: bool = False) -> None:
    metric = "conll_f1" if completed else study.metric
    cells = [each.completed if completed else each.cells for each in shown]
    for each, own in zip(shown, without_shared_levels(cells, metric) if len(shown) > 1 else cells, strict=True):
        number = [other.name for other in study.curves].index(each.name)
        colour, style = colormaps["tab10"](number % 10), "-" if number < 10 else "-."
        mean = mean_curve(own, axis, metric)
        axes.plot(mean.costs, mean.scores, style, color=colour, label=each.name)
        axes.fill_between(
            mean.costs, mean.scores - mean.margins, mean.scores + mean.margins, color=colour, alpha=0.1, linewidth=0
        )
    full = mean_of(shown[0].full, metric)
    if full is not None and not completed:
        axes.axhline(full, color="grey", linestyle=":", label="all labels")
    # From the means alone: with few cells, one wide band would flatten every curve.
    drawn = np.concatenate([np.asarray(line.get_ydata(), float) for line in axes.lines])
    spare = 0.15 * np.ptp(drawn) + 0.5
    axes.set(xlabel=_AXES[axis], ylabel=_METRICS[metric], ylim=(drawn.min() - spare, drawn.max() + spare))
    ends = [each.cells[0][-1][axis] for each in shown]
    if max(ends) > 3 * min(ends) > 0:
        axes.set_xscale("symlog", linthresh=min(ends) / 10)
        axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(7.5 if count == 1 else 11, 4.4), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def study_figures(study: Study) -> dict[str, Figure]:
    """No figure holds document text or ids. One of the paper's appears if the study has its strategies."""
    figures = {}

    def add(key: str, groups: Sequence[Sequence[Curves]], axis: str = "answers", completed: bool = False) -> None:
        if groups := [group for group in groups if group]:
            figures[key], panels = _panels(len(groups))
            for axes, group in zip(panels, groups, strict=True):
                _draw(axes, study, group, axis, completed)

    def having(needed: Sequence[str], beside: Sequence[str]) -> list[Curves]:
        found = [each for each in study.curves if each.rule in (*needed, *beside)]
        return found if any(each.rule in needed for each in found) else []

    protocols = dict.fromkeys(each.protocol for each in study.curves)
    for axis in ("minutes", "answers"):
        add(axis, [[each for each in study.curves if each.protocol == protocol] for protocol in protocols], axis)
    add("instance_selection", [having(["uncertainty"], ["random"])])
    add("document_selection", [having(rules, ["random_document"]) for rules in _DOCUMENT_PANELS])
    if cheating := having(["cheating"], ["random_document"]):
        figures["cheating"], (left, right) = _panels(2)
        shares = defaultdict(list)
        for name, share in (item for each in cheating for cell in each.shares for item in cell.items()):
            shares[name].append(share)
        left.bar(range(len(shares)), sorted((100 * np.mean(values) for values in shares.values()), reverse=True))
        left.set(xlabel="Pool document", ylabel="% of its instances among uncertainty's first picks")
        _draw(right, study, cheating, "answers")
    add("inertial", [having(["inertial"], ["random", "uncertainty"])])
    add("completed", [[each for each in study.curves if each.completed]], "minutes", completed=True)
    return figures


def further_tables(study: Study) -> dict[str, list[list[str]]]:
    """By title, those that the study has figures for."""
    tables = {
        "Scores over time, with 95% intervals": minutes_table(study.curves, study.metric, study.at_minutes),
        "Minutes to go part of the way from the first score to that with all labels": way_table(
            study.curves, study.metric
        ),
        "The estimate that needs no test set": estimate_table(study.curves),
    }
    return {title: rows for title, rows in tables.items() if rows}


def study_page(study: Study, figures: Mapping[str, Figure]) -> Iterator[str]:
    yield (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta name="viewport" '
        'content="width=device-width">'
        f"<title>Active learning study</title><style>{STYLE}</style></head><body><h1>Active learning study</h1>\n"
        f"<p>{html.escape(study.method)} Scores are {_METRICS[study.metric]}; bands are 95% confidence intervals "
        "over folds and seeds, without the level that each has under all the strategies of a figure.</p>\n"
        '<p>"To" is the cost at which the mean curve first reaches that share of the full-data score, or comes '
        "within so many "
        'points of it; a dash means never. "Area" is the mean score up to the cost that all strategies reached. '
        '"Lead" is the area over that of the random baseline in the same fold and seed, with its interval. "Saving" '
        "compares the costs of reaching the random baseline's final score. "
        "The seed is not priced, nor are dev labels where they tune the thresholds.</p>\n"
    )
    if study.contradictions:
        yield f"<p>{study.contradictions} answer(s) contradicted earlier ones, which stood.</p>\n"
    summaries = summarise(study.curves, study.metric)
    for axis in ("minutes", "answers"):
        yield f"<h2>Cost in {axis}</h2>{html_table(table(summaries, axis))}"
    for title, rows in further_tables(study).items():
        yield f"<h2>{title}</h2>{html_table(rows)}"
    for label, curves in study.repriced.items():
        yield f"<h2>The same answers at other prices: {html.escape(label)}</h2>"
        yield html_table(table(summarise(curves, study.metric), "minutes"))
        if study.at_minutes:
            yield html_table(minutes_table(curves, study.metric, study.at_minutes))
    if diluted := [each for each in study.curves if each.diluted]:
        rows = [["Strategy", "Completed documents (CoNLL F1)", "Fresh model on them", "Fresh model on full gold"]]
        for each in diluted:
            values = (
                mean_of([cell[-1] for cell in each.completed], "conll_f1"),
                mean_of(each.diluted, study.metric),
                mean_of(each.full, study.metric),
            )
            rows.append([each.name, *("-" if value is None else f"{value:.1f}" for value in values)])
        yield f"<h2>The diluted gold standard</h2>{html_table(rows)}"
    for key, figure in figures.items():
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=110)
        caption = html.escape(_CAPTIONS[key])
        source = "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
        yield f'<h2>{caption}</h2><img alt="{caption}" src="{source}">\n'
    yield "</body></html>\n"
