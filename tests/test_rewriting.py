import re
from collections import defaultdict

import pytest

from corefnet.corpus import tokenise


def with_clusters(marked):
    """A document from text in which "[1 ...]" marks a mention of cluster 1."""
    text, opened, clusters = "", [], defaultdict(list)
    for part in re.split(r"(\[\d |\])", marked):
        if part.startswith("["):
            opened.append((part, len(text)))
        elif part == "]":
            label, start = opened.pop()
            clusters[label].append((start, len(text)))
        else:
            text += part
    document = tokenise(text)
    return document.with_clusters(
        [[document.span_of_characters(*span) for span in spans] for spans in clusters.values()]
    )


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[1 Peter] parked outside. [1 His] car was new.", "Peter parked outside. Peter's car was new."),
        (
            "[1 Alice] waved. The driver saw [1 her] and took [1 her] bag.",
            "Alice waved. The driver saw Alice and took Alice's bag.",
        ),
        (
            "[1 Ann] came. I gave [1 her] the key, told [1 her] gently, met [1 her] family.",
            "Ann came. I gave Ann the key, told Ann gently, met Ann's family.",
        ),
        ("[1 Ann] came. I gave [1 her] [2 books].", "Ann came. I gave Ann books."),
        ("[1 He] sat down. [1 He] opened [1 his] book.", "He sat down. He opened his book."),
        ("[1 Maria] phoned [2 [1 her] brother]. [2 He] hid.", "Maria phoned Maria's brother. Maria's brother hid."),
        ("[1 The pilot] left, and [1 she] waved.", "The pilot left, and the pilot waved."),
        ("I met [1 an owl]. [1 It] blinked.", "I met an owl. The owl blinked."),
        ("[1 The boys] lost [1 their] ball. It is [1 theirs].", "The boys lost the boys' ball. It is the boys'."),
        ("[1 Tom, Ann and Bob] left. [1 They] ran.", "Tom, Ann and Bob left. Tom, Ann and Bob ran."),
        ("[1 The tall, dark man] left. [1 He] ran.", "The tall, dark man left. The tall, dark man ran."),
        ("[1 Ida, the cook,] left. [1 She] ran.", "Ida, the cook, left. Ida ran."),
        (
            "[1 US Steel] said [1 it] and [2 An Li] said [2 she] won.",
            "US Steel said US Steel and An Li said An Li won.",
        ),
        ("[1 The kids] left. [1 They]'re ill.", "The kids left. The kids are ill."),
        ("[1 James] took [1 his] hat.", "James took James's hat."),
        ("[1 Jo's] dog bit [1 her].", "Jo's dog bit Jo."),
        ("[1 The cook] ran. [1 She] was [1 Ida Roe].", "The cook ran. Ida Roe was Ida Roe."),
        ("[1 Tom, who lost [1 his] job], left. [1 He] wept.", "Tom, who lost Tom's job, left. Tom wept."),
        ("[1 A man with [1 his] dog] left.", "A man with the man's dog left."),
        ('[1 Tom] hurt [1 himself]. "[1 I] am fine."', 'Tom hurt himself. "I am fine."'),
        ("[1 [2 His] wife] met [2 [1 her] husband].", "His wife met her husband."),
        ("[1 The\n  iPhone] fell.\n\n[1 It]  broke.", "The\n  iPhone fell.\n\nThe iPhone  broke."),
    ],
)
def test_pronouns_take_their_clusters_best_name(marked, expected):
    assert with_clusters(marked).resolved_text == expected


@pytest.mark.parametrize(
    "marked",
    [
        "The patient [1 took] two pills but [1 it] did not help.",
        "Acme [1 bought] Brightline. [1 It] doubled revenue.",
        "[1 Paul] said [1 he]'d come, and [1 he]'s late.",
        "[1 Anna] had a birthday. Tom gave [1 her] flowers.",
        "[1 Anna] had a birthday. Tom gave [2 [1 her] flowers].",
        "[1 Anna] slipped. Tom saw [1 her] fall.",
        "[1 The board] met on Monday. [1 They] were unanimous.",
        "I took [1 two pills], but [1 it] did not help.",
        "Run [1 `make`]. [1 It] builds.",
    ],
)
def test_a_pronoun_stays_where_a_name_would_do_harm(marked):
    assert with_clusters(marked).resolved_text == with_clusters(marked).text


def test_a_replacement_carries_no_markup():
    marked = "[1 The **very** old `v2` parser] broke. [1 It] is slow."
    assert with_clusters(marked).resolved_text.endswith("broke. The very old v2 parser is slow.")


def test_doubtful_links_and_those_within_a_sentence_can_be_left():
    document = with_clusters("[1 Mara] sold [2 [1 her] boat]. [1 She] misses [2 it], and [1 her] oars.")
    assert document.rewritten(across_sentences=True) == "Mara sold her boat. Mara misses Mara's boat, and her oars."
    it = document.cluster_spans[1][1]
    doubted = document.with_clusters(document.cluster_spans, {it: 0.3})
    assert " it," in doubted.resolved_text and " it," not in doubted.rewritten(min_confidence=0.2)
    assert len(doubted.to_json()["clusters"]) == 2 and len(doubted.to_json(min_confidence=0.5)["clusters"]) == 1
