"""A whole study: run the cells that are missing, then write the curves and the report."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout
from omegaconf import DictConfig
from tqdm import tqdm

from corefnet.corpus.named import Corpus
from corefnet.errors import ConfigError
from corefnet.files import write_text
from corefnet.model.embedders.base import Embedder
from corefnet.model.saving import weights_digest
from corefnet.report.diagnostics import Plot
from corefnet.report.study import Study, further_tables, study_figures, study_page
from corefnet.report.summary import Curves, Summary, summarise
from corefnet.runs.config import to_plain
from corefnet.runs.corpora import digest, load_corpora
from corefnet.runs.curves import write_curve
from corefnet.runs.folders import CONFIG, new_folder
from corefnet.runs.models import make_embedder
from corefnet.runs.study.cells import run_cell
from corefnet.runs.study.design import FULL, Cell, other_prices, plan, split_settings
from corefnet.runs.tracking import tracking
from corefnet.simulation.protocols import StudySettings
from corefnet.simulation.results import CellResult
from corefnet.training.fitting import flushing_denormals

log = logging.getLogger(__name__)


@dataclass
class Simulated:
    folder: Path
    #: Empty while another process is still running cells of the same study.
    summaries: list[Summary]
    #: The report's other tables, by title.
    tables: dict[str, list[list[str]]] = field(default_factory=dict)


@flushing_denormals()
def simulate(config: DictConfig) -> Simulated:
    """Run a configuration composed from conf/simulate.yaml. Several processes may share one ``output_dir``."""
    values = to_plain(config)
    settings, run_values = split_settings(values)
    cells = list(plan(settings, run_values))
    first = cells[0].run
    other_prices(settings, first.active.prices)  # Its errors should come before the hours of work.
    if first.data.also or first.trainer["devices"] != 1 or (settings.dilute and first.model["kind"] == "svm"):
        raise ConfigError(
            "a study takes neither data.also nor several trainer.devices, and model=svm not dilute. Remove that."
        )

    @cache
    def corpus(fold: int) -> Corpus:
        return load_corpora(replace(first.data, fold=fold), needs_dev=first.active.tune_on_dev)[0]

    @cache
    def svm_embedder(fold: int) -> Embedder | None:
        return make_embedder(first.embeddings, corpus(fold).train, seed=0) if first.model["kind"] == "svm" else None

    name = corpus(first.data.fold).name
    folder = Path(first.output_dir).expanduser() if first.output_dir else new_folder()
    if not (folder / "cells").is_dir() and any(
        (folder / file).exists() for file in (CONFIG, "curves.csv", "report.html")
    ):
        raise ConfigError(f"{folder} holds something other than a study. Choose another output_dir.")
    (folder / "cells").mkdir(parents=True, exist_ok=True)
    write_text(folder / CONFIG, yaml.safe_dump(values, sort_keys=False, allow_unicode=True))

    @cache
    def inputs(fold: int) -> str:
        return digest([corpus(fold)]) + (weights_digest(first.init_from) if first.init_from else "")

    def path_of(cell: Cell) -> Path:
        return folder / "cells" / cell.file_name(inputs(cell.run.data.fold))

    group = first.logger.group or folder.name
    missing = [cell for cell in cells if not (path_of(cell)).exists()]
    log.info("%d of %d cells to run. If this stops, go on with output_dir=%s", len(missing), len(cells), folder)
    with tqdm(missing, unit="cell", smoothing=0, disable=not first.trainer.get("enable_progress_bar", True)) as bar:
        for cell in bar:
            bar.set_description(f"{cell.name}, fold {cell.fold}, seed {cell.run.seed}")
            path = path_of(cell)
            try:
                with FileLock(path.with_suffix(".lock"), blocking=False):
                    if not path.exists():
                        result = run_cell(cell, corpus(cell.run.data.fold), svm_embedder(cell.run.data.fold))
                        result.save(path)
                        _track(cell, result, folder, group)
            except Timeout:
                continue
    if not all((path_of(cell)).exists() for cell in cells):
        log.info("Another process is still running cells of this study. The last to finish writes the report.")
        return Simulated(folder, [])

    results = [(cell, CellResult.load(path_of(cell))) for cell in cells]
    rows = (
        {"strategy": cell.name, "fold": cell.fold, "seed": cell.run.seed} | row
        for cell, result in results
        if cell.name != FULL
        for row in result.curve
    )
    write_curve(rows, folder / "curves.csv")
    study = _for_report(results, settings, corpus(first.data.fold), name)
    figures = study_figures(study)
    write_text(folder / "report.html", study_page(study, figures))
    summaries = summarise(study.curves, study.metric)
    with tracking(replace(first.logger, group=group, run_name="report"), folder, values) as tracker:
        for key, figure in figures.items():
            tracker.plot(key, Plot(figure, figure))
        tracker.table("summary", [asdict(summary) for summary in summaries])
    return Simulated(folder, summaries, further_tables(study))


def _track(cell: Cell, result: CellResult, folder: Path, group: str) -> None:
    logger = replace(cell.run.logger, group=group, run_name=f"{cell.name}-fold{cell.fold}-seed{cell.run.seed}")
    with tracking(logger, folder, asdict(cell.run) | {"strategy": cell.name, "fold": cell.fold}) as tracker:
        for round in sorted({row["round"] for row in result.curve if "round" in row}):
            tracker.curve_point([row for row in result.curve if row["round"] == round])
        tracker.summary(
            {f"final/{row['split']}_{score}": row[score] for row in result.curve for score in ("pair_f1", "conll_f1")}
        )


def _for_report(
    results: Sequence[tuple[Cell, CellResult]], settings: StudySettings, corpus: Corpus, name: str
) -> Study:
    first = results[0][0]
    split = settings.split if any(row["split"] == "test" for row in results[0][1].curve) else "dev"

    def of_split(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        return [row for row in rows if row["split"] == split]

    def curves(prices: Any = None) -> list[Curves]:
        found = []
        for strategy in settings.strategies:
            own = [(cell, result) for cell, result in results if cell.name == strategy]
            cell = own[0][0]
            references = (result for each, result in results if (each.name, each.protocol) == (FULL, cell.protocol))
            found.append(
                Curves(
                    *(strategy, cell.run.active.strategy, cell.protocol),
                    asks_pairs=cell.asks_pairs,
                    cells=[of_split(result.repriced(prices) if prices else result.curve) for _, result in own],
                    full=[row for result in references for row in of_split(result.curve)],
                    completed=[result.completed for _, result in own if result.completed],
                    diluted=[row for _, result in own for row in of_split(result.diluted)],
                    shares=[result.shares for _, result in own if result.shares],
                )
            )
        return found

    singletons = "kept" if corpus.keeps_singletons else "dropped"
    method = (
        f"{first.run.model['kind']} model on {name}, {split} split ({settings.protocol} protocol), "
        f"{first.run.active.mentions} mentions, singletons {singletons}. "
        f"Folds {list(settings.folds)}, seeds {list(settings.seeds)}."
    )
    repriced = {label: curves(prices) for label, prices in other_prices(settings, first.run.active.prices).items()}
    contradictions = sum(result.contradictions for _, result in results)
    return Study(method, settings.metric, curves(), repriced, contradictions, settings.at_minutes)
