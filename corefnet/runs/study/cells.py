"""Running one cell of a study."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace

from corefnet.active.callback import curve_scores
from corefnet.active.strategies import Strategy
from corefnet.active.strategies.paper import documents_in_order
from corefnet.corpus.named import Corpus
from corefnet.document import Document
from corefnet.errors import ConfigError
from corefnet.metrics import score_documents
from corefnet.model.embedders.base import Embedder
from corefnet.runs.config import RunSettings
from corefnet.runs.study.design import CHEATING, FULL, Cell
from corefnet.runs.train import acquisition, prepare, trainer_for
from corefnet.simulation.annotator import instances_of
from corefnet.simulation.protocols import arrange
from corefnet.simulation.results import CellResult, Row
from corefnet.simulation.svm import SvmCell
from corefnet.training.evaluation import evaluate
from corefnet.training.fitting import fit

#: The paper ranks documents by their share among uncertainty's first this many picks.
FIRST_PICKS = 500


def run_cell(cell: Cell, whole: Corpus, svm_embedder: Embedder | None) -> CellResult:
    """The SVM never changes its word vectors, so its cells share ``svm_embedder``. Other models have None."""
    corpus, active = arrange(whole, cell.study, cell.protocol, cell.run.active, cell.fold, cell.run.seed)
    run = replace(cell.run, active=active, trainer=cell.run.trainer | {"enable_progress_bar": False})
    if not (corpus.dev or corpus.test) and cell.protocol != "instances":
        raise ConfigError("a study needs documents to score. Add data.dev=PATH.")
    instance_fold = cell.fold if cell.protocol == "instances" else None
    svm = svm_embedder and SvmCell(run.model, run.seed, corpus, svm_embedder, instance_fold)
    if svm and (run.init_from or active.mentions != "gold" or active.round_minutes or active.stable_rounds):
        raise ConfigError(
            "model=svm works without init_from, active.mentions, round_minutes and stable_rounds. Remove them."
        )
    if cell.name == FULL:
        return CellResult(svm.run_full() if svm else _run_full(run, corpus))

    def run_active(settings: RunSettings, strategy: Strategy | None = None, dilute: bool = False) -> CellResult:
        return svm.run_active(settings.active, strategy) if svm else _run_active(settings, corpus, dilute, strategy)

    if run.active.strategy != CHEATING:
        return run_active(run, dilute=cell.study.dilute)
    picking = replace(run.active, strategy="uncertainty", budget=FIRST_PICKS, budget_minutes=None, rounds=None)
    picks = Counter(entry.answer.document for entry in run_active(replace(run, active=picking)).log if entry.round)
    pool = corpus.train[run.active.seed_documents :]
    sizes: Mapping[str, int] = {each.id: len(svm.rows.get(each.id, ()) if svm else instances_of(each)) for each in pool}
    shares = {name: picks[name] / size for name, size in sizes.items() if size}
    by_document = replace(run, active=replace(run.active, strategy="random_document"))
    result = run_active(
        by_document, documents_in_order(sorted(shares, key=lambda name: -shares[name])), cell.study.dilute
    )
    return replace(result, shares=shares)


def _run_full(run: RunSettings, corpus: Corpus) -> list[Row]:
    """Ordinary training on all of the corpus's labels, scored on each split."""
    run = replace(run, active=replace(run.active, strategy="none", strategy_target=None))
    # Where nothing is free, dev documents choose neither this model's epoch nor its thresholds.
    optimiser = replace(run.optimiser, pull=run.optimiser.pull or 0.0)
    module, data = prepare(
        replace(run, optimiser=optimiser), [corpus if run.active.tune_on_dev else replace(corpus, dev=[])]
    )
    trainer = trainer_for(run)
    fit(trainer, module, data)
    module.kept_model().to(trainer.strategy.root_device)
    splits = ((split, documents) for split, documents in (("dev", corpus.dev), ("test", corpus.test)) if documents)
    return [
        {"split": split, **curve_scores(evaluate(data.examples, documents), run.active.mentions)}
        for split, documents in splits
    ]


def _run_active(run: RunSettings, corpus: Corpus, dilute: bool = False, strategy: Strategy | None = None) -> CellResult:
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
    fit(trainer_for(run, [callback]), module, data)
    pool = callback.loop.pool
    result.curve, result.log, result.contradictions = callback.curve, pool.log, pool.contradictions
    if dilute:
        result.diluted = _run_full(run, replace(corpus, train=completed))
    return result
