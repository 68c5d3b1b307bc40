"""Figures, drawn without pyplot so that no window or global state is involved."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import NDArray

from corefnet.files import replacing

_LONGEST_LABEL = 22
_MOST_LABELS = 40


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(scratch, dpi=120)


def learning_curve(rows: Sequence[Mapping[str, Any]], title: str) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, (column, name) in zip(
        figure.subplots(1, 2), (("pair_f1", "Pairwise F1"), ("conll_f1", "CoNLL F1")), strict=True
    ):
        for split in dict.fromkeys(row["split"] for row in rows):
            points = [row for row in rows if row["split"] == split]
            axes.plot([row["answers"] for row in points], [row[column] for row in points], marker=".", label=split)
        axes.set(xlabel="Answers since the seed", ylabel=name)
        axes.grid(alpha=0.3)
        axes.legend()
    figure.suptitle(title)
    return figure


def threshold_curve(thresholds: Sequence[float], curves: Mapping[str, Sequence[float]], chosen: float) -> Figure:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for name, values in curves.items():
        axes.plot(thresholds, values, marker=".", label=name)
    axes.axvline(chosen, color="grey", linestyle="--", label=f"chosen: {chosen:g}")
    axes.set(xlabel="Link threshold", ylabel="Mean of MUC, B-cubed and CEAF-e", title="Precision and recall on dev")
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _label(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def matrices(predicted: NDArray[Any], gold: NDArray[Any], labels: Sequence[str] | None) -> Figure:
    """With labels, only the first mentions are shown, so that the labels can be read."""
    shown = min(len(gold), _MOST_LABELS) if labels else len(gold)
    figure = Figure(figsize=(12, 6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, values, title in zip(panels, (predicted, gold), ("Predicted", "Gold"), strict=True):
        image = axes.imshow(values[:shown, :shown], vmin=0, vmax=1, cmap="Blues", interpolation="nearest")
        axes.set(title=title, xlabel="Mention")
        if labels:
            names = [_label(label) for label in labels[:shown]]
            axes.set_xticks(range(shown), names, rotation=90, fontsize=7, parse_math=False)
            axes.set_yticks(range(shown), names, fontsize=7, parse_math=False)
    figure.colorbar(image, ax=panels, shrink=0.7)
    figure.suptitle(f"Coreference matrix of a dev document: the first {shown} of {len(gold)} mentions")
    return figure


def mention_pca(vectors: NDArray[Any], clusters: NDArray[Any], labels: Sequence[str] | None) -> Figure:
    """The ten largest gold clusters have colours; the other mentions are grey."""
    centred = vectors - vectors.mean(0)
    points = np.pad(centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T, ((0, 0), (0, 2)))[:, :2]
    sizes = np.bincount(clusters)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))[clusters]
    colours = [
        colormaps["tab10"](rank) if rank < 10 and size > 1 else "0.8"
        for rank, size in zip(ranks, sizes[clusters], strict=True)
    ]
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes = figure.subplots()
    axes.scatter(points[:, 0], points[:, 1], c=colours, s=28)
    # Coloured mentions are labelled first, and none that would cover an earlier label.
    places = (points - points.min(0)) / (np.ptp(points, axis=0) + 1e-9)
    taken: list[int] = []
    for index in np.argsort(ranks, kind="stable"):
        if labels and not (np.abs(places[taken] - places[index]) < (0.18, 0.03)).all(1).any():
            taken.append(index)
            text = _label(labels[index])
            axes.annotate(text, points[index], xytext=(4, 3), textcoords="offset points", fontsize=7, parse_math=False)
    axes.set(
        title="Mention vectors of a dev document, coloured by gold cluster", xlabel="Component 1", ylabel="Component 2"
    )
    return figure
