"""Tuning and scoring a model on labelled documents, on one process or several."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
import torch.distributed as distributed

from corefnet.metrics.counts import Report
from corefnet.metrics.metric import CorefMetric
from corefnet.model import tuning
from corefnet.model.base import CorefModel, Example, MentionSource, Scores
from corefnet.prediction import predict

#: Scores by scheme name, then by source of mentions. The model's own scheme and main source come first.
Results = dict[str, dict[MentionSource, Report]]


@contextmanager
def predicting(model: CorefModel) -> Iterator[None]:
    """No dropout and no gradients, and afterwards the mode that the model was in."""
    was_training = model.training
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        model.train(was_training)


def main_report(results: Results) -> Report:
    return next(iter(next(iter(results.values())).values()))


def _ranks() -> tuple[int, int]:
    active = distributed.is_available() and distributed.is_initialized()
    return (distributed.get_rank(), distributed.get_world_size()) if active else (0, 1)


def _gathered(own: list[Scores], device: torch.device) -> list[Scores]:
    """Every rank's scores, in document order."""
    ranks = _ranks()[1]
    if ranks == 1:
        return own

    def moved(scores: Scores, to: torch.device) -> Scores:
        tensors: dict[str, Any] = {name: value.to(to) for name, value in vars(scores).items() if torch.is_tensor(value)}
        return replace(scores, **tensors)

    shards: list[Any] = [None] * ranks
    distributed.all_gather_object(shards, [moved(scores, torch.device("cpu")) for scores in own])
    return [moved(shards[index % ranks][index // ranks], device) for index in range(sum(map(len, shards)))]


def evaluate(model: CorefModel, examples: Sequence[Example], tune: bool = False) -> Results:
    """Score annotated documents, after tuning the thresholds on them if asked. Every rank must call it."""
    rank, ranks = _ranks()
    results: Results = {}
    with predicting(model):
        for number in sorted(
            {example.scheme for example in examples}, key=lambda number: number != model.default_scheme
        ):
            scheme = model.schemes[number]
            group = [example for example in examples if example.scheme == number]
            own = group[rank::ranks]  # No padding, so no document counts twice.
            encoded = [model.encode(example) for example in own]
            for source in model.sources:
                scored = [
                    model.score(each, example.document, source) for each, example in zip(encoded, own, strict=True)
                ]
                if tune:
                    tuning.tune(model, list(zip(group, _gathered(scored, model.device), strict=True)))
                metric = CorefMetric(scheme.keeps_singletons).to(model.device)
                for example, scores in zip(own, scored, strict=True):
                    response = predict(model, example.document, source, scores).cluster_spans
                    metric.update(
                        example.document.cluster_spans or (), response or (), tuning.pair_counts(model, example, scores)
                    )
                results.setdefault(scheme.name, {})[source] = metric.compute()
    return results
