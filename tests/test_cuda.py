"""Run with ``python -m pytest -m cuda``. Needs neither Hydra, gensim, wandb nor the reference folder."""

import copy

import pytest
import pytorch_lightning as pl
import torch

from corefnet import Document, Resolver
from corefnet.active.scores import DocumentScores, score_document
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import STRATEGIES
from corefnet.inference.prediction import predict
from corefnet.model.embedders.transformer import TransformerEmbedder, TransformerSettings
from corefnet.simulation.annotator import simulated_session
from corefnet.training.data import CorefDataModule
from corefnet.training.fitting import fit, make_trainer
from corefnet.training.module import CorefModule
from tests.helpers import MODELS, SAMPLE, active_run, small_model

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]
DEVICE = "cuda"


@pytest.fixture(autouse=True)
def full_precision():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


def twins(kind, mentions):
    model = small_model(kind, mentions=mentions, dropout=0.0)
    return model, copy.deepcopy(model).to(DEVICE)


@pytest.mark.parametrize(("kind", "mentions"), MODELS)
def test_loss_gradients_and_clusters_agree(kind, mentions):
    cpu, gpu = twins(kind, mentions)
    for document in SAMPLE.train[:5]:
        assert predict(gpu.eval(), document, mentions) == predict(cpu.eval(), document, mentions)
        losses = [model.train().loss(model.prepare(document)) for model in (cpu, gpu)]
        assert losses[1].device.type == DEVICE and losses[1].item() == pytest.approx(losses[0].item(), rel=1e-3)
        for loss in losses:
            loss.backward()
    for expected, weight in zip(cpu.parameters(), gpu.parameters(), strict=True):
        if expected.grad is not None:
            torch.testing.assert_close(weight.grad.cpu(), expected.grad, atol=1e-3, rtol=1e-2)


@pytest.mark.parametrize(("kind", "mentions"), MODELS)
def test_a_batch_changes_no_loss_and_autocast_keeps_it_float32(kind, mentions):
    model = twins(kind, mentions)[1].train()
    batch = [model.prepare(document) for document in SAMPLE.train[:6]]
    torch.testing.assert_close(
        model.losses(batch), torch.stack([model.loss(each) for each in batch]), atol=1e-3, rtol=1e-3
    )
    with torch.autocast(DEVICE, torch.bfloat16):
        losses = model.losses(batch)
    assert losses.dtype == torch.float32 and losses.isfinite().all()
    losses.mean().backward()


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("kind", ["matrix", "ranking"])
def test_every_strategy_selects_the_same(strategy, kind):
    cpu, gpu = twins(kind, "gold")
    session, _ = simulated_session(SAMPLE.train[:8], ActiveSettings(strategy, seed_pairs=10), seed=0)
    selections = []
    for model in (cpu, gpu):
        assessments = {
            each.id: score_document(model, model.prepare(each), "gold") for each in session.pool.unfinished()
        }
        if model is cpu:
            on_cpu = assessments
        else:
            # Scores agree only to rounding, which may reorder near ties; given equal scores, selection must be equal.
            for name, assessment in assessments.items():
                assert assessment.distances.device.type == DEVICE
                torch.testing.assert_close(assessment.distances.cpu(), on_cpu[name].distances, atol=5e-3, rtol=1e-3)
            fields = list(DocumentScores.__dataclass_fields__)[:-1]
            assessments = {
                name: DocumentScores(*(getattr(each, field).to(DEVICE) for field in fields))
                for name, each in on_cpu.items()
            }
        session.rescore(assessments)
        selections.append(session.query(10))
    assert selections[0] and selections[0] == selections[1]


class Devices(pl.Callback):
    def __init__(self):
        self.seen = set()

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        self.seen.add(outputs["loss"].device.type)


@pytest.mark.parametrize("kind", ["matrix", "ranking"])
@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "16-mixed"])
def test_an_active_run_finishes_on_the_gpu(kind, precision):
    devices = Devices()
    callback = active_run(
        small_model(kind), callbacks=[devices], trainer={"accelerator": DEVICE, "precision": precision}
    )
    assert callback.loop.totals.answers == 30 and devices.seen == {DEVICE}
    assert callback.loop.scored(SAMPLE.train[0].id).scores.distances.device.type == DEVICE


@pytest.mark.parametrize("tune", ["frozen", "lora"])
def test_a_transformer_trains_resumes_and_resolves(tiny_encoder, tmp_path, tune):
    pytest.importorskip("peft")

    def trained(epochs, resume_from=None):
        model = small_model("ranking", TransformerEmbedder(TransformerSettings(str(tiny_encoder), tune=tune)))
        trainer = make_trainer(checkpoint=tmp_path / "last.ckpt", max_epochs=epochs, accelerator=DEVICE)
        fit(trainer, CorefModule.of(model), CorefDataModule(model, SAMPLE.train[:6], SAMPLE.dev[:2]), resume_from)
        return trainer

    assert trained(1).global_step == 6 and trained(2, tmp_path / "last.ckpt").global_step == 12
    cpu, gpu = (Resolver.load(tmp_path / "last.ckpt", device, precision="float32") for device in ("cpu", DEVICE))
    assert gpu.resolve(SAMPLE.test, gold_mentions=True) == cpu.resolve(SAMPLE.test, gold_mentions=True)


def test_a_released_model_resolves_a_batch_and_a_book():
    cpu, gpu = (Resolver.load("en-fast", device) for device in ("cpu", DEVICE))
    assert gpu.resolve(SAMPLE.test) == cpu.resolve(SAMPLE.test)
    assert gpu.resolve(Document.from_sentences("book", [["Tom", "said", "he", "left", "."]] * 1000)).clusters
