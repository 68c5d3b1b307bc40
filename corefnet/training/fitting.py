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
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import SIGTERMException

from corefnet.errors import ConfigError
from corefnet.files import replacing
from corefnet.model.embedders.precision import quickest
from corefnet.training.data import CorefDataModule
from corefnet.training.module import CorefModule

log = logging.getLogger(__name__)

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
    levels = [each.level for each in logs]
    try:
        for each in logs:
            each.setLevel(logging.WARNING)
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
        for each, level in zip(logs, levels, strict=True):
            each.setLevel(level)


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


def _for_this_machine(options: dict[str, Any]) -> dict[str, Any]:
    accelerator, precision = options.get("accelerator", "auto"), str(options.get("precision", "auto"))
    if accelerator == "auto" and not torch.cuda.is_available() and torch.backends.mps.is_available():
        log.warning("corefnet is untested on Apple's GPU, so this runs on the CPU. trainer.accelerator=mps tries it")
        accelerator = "cpu"
    if precision in ("bf16-true", "16-true", "64-true", "64"):
        raise ConfigError(f"trainer.precision={precision} is not supported. Use auto, 32-true, bf16-mixed or 16-mixed.")
    if precision == "auto":
        is_gpu = accelerator in ("auto", "gpu", "cuda") and torch.cuda.is_available()
        precision = "bf16-mixed" if is_gpu and quickest(torch.device("cuda")) == "bfloat16" else "32-true"
    return options | {"accelerator": accelerator, "precision": precision}


def make_trainer(
    callbacks: Sequence[pl.Callback] = (), checkpoint: Path | None = None, progress: bool = False, **options: Any
) -> pl.Trainer:
    """``options`` go to Lightning's Trainer."""
    defaults = {"logger": False, "gradient_clip_val": 1.0, "enable_model_summary": False, "devices": 1}
    options = _for_this_machine(defaults | options)
    if options.get("strategy", "auto") in ("auto", "ddp") and (
        options["devices"] != 1 or options.get("num_nodes", 1) > 1
    ):
        # A document without mentions, or without tags, leaves some weights out of the loss.
        # Buffers never change in training, and a frozen word table would be sent at every step.
        options["strategy"] = DDPStrategy(find_unused_parameters=True, broadcast_buffers=False)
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
