"""Choosing a model's thresholds on dev documents, and counting its pair decisions."""

from collections.abc import Sequence
from dataclasses import replace

from corefnet.document.closure import SAME
from corefnet.metrics.counts import Report, report, total
from corefnet.model.base import Calibration, CorefModel, Example, Scores, instances
from corefnet.model.matrix import MatrixModel

#: Documents of one scheme, each with the model's scores for one source of mentions.
Scored = Sequence[tuple[Example, Scores]]
_MENTION_CUTOFFS = (0.0, -0.5, 0.5, -1.0, 1.0)


def score_with(model: CorefModel, scored: Scored, calibration: Calibration) -> Report:
    pairs = ((example.document.cluster_spans or (), model.decode(scores, calibration)) for example, scores in scored)
    return report(total(pairs, model.schemes[scored[0][1].scheme].keeps_singletons))


def tune(model: CorefModel, scored: Scored, keep_threshold: bool = False) -> None:
    """Give the model the calibration with the best CoNLL F1, one setting at a time.

    ``keep_threshold`` leaves a link threshold that the model already has.
    """
    first = scored[0][1]
    scheme = model.schemes[first.scheme]
    results: dict[Calibration, float] = {}

    def best_of(candidates: Sequence[Calibration]) -> Calibration:
        for candidate in candidates:
            if candidate not in results:
                results[candidate] = score_with(model, scored, candidate)["conll_f1"]
        return max(results, key=results.__getitem__)

    best = model.default_calibration
    if keep_threshold and first.source in scheme.calibrations:
        best = replace(best, threshold=scheme.calibrations[first.source].threshold)
    else:
        best = best_of([best, *(replace(best, threshold=value) for value in model.thresholds())])
        best = best_of([replace(best, threshold=value) for value in model.thresholds(around=best.threshold)])
    if first.source == "predicted" and (scheme.keeps_singletons or isinstance(model, MatrixModel)):
        best = best_of([replace(best, mention_cutoff=value) for value in _MENTION_CUTOFFS])
    scheme.calibrations[first.source] = model.fit_distances(
        [(scores, example.targets) for example, scores in scored], best
    )


def pair_counts(model: CorefModel, example: Example, scores: Scores) -> tuple[int, int, int]:
    """The right, predicted and gold links among the pairs within ten sentences, before clustering."""
    targets = example.targets
    predicted = (model.distances(scores) > 0) & scores.instances()
    right = predicted & (targets.to(predicted.device).links(scores.mentions) == SAME)
    gold = (targets.relations[:-1, :-1] == SAME) & instances(example.inputs["sentence"].cpu()[targets.mentions[:, 0]])
    return int(right.sum()), int(predicted.sum()), int(gold.sum())
