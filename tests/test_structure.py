"""Markdown, lists, transcripts and mail, as people have them."""

import json
import random

import pytest

from corefnet import Resolver, Span
from corefnet.corpus import tokenise
from corefnet.inference.tidying import by_speaker, whole_span
from tests.helpers import ROOT

CASES = [json.loads(line) for line in (ROOT / "tests/prose.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def resolved():
    return dict(
        zip((case["text"] for case in CASES), Resolver.load().resolve([case["text"] for case in CASES]), strict=True)
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_prose(resolved, case):
    document = resolved[case["text"]]
    clusters = [{mention.text for mention in cluster} for cluster in document.clusters]
    assert document.resolved_text == case.get("resolved_text", document.resolved_text)
    assert all(each in document.resolved_text for each in case.get("keeps", ()))
    assert not any(each in document.resolved_text for each in case.get("never", ()))
    assert len(document.sentences) == case.get("sentences", len(document.sentences))
    assert all(any(set(each) <= cluster for cluster in clusters) for each in case.get("same", ()))
    assert all(len(cluster & set(case.get("apart", ()))) < 2 for cluster in clusters)
    for text in set().union(*clusters):
        assert text.count("(") == text.count(")") and text.count("[") == text.count("]") and text.count("**") % 2 == 0


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("# The *new* parser\nIt is [quick](http://a.b/it).", ["The new parser", "It is quick ."]),
        ("Run `make it` now.\n\n```\nfor it in x\n```\nDone", ["Run `make it` now .", "Done"]),
        ("| Who | When |\n| --- | --- |\n| Nadia | soon |\r\n", ["Who", "When", "Nadia", "soon"]),
        ("1. wash it\n2. dry it\n   well\n> so she said", ["wash it", "dry it well", "so she said"]),
        ("See /var/log/it.log, or src/it.py and/or ![it](a.png).", ["See /var/log/it.log , or src/it.py and/or ."]),
        ("Title\n=====\n\nLike this::\n\n    print(it)\n\nEnd.", ["Title", "Like this : :", "End ."]),
        ("    Call me Ishmael. Some years ago I sailed.", ["Call me Ishmael .", "Some years ago I sailed ."]),
        ("[**Name 1**] and [PATIENT] saw Fig. 2 there.[12]", ["[**Name 1**] and [PATIENT] saw Fig . 2 there ."]),
        ("The long line of this wrapped paragraph goes on until it meets\nMara at its end.", None),
        ("``No,'' he said. ``Yes.''", ["`` No , '' he said .", "`` Yes . ''"]),
    ],
)
def test_markup_is_no_token_and_layout_ends_sentences(text, sentences):
    document = tokenise(text)
    found = [" ".join(document.words(each)) for each in document.sentences]
    assert found == sentences or (sentences is None and len(found) == 1)


def test_offsets_point_into_any_text_in_order():
    chooser, parts = (
        random.Random(0),
        [*"*_`[]()|#>-!\\<~\n\n\t ", "```", "it", "Ann: I", "a/b.c", "1.", "\r\n", "[**", "**]"],
    )
    for _ in range(400):
        document = tokenise("".join(chooser.choices(parts, k=25)))
        bounds = [each for pair in document.offsets for each in pair]
        assert bounds == sorted(bounds) and all(token.strip() for token in document.tokens)


@pytest.mark.parametrize(
    ("text", "span", "whole"),
    [
        ("Dr. Ames (the surgeon) came", (0, 5), "Dr. Ames (the surgeon)"),
        ("Dr. Ames (the surgeon here) came", (0, 5), "Dr. Ames"),
        ("the **old boat** sank", (0, 3), "old boat"),
        ("the **old** boat sank", (0, 3), "the **old** boat"),
        ("the [ferry](http://a.b) sank", (0, 2), "ferry"),
        ("run `make it` now", (1, 2), None),
    ],
)
def test_no_mention_holds_half_a_bracket_or_only_code(text, span, whole):
    document = tokenise(text)
    found = whole_span(document, Span(*span))
    assert (found and document.mention(found).text) == whole


def test_speakers_take_their_own_i_whatever_the_model_said():
    document = tokenise('Ann: I saw you.\nBo: I said "I know".')
    firsts = tuple(Span(at, at + 1) for at, token in enumerate(document.tokens) if token == "I")
    clusters = document.with_clusters(by_speaker(document, [firsts[:2]], may_add=True)[0]).clusters
    assert [[mention.text for mention in cluster] for cluster in clusters] == [["Ann", "I"], ["you", "Bo", "I"]]
    assert tokenise("Plan: I will rest.\nAllergies: I have none.").speakers is None
