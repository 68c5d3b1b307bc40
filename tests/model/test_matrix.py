from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

from corefnet import Document
from corefnet.document.closure import components
from corefnet.language import english
from corefnet.model import decoding
from corefnet.model.embedders.words import WordEmbedder
from corefnet.model.losses import matrix_loss
from corefnet.model.matrix import average_tokens, fit_boundary
from corefnet.model.surface import mention_strings, token_features
from corefnet.model.targets import span_tensor
from tests.helpers import SAMPLE, small_model, story


def paper(model, document):
    """The paper word for word: a step-by-step LSTM, a dense S, and cross-entropy over all of C."""
    speakers = list(dict.fromkeys(document.speakers))
    lstm = model.lstm
    hidden = cell = torch.zeros(lstm.hidden_size, dtype=torch.double)
    outputs = []
    for position, word in enumerate(document.tokens):
        x = torch.cat(
            [
                model.embedder.trained[model.embedder.words.index(word.lower())],
                torch.tensor([word[0].isupper(), position + 1 in document.sentence_ends], dtype=torch.double),
                model.tags.weight[model.settings.tags.index(document.tags[position]) + 1],
                model.speakers.weight[speakers.index(document.speakers[position]) + 1],
            ]
        )
        i, f, g, o = (lstm.weight_ih_l0 @ x + lstm.bias_ih_l0 + lstm.weight_hh_l0 @ hidden + lstm.bias_hh_l0).chunk(4)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        hidden = o.sigmoid() * cell.tanh()
        outputs.append(model.projection.weight @ hidden)
    A = torch.stack(outputs)
    S = torch.zeros(len(document.mentions), len(A), dtype=torch.double)
    for row, (start, end) in enumerate(document.mentions):
        S[row, start:end] = 1 / (end - start)
    M = S @ A
    M = M / M.norm(dim=1, keepdim=True)
    C = (M @ M.T).relu()
    cluster = {span: number for number, spans in enumerate(document.cluster_spans) for span in spans}
    G = torch.tensor(
        [[cluster[a] == cluster[b] for b in document.mentions] for a in document.mentions], dtype=torch.double
    )
    return C, F.binary_cross_entropy(C.clamp(1e-6, 1 - 1e-6), G)


def test_the_model_is_the_papers_gradients_included():
    document = next(document for document in SAMPLE.train if document.speakers)
    document = replace(document, tags=tuple("AB"[len(word) % 2] for word in document.tokens))
    model = small_model(tags=("A", "B")).double()
    with torch.no_grad():
        model.speakers.weight[1:].normal_()
        model.lstm.weight_ih_l0.mul_(4)
    expected_matrix, expected_loss = paper(model, document)
    assert (expected_matrix == 0).any(), "the ReLU must have something to do"
    example = model.prepare(document)
    loss = model.loss(example)
    torch.testing.assert_close(model.coreference_matrix(model(example)), expected_matrix)
    torch.testing.assert_close(loss.double(), expected_loss, atol=1e-5, rtol=1e-5)
    weights = list(model.parameters())
    for gradient, expected in zip(
        torch.autograd.grad(loss, weights), torch.autograd.grad(expected_loss, weights), strict=True
    ):
        assert expected.abs().max() > 1e-4
        torch.testing.assert_close(gradient, expected, atol=1e-5, rtol=1e-4)


def test_averages_stay_exact_late_in_a_long_document():
    states = torch.randn(200_000, 4) + 100
    average = average_tokens(states, torch.tensor([[199_990, 199_993]]))
    torch.testing.assert_close(average[0], states[199_990:199_993].double().mean(0).float(), atol=2e-5, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_loss_is_finite_at_both_ends(dtype):
    cosines = torch.tensor([[1.0000001, 1.0], [0.0, -0.5]], dtype=dtype, requires_grad=True)
    loss = matrix_loss(cosines, torch.tensor([[0, 0], [1, 1]]), partial=False)
    loss.backward()
    assert loss.isfinite() and loss > 10 and cosines.grad.isfinite().all()


def test_partial_labels_mask_the_loss_and_scale_it_by_a_square_root():
    labels = torch.tensor([[1, -1, -1], [1, 1, -1], [0, -1, 1]])
    cosines = torch.full((3, 3), 0.5)
    cosines[2, 1] = 0.99
    assert matrix_loss(cosines, labels, partial=True) == pytest.approx(2 * 0.693147 / 2**0.5)


def test_one_bad_link_joins_components_but_not_averages():
    matrix = torch.block_diag(torch.ones(2, 2), torch.ones(2, 2), torch.ones(1, 1))
    matrix[1, 2] = matrix[2, 1] = 0.9
    assert decoding.connected_components(matrix, 0.8) == [0, 0, 0, 0, 4]
    assert decoding.connected_components(matrix, 0.9) == [0, 0, 2, 2, 4]
    assert decoding.average_linkage(matrix, 0.8) == [0, 0, 2, 2, 4]


def test_the_boundary_has_the_best_f1_even_for_a_weak_model():
    cosines = torch.tensor([0.30, 0.28, 0.26, 0.24, 0.10, 0.05, 0.0, -0.1])
    boundary, slope = fit_boundary(cosines, torch.tensor([1, 0, 1, 1, 0, 0, 0, 0]).bool())
    assert boundary == pytest.approx(0.17) and slope > 1
    assert fit_boundary(cosines, torch.zeros(8).bool()) is None


def test_the_slope_is_that_of_a_logistic_fit():
    generator = torch.Generator().manual_seed(0)
    cosines = torch.rand(40_000, generator=generator)
    same = torch.rand(40_000, generator=generator) < (9 * cosines - 6).sigmoid()
    assert fit_boundary(cosines, same)[1] == pytest.approx(9, abs=0.3)


def test_full_head_weight_uses_the_head_alone():
    model = small_model(head_weight=1.0)
    scores = model(model.prepare(story().with_clusters([[(2, 4)], [(3, 4)]])))
    assert scores.links[0, 1].item() == pytest.approx(1, abs=1e-6)


def test_string_match_draws_equal_strings_together():
    document = Document.from_sentences("d", ["the cat saw a dog and the cat ran".split()], [[(0, 2), (3, 5), (6, 8)]])
    model = small_model(string_match=True)
    model.string_gates.bias.data.fill_(5)
    links = model(model.prepare(document)).links
    assert links[2, 0] > 0.99 and links[1, 0] < 0.5


def test_tensor_heads_are_the_rules_heads():
    for document in SAMPLE.train:
        heads = mention_strings(token_features(document), span_tensor(document.mentions)).head
        assert heads.tolist() == [span.start + english.head_offset(document.words(span)) for span in document.mentions]


def test_a_model_with_tags_accepts_a_document_without():
    model = small_model(tags=("NN",))
    assert model(model.prepare(story())).links.isfinite().all()


def test_unseen_words_keep_their_vectors_and_unknown_ones_start_at_zero():
    embedder = WordEmbedder.from_vectors(["mara", "ship"], torch.tensor([[1.0], [2.0]]), [story()])
    assert [len(weight) for weight in embedder.parameters()] == [8]
    embedder.trained.data += 10
    vectors = embedder(embedder.prepare(Document.from_sentences("d", [["MARA", "boat", "Ship", "zzz"]]))).vectors
    assert vectors[:, 0].tolist() == [11, 10, 2, 0]


@pytest.mark.parametrize("seed", range(20))
def test_components_are_those_of_a_union_find(seed):
    matrix = torch.rand(80, 80, generator=torch.Generator().manual_seed(seed))
    threshold = 1 - (1 + seed) / 400
    edges = (matrix > threshold).tril(-1).nonzero().tolist()
    assert decoding.connected_components(matrix, threshold) == components(80, edges)
