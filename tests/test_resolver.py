"""The released models, as a user meets them."""

import doctest
import json
import re
from itertools import count, islice

import pytest
import spacy

from corefnet import Document, InputError, Resolver, Span
from corefnet.document.joining import Entities
from corefnet.document.windows import WHOLE_TOKENS, overlapping
from corefnet.inference import prediction
from corefnet.locations import CHECKPOINTS, released_names
from corefnet.metrics import score_documents
from corefnet.model.saving import read_description
from tests.helpers import ROOT, SAMPLE, story

CASES = [json.loads(line) for line in (ROOT / "tests/raw_texts.jsonl").read_text(encoding="utf-8").splitlines()]
# Sparse, since a window has only so many candidates, and repeated phrases would crowd out a lone name.
FILLER = "It was raining, and still too dark to go out or to see very far. "


@pytest.fixture(scope="module")
def en():
    return Resolver.load()


@pytest.fixture(scope="module")
def fast():
    return Resolver.load("en-fast")


def texts(document):
    return [[mention.text for mention in cluster] for cluster in document.clusters]


def test_the_readmes_first_example():
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(example, {}, "README", None, 0))
    assert result.attempted >= 3 and not result.failed


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
@pytest.mark.parametrize("model", ["en", "fast"])
def test_awkward_texts(request, model, case):
    resolver, text = request.getfixturevalue(model), case["text"]
    document = resolver.resolve(text)
    mentions = [mention for cluster in document.clusters for mention in cluster]
    assert document.text == text and len({mention.span for mention in mentions}) == len(mentions)
    assert all(text[each.start_char : each.end_char] == each.text == each.text.strip() != "" for each in mentions)
    assert all(0 <= mention.confidence <= 1 for mention in mentions)
    assert resolver.resolve(["Tom left. He ran.", text])[1].clusters == document.clusters
    assert len(document.clusters) == case.get("clusters", len(document.clusters))
    if model == "en":
        if case["case"] == "quotes, dashes and brackets":
            request.applymarker(pytest.mark.xfail(strict=True, reason="It takes the dates for part of the name"))
        assert "same" not in case or any(set(case["same"]) <= set(cluster) for cluster in texts(document))
        assert document.resolved_text == case.get("resolved_text", document.resolved_text)


def test_the_literary_scheme_keeps_singletons_and_leaves_things_out():
    document = Resolver.load("en", scheme="litbank").resolve("Mara sold her watch to a stranger. She misses it.")
    assert texts(document) == [["Mara", "her", "She"], ["a stranger"]]


def test_released_models_are_small_and_have_cards():
    assert sum(path.stat().st_size for path in CHECKPOINTS.rglob("*")) < 90_000_000
    assert all((CHECKPOINTS / name / "README.md").is_file() for name in released_names())


@pytest.mark.parametrize(
    ("name", "scheme"),
    [("en", "ontonotes"), ("en-large", "ontonotes"), ("en-literary", "litbank"), ("en-biomedical", "craft")],
)
def test_a_released_model_has_its_scheme_and_pins_its_encoder(name, scheme):
    description = read_description(name)
    assert description["format_version"] > 1 and description["default_scheme"] == scheme
    assert re.fullmatch("[0-9a-f]{40}", description["embedder"]["revision"])


def test_en_fast_takes_no_verb_for_an_antecedent(fast):
    document = fast.resolve("Mara sold her boat. She misses it.")
    assert texts(document)[0] == ["Mara", "her", "She"] and texts(document)[1:] in ([], [["her boat", "it"]])


@pytest.mark.xfail(strict=True, reason='It leaves "it" unlinked, as its card says')
def test_en_fast_gets_the_readmes_example_right(fast):
    document = fast.resolve("Mara sold her boat. She misses it.")
    assert texts(document) == [["Mara", "her", "She"], ["her boat", "it"]]


def test_a_stream_is_lazy_and_in_order(fast):
    endless = (f"Item {number}." for number in count())
    assert [document.text for document in islice(fast.stream(endless), 3)] == ["Item 0.", "Item 1.", "Item 2."]


def test_speakers_decide_who_i_is(en):
    sentences = [sentence.split() for sentence in ("I lost my keys .", "I found my wallet .")]
    assert len(en.resolve_tokens(sentences, speakers=["Ana", "Ana"]).clusters) == 1
    assert len(en.resolve_tokens(sentences, speakers=["Ana", "Ben"]).clusters) == 2


def test_given_mentions_are_grouped(en):
    sentences = [story().words(span) for span in story().sentences]
    assert en.resolve_tokens(sentences, mentions=story().mentions).cluster_spans == story().cluster_spans


def test_any_pair_has_a_score(en):
    document = en.resolve("Mara sold her boat. She misses it.")
    mara, _, she = document.clusters[0]
    assert en.score_pair(document, mara, she) == en.score_pair(document, she, mara) > 0.8
    assert en.score_pair(document, mara, (5, 9)) < 0.2
    with pytest.raises(InputError, match="hold no token"):
        en.score_pair(document, mara, (4, 5))


@pytest.mark.parametrize("given", [b"bytes", None, [["a", "b"]]])
def test_other_types_are_explained(fast, given):
    with pytest.raises(InputError, match="resolve_tokens"):
        fast.resolve(given)


@pytest.mark.parametrize(
    "text", ["x" * 2_000_000, "he saw her " * 3000, "\0\ud800\x1b"], ids=["one word", "no sentence end", "controls"]
)
def test_extreme_texts_get_a_result(fast, text):
    assert fast.resolve(text).text == text


def test_a_name_on_the_first_and_last_pages_is_one_cluster(fast):
    book = f"Orla Quill opened the door. {FILLER * 600}Orla Quill came home. She slept."
    document = fast.resolve(book)
    assert len(document.tokens) > 2 * WHOLE_TOKENS and ["Orla Quill", "Orla Quill", "She"] in texts(document)
    first, last = book.index("Orla Quill"), book.rindex("Orla Quill")
    assert fast.score_pair(document, (first, first + 10), (last, last + 10)) > 0.5


@pytest.mark.xfail(strict=True, reason="Repeated phrases use up the window's candidates")
def test_a_lone_name_is_found_among_dense_mentions(fast):
    dense = "Rain fell on the hills. Wind came from the north. "
    document = fast.resolve(f"Orla Quill opened the door. {dense * 800}At last Orla Quill came home. She slept.")
    assert ["Orla Quill", "Orla Quill", "She"] in texts(document)


def test_windows_keep_every_given_mention_and_follow_chains(monkeypatch):
    monkeypatch.setattr(prediction, "windows_of", lambda document, source: overlapping(document, 36, 16, True))
    model = Resolver.load("en-fast", scheme="litbank").model
    long_mention = Document.from_sentences("long", [["word"] * 90], [[(5, 70)], [(80, 81)]])
    documents = [Document(each.id, each.tokens, each.sentence_ends, each.cluster_spans) for each in SAMPLE.test]
    response = [prediction.predict(model, document, "gold") for document in (*documents, long_mention)]
    assert [document.mentions for document in response] == [
        document.mentions for document in (*documents, long_mention)
    ]
    assert score_documents(documents, response[:-1])["muc"]["recall"] > 70


def test_a_capital_at_a_sentence_start_makes_no_name():
    words = "Men like men . Rose met Rose by a rose . Zia saw My Father".split()
    entities = Entities(Document.from_sentences("d", [words]))
    assert [entities.name(Span(*span)) for span in ((0, 1), (4, 5), (11, 12), (13, 15))] == [None, "rose", "zia", None]


def test_one_slip_does_not_merge_two_characters():
    entities = Entities(Document.from_sentences("d", ["Ann Eve she Ann Ann Eve Eve".split()]))
    spans = [Span(start, start + 1) for start in range(7)]
    for cluster in ([0], [1, 2], [2, 3, 4, 5], [6]):
        members = tuple(spans[index] for index in cluster)
        entities.add(members, [span for span in members if span not in entities.entity_of])
    assert [[span.start for span in cluster] for cluster in entities.clusters()] == [[0, 3, 4, 5], [1, 2, 6]]


@pytest.mark.parametrize("sentences", [False, True])
def test_the_spacy_component(sentences):
    nlp = spacy.blank("en")
    if sentences:
        nlp.add_pipe("sentencizer")
    nlp.add_pipe("corefnet", config={"model": "en-fast"})
    doc = nlp("Peter went   to work.\n\nHis car was new.")
    group = doc.spans["coref_clusters_1"]
    assert [span.text for span in group] == ["Peter", "His"] and len(group.attrs["confidences"]) == 2
    assert not nlp("").spans
    literary = nlp.replace_pipe("corefnet", "corefnet", config={"model": "en-fast", "scheme": "litbank"})
    assert literary.resolver.model.schemes[literary.resolver.model.default_scheme].name == "litbank"
