"""``corefnet train``: one model, with or without active learning."""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig
from pytorch_lightning.loggers import Logger

from corefnet.active.callback import AcquisitionCallback, Row
from corefnet.corpus.named import Corpus
from corefnet.document.windows import pieces
from corefnet.errors import ConfigError
from corefnet.files import write_text
from corefnet.inference.prediction import predict
from corefnet.metrics.counts import Report
from corefnet.metrics.errors import analyse
from corefnet.model.base import CorefModel
from corefnet.model.saving import read_checkpoint, save_model
from corefnet.report import plots
from corefnet.report.diagnostics import Plot, diagnose
from corefnet.report.errors import error_rows
from corefnet.runs.config import RunSettings, run_settings, to_plain
from corefnet.runs.corpora import Source, digest, load_corpora
from corefnet.runs.curves import write_curve
from corefnet.runs.folders import check_folder, claimed_folder
from corefnet.runs.models import starting_model
from corefnet.runs.tracking import Tracker, tracking
from corefnet.settings import imported
from corefnet.simulation.annotator import simulated_session
from corefnet.training.data import CorefDataModule
from corefnet.training.evaluation import Results, calibrate_confidence, evaluate
from corefnet.training.fitting import LAST_CHECKPOINT, fit, flushing_denormals, make_trainer
from corefnet.training.module import DEFAULT_PULL, CorefModule

log = logging.getLogger(__name__)


@dataclass
class Trained:
    folder: Path
    #: What metrics.json holds.
    metrics: dict[str, Any]


@flushing_denormals()
def train(config: DictConfig, source: Source | None = None) -> Trained | None:
    """Run a configuration composed from conf/train.yaml. With several processes, only the first returns a result."""
    values = to_plain(config)
    settings = run_settings(values)
    # Before training starts, a process knows its machine and its place there, and not yet its rank among all.
    asked = trainer_for(settings, extras=[])
    is_main = asked.node_rank == asked.local_rank == 0
    corpora = load_corpora(settings.data, source, needs_dev=settings.active.tune_on_dev)
    recorded = values | {"documents_digest": digest(corpora)}
    if is_main:
        check_folder(settings, recorded)
    extras = own_extras(settings)  # Its errors should come before the slow work.
    module, data = prepare(settings, corpora)
    callback = acquisition(settings, corpora, module.model) if settings.is_active else None
    claim = (
        claimed_folder(settings, recorded) if is_main else nullcontext(Path(settings.output_dir or ".").expanduser())
    )

    with claim as folder, tracking(settings.logger, folder, values, is_main) as tracker:
        if callback:
            callback.on_round = _curve_writer(callback, settings, tracker)
        checkpoint = folder / LAST_CHECKPOINT
        trainer = trainer_for(settings, [callback] if callback else [], checkpoint, tracker.loggers, extras)
        fit(trainer, module, data, _resume_point(settings, checkpoint))

        # Lightning leaves the model on the CPU.
        model = module.kept_model().to(trainer.strategy.root_device)
        test = [document for corpus in corpora for document in corpus.test if document.tokens]
        if module.tunes:
            calibrate_confidence(data.examples, data.dev)
        results = {
            split: evaluate(data.examples, documents) for split, documents in (("dev", data.dev), ("test", test))
        }
        if not trainer.is_global_zero:
            return None
        save_model(model, folder / "model", overwrite=True)
        tracker.model(folder / "model")
        if settings.logger.name == "wandb" and settings.logger.log_text and data.dev:
            responses = [predict(model, document, model.sources[0]) for document in data.dev]
            tracker.table("dev_errors", error_rows(analyse(data.dev, responses, corpora[0].keeps_singletons)))
        metrics = _metrics(results, corpora, model)
        write_text(folder / "metrics.json", json.dumps(metrics, indent=2) + "\n")
        tracker.summary({f"final/{split}_conll_f1": metrics[split]["conll_f1"] for split in results if metrics[split]})
        for name, plot in diagnose(
            model, data.examples([piece for each in data.dev for piece in pieces(each)])
        ).items():
            tracker.plot(name, plot)
        if callback and callback.curve:
            _write_curve(callback, settings, folder)
            figure = plots.learning_curve(callback.curve, f"{settings.active.name} on {corpora[0].name}")
            tracker.plot("curve", Plot(figure, figure))
    return Trained(folder, metrics)


def prepare(settings: RunSettings, corpora: Sequence[Corpus]) -> tuple[CorefModule, CorefDataModule]:
    model = starting_model(settings, corpora)
    labelled = [document for corpus in corpora for document in corpus.train]
    dev = [document for corpus in corpora for document in corpus.dev]
    partial = settings.is_active or any(document.partial for document in labelled)
    optimiser = settings.optimiser
    if optimiser.pull is None and settings.init_from and not settings.is_active:
        optimiser = replace(optimiser, pull=DEFAULT_PULL)
        log.info(
            "The model holds on to what %s knew. If only your domain matters, optimiser.pull=0 learns more of it",
            settings.init_from,
        )
    module = CorefModule.of(model, optimiser, partial=partial, keep_latest=settings.is_active, seed=settings.seed)
    progress = settings.trainer.get("enable_progress_bar", True)
    return module, CorefDataModule(model, labelled, dev, settings.optimiser.batch_tokens, settings.seed, progress)


def acquisition(
    settings: RunSettings, corpora: Sequence[Corpus], model: CorefModel, shuffle: bool = True
) -> AcquisitionCallback:
    active = settings.active
    if len(corpora) > 1:
        raise ConfigError(
            "an active run asks about one corpus. Remove data.also, or train on it first and use init_from."
        )
    if active.mentions == "predicted" and not (
        "predicted" in model.sources and (active.seed_documents or settings.init_from)
    ):
        raise ConfigError(
            "active.mentions=predicted needs a mention detector that has seen whole documents. "
            "Use model.mentions=predicted "
            "with active.seed_documents or init_from."
        )
    session, annotator = simulated_session(
        corpora[0].train, active, settings.seed, shuffle, keeps_singletons=corpora[0].keeps_singletons
    )
    test = [document for document in corpora[0].test if document.tokens]
    return AcquisitionCallback(session, annotator, test, pretrained=bool(settings.init_from))


def own_extras(settings: RunSettings) -> list[pl.Callback | Logger]:
    """The callbacks and loggers that the options name."""
    extras = []
    for name, options in settings.callbacks.items():
        kind = imported(str(options.get("_target_")), f"callbacks.{name}._target_")
        try:
            extras.append(instantiate(options | {"_target_": kind}, _convert_="all"))
        except InstantiationException as error:
            raise ConfigError(f"callbacks.{name} cannot be made ({error.__cause__}). Check its options.") from None
        if not isinstance(extras[-1], pl.Callback | Logger):
            raise ConfigError(f"callbacks.{name} is no callback or logger of pytorch_lightning. Name one that is.")
    return extras


def trainer_for(
    settings: RunSettings,
    callbacks: Sequence[pl.Callback] = (),
    checkpoint: Path | None = None,
    loggers: Sequence[Logger] = (),
    extras: Sequence[pl.Callback | Logger] | None = None,
) -> pl.Trainer:
    options = dict(settings.trainer)
    options["max_epochs"] = -1 if settings.is_active else options.get("max_epochs") or settings.epochs
    options["progress"] = options.pop("enable_progress_bar", True)
    extras = own_extras(settings) if extras is None else extras
    options["logger"] = [*loggers, *(each for each in extras if isinstance(each, Logger))] or False
    return make_trainer(
        [*callbacks, *(each for each in extras if isinstance(each, pl.Callback))], checkpoint, **options
    )


def _resume_point(settings: RunSettings, checkpoint: Path) -> Path | None:
    if not settings.resume:
        return None
    if not checkpoint.is_file():
        log.warning("%s does not exist yet, so the run starts from the beginning", checkpoint)
        return None
    read_checkpoint(checkpoint)  # For its clear errors.
    return checkpoint


def _write_curve(callback: AcquisitionCallback, settings: RunSettings, folder: Path) -> None:
    cell = {"strategy": settings.active.name, "fold": settings.data.fold, "seed": settings.seed}
    write_curve((cell | row for row in callback.curve), folder / "curve.csv")


def _curve_writer(
    callback: AcquisitionCallback, settings: RunSettings, tracker: Tracker
) -> Callable[[list[Row]], None]:
    def on_round(rows: list[Row]) -> None:
        _write_curve(callback, settings, tracker.folder)
        tracker.curve_point(rows)

    return on_round


def _metrics(results: dict[str, Results], corpora: Sequence[Corpus], model: CorefModel) -> dict[str, Any]:
    """The run's own corpus and main kind of mentions at the top, and any other combination under "also"."""

    def without_pairs(report: Report) -> Report:
        return {name: value for name, value in report.items() if name != "pairwise"}

    entries = []
    for corpus in corpora:
        scheme = model.schemes[model.scheme_number(corpus.scheme)].name
        for source in model.sources:
            reports = {split: by_scheme.get(scheme, {}).get(source) for split, by_scheme in results.items()}
            entries.append(
                {"corpus": corpus.name, "mentions": source, "singletons": "keep" if corpus.keeps_singletons else "drop"}
                | {split: report and without_pairs(report) for split, report in reports.items()}
                | {"pair_f1": {split: report and report["pairwise"]["f1"] for split, report in reports.items()}}
            )
    return entries[0] | ({"also": entries[1:]} if entries[1:] else {})
