from dataclasses import replace

import pytest
import torch

from corefnet import Document, ModelError, PartialLabels, Span
from corefnet.inference.prediction import predict
from corefnet.model import decoding
from corefnet.model.layers import Dropout
from corefnet.model.losses import IMPOSSIBLE, ranking_loss, right_antecedents
from corefnet.model.mentions import copy_counts
from corefnet.model.targets import Targets, span_tensor
from corefnet.training.data import CorefDataModule
from corefnet.training.fitting import fit, make_trainer
from corefnet.training.module import CorefModule, OptimiserSettings, copy_of_weights
from tests.helpers import SAMPLE, small_model, story

VARIANTS = [
    ("matrix", {}),
    ("matrix", {"mentions": "predicted", "string_match": True, "head_weight": 0.5, "decoding": "average_linkage"}),
    ("ranking", {"mentions": "gold"}),
    ("ranking", {"mentions": "both"}),
]


@pytest.mark.parametrize(("kind", "settings"), VARIANTS)
def test_a_model_can_learn_a_document_by_heart(kind, settings):
    model, document = small_model(kind, dropout=0.0, **settings).train(), SAMPLE.train[0]
    example, optimiser = model.prepare(document), torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(200):
        optimiser.zero_grad()
        model.loss(example).backward()
        optimiser.step()
    for source in model.eval().sources:
        assert predict(model, document, source).cluster_spans == document.cluster_spans


@pytest.mark.parametrize(("kind", "settings"), VARIANTS)
@pytest.mark.parametrize("clusters", [[], [[(0, 1)]]])
@pytest.mark.parametrize("partial", [False, True])
def test_documents_with_no_or_one_mention_train_and_predict(kind, settings, clusters, partial):
    model, document = (
        small_model(kind, keeps_singletons=True, **settings),
        Document.from_sentences("d", [["Hi"]], clusters),
    )
    model.train().loss(model.prepare(document), partial).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)
    assert predict(model.eval(), document, "gold").cluster_spans == document.cluster_spans


@pytest.mark.parametrize(("kind", "settings"), VARIANTS)
def test_the_loss_is_float32_under_autocast(kind, settings, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # Its LSTM needs a CPU with bfloat16.
    model = small_model(kind, **settings).train()
    with torch.autocast("cpu", torch.bfloat16):
        loss = model.loss(model.prepare(SAMPLE.train[0]))
    assert loss.dtype == torch.float32 and loss.isfinite()


def test_predicted_mentions_owe_nothing_to_the_labels():
    model, document = small_model("ranking"), SAMPLE.train[0]
    labelled, bare = (model(model.prepare(each), "predicted") for each in (document, document.unlabelled()))
    assert (
        len(bare.mentions) and torch.equal(labelled.mentions, bare.mentions) and torch.equal(labelled.links, bare.links)
    )


def test_candidates_stay_in_their_sentence_and_never_cross():
    model, document = small_model("ranking"), SAMPLE.train[0]
    model.detector.width_bias.data.zero_()
    spans = model(model.prepare(document), "predicted").mentions.tolist()
    assert any(end - start > 3 for start, end in spans)
    assert all(document.sentence_of(start) == document.sentence_of(end - 1) for start, end in spans)
    assert not any(a < c < b < d for a, b in spans for c, d in spans)


def test_a_model_without_a_detector_says_so():
    model = small_model("ranking", mentions="gold")
    with pytest.raises(ModelError, match="no mention detector"):
        model(model.prepare(story()), "predicted")


def test_unanswered_spans_are_unknown_not_wrong():
    a, b, c, d, e = (Span(start, start + 1) for start in (0, 1, 2, 5, 6))
    labels = PartialLabels(mentions=(a, c), non_mentions=(e,), passages=(Span(0, 2),), links=((a, c),))
    targets, spans = Targets.of(replace(story().unlabelled(), partial=labels)), span_tensor([a, b, c, d, e])
    assert targets.validity(spans).tolist() == [1, 0, 1, -1, 0]
    assert targets.links(spans)[2].tolist() == [1, 0, 1, -1, 0]


def test_a_named_antecedent_stands_for_its_predicted_entity():
    labels = torch.full((4, 4), -1).fill_diagonal_(1)
    labels[3, 1] = 1
    assert right_antecedents(labels, None)[3].tolist() == [False, True, False, False]
    assert right_antecedents(labels, torch.tensor([0, 0, 2, 2]))[3].tolist() == [True, True, False, False]
    assert right_antecedents(labels, None)[2].tolist() == [True, True, True, False]


def test_the_loss_is_the_marginal_likelihood_and_skips_pruned_anaphors():
    logits = torch.tensor([[0.0, 0.0, 0.0, 0.0], [IMPOSSIBLE, 0.0, 0.0, 0.0]])
    right = torch.tensor([[True, True, False, False], [True, False, False, False]])
    assert ranking_loss(logits, right) == pytest.approx(0.693147)


def test_antecedents_of_one_entity_pool_their_probability():
    rows = [[1, 0, 0, 0], [0.9, 0.1, 0, 0], [0.1, 0.1, 0.8, 0], [0.25, 0.25, 0.4, 0.1]]
    logits = torch.tensor(rows).log().clamp(min=IMPOSSIBLE)
    assert decoding.best_entities(logits, 0.0) == [0, 0, 2, 0]
    assert decoding.follow_best_antecedents(logits).tolist() == [0, 0, 2, 2]
    model = small_model("ranking")
    scores = replace(model(model.prepare(story())), links=logits)
    torch.testing.assert_close(model.distances(scores)[3, :3].sigmoid(), torch.tensor([0.5, 0.5, 0.4]))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.25)(torch.ones(100_001))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01) and dropped.mean() == pytest.approx(
        1, abs=0.02
    )


def test_counting_copies_changes_no_score_until_it_is_learned():
    model = small_model("ranking")
    before = model(model.prepare(SAMPLE.train[0]), "predicted")
    model.count_copies()
    example = model.prepare(SAMPLE.train[0])
    assert torch.equal(model(example, "predicted").links, before.links)
    model.train().loss(example).backward()
    assert model.detector.copies.grad.any()
    assert copy_counts(torch.tensor([3, 50, 700, 9000, 3, 50]))[5, :3].tolist() == [2, 2, 1]


def test_habits_move_faster_by_their_rate():
    model = small_model("ranking")
    before = copy_of_weights(model)
    settings = OptimiserSettings(1e-3, weight_decay=0.0, warmup_steps=0, average=0.0, habit_rate=20.0)
    trainer = make_trainer(max_epochs=1, accelerator="cpu")
    fit(trainer, CorefModule.of(model, settings, keep_latest=True), CorefDataModule(model, SAMPLE.train[:1]))
    after = copy_of_weights(model)
    moved = {name: float((after[name] - before[name]).abs().max()) for name in ("coarse_weights", "fine.weight")}
    assert moved["coarse_weights"] == pytest.approx(20 * moved["fine.weight"], rel=0.01) and moved["fine.weight"] > 0
