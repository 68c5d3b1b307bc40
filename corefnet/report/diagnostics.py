"""The figures that describe a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from matplotlib.figure import Figure

from corefnet.document.closure import relations
from corefnet.metrics.counts import conll_average
from corefnet.model import tuning
from corefnet.model.base import CorefModel, Example
from corefnet.report import plots


@dataclass
class Plot:
    figure: Figure
    #: The same figure with no document text in it.
    without_text: Figure


@torch.no_grad()
def diagnose(model: CorefModel, dev: Sequence[Example]) -> dict[str, Plot]:
    """Precision and recall against the threshold, and one document's matrix and mention vectors."""
    dev = [example for example in dev if example.scheme == model.default_scheme]
    if not dev:
        return {}
    scored = [(example, model(example, model.sources[0])) for example in dev]
    calibration = model.calibration(scored[0][1])
    thresholds = sorted({*model.thresholds(), calibration.threshold})
    reports = [tuning.score_with(model, scored, replace(calibration, threshold=value)) for value in thresholds]
    curves = {part: [conll_average(report, part) for report in reports] for part in ("precision", "recall", "f1")}
    sweep = plots.threshold_curve(thresholds, curves, calibration.threshold)
    figures = {"threshold": Plot(sweep, sweep)}

    example = next((example for example in dev if len(example.document.mentions) > 2), None)
    if example is not None:
        document, scores = example.document, model(example, "gold")
        labels = [document.mention(span).text for span in document.mentions]
        gold, predicted = relations(document), model.coreference_matrix(scores).float().cpu().numpy()
        vectors = scores.vectors.float().cpu().numpy()
        figures["matrix"] = Plot(*(plots.matrices(predicted, gold, shown) for shown in (labels, None)))
        figures["pca"] = Plot(*(plots.mention_pca(vectors, gold.argmax(1), shown) for shown in (labels, None)))
    return figures
