"""The time to reach one dev score, against the paper's training written out literally."""

import random
from argparse import Namespace
from collections.abc import Iterator
from itertools import accumulate

import torch
import torch.nn.functional as F

from benchmarks.common import corpus, matrix_model, ratio, seconds
from benchmarks.training import timed_epochs
from corefnet.corpus.named import Corpus
from corefnet.model.matrix import MatrixModel
from corefnet.training.data import Examples
from corefnet.training.evaluation import evaluate, main_report
from corefnet.training.module import CorefModule

EPOCHS, SEEDS = 8, (0, 1, 2)
Curve = list[tuple[float, float]]


def literal_curve(model: MatrixModel, data: Corpus) -> Curve:
    """A dense S, one document a step, and Adam over the whole table. Dev is tuned and scored as in corefnet."""
    embedder, examples, device = model.embedder, Examples(model), model.device
    table = torch.nn.Parameter(torch.cat([embedder.trained.detach(), embedder.frozen]))
    weights = [table, *(weight for weight in model.parameters() if weight is not embedder.trained)]
    optimiser, train = torch.optim.Adam(weights, lr=2e-3), examples(data.train)
    examples(data.dev)
    scores = []

    def one_epoch() -> None:
        model.train()
        for example in random.Random(len(scores)).sample(train, len(train)):
            inputs = {name: values.to(device) for name, values in example.inputs.items()}
            A = model.projection(model.lstm(model.lstm_inputs(F.embedding(inputs["rows"], table), inputs))[0])
            targets, positions = example.targets.to(device), torch.arange(len(A), device=device)
            inside = (targets.mentions[:, :1] <= positions) & (positions < targets.mentions[:, 1:])
            M = F.normalize(inside / inside.sum(1, keepdim=True) @ A, dim=1)
            gold = targets.relations[:-1, :-1].float()
            optimiser.zero_grad()
            F.binary_cross_entropy((M @ M.T).relu().clamp(1e-6, 1 - 1e-6), gold).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
        embedder.trained.data.copy_(table.data[: len(embedder.trained)])
        scores.append(main_report(evaluate(examples, data.dev, tune=True))["conll_f1"])

    return list(zip(accumulate([seconds(one_epoch) for _ in range(EPOCHS)]), scores, strict=True))


def own_curve(model: MatrixModel, data: Corpus, options: Namespace) -> Curve:
    scores = []

    def note(module: CorefModule) -> None:
        scores.append(main_report(module.dev_results)["conll_f1"])

    return list(zip(accumulate(timed_epochs(model, data.train, data.dev, options, EPOCHS, note)), scores, strict=True))


def literal(options: Namespace) -> Iterator[str]:
    data, spent = corpus(options), []
    for seed in SEEDS:
        model = matrix_model(data, options, glove=True, seed=seed)
        curves = (
            own_curve(model, data, options),
            literal_curve(matrix_model(data, options, glove=True, seed=seed).to(options.device), data),
        )
        goal = min(max(score for _, score in curve) for curve in curves)
        spent.append([next(time for time, score in curve if score >= goal) for curve in curves])
        yield ratio(f"seed {seed}, to dev CoNLL F1 {goal:.1f}, with {len(model.embedder.words):,} words", *spent[-1])
    yield ratio("all seeds, against the literal paper", *map(sum, zip(*spent, strict=True)), "at most 0.5")
