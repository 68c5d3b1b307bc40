import pytest
import pytorch_lightning as pl
import torch

from corefnet import ConfigError
from corefnet.active.callback import AcquisitionCallback
from corefnet.active.events import PairAnswer
from corefnet.active.settings import ActiveSettings
from corefnet.simulation.annotator import simulated_session
from corefnet.training.data import CorefDataModule
from corefnet.training.module import CorefModule
from tests.helpers import SAMPLE, active_run, small_model


class Spy(pl.Callback):
    """Records the labelled pairs that reach the training step, and the mode that it runs in."""

    def __init__(self, stop_at=None):
        self.labels, self.modes, self.stop_at = {}, set(), stop_at

    def on_train_batch_start(self, trainer, module, batch, index):
        if trainer.current_epoch == self.stop_at and index == 1:
            raise RuntimeError("interrupted")
        self.modes.add(module.model.training)
        for example in batch:
            mentions, known = example.document.mentions, example.targets.relations
            pairs = (known >= 0).tril(-1).nonzero().tolist()
            self.labels.setdefault(trainer.current_epoch, set()).update(
                PairAnswer(example.document.id, mentions[a], mentions[b], bool(known[a, b])) for a, b in pairs
            )


@pytest.mark.parametrize("kind", ["matrix", "ranking"])
def test_each_rounds_answers_reach_the_very_next_epoch(kind):
    spy = Spy()
    callback = active_run(small_model(kind), callbacks=[spy], seed_steps=8, steps_per_round=8)
    assert sorted(spy.labels) == [0, 1, 2, 3] and spy.modes == {True}
    for round, answer in callback.loop.pool.log:
        assert answer in spy.labels[round] and (round == 0 or answer not in spy.labels[round - 1])


def test_the_curve_has_a_row_for_each_round_and_split():
    rows = active_run(small_model()).curve
    assert [(row["round"], row["split"], row["answers"]) for row in rows] == [
        (round, split, 10 * round) for round in range(4) for split in ("dev", "test")
    ]
    assert rows[0]["minutes"] == 0 and rows[-1]["minutes"] == pytest.approx(
        (30 * 15.96 + 40 * rows[-1]["document_changes"]) / 60
    )


@pytest.mark.parametrize("kind", ["matrix", "ranking"])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, kind):
    options = {"strategy": "inertial", "trainer": {"checkpoint": tmp_path / "last.ckpt"}}
    unbroken_model, resumed_model = small_model(kind), small_model(kind)
    unbroken = active_run(unbroken_model, strategy="inertial")
    with pytest.raises(RuntimeError, match="interrupted"):
        active_run(small_model(kind), callbacks=[Spy(stop_at=2)], **options)
    for _ in range(2):  # The second time, the run is already over.
        resumed = active_run(resumed_model, resume_from=tmp_path / "last.ckpt", **options)
        assert (resumed.loop.pool.log, resumed.curve) == (unbroken.loop.pool.log, unbroken.curve)
        torch.testing.assert_close(resumed_model.state_dict(), unbroken_model.state_dict(), atol=0, rtol=0)


def test_an_exhausted_pool_is_a_clean_stop(caplog):
    callback = active_run(small_model(), SAMPLE.train[:2], strategy="least_bad", budget=None)
    assert callback.curve[-1]["round"] == 2 and "nothing left to ask" in caplog.text


def test_an_empty_seed_is_an_error():
    with pytest.raises(ConfigError, match="the seed is empty"):
        active_run(small_model(), seed_pairs=0)


def test_an_empty_pool_is_an_error():
    with pytest.raises(ConfigError, match="leaves no pool"):
        active_run(small_model(), seed_documents=8)


@pytest.mark.parametrize("mentions", ["gold", "predicted"])
def test_a_plain_trainer_learns_from_the_answers(mentions):
    model, spy = small_model("ranking", mentions=mentions), Spy()
    settings = ActiveSettings("random_document", mentions, 1, 0, budget=None, rounds=3, round_size=300, seed_steps=2)
    callback = AcquisitionCallback(*simulated_session(SAMPLE.train, settings, seed=0), SAMPLE.test)
    trainer = pl.Trainer(
        callbacks=[callback, spy], max_epochs=9, accelerator="cpu", logger=False, enable_checkpointing=False
    )
    trainer.fit(CorefModule.of(model), datamodule=CorefDataModule(model, []))
    assert len(spy.labels[0]) < len(spy.labels[1]) < len(spy.labels[3])
    assert callback.curve[-1]["conll_f1"] > callback.curve[0]["conll_f1"] + 10
