import json
import random
from dataclasses import replace
from itertools import permutations

import pytest
import torch

from corefnet import InputError
from corefnet.corpus import read_documents
from corefnet.metrics import score_documents
from corefnet.metrics.counts import METRICS, count, report
from corefnet.metrics.metric import CorefMetric
from tests.helpers import SAMPLE, story


def test_all_reference_scorer_cases(reference):
    folder = reference / "scorer-cases"
    cases = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    assert len(cases) == 37
    for case in cases:
        key, response = (read_documents(folder / case[side]) for side in ("key", "response"))
        metric = CorefMetric()
        for gold, predicted in zip(key, response, strict=True):
            metric.update(gold.cluster_spans, predicted.cluster_spans)
        for scores in (score_documents(key, response), metric.compute()):
            for name, expected in case["expected"].items():
                assert scores[name] == pytest.approx(expected, abs=0.01), (case["response"], name)


def test_a_worked_example():
    scores = report(count(["abc", "defg"], ["ab", "cd", "fghi"]))
    recall = {
        "muc": 2 / 5,
        "b_cubed": 35 / 84,
        "ceaf_m": 4 / 7,
        "ceaf_e": 1.3 / 2,
        "lea": (1 + 4 / 6) / 7,
        "mentions": 6 / 7,
    }
    precision = {
        "muc": 2 / 5,
        "b_cubed": 4 / 8,
        "ceaf_m": 4 / 8,
        "ceaf_e": 1.3 / 3,
        "lea": (2 + 4 / 6) / 8,
        "mentions": 6 / 8,
    }
    recall["blanc"], precision["blanc"] = (2 / 9 + 8 / 12) / 2, (2 / 8 + 8 / 20) / 2
    for name in METRICS:
        assert (scores[name]["recall"], scores[name]["precision"]) == pytest.approx(
            (100 * recall[name], 100 * precision[name])
        )


@pytest.mark.parametrize(("key", "response"), [([], []), (["ab"], []), ([], ["ab"])])
def test_nothing_scores_zero(key, response):
    assert report(count(key, response))["conll_f1"] == 0


def test_a_book_whose_clusters_all_overlap():
    key, response = ([(start + shift, start + shift + 1) for start in range(0, 40_000, 2)] for shift in (0, 1))
    assert report(count(key, response))["ceaf_e"]["f1"] == pytest.approx(50)


def test_ceaf_is_the_best_of_all_alignments():
    chance = random.Random(0)
    for _ in range(200):
        key, response = (
            [[m for m, n in enumerate(labels) if n == k] for k in set(labels)]
            for labels in (chance.choices(range(4), k=12) for _ in "kr")
        )
        padded = [*response, [], [], []]
        best = max(
            sum(2 * len({*a} & {*b}) / (len(a) + len(b)) for a, b in zip(key, order, strict=True))
            for order in permutations(padded, len(key))
        )
        assert report(count(key, response))["ceaf_e"]["recall"] == pytest.approx(100 * best / len(key))


def test_singletons_can_be_dropped_from_both_sides():
    key, response = story(), story().with_clusters([*story().cluster_spans, [(1, 2)]])
    assert score_documents([key], [response], keep_singletons=False)["conll_f1"] == 100
    assert score_documents([key], [response])["ceaf_e"]["precision"] == pytest.approx(200 / 3)


def test_the_metric_sums_counts_and_survives_a_cast():
    metric = CorefMetric().to(torch.bfloat16)
    metric.update([range(6000), range(6000, 12001)], [range(12001)], pairs=(1, 2, 4))
    metric.update(["ab"], ["ab"], pairs=(1, 2, 4))
    scores = metric.compute()
    assert scores["muc"]["precision"] == pytest.approx(100 * 12000 / 12001, abs=1e-9)
    assert (scores["pairwise"]["precision"], scores["pairwise"]["recall"]) == (50, 25)


def test_documents_pair_by_id_in_any_order():
    response = [replace(document, id=f"{document.id}_0") for document in reversed(SAMPLE.dev)]
    assert score_documents(SAMPLE.dev, response)["conll_f1"] == 100


def test_different_documents_are_named():
    with pytest.raises(InputError, match=r'Only in the key: "story_lighthouse". Only in the response: "story"'):
        score_documents(SAMPLE.dev, [*SAMPLE.dev[1:], story()])


def test_different_lengths_are_named():
    with pytest.raises(InputError, match=r'"story" has 9 tokens in the key and \d+ in the response'):
        score_documents([story()], [replace(SAMPLE.dev[0], id="story")])
