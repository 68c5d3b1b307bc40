"""Training documents that are made from others."""

from dataclasses import replace

import pytest

from corefnet import Document, Span
from corefnet.corpus import named, recasting, swapping
from corefnet.corpus.named import Corpus
from corefnet.corpus.pronouns import pair_labels, read_cases
from corefnet.errors import ConfigError
from corefnet.runs.config import DataSettings
from corefnet.runs.more_data import with_more_data

SENTENCES = ["Ann Lee met Tom 's son .".split(), "She thanked him for her book , and Tom left Ann .".split()]
ANN, TOM, SON = [(0, 2), (7, 8), (11, 12), (17, 18)], [(3, 5), (15, 16)], [(3, 6), (9, 10)]
TALE = Document.from_sentences("tale", SENTENCES, [ANN, TOM, SON])
GAP = (
    "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\tURL\n"
    "one\tAnn Lee met Eve Ray. She smiled.\tShe\t21\tAnn Lee\t0\tFALSE\tEve Ray\t12\tTRUE\t\n"
    "two\tTom Orr met Bob Fox. He smiled.\tHe\t21\tTom Orr\t0\tTRUE\tBob Fox\t12\tFALSE\t\n"
)


def phrases(document):
    return [[" ".join(document.words(span)) for span in cluster] for cluster in document.cluster_spans]


def test_swapping_changes_names_pronouns_and_nouns_and_keeps_the_labels():
    copy = swapping.swapped(TALE, {swapping.HE: ["Bob"], swapping.SHE: ["Eve"]})
    assert phrases(copy) == [["Bob Lee", "He", "his", "Bob"], ["Tom 's", "Tom"], ["Tom 's daughter", "her"]]


def test_recasting_gives_each_person_one_occupation_and_moves_the_labels():
    copy = recasting.recast(TALE, [Span(0, 2), Span(15, 16)])
    ann, tom = copy.tokens[1], copy.tokens[4]
    assert ann != tom and {ann, tom} <= set(recasting.OCCUPATIONS)
    assert phrases(copy) == [
        [f"The {ann}", "She", "her", f"the {ann}"],
        [f"the {tom} 's", f"the {tom}"],
        [f"the {tom} 's son", "him"],
    ]
    assert [copy.tokens[end - 1] for end in copy.sentence_ends] == [".", "."]


def test_a_name_that_another_mention_cuts_is_not_recast():
    assert recasting.recast(TALE.with_clusters([ANN, [(1, 2), (9, 10)]]), [Span(0, 2)]) is None


@pytest.fixture
def corpora(tmp_path, monkeypatch):
    (tmp_path / "gap.tsv").write_text(GAP)
    monkeypatch.setattr(named, "gap", lambda root: list(map(pair_labels, read_cases(tmp_path / "gap.tsv"))))
    return [
        Corpus(name, scheme, [replace(TALE, scheme=scheme)], [], [], singletons)
        for name, scheme, singletons in (("ontogum", "ontonotes", False), ("litbank", "litbank", True))
    ]


def test_added_documents_join_the_main_corpus_and_gaps_labels_beat_the_teachers(corpora):
    options = dict(gap=True, recast=True, swap=("ontogum",), teach_also=True, teacher="en-fast")  # noqa: C408
    main, other = with_more_data(corpora, DataSettings("ontogum", also=("litbank",), **options))
    names = ["tale", "one", "two", "tale", "tale (swapped)", "one (recast)"]
    assert [each.id for each in main.train] == names and other == corpora[1]
    assert phrases(main.train[1]) == [["Eve Ray", "She"]] and phrases(main.train[2]) == [["Tom Orr", "He"]]


@pytest.mark.parametrize("options, advice", [({"recast": True}, "data.gap=true"), ({"swap": ("gap",)}, "Remove it")])
def test_copies_of_what_is_not_trained_on_are_refused(corpora, options, advice):
    with pytest.raises(ConfigError, match=advice):
        with_more_data(corpora[:1], DataSettings("ontogum", **options))
