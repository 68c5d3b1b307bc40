"""Noun phrases from a dependency parse, and a detector that learns from them."""

from dataclasses import replace

import pytest
import torch

from corefnet.corpus.formats import read_documents
from corefnet.corpus.phrases import noun_phrases
from corefnet.model.base import Scheme
from corefnet.model.embedders.words import WordEmbedder
from corefnet.model.ranking import RankingModel, RankingSettings

BOAT = (
    "Ann/PROPN/3/nmod:poss 's/PART/1/case boat/NOUN/7/nsubj is/AUX/7/cop not/PART/7/advmod a/DET/7/det "
    "wreck/NOUN/0/root ./PUNCT/7/punct"
)
OFFICE = (
    "Tom/PROPN/4/nsubj and/CCONJ/3/cc Eve/PROPN/1/conj work/VERB/0/root in/ADP/8/case the/DET/8/det "
    "Boston/PROPN/8/compound office/NOUN/4/obl"
)


def parsed(tmp_path, *sentences):
    def rows(sentence):
        for number, word in enumerate(sentence.split(), start=1):
            form, tag, head, relation = word.split("/")
            yield f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"

    (tmp_path / "a.conllu").write_text("".join("".join(rows(each)) + "\n" for each in sentences))
    return read_documents(tmp_path / "a.conllu")[0]


def test_phrases_take_in_possessive_marks_and_leave_out_the_clause(tmp_path):
    document = parsed(tmp_path, BOAT, OFFICE)
    found = ", ".join(" ".join(document.words(span)) for span in sorted(noun_phrases(document)))
    assert found == "Ann 's, Ann 's boat, a wreck, Tom, Tom and Eve, Eve, the Boston office, Boston"


def test_a_document_with_an_unparsed_sentence_says_nothing_about_phrases(tmp_path):
    assert noun_phrases(parsed(tmp_path, BOAT, "Boats/NOUN/_/_ sink/VERB/_/_")) is None


def test_a_cycle_in_the_parse_gives_no_phrase(tmp_path):
    assert noun_phrases(parsed(tmp_path, "boat/NOUN/2/nmod house/NOUN/1/nmod")) == set()


@pytest.mark.parametrize("has_parse", [True, False])
def test_the_detector_learns_the_phrases_of_a_parsed_document(tmp_path, has_parse):
    torch.manual_seed(0)
    document = parsed(tmp_path, BOAT, OFFICE).with_clusters([[(0, 3), (5, 7)]])
    phrases, words = noun_phrases(document), sorted({token.lower() for token in document.tokens})
    embedder = WordEmbedder.from_vectors(words, torch.randn(len(words), 16), [document])
    model = RankingModel(RankingSettings(32, 0, 8, dropout=0, phrases=True), embedder, [Scheme()])
    example = model.prepare(document if has_parse else replace(document, source=None))
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(60):
        optimiser.zero_grad()
        model.loss(example).backward()
        optimiser.step()
    (found,) = model.detect([model.encode(example)], [None])
    spans = found.all_spans[(found.phrase_logits > 0) & found.exists]
    assert (set(map(tuple, spans.tolist())) == phrases) == has_parse
