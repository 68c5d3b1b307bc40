"""What the GPU path relies on, checked on the CPU."""

from collections import Counter
from dataclasses import replace

import pytest
import torch
from torch.overrides import TorchFunctionMode

from corefnet import Document
from corefnet.active.scores import score_document
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import STRATEGIES
from corefnet.document.windows import WHOLE_MENTIONS
from corefnet.inference.prediction import predict
from corefnet.simulation.annotator import simulated_session
from corefnet.training.data import CorefDataModule
from tests.helpers import MODELS, SAMPLE, small_model


class Calls(TorchFunctionMode):
    """Counts torch's calls. A session over mentions or pairs, or a wait for the device inside one, shows as more."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.counts[function.__name__] += 1
        return function(*args, **kwargs or {})


def crowd(tokens, widths=1):
    spans = [(start, start + width) for start in range(tokens - widths) for width in range(1, widths + 1)]
    return Document.from_sentences(f"crowd_{tokens}", [["Ann", "her"] * 5] * (tokens // 10), [spans[::2], spans[1::2]])


@pytest.mark.parametrize(("kind", "mentions"), MODELS)
def test_a_batch_is_one_call_of_each_lstm_and_changes_no_result(kind, mentions):
    model = small_model(kind, mentions=mentions, dropout=0.0).train()
    batch = [model.prepare(document) for document in (*SAMPLE.train[:3], crowd(250))]
    with Calls() as calls:
        together = model.losses(batch)
    assert calls.counts["lstm"] == sum(isinstance(part, torch.nn.LSTM) for part in model.modules())
    alone = torch.stack([model.loss(example) for example in batch])
    torch.testing.assert_close(together, alone)
    weights = list(model.parameters())
    gradients = (torch.autograd.grad(each.sum(), weights, materialize_grads=True) for each in (together, alone))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_batches_keep_to_the_token_budget_and_hold_each_document_once():
    batches = CorefDataModule(small_model(), SAMPLE.train, batch_tokens=400).epoch(0)
    assert sorted(each.document.id for batch in batches for each in batch) == sorted(each.id for each in SAMPLE.train)
    assert all(sum(len(each.document.tokens) for each in batch) <= 400 for batch in batches)
    assert len(batches) < len(SAMPLE.train) / 2


@pytest.mark.parametrize(("kind", "mentions"), MODELS)
def test_the_calls_of_a_step_do_not_grow_with_the_mentions(kind, mentions):
    model, counts = small_model(kind, mentions=mentions).train(), []
    for example in (model.prepare(crowd(tokens)) for tokens in (40, 400)):
        with Calls() as calls:
            model.loss(example)
        counts.append(calls.counts)
    assert counts[0] == counts[1]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("kind", ["matrix", "ranking"])
def test_the_calls_of_a_selection_do_not_grow_with_the_mentions(kind, strategy):
    model, totals = small_model(kind, mentions="gold"), []
    for tokens in (40, 400):
        session, _ = simulated_session([crowd(tokens)], ActiveSettings(strategy, seed_pairs=3), seed=0)
        example = model.prepare(session.pool.unfinished()[0])
        with Calls() as calls:
            session.rescore({example.document.id: score_document(model, example, "gold")})
            assert session.query(1)
        totals.append(calls.counts.total())
    assert totals[1] < totals[0] + 40


def test_a_model_never_scores_more_given_mentions_than_the_limit(monkeypatch):
    model, document, sizes = small_model(), crowd(1500, widths=8), []
    link = model.link
    monkeypatch.setattr(model, "link", lambda *given: sizes.append(len(given[1])) or link(*given))
    for batch in CorefDataModule(model, [document]).epoch(0):
        model.losses(batch)
    assert sum(sizes) > 0.95 * len(document.mentions) > 5 * WHOLE_MENTIONS
    model.schemes[0].keeps_singletons = True
    assert predict(model, document, "gold").mentions == document.mentions and max(sizes) <= WHOLE_MENTIONS


def test_another_text_under_a_known_id_is_read_afresh():
    examples = CorefDataModule(small_model(), []).examples
    for tokens in (20, 40):
        assert len(examples([replace(crowd(tokens), id="same")])[0].inputs["rows"]) == tokens
