"""The one LightningModule, for either model."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from statistics import mean
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor

from corefnet.errors import ModelError
from corefnet.metrics.counts import METRICS
from corefnet.model import saving
from corefnet.model.base import CorefModel
from corefnet.settings import bounded
from corefnet.training.averaging import WeightAverage
from corefnet.training.data import Batch, CorefDataModule
from corefnet.training.evaluation import Results, evaluate, main_report, predicting

_ACTIVE_AVERAGE = 0.98
DEFAULT_PULL = 0.1


@dataclass(frozen=True)
class OptimiserSettings:
    learning_rate: float = bounded(2e-3, gt=0)
    encoder_learning_rate: float = bounded(2e-5, gt=0)
    weight_decay: float = bounded(0.0, ge=0)
    warmup_steps: int = bounded(0, ge=0)
    #: The share of the learning rate that is left at the last epoch. An active run keeps all of it.
    final_share: float = bounded(1.0, ge=0, le=1)
    #: The decay of the running average of the weights, which is what gets scored and saved. 0 turns it off.
    #: None turns it on only in an active run, whose rounds are too noisy without it.
    average: float | None = bounded(None, ge=0, lt=1)
    #: Documents join a batch until it holds this many tokens. 0 is one document a step.
    batch_tokens: int = bounded(0, ge=0)
    #: The share of the way back to its starting weights that the model goes after each step, so that it keeps what it
    #: knew. None is `DEFAULT_PULL` in ordinary training with ``init_from``, and otherwise 0.
    pull: float | None = bounded(None, ge=0, lt=1)
    #: How many times faster the model's few `habits` are learned. A handful of passages is enough to set them.
    habit_rate: float = bounded(1.0, gt=0)


def copy_of_weights(model: CorefModel) -> dict[str, Tensor]:
    return {name: weight.detach().cpu().clone() for name, weight in model.named_parameters()}


class CorefModule(pl.LightningModule):
    """Trains a model, tunes its thresholds on dev after each epoch, and keeps the best epoch's weights.

    ``partial`` is for active learning and partial labels: it changes the losses as the models describe, and
    ``keep_latest`` keeps the last epoch instead of the best.
    """

    def __init__(
        self,
        description: saving.Description,
        optimiser: dict[str, Any] | None = None,
        partial: bool = False,
        keep_latest: bool = False,
        seed: int = 0,
        model: CorefModel | None = None,
    ) -> None:
        super().__init__()
        # Never to the logger: the description holds the vocabulary of the user's text.
        self.save_hyperparameters(ignore="model", logger=False)
        saving.check_format(description, "the checkpoint")
        self.model = model or saving.build(description)
        self.settings = OptimiserSettings(**optimiser or {})
        self.partial, self.keep_latest, self.seed = partial, keep_latest, seed
        decay = self.settings.average
        self.average = WeightAverage(self.model, _ACTIVE_AVERAGE * keep_latest if decay is None else decay)
        self.dev_results: Results = {}
        self._kept: dict[str, Any] = {"weights": {}, "schemes": saving.describe_schemes(self.model), "score": None}
        self._losses: list[Tensor] = []
        #: Whether dev documents tune the thresholds, or are only scored.
        self.tunes = True
        self._start: dict[str, Tensor] = {}
        self._first_step = 0
        #: Called after each step with the number of steps so far in the epoch, before its model is scored.
        self.after_step: Callable[[int], None] | None = None
        self._anchor = copy_of_weights(self.model) if self.settings.pull else {}

    @classmethod
    def of(cls, model: CorefModel, optimiser: OptimiserSettings | None = None, **options: Any) -> "CorefModule":
        return cls(saving.describe(model), asdict(optimiser or OptimiserSettings()), model=model, **options)

    @property
    def data(self) -> CorefDataModule:
        data: CorefDataModule = self.trainer.datamodule  # type: ignore[attr-defined]
        return data

    def configure_optimizers(self) -> torch.optim.Optimizer:
        pretrained = self.model.embedder.pretrained_parameters()
        quick = self.model.habits() if self.settings.habit_rate != 1 else []
        known = set(map(id, [*pretrained, *quick]))
        groups = [
            {"params": weights, "lr": rate, "full_lr": rate}
            for weights, rate in (
                (
                    [weight for weight in self.model.parameters() if id(weight) not in known],
                    self.settings.learning_rate,
                ),
                (pretrained, self.settings.encoder_learning_rate),
                (quick, self.settings.learning_rate * self.settings.habit_rate),
            )
            if weights
        ]
        # Lightning will not clip gradients for a fused optimiser under mixed precision.
        fused = (self.device.type in ("cpu", "cuda") and "mixed" not in self.trainer.precision) or None
        return torch.optim.AdamW(groups, weight_decay=self.settings.weight_decay, fused=fused)

    def restart_every_epoch(self) -> None:
        """Make each epoch a whole training of its own, from the weights that the model has now."""
        self._start = copy_of_weights(self.model)

    def on_train_epoch_start(self) -> None:
        if self._start:
            self.model.load_state_dict(self._start, strict=False)
            self.trainer.optimizers[0].state.clear()
            self.average.values, self._first_step = {}, self.global_step
        # Checkpoints hold no random state, so each epoch starts from its own.
        epoch = 0 if self._start else self.current_epoch
        torch.manual_seed(random.Random(f"{self.seed}/{epoch}/{self.global_rank}").getrandbits(62))
        self.model.train()

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        # Not one of torch's schedulers, which need the number of steps in advance: an epoch's length is known only
        # when it is drawn, and a resumed run may have more epochs.
        epoch, epochs = (0, 1) if self._start else (self.current_epoch, self.trainer.max_epochs or -1)
        done = (epoch + batch_idx / self.trainer.num_training_batches) / epochs if epochs > 0 else 0
        warmth = (self.global_step - self._first_step + 1) / (self.settings.warmup_steps + 1)
        share = min(warmth, 1 - (1 - self.settings.final_share) * done)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = group["full_lr"] * share

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        loss = self.model.losses(batch, self.partial).mean()
        self._losses.append(loss.detach())
        return loss

    def on_train_batch_end(self, outputs: Any, batch: Batch, batch_idx: int) -> None:
        self._pull()
        self.average.update(self.global_step - self._first_step)
        if self.after_step:
            self.after_step(batch_idx + 1)
        # Here rather than in on_train_epoch_end, which Lightning calls after the callbacks that need the result.
        trainer = self.trainer
        if (
            batch_idx + 1 == trainer.num_training_batches
            or trainer.global_step == trainer.max_steps
            or trainer.should_stop
        ):
            self._finish_epoch()

    @torch.no_grad()
    def _pull(self) -> None:
        """In step with the learning rate, so that the balance between the two holds as it falls."""
        group = self.trainer.optimizers[0].param_groups[0]
        for name, weight in self.model.named_parameters() if self._anchor else ():
            self._anchor[name] = self._anchor[name].to(weight)
            weight.lerp_(self._anchor[name], (self.settings.pull or 0) * group["lr"] / group["full_lr"])

    def _finish_epoch(self) -> None:
        loss = float(self.trainer.strategy.reduce(torch.stack(self._losses).mean()))
        self._losses.clear()
        if not abs(loss) < float("inf"):
            raise ModelError(
                f"the loss stopped being a finite number in epoch {self.current_epoch}. Any last.ckpt holds the epoch "
                "before. Lower optimiser.learning_rate, or use trainer.precision=32-true."
            )
        self.validate_and_keep()
        metrics = {"train/loss": loss}
        if self.dev_results:
            report = main_report(self.dev_results)
            metrics |= {f"dev/{name}_f1": report[name]["f1"] for name in METRICS}
            metrics |= {"dev/conll_f1": report["conll_f1"], "dev/pair_f1": report["pairwise"]["f1"]}
        for name, value in metrics.items():
            shown = name in ("train/loss", "dev/conll_f1")
            # Every rank has the same value already. With sync_dist, the first rank's progress bar would start a
            # reduction that the other ranks never join.
            self.log(name, value, on_step=False, on_epoch=True, batch_size=1, prog_bar=shown)

    def validate_and_keep(self) -> None:
        """Tune the thresholds on dev, score it, and keep these weights if they are the best so far."""
        with self.averaged():
            # A threshold that fell to suit the new domain would undo in the old one what the pull has kept.
            self.dev_results = evaluate(self.data.examples, self.data.dev, self.tunes, bool(self.settings.pull))
            reports = [next(iter(by_source.values())) for by_source in self.dev_results.values()]
            score = mean(report["conll_f1"] for report in reports) if reports else None
            if self.keep_latest or score is None or self._kept["score"] is None or score > self._kept["score"]:
                weights = copy_of_weights(self.model)
                self._kept = {"weights": weights, "schemes": saving.describe_schemes(self.model), "score": score}

    @contextmanager
    def averaged(self) -> Iterator[CorefModel]:
        """The model as it is scored: with the averaged weights, and without dropout."""
        with self.average.applied(), predicting(self.model):
            yield self.model

    def kept_model(self) -> CorefModel:
        """Put the kept weights and thresholds into the model, and return it. Call it once training is over."""
        self.model.load_state_dict(self._kept["weights"], strict=False)
        self.model.schemes = saving.parse_schemes(self._kept["schemes"])
        return self.model.eval()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[saving.CHECKPOINT_KEY] = {
            "format": saving.FORMAT,
            "format_version": saving.FORMAT_VERSION,
            **self._kept,
            "average": self.average.values,
            "anchor": self._anchor,
            "latest_schemes": saving.describe_schemes(self.model),
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        state = checkpoint[saving.CHECKPOINT_KEY]
        self._kept = {key: state[key] for key in self._kept}
        self.average.values, self._anchor = state["average"], state.get("anchor", {})
        self.model.schemes = saving.parse_schemes(state["latest_schemes"])
