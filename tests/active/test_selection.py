"""A worked example for each of the paper's eleven rules."""

import pytest
import torch

from corefnet.active.strategies import rules as selection
from corefnet.active.strategies.rules import Visit

# Each document is best by one rule.
POOL = {
    10: [0.01, -5.0, -6.0],
    11: [-0.02, -0.03, -0.9],
    12: [-0.3, -0.6],
    13: [0.1, -0.1, -0.15, -9.0],
    14: [-3.0, -3.05],
    15: [2.0, 3.0, 4.0, -1.0, -7.0],
    16: [1.5, 8.0],
}
DISTANCES = torch.tensor([value for values in POOL.values() for value in values])
DOCUMENTS = torch.tensor([number for number, values in POOL.items() for _ in values])


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def values(chosen):
    return [round(value, 2) for value in DISTANCES[chosen].tolist()]


@pytest.mark.parametrize(
    ("rule", "best_two"),
    [
        ("best_instance", [10, 11]),
        ("average_uncertainty", [11, 12]),
        ("least_bad", [12, 11]),
        ("narrow_band", [13, 11]),
        ("smallest_spread", [14, 12]),
        ("most_positives", [15, 16]),
        ("positive_ratio", [16, 15]),
    ],
)
def test_document_rules(rule, best_two):
    assert selection.rank_documents(rule, DISTANCES, DOCUMENTS, 0.2, seeded())[:2].tolist() == best_two


def test_random_document_ignores_size_and_scores():
    firsts = [
        int(selection.rank_documents("random_document", DISTANCES, DOCUMENTS, 0.2, seeded(seed))[0])
        for seed in range(700)
    ]
    assert all(70 < firsts.count(number) < 130 for number in POOL)


def test_random_is_uniform_and_never_repeats():
    draws = torch.stack([selection.random(DISTANCES, 3, seeded(seed)) for seed in range(700)])
    assert all(len(set(draw)) == 3 for draw in draws.tolist())
    assert (draws.flatten().bincount() - 100).abs().max() < 35


def test_uncertainty_ignores_the_sign_and_breaks_ties_by_position():
    assert values(selection.uncertainty(DISTANCES, 5)) == [0.01, -0.02, -0.03, 0.1, -0.1]


def test_inertial_stays_while_the_band_allows():
    chosen = selection.inertial(DISTANCES, DOCUMENTS, 9, Visit(12), band=0.75)
    assert values(chosen) == [-0.3, -0.6, 0.01, -0.02, -0.03, 0.1, -0.1, -0.15, -0.9]


def test_inertial_with_no_band_is_uncertainty():
    assert torch.equal(
        selection.inertial(DISTANCES, DOCUMENTS, 99, Visit(), band=0), selection.uncertainty(DISTANCES, 99)
    )


def test_a_cap_ends_a_visit_and_counts_earlier_rounds():
    chosen = selection.inertial(DISTANCES, DOCUMENTS, 6, Visit(13, answers=1), band=0.75, cap=2)
    assert values(chosen) == [0.1, 0.01, -0.02, -0.03, -0.1, -0.15]


def test_a_cap_does_not_strand_the_last_document():
    assert selection.inertial(DISTANCES[:3], DOCUMENTS[:3], 3, Visit(), band=0.75, cap=1).tolist() == [0, 1, 2]
