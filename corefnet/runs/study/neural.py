"""Cells of the matrix and ranking models, on the same module and callback as ``corefnet train``."""

from dataclasses import asdict, replace

from corefnet.active.callback import curve_scores
from corefnet.active.view import Strategy
from corefnet.corpus.named import Corpus
from corefnet.document import Document
from corefnet.metrics import score_documents
from corefnet.runs.config import RunSettings
from corefnet.runs.study.results import CellResult, Row
from corefnet.runs.train import acquisition, prepare, trainer_options
from corefnet.training.evaluation import evaluate
from corefnet.training.fitting import fit, make_trainer


def _quiet(run: RunSettings) -> RunSettings:
    return replace(run, trainer=run.trainer | {"enable_progress_bar": False})


def run_full(run: RunSettings, corpus: Corpus) -> list[Row]:
    """Ordinary training on all of the corpus's labels, scored on each split."""
    run = _quiet(replace(run, active=replace(run.active, strategy="none")))
    module, data = prepare(run, [corpus])
    trainer = make_trainer(**trainer_options(run))
    fit(trainer, module, data)
    module.kept_model().to(trainer.strategy.root_device)
    splits = ((split, documents) for split, documents in (("dev", corpus.dev), ("test", corpus.test)) if documents)
    return [
        {"split": split, **curve_scores(evaluate(data.examples, documents), run.active.mentions)}
        for split, documents in splits
    ]


def run_active(run: RunSettings, corpus: Corpus, dilute: bool = False, strategy: Strategy | None = None) -> CellResult:
    run = _quiet(run)
    module, data = prepare(run, [corpus])
    callback = acquisition(run, [corpus], module.model, shuffle=False)
    callback.loop.strategy = strategy or callback.loop.strategy
    result = CellResult([])
    completed: list[Document] = []

    def score_completed(documents: list[Document]) -> None:
        completed[:] = documents
        scores = score_documents(corpus.train, documents, corpus.keeps_singletons)
        result.completed.append(
            {"round": callback.loop.round, **asdict(callback.loop.totals), "conll_f1": scores["conll_f1"]}
        )

    callback.on_completed = score_completed
    fit(make_trainer([callback], **trainer_options(run)), module, data)
    result.curve, result.log, result.contradictions = (
        callback.curve,
        callback.loop.pool.log,
        callback.loop.pool.contradictions,
    )
    if dilute:
        result.diluted = run_full(run, replace(corpus, train=completed))
    return result
