"""A Hydra configuration as checked, typed settings. `DictConfig` goes no further than this."""

import inspect
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pytorch_lightning as pl
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import strategy_of
from corefnet.errors import ConfigError
from corefnet.settings import bounded, parse_settings, unknown_choice
from corefnet.training.module import OptimiserSettings

# The Trainer arguments that corefnet's data module, callbacks and checkpoints rely on setting themselves.
_RESERVED = {
    "self",
    "logger",
    "callbacks",
    "plugins",
    "enable_checkpointing",
    "reload_dataloaders_every_n_epochs",
    "use_distributed_sampler",
}


@dataclass(frozen=True)
class DataSettings:
    name: Literal["sample", "litbank", "ontogum", "ontonotes", "files", "craft"] = "sample"
    fold: int = bounded(0, ge=0, le=9)
    root: str | None = None
    language: Literal["english", "chinese", "arabic"] = "english"
    train: str | list[str] | None = None
    dev: str | list[str] | None = None
    test: str | list[str] | None = None
    singletons: Literal["keep", "drop"] | None = None
    skip_broken: bool = False
    genres: list[str] | None = None
    also: tuple[Literal["litbank", "ontogum"], ...] = ()
    #: A function of your own, as "module.name", that reads each of the files.
    reader: str | None = None
    #: Train on a fixed random choice of this many documents of the run's own corpus.
    train_documents: int | None = bounded(None, gt=0)
    #: Keep only each document's whole sentences within this many tokens: in training, and in dev and test.
    train_tokens: int | None = bounded(None, gt=0)
    scored_tokens: int | None = bounded(None, gt=0)
    #: Leave the test split alone, as when choosing settings.
    skip_test: bool = False
    #: More to train on: GAP's development file, and copies of these corpora with genders and first names swapped.
    gap: bool = False
    swap: tuple[Literal["litbank", "ontogum", "gap"], ...] = ()
    #: Also copies of half of GAP's passages in which the people are called by occupations.
    recast: bool = False
    #: The model that fills in what GAP's pairs leave open. With ``teach_also``, it also labels the texts of ``also`` in
    #: the scheme of the run's own corpus.
    teacher: str = "en"
    teacher_precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    teach_also: bool = False
    #: For the files: their encoding, a CoNLL file's column of words, and whether brat's types name entities.
    encoding: str | None = None
    word_column: int | None = bounded(None, gt=0)
    entity_types: bool = False
    #: spaCy's code for the language of the texts. The saved model cuts raw text into tokens by its rules.
    tokeniser: str | None = None


@dataclass(frozen=True)
class LoggerSettings:
    name: Literal["csv", "wandb"] = "csv"
    project: str = "corefnet"
    entity: str | None = None
    group: str | None = None
    run_name: str | None = None
    offline: bool = False
    log_text: bool = False
    log_console: bool = False
    log_system: bool = False
    report_errors: bool = False
    log_model: bool = False


@dataclass(frozen=True)
class RunSettings:
    model: dict[str, Any]
    embeddings: dict[str, Any]
    trainer: dict[str, Any]
    data: DataSettings = field(default_factory=DataSettings)
    optimiser: OptimiserSettings = field(default_factory=OptimiserSettings)
    active: ActiveSettings = field(default_factory=ActiveSettings)
    logger: LoggerSettings = field(default_factory=LoggerSettings)
    epochs: int = bounded(15, gt=0)
    seed: int = bounded(0, ge=0, lt=2**32)
    init_from: str | None = None
    output_dir: str | None = None
    resume: bool = False
    overwrite: bool = False
    #: Lightning callbacks and loggers by any name, each with its ``_target_`` and arguments.
    callbacks: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def is_active(self) -> bool:
        return self.active.name != "none"


def to_plain(config: DictConfig) -> dict[str, Any]:
    try:
        values = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        problem = "is needed" if "Missing mandatory" in str(error) else f"cannot be read ({str(error).splitlines()[0]})"
        raise ConfigError(
            f"the option {error.full_key} {problem}. Add {error.full_key}=VALUE to the command."
        ) from None
    assert isinstance(values, dict)
    return {str(key): value for key, value in values.items()}


def run_settings(values: dict[str, Any]) -> RunSettings:
    settings = parse_settings(RunSettings, values)
    options = [name for name in inspect.signature(pl.Trainer.__init__).parameters if name not in _RESERVED]
    for name in settings.trainer.keys() - set(options):
        raise unknown_choice("option", f"trainer.{name}", (f"trainer.{option}" for option in options))
    for name in ("max_epochs", "max_steps", "limit_train_batches"):
        if settings.trainer.get(name) == 0:
            raise ConfigError(f"trainer.{name}=0 would train nothing. Raise it.")
    if not settings.is_active:
        return settings
    active = settings.active
    strategy_of(active)
    epochs = settings.trainer.get("max_epochs")
    if isinstance(epochs, int) and epochs > 0:
        # An epoch is a round, and the first trains on the seed.
        active = replace(active, rounds=epochs - 1 if active.rounds is None else min(epochs - 1, active.rounds))
    return replace(settings, active=active)
