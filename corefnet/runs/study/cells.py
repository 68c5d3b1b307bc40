"""Running one cell of a study."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from corefnet.active.oracle import instances_of
from corefnet.active.strategies import documents_in_order
from corefnet.active.view import Strategy
from corefnet.corpus.named import Corpus
from corefnet.errors import ConfigError
from corefnet.model.embedders.base import Embedder
from corefnet.runs.config import RunSettings
from corefnet.runs.study import neural
from corefnet.runs.study.design import CHEATING, FULL, Cell, arrange
from corefnet.runs.study.results import CellResult
from corefnet.runs.study.svm import SvmCell

#: The paper ranks documents by their share among uncertainty's first this many picks.
FIRST_PICKS = 500


def run_cell(cell: Cell, whole: Corpus, svm_embedder: Embedder | None) -> CellResult:
    """The SVM never changes its word vectors, so its cells share ``svm_embedder``. Other models have None."""
    corpus, run = arrange(cell, whole)
    if not corpus.dev and cell.protocol != "instances":
        raise ConfigError("a study needs documents to score. Add data.dev=PATH.")
    svm = (
        SvmCell(run, corpus, svm_embedder, cell.fold if cell.protocol == "instances" else None)
        if svm_embedder
        else None
    )
    if cell.name == FULL:
        return CellResult(svm.run_full() if svm else neural.run_full(run, corpus))

    def run_active(settings: RunSettings, strategy: Strategy | None = None, dilute: bool = False) -> CellResult:
        return (
            svm.run_active(settings.active, strategy) if svm else neural.run_active(settings, corpus, dilute, strategy)
        )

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
