"""The GPU's paths, on a stand-in for it."""

import pytest
import torch

from corefnet import Resolver
from corefnet.active.scores import score_document
from corefnet.active.settings import ActiveSettings
from corefnet.model.embedders.transformer import TransformerEmbedder, TransformerSettings
from corefnet.simulation.annotator import simulated_session
from tests.helpers import SAMPLE, small_model
from tests.stand_in import DEVICE, stand_in

TEXTS = [document.text for document in SAMPLE.test[:4]]


def test_the_stand_in_refuses_to_mix_and_counts_waits():
    with stand_in() as waits:
        there = torch.arange(3, device=DEVICE)
        with pytest.raises(RuntimeError, match="two devices"):
            there + torch.arange(3)
        assert there[there > 0].tolist() == [1, 2] and len(waits) == 2


@pytest.mark.parametrize(("kind", "mentions"), [("matrix", "gold"), ("matrix", "predicted"), ("ranking", "both")])
def test_a_training_step_waits_at_most_twice(kind, mentions):
    model = small_model(kind, mentions=mentions).eval()
    batch = model.prepare_batch(SAMPLE.train[:3])
    expected = model.losses(batch, partial=True).detach()
    with stand_in() as waits:
        optimiser = torch.optim.AdamW(model.to(DEVICE).parameters())
        torch.testing.assert_close(model.losses(batch, partial=True).cpu(), expected, atol=1e-3, rtol=1e-3)
        waits.clear()
        model.train().losses(batch, partial=True).mean().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        assert len(waits) <= 2, waits


def test_a_resolving_batch_waits_twice_and_gives_the_cpus_clusters():
    resolver = Resolver.load("en-fast", "cpu")
    expected = resolver.resolve(TEXTS)
    with stand_in() as waits:
        resolver.model.to(DEVICE)
        assert resolver.resolve(TEXTS) == expected and len(waits) <= 2, waits
        assert resolver.resolve(" ".join(TEXTS) * 25).clusters


def test_an_encoders_features_stay_on_the_device():
    resolver = Resolver.load("en", "cpu", precision="float32")
    expected = resolver.resolve(TEXTS[:2])
    with stand_in() as waits:
        resolver.model.to(DEVICE)
        assert resolver.resolve(TEXTS[:2]) == expected and len(waits) <= 2, waits


@pytest.mark.parametrize("tune", ["lora", "full"])
def test_a_tuned_encoder_trains_there(tiny_encoder, tune):
    model = small_model("ranking", TransformerEmbedder(TransformerSettings(str(tiny_encoder), tune=tune)))
    with stand_in():
        model.to(DEVICE).train().loss(model.prepare(SAMPLE.train[0])).backward()
        assert any(each.grad is not None and each.grad.cpu().any() for each in model.embedder.pretrained_parameters())
        assert set(model.embedder.pretrained_parameters()) <= set(model.embedder.encoder.network.parameters())


@pytest.mark.parametrize("strategy", ["uncertainty", "inertial", "narrow_band", "cost_aware", "auto"])
def test_a_round_is_chosen_there(strategy):
    model = small_model("ranking")
    session, annotator = simulated_session(SAMPLE.train[:3], ActiveSettings(strategy, "predicted", editor=True), 0)
    with stand_in():
        model.to(DEVICE)
        session.rescore(
            {each.id: score_document(model, model.prepare(each), "predicted") for each in session.pool.unfinished()}
        )
        assert session.ask_round(annotator, 10)
