"""Head matching, comparing two systems, errors by kind, and the pronoun corpora's scores."""

import json
import random
from pathlib import Path

import pytest

from corefnet import Document
from corefnet.corpus import write_documents
from corefnet.corpus.pronouns import read_cases
from corefnet.metrics import score_documents
from corefnet.metrics.comparison import compare_counts
from corefnet.metrics.counts import count
from corefnet.metrics.errors import analyse
from corefnet.metrics.pronouns import score_pronouns

WORDS = [
    each.split() for each in ("Ann sold the <b>old</b> boat to Tom .", "She misses it , and he likes it , as he said .")
]
ANN, BOAT, TOM, SHE, IT, HE, IT_2, HE_2 = (0, 1), (2, 5), (6, 7), (8, 9), (10, 11), (13, 14), (15, 16), (18, 19)
KEY = Document.from_sentences("a", WORDS, [[ANN, SHE], [BOAT, IT, IT_2], [TOM, HE, HE_2]])
RESPONSE = Document.from_sentences("a", WORDS, [[ANN, SHE, TOM], [(3, 5), IT, (1, 2)], [HE, HE_2]])


def test_head_matching_forgives_a_boundary_once():
    response = KEY.with_clusters([[ANN, SHE], [(3, 5), IT, IT_2], [TOM, HE, HE_2]])
    assert (
        score_documents([KEY], [response])["conll_f1"] < 95
        and score_documents([KEY], [response], match="head")["conll_f1"] == 100
    )
    twice = KEY.with_clusters([[(3, 5), (4, 5)]])
    assert score_documents([KEY], [twice], match="head")["mentions"]["precision"] == 50


def test_a_file_names_its_own_heads_and_need_not_name_its_documents(cli):
    def write(name, first, second):
        rows = [
            f"{at}\t_\t_\t_\t_\t_\t0\t_\t_\t{misc}"
            for at, misc in enumerate([first, second, "Entity=(e1--1)"], start=1)
        ]
        Path(name).write_text("\n".join(["# newdoc", "# global.Entity = eid-etype-head", *rows, "", ""]) * 2)

    write("key.conllu", "Entity=(e1--2", "Entity=e1)")
    for head, expected in ((1, 50), (2, 100)):
        write("response.conllu", *["Entity=(e1--1)", "_"][:: 1 if head == 1 else -1])
        assert (
            json.loads(cli("score", "key.conllu", "response.conllu", "--match", "head", "--json").out)["mentions"]["f1"]
            == expected
        )


def test_each_kind_of_error_is_found_and_their_points_add_up(cli):
    analysis = analyse([KEY], [RESPONSE])
    assert [(kind, spans) for kind, _, spans in analysis.errors] == [
        ("wrong boundary", ((3, 5), BOAT)),
        ("extra mention", ((1, 2),)),
        ("merged entities", (ANN, TOM)),
        ("split entity", (TOM, HE)),
        ("missed mention", (IT_2,)),
    ]
    assert (
        analysis.conll_f1
        == score_documents([KEY], [RESPONSE])["conll_f1"]
        == pytest.approx(100 - sum(analysis.points.values()))
    )
    assert analysis.by_distance["same sentence"] == {"anaphors": 2, "linked": 1}
    for name, document in (("key.jsonl", KEY), ("response.jsonl", RESPONSE)):
        write_documents([document], name)
    assert cli("score", "key.jsonl", "response.jsonl", "--errors", "errors.html").status == 0
    assert "<mark>the &lt;b&gt;old&lt;/b&gt; boat</mark>" in Path("errors.html").read_text()


def test_equal_systems_are_told_apart_at_the_stated_rate():
    chooser, key = random.Random(0), [range(start, start + 4) for start in range(0, 24, 4)]

    def document(errors):
        entity = [chooser.randrange(6) if chooser.random() < errors else mention // 4 for mention in range(24)]
        return count(key, [each for own in range(6) if (each := [at for at in range(24) if entity[at] == own])])

    equal, worse = ([document(errors) for _ in range(400)] for errors in (0.2, 0.45))
    p_values = [
        compare_counts(*(chooser.sample(equal, 15) for _ in "ab"), resamples=199)["p_value"] for _ in range(400)
    ]
    assert 0.025 <= sum(each <= 0.05 for each in p_values) / 400 <= 0.08
    different = compare_counts(equal[:30], worse[:30])
    assert (
        different["p_value"] < 0.01
        and different["interval"][0] < different["difference"] < different["interval"][1] < 0
    )


def test_the_compare_command(cli):
    for name, document in (("key.jsonl", KEY), ("first.jsonl", RESPONSE)):
        write_documents([Document.from_sentences(f"d{at}", WORDS, document.cluster_spans) for at in range(6)], name)
    found = json.loads(cli("compare", "key.jsonl", "first.jsonl", "key.jsonl", "--json").out)
    assert (
        found["first"] == pytest.approx(score_documents([KEY], [RESPONSE])["conll_f1"]) and found["p_value"] == 2 / 64
    )
    assert found["difference"] == pytest.approx(100 - found["first"])


def test_gap_counts_both_names(tmp_path):
    header = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\tURL\n"
    rows = [
        "1\tAnn met Eve and she left\tshe\t16\tAnn\t0\tTRUE\tEve\t8\tFALSE\tu\n",
        "2\tTom met Bob and he left\the\t16\tTom\t0\tFALSE\tBob\t8\tTRUE\tu\n",
    ]
    (tmp_path / "a.tsv").write_text(header + "".join(rows))
    cases = read_cases(tmp_path / "a.tsv")
    scores = score_pronouns(cases, [case.document.with_clusters([[(0, 1), (4, 5)]]) for case in cases])["gap"]
    assert (scores["f1"], scores["feminine_f1"], scores["masculine_f1"]) == (50, 100, 0)
