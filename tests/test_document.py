from dataclasses import replace

import pytest

from corefnet import Document, InputError, PartialLabels, Span
from corefnet.document.closure import relations
from corefnet.document.windows import cut
from tests.helpers import story

A, B, C, D = (Span(start, start + 1) for start in range(4))


def four_mentions(**labels):
    return Document("d", tuple("abcd"), (4,), partial=PartialLabels(mentions=(A, B, C, D), **labels))


def test_not_annotated_differs_from_no_clusters():
    assert not Document.from_sentences("d", [["a"]]).is_annotated
    assert Document.from_sentences("d", [["a"]], []).is_annotated


def test_mentions_point_into_the_text():
    document = story()
    assert document.text == "Mara sold her boat. She misses it."
    assert [(each.text, each.start_char, each.end_char) for each in document.clusters[1]] == [
        ("her boat", 10, 18),
        ("it", 31, 33),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cluster_spans": [[(0, 99)]]}, "outside its 9 tokens"),
        ({"cluster_spans": [[(2, 2)]]}, "is empty"),
        ({"cluster_spans": [[(0, 1)], [(0, 1)]]}, "twice"),
        ({"sentence_ends": (5,)}, "do not cover"),
        ({"tags": ("NN",)}, "1 tags for 9 tokens"),
        ({"partial": PartialLabels()}, "both clusters and partial"),
    ],
)
def test_broken_invariants_are_named(change, message):
    with pytest.raises(InputError, match=f'document "story".*{message}'):
        replace(story(), **change)


def test_an_excerpt_keeps_the_labels_inside_it():
    excerpt = story().excerpt(Span(3, 9))
    assert (excerpt.tokens[0], excerpt.sentence_ends, excerpt.cluster_spans) == ("boat", (2, 6), (((2, 3),), ((4, 5),)))


def test_unlabelled_copies_keep_no_links():
    hidden = story().unlabelled(keep_mentions=True)
    assert hidden.mentions == story().mentions and hidden.knows_all_mentions
    assert (relations(hidden) == 1).sum() == len(hidden.mentions)


def test_closure_spreads_links_and_non_links():
    known = relations(four_mentions(links=((A, B), (B, C)), non_links=((C, D),)))
    assert known.tolist() == [[1, 1, 1, 0], [1, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 1]]


def test_without_closure_only_the_answers_are_known():
    known = relations(four_mentions(links=((A, B), (B, C)), closure=False))
    assert (known[0, 1], known[0, 2]) == (1, -1)


def test_a_first_mention_parts_its_entity_from_everything_before():
    known = relations(four_mentions(links=((C, D),), first_mentions=(C,)))
    assert known[3].tolist() == [0, 0, 1, 1] and known[0, 1] == -1


@pytest.mark.parametrize("sentence", [1, 7, 90, 1000])
@pytest.mark.parametrize("overlap", [0, 10])
def test_windows_cover_every_token_and_keep_their_size(sentence, overlap):
    document = Document("d", ("a",) * 1000, (*range(sentence, 1000, sentence), 1000))
    windows = cut(document, 100, overlap)
    assert {token for window in windows for token in range(*window)} == set(range(1000))
    assert max(end - start for start, end in windows) <= 100 and len(windows) <= 25
