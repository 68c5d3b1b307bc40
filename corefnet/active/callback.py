"""The acquisition callback: a thin driver that makes each Lightning epoch one round of a session."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, cast

import pytorch_lightning as pl

from corefnet.active.completion import Stability
from corefnet.active.estimate import corrected_passages, estimate
from corefnet.active.events import Logged, from_plain, to_plain
from corefnet.active.learner import Learner
from corefnet.active.session import Annotator, Session
from corefnet.document import Document
from corefnet.errors import ConfigError
from corefnet.model.base import MentionSource
from corefnet.training.evaluation import Results, evaluate
from corefnet.training.module import CorefModule

log = logging.getLogger(__name__)

#: One point of a learning curve.
Row = dict[str, Any]


def curve_scores(results: Results, source: MentionSource) -> dict[str, float]:
    """The scores with the pool's kind of mentions, if the model trains on that kind."""
    by_source = next(iter(results.values()))
    report = by_source.get(source) or next(iter(by_source.values()))
    return {"pair_f1": report["pairwise"]["f1"], "conll_f1": report["conll_f1"]}


class AcquisitionCallback(pl.Callback):
    """After each epoch: score the model, score the pool, ask, and grow the labelled set.

    Fit with ``max_epochs=-1``; the callback stops the run. ``on_round`` gets each round's rows of the curve.
    """

    def __init__(
        self,
        loop: Session,
        answerer: Annotator,
        test: Sequence[Document] = (),
        pretrained: bool = False,
        on_round: Callable[[list[Row]], None] | None = None,
    ) -> None:
        self.loop, self.answerer, self.test, self.on_round = loop, answerer, test, on_round
        self.curve: list[Row] = []
        self.finished = False
        self.stability = Stability()
        #: Gets the pool after each round's training, completed from the answers and the model.
        self.on_completed: Callable[[list[Document]], None] | None = None
        if not loop.pool.log and not pretrained:
            raise ConfigError(
                "the seed is empty, so there is nothing to train the first model on. Raise active.seed_pairs or "
                "active.seed_documents, use documents with at least two mentions, or start from a model with init_from."
            )

    def setup(self, trainer: pl.Trainer, pl_module: pl.LightningModule, stage: str) -> None:
        # Before a checkpoint is loaded, while the weights are still those that the run started from.
        module = cast(CorefModule, pl_module)
        self._learner = Learner(module, module.data, self.loop.settings)

    def on_fit_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.finished:
            self._acquire(trainer)  # A resumed run may have been given a larger budget.
        elif not self.loop.pool.log:
            # No seed: round 0 is the model as it came.
            self._learner.module.validate_and_keep()
            self._finish_round(trainer)
        self._hand_over(trainer)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        # Lightning reloads the data before the next epoch's start hook, so acquiring there would be an epoch late.
        self._finish_round(trainer)
        self._hand_over(trainer)

    def _hand_over(self, trainer: pl.Trainer) -> None:
        self._learner.prepare(self.loop.pool, self.loop.round, 0.0 if self.finished else self.loop.trust)
        trainer.should_stop = trainer.should_stop or self.finished

    def _finish_round(self, trainer: pl.Trainer) -> None:
        session, module = self.loop, self._learner.module
        with module.averaged():
            splits = {"dev": module.dev_results, "test": evaluate(module.data.examples, self.test)}
        scores = {split: curve_scores(each, session.settings.mentions) for split, each in splits.items() if each}
        spent, model = asdict(session.totals), module.model
        if passages := corrected_passages(session.pool):
            spent["estimate"] = estimate(passages, model.schemes[model.default_scheme].keeps_singletons)
        rows = [{"round": session.round, "split": split, **spent, **scores[split]} for split in scores]
        self.curve += rows
        if self.on_round and trainer.is_global_zero:
            self.on_round(rows)
        self._acquire(trainer)

    def _acquire(self, trainer: pl.Trainer) -> None:
        """The first rank chooses, and the others take over its state."""
        if trainer.is_global_zero:
            self.finished = not self._ask()
        if trainer.world_size > 1:
            self.load_state_dict(trainer.strategy.broadcast(self.state_dict()))

    def _ask(self) -> bool:
        """Score the pool and ask a round. False if the run is over."""
        loop, model = self.loop, self._learner.module.model
        watches_pool = (self.on_completed or loop.settings.stable_rounds) and not self.finished
        if watches_pool or not loop.is_spent:
            loop.rescore(self._learner.score(loop.pool.unfinished()))
        if watches_pool:
            completed = loop.completed(model.schemes[model.default_scheme].keeps_singletons)
            self.stability.add(completed, loop.settings.stable_f1)
            if self.on_completed:
                self.on_completed(completed)
        if loop.is_spent:
            return False
        is_stable = self.stability.rounds == loop.settings.stable_rounds
        if not is_stable and loop.ask_round(self.answerer):
            return True
        reason = "the predictions have stopped changing" if is_stable else "the pool has nothing left to ask"
        log.warning("%s, so the run stops after %d answers", reason, loop.totals.answers)
        return False

    def state_dict(self) -> dict[str, Any]:
        answers = [[entry.round, to_plain(entry.answer)] for entry in self.loop.pool.log]
        progress = {"curve": self.curve, "finished": self.finished, "stability": asdict(self.stability)}
        return {"round": self.loop.round, "answers": answers, **progress}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.stability = Stability(**state_dict["stability"])
        self.loop.pool.replay(Logged(round, from_plain(answer)) for round, answer in state_dict["answers"])
        self.loop.reseat("")
        self.loop.round, self.curve = state_dict["round"], list(state_dict["curve"])
        self.finished = state_dict["finished"]
