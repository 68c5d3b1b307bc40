"""Tuning and scoring a model on labelled documents, on one process or several."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import torch
import torch.distributed as distributed

from corefnet.document import Document, Span
from corefnet.document.windows import pieces
from corefnet.inference.prediction import ScoredWindow, clustered, predict
from corefnet.metrics.counts import Report
from corefnet.metrics.metric import CorefMetric
from corefnet.model import confidence, tuning
from corefnet.model.base import CorefModel, MentionSource, Scores
from corefnet.training.data import Examples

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


def _gathered(own: list[list[Scores]]) -> list[list[Scores]]:
    """Every rank's scores of each document's pieces, in document order."""
    ranks = _ranks()[1]
    if ranks == 1:
        return own
    shards: list[Any] = [None] * ranks
    distributed.all_gather_object(shards, own)
    return [shards[index % ranks][index // ranks] for index in range(sum(map(len, shards)))]


def evaluate(
    examples: Examples, documents: Sequence[Document], tune: bool = False, keep_threshold: bool = False
) -> Results:
    """Score the model of ``examples``, after tuning its thresholds if asked. Every rank must call it."""
    model = examples.model
    results: Results = {}
    tuner = partial(tuning.tune, model, keep_threshold=keep_threshold) if tune else None
    numbers = {model.scheme_number(document.scheme) for document in documents}
    with predicting(model):
        for number in sorted(numbers, key=lambda number: (number != model.default_scheme, number)):
            group = [each for each in documents if model.scheme_number(each.scheme) == number and each.tokens]
            scheme = model.schemes[number]
            results[scheme.name] = {
                source: _score(examples, group, source, scheme.keeps_singletons, tuner) for source in model.sources
            }
    return results


def calibrate_confidence(examples: Examples, documents: Sequence[Document]) -> None:
    """Make the links of a trained model as often right on these documents as their confidence says."""
    model, parts = examples.model, examples([piece for document in documents for piece in pieces(document)])
    with predicting(model):
        for number, scheme in enumerate(model.schemes):
            for source, calibration in scheme.calibrations.items():
                scored = ((each.document, model(each, source)) for each in parts if each.scheme == number)
                scheme.calibrations[source] = confidence.fitted(model, scored, calibration)


def _score(
    examples: Examples,
    documents: Sequence[Document],
    source: MentionSource,
    singletons: bool,
    tune: Callable[[tuning.Scored], None] | None,
) -> Report:
    """A long document is tuned on, and has its pairs counted, in pieces. Its clusters are scored whole."""
    model, (rank, ranks) = examples.model, _ranks()
    own = slice(rank, None, ranks)  # No padding, so no document counts twice.
    # Another rank's documents are only needed for their labels.
    parts = [
        examples(pieces(document)) if at % ranks == rank else examples.unread(pieces(document))
        for at, document in enumerate(documents)
    ]
    scored = [[model.score_batch([example], source)[0] for example in each] for each in parts[own]]
    if tune:
        tune(list(zip(chain(*parts), chain(*_gathered(scored)), strict=True)))
    metric = CorefMetric(singletons).to(model.device)
    for document, each, scores in zip(documents[own], parts[own], scored, strict=True):
        whole = [ScoredWindow(Span(0, len(document.tokens)), scores[0])]
        response = clustered(model, document, whole) if len(each) == 1 else predict(model, document, source)
        right, predicted, gold = map(sum, zip(*map(partial(tuning.pair_counts, model), each, scores), strict=True))
        metric.update(document.cluster_spans or (), response.cluster_spans or (), (right, predicted, gold))
    return metric.compute()
