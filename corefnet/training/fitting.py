"""Running Lightning's Trainer the way corefnet's module, data and checkpoints need."""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning.callbacks import Checkpoint, TQDMProgressBar
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.utilities.exceptions import SIGTERMException

from corefnet.errors import ConfigError
from corefnet.files import replacing
from corefnet.training.data import CorefDataModule
from corefnet.training.module import CorefModule

LAST_CHECKPOINT = "last.ckpt"
SIGTERM_STATUS = 143


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own save passes through the system's temporary folder, and a move between disks is not atomic."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            torch.save(checkpoint, file)


class LastCheckpoint(Checkpoint):
    """Saves after every epoch, once the other callbacks are done, and never in the middle of one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)  # False: with the optimiser and the callbacks.


class ProgressBar(TQDMProgressBar):
    """On standard error, since standard output carries the results."""

    def init_train_tqdm(self) -> Any:
        from pytorch_lightning.callbacks.progress.tqdm_progress import Tqdm

        return Tqdm(
            desc="Training", disable=self.is_disabled, dynamic_ncols=True, file=sys.stderr, bar_format=self.BAR_FORMAT
        )

    def get_metrics(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> dict[str, Any]:
        return {name: value for name, value in super().get_metrics(trainer, pl_module).items() if name != "v_num"}


@contextmanager
def _without_advice() -> Iterator[None]:
    """Silence Lightning's tips that do not apply: batches are lists in memory, and need no workers."""
    logs = [
        logging.getLogger(name)
        for name in ("pytorch_lightning.utilities.rank_zero", "lightning_fabric.utilities.rank_zero")
    ]
    levels = [log.level for log in logs]
    try:
        for log in logs:
            log.setLevel(logging.WARNING)
        with warnings.catch_warnings():
            for advice in (
                "does not have many workers",
                "smaller than the logging interval",
                "LeafSpec",
                "in eval mode",
                "exists and is not empty",
                "sync_dist=True",
            ):
                warnings.filterwarnings("ignore", f"(?s).*{advice}")
            yield
    finally:
        for log, level in zip(logs, levels, strict=True):
            log.setLevel(level)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """With few labels an LSTM's gradients decay into denormal numbers, which make a CPU several times slower.

    Threads inherit the setting only as they start, so enter this before torch's first parallel operation.
    """
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


def make_trainer(
    callbacks: Sequence[pl.Callback] = (), checkpoint: Path | None = None, progress: bool = False, **options: Any
) -> pl.Trainer:
    """``options`` go to Lightning's Trainer."""
    defaults = {"logger": False, "gradient_clip_val": 1.0, "enable_model_summary": False, "devices": 1}
    options = defaults | options
    if options.get("strategy", "auto") in ("auto", "ddp") and (
        options["devices"] != 1 or options.get("num_nodes", 1) > 1
    ):
        # A document without mentions, or without tags, leaves some weights out of the loss.
        options["strategy"] = "ddp_find_unused_parameters_true"
    extras: list[pl.Callback] = [ProgressBar(refresh_rate=1 if sys.stderr.isatty() else 200)] if progress else []
    if checkpoint:
        extras.append(LastCheckpoint(checkpoint))
    try:
        with _without_advice():
            return pl.Trainer(
                callbacks=[*callbacks, *extras],
                plugins=[AtomicCheckpointIO()],
                enable_checkpointing=any(isinstance(each, Checkpoint) for each in (*callbacks, *extras)),
                enable_progress_bar=progress,
                **options,
            )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise ConfigError(f"the trainer options are not usable: {error}") from None


def fit(trainer: pl.Trainer, module: CorefModule, data: CorefDataModule, resume_from: Path | None = None) -> None:
    try:
        with _without_advice(), flushing_denormals():
            trainer.fit(module, datamodule=data, ckpt_path=resume_from, weights_only=True)
    except SIGTERMException:
        raise SystemExit(SIGTERM_STATUS) from None  # Lightning would exit with 0.
    except SystemExit as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None  # Lightning turns it into an exit with 1, which looks like an error.
        raise
