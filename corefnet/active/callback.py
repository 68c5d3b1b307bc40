"""The acquisition callback: a thin driver that makes each Lightning epoch one round of the loop."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, cast

import pytorch_lightning as pl

from corefnet.active.answers import Logged, from_plain, to_plain
from corefnet.active.assessment import assess
from corefnet.active.completion import Stability
from corefnet.active.loop import ActiveLoop, Answerer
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
        loop: ActiveLoop,
        answerer: Answerer,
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

    def on_fit_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        module = cast(CorefModule, pl_module)
        if self.finished:
            self._acquire(trainer, module)  # A resumed run may have been given a larger budget.
        elif not self.loop.pool.log:
            # No seed: round 0 is the model as it came.
            module.validate_and_keep()
            self._finish_round(trainer, module)
        self._hand_over(trainer, module)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        # Lightning reloads the data before the next epoch's start hook, so acquiring there would be an epoch late.
        module = cast(CorefModule, pl_module)
        self._finish_round(trainer, module)
        self._hand_over(trainer, module)

    def _hand_over(self, trainer: pl.Trainer, module: CorefModule) -> None:
        settings = self.loop.settings
        if self.loop.round and not self.finished:  # The seed model is the same for every strategy.
            with module.averaged() as model:
                labelled = self.loop.training_documents(
                    lambda document: assess(model, module.data.examples([document])[0], settings.mentions)
                )
        else:
            labelled = self.loop.pool.labelled()
        module.data.set_labelled(labelled)
        module.data.steps = settings.steps_per_round if self.loop.round else settings.seed_steps
        trainer.should_stop = trainer.should_stop or self.finished

    def _finish_round(self, trainer: pl.Trainer, module: CorefModule) -> None:
        with module.averaged():
            splits = {"dev": module.dev_results, "test": evaluate(module.data.examples, self.test)}
        rows = [self._row(split, results) for split, results in splits.items() if results]
        self.curve += rows
        if self.on_round and trainer.is_global_zero:
            self.on_round(rows)
        self._acquire(trainer, module)

    def _acquire(self, trainer: pl.Trainer, module: CorefModule) -> None:
        """The first rank chooses, and the others take over its state."""
        if trainer.is_global_zero:
            with module.averaged():
                self.finished = not self._ask(module)
        if trainer.world_size > 1:
            self.load_state_dict(trainer.strategy.broadcast(self.state_dict()))

    def _ask(self, module: CorefModule) -> bool:
        """Score the pool and ask a round. False if the run is over."""
        loop, model = self.loop, module.model
        watches_pool = (self.on_completed or loop.settings.stable_rounds) and not self.finished
        if watches_pool or not loop.is_spent:
            pool = module.data.examples(loop.pool.unfinished())
            loop.rescore({example.document.id: assess(model, example, loop.settings.mentions) for example in pool})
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

    def _row(self, split: str, results: Results) -> Row:
        scores = curve_scores(results, self.loop.settings.mentions)
        return {"round": self.loop.round, "split": split, **asdict(self.loop.totals), **scores}

    def state_dict(self) -> dict[str, Any]:
        answers = [[entry.round, to_plain(entry.answer)] for entry in self.loop.pool.log]
        progress = {"curve": self.curve, "finished": self.finished, "stability": asdict(self.stability)}
        return {"round": self.loop.round, "answers": answers, **progress}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.stability = Stability(**state_dict["stability"])
        self.loop.pool.replay(Logged(round, from_plain(answer)) for round, answer in state_dict["answers"])
        self.loop.round, self.curve, self.finished = (
            state_dict["round"],
            list(state_dict["curve"]),
            state_dict["finished"],
        )
