import json
from dataclasses import replace

import pytest

from corefnet import InputError, PartialLabels, Span
from corefnet.corpus import read_documents, tokenise, write_documents
from tests.helpers import story

SENTENCES = [["Old", "Tom", "left", "."], ["He", "ran", "."]]
WORDS = [word for sentence in SENTENCES for word in sentence]
INCLUSIVE = [[[4, 4], [0, 1]]]
DIALECTS = {
    "e2e-coref": {"doc_key": "d", "sentences": SENTENCES, "clusters": INCLUSIVE, "speakers": [["-"] * 4, ["-"] * 3]},
    "fastcoref tokens": {"doc_key": "d", "tokens": WORDS, "sentences": [["ignored"]], "clusters": INCLUSIVE},
    "fastcoref text": {"doc_key": "d", "text": "Old Tom left. He ran.", "clusters": [[[0, 7], [14, 16], None]]},
    "data frame": {"doc_key": "d", "sentences": SENTENCES, "clusters": [[[4.0, 4.0], [0.0, 1.0]]]},
    "maverick": {"tokens": WORDS, "clusters_token_offsets": INCLUSIVE, "clusters_char_offsets": None},
    "preco": {
        "id": "d",
        "sentences": [SENTENCES[0], [" "], SENTENCES[1]],
        "mention_clusters": [[[0, 0, 2], [2, 0, 1]]],
    },
    "wl-coref": {
        "document_id": "d",
        "part_id": 0,
        "cased_words": WORDS,
        "sent_id": [0] * 4 + [1] * 3,
        "clusters": [[[0, 2], [4, 5]]],
    },
    "resolve": {
        "id": "d",
        "text": "Old Tom left. He ran.",
        "clusters": [[{"start_char": 0, "end_char": 7}, {"start_char": 14, "end_char": 16}]],
    },
}


def read(tmp_path, record, **options):
    (tmp_path / "d.jsonl").write_text(record if isinstance(record, str) else json.dumps(record, ensure_ascii=False))
    return read_documents(tmp_path / "d.jsonl", **options)[0]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_document(tmp_path, dialect):
    document = read(tmp_path, DIALECTS[dialect])
    assert (document.id, list(document.tokens), document.sentence_ends) == ("d", WORDS, (4, 7))
    assert document.cluster_spans == (((0, 2), (4, 5)),) and document.speakers is None


def test_indented_arrays_read_like_lines(tmp_path):
    assert read(tmp_path, json.dumps([DIALECTS["e2e-coref"]], indent=2)) == read(tmp_path, DIALECTS["e2e-coref"])


def test_a_mention_inside_a_word_splits_it(tmp_path):
    document = read(tmp_path, {"text": "antiTom he", "clusters": [[[4, 7], [8, 10]]]})
    assert [mention.text for mention in document.clusters[0]] == ["Tom", "he"]


def test_predicted_clusters_are_read_only_as_a_response(tmp_path):
    record = DIALECTS["e2e-coref"] | {"predicted_clusters": [[[2, 2]]]}
    assert read(tmp_path, record).mentions == ((0, 2), (4, 5))
    assert read(tmp_path, record, predictions=True).mentions == ((2, 3),)


def test_an_empty_list_is_no_annotation_unless_vouched_for(tmp_path):
    assert not read(tmp_path, {"sentences": SENTENCES, "clusters": []}).is_annotated
    assert read(tmp_path, {"sentences": SENTENCES, "clusters": [], "annotated": True}).cluster_spans == ()


def test_unicode_line_separators_stay_inside_their_line(tmp_path):
    assert read(tmp_path, {"sentences": [["a\u2028b", "c\x85"]]}).tokens == ("a\u2028b", "c\x85")


def test_partial_labels_and_raw_text_survive(tmp_path):
    a, b = Span(0, 1), Span(2, 4)
    labels = PartialLabels((a, b), (Span(1, 2),), (Span(0, 5),), non_links=((a, b),), first_mentions=(a,))
    documents = [replace(story().unlabelled(), partial=labels), tokenise("Hi  there.\r\n", "raw")]
    write_documents(documents, tmp_path / "out.jsonl")
    assert read_documents(tmp_path / "out.jsonl") == documents


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ('{"sentences": [["a"]]}\n{"sentences": ', "line 2: this is not valid JSON"),
        ({"title": "x"}, 'no "sentences"'),
        ({"sentences": ["a b"]}, "where a list belongs"),
        ({"sentences": [[1]]}, "not a string"),
        ({"sentences": [["a"]], "clusters": [[[0, 5]]]}, "outside its 1 tokens"),
        ({"sentences": [["a", "b"]], "clusters": [[[1, 0]]]}, "ends before it starts"),
        ({"sentences": [["a"]], "clusters": [[0, 0]]}, "2 whole numbers"),
        ({"sentences": [["a", "b", "c"]], "speakers": [["x", "y"]]}, "2 speakers for 3 tokens"),
        ({"text": "a", "clusters": [[[0, 9]]]}, "outside the text"),
        ('{"a": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_records_are_explained(tmp_path, record, message):
    with pytest.raises(InputError, match=f"d.jsonl, .*{message}"):
        read(tmp_path, record)
