import pytest
import udapi

from corefnet import InputError
from corefnet.corpus import read_documents, write_documents
from tests.helpers import SAMPLE


def row(number, form, misc="_", head="_", tag="_"):
    return f"{number}\t{form}\t_\tX\t{tag}\t_\t{head}\tdep\t_\t{misc}\n"


HEADER = "# newdoc id = one\n# global.Entity = eid-etype-head-other\n"
TEXT = (
    HEADER
    + "# sent_id = 1\n# speaker = Ada\n"
    + row(1, "Old", "Entity=(e1-person-2", 2, "JJ")
    + row(2, "Tom", "SpaceAfter=No|Entity=e1)", 0, "NNP")
    + row("3-4", "won't")
    + row(3, "wo", head=2)
    + row(4, "n't", head=2)
    + row("4.1", "_", "Entity=(e1-person-1)")
    + "\n# sent_id = 2\n"
    + row(1, "He", "Bridge=e9<e1|Entity=(e1--1)", 0)
    + "\n# newdoc id = two\n# sent_id = 3\n"
    + row(1, "salt", "Entity=(e5[1/2]--1)", 0)
    + row(2, "not", head=1)
    + row(3, "pepper", "Entity=(e5[2/2]--1)", 1)
    + "\n"
)


def read(tmp_path, text):
    (tmp_path / "in.conllu").write_text(text)
    return read_documents(tmp_path / "in.conllu")


def test_words_speakers_zeros_and_discontinuous_mentions(tmp_path, caplog):
    one, two = read(tmp_path, TEXT)
    assert (one.tokens, one.sentence_ends) == (("Old", "Tom", "wo", "n't", "He"), (4, 5))
    assert (one.tags[:3], one.speakers[3:]) == (("JJ", "NNP", "X"), ("Ada", ""))
    assert (one.cluster_spans, two.cluster_spans) == ((((0, 2), (4, 5)),), (((0, 3),),))
    assert "1 mention(s) left out" in caplog.text and "1 discontinuous mention(s)" in caplog.text


def test_the_id_field_is_found_by_name(tmp_path):
    text = (
        "# global.Entity = entity-GRP\n"
        + row(1, "a", "Entity=(person-1)")
        + row(2, "b", "Entity=(person-2")
        + row(3, "c", "Entity=person-2)")
    )
    assert read(tmp_path, text)[0].cluster_spans == (((0, 1),), ((1, 3),))


def test_a_plain_treebank_is_not_annotated(tmp_path):
    assert not read(tmp_path, row(1, "Hi"))[0].is_annotated


def test_an_unbalanced_bracket_names_its_line(tmp_path):
    with pytest.raises(InputError, match=r'in.conllu, line 3: mention "\(e1" is never closed'):
        read(tmp_path, HEADER + row(1, "a", "Entity=(e1--1"))


def test_predictions_change_only_the_entities(tmp_path, caplog):
    write_documents([document.with_clusters([[(0, 2)]]) for document in read(tmp_path, TEXT)], tmp_path / "out.conllu")
    written = (tmp_path / "out.conllu").read_text()

    def without_misc(text):
        return [line.split("\t")[:9] for line in text.splitlines() if "global.Entity" not in line]

    assert without_misc(written) == without_misc(TEXT)
    assert "Entity=(e1--2\n" in written and "Entity=e1)|SpaceAfter=No" in written and "Entity=(e2--1\n" in written
    assert "Bridge" not in written and "1 Bridge or SplitAnte" in caplog.text
    assert "1 document(s) written without the input's entity types" in caplog.text


def test_an_unannotated_document_stays_so_after_an_annotated_one(tmp_path):
    documents = [SAMPLE.dev[0], SAMPLE.dev[1].unlabelled(), SAMPLE.dev[2].with_clusters([])]
    write_documents(documents, tmp_path / "out.conllu")
    assert read_documents(tmp_path / "out.conllu") == documents


def udapi_clusters(path):
    entities = udapi.Document(str(path)).coref_entities
    return sorted(
        sorted(tuple(word.form for word in mention.words) for mention in entity.mentions) for entity in entities
    )


def own_clusters(documents):
    return sorted(sorted(map(document.words, cluster)) for document in documents for cluster in document.cluster_spans)


def test_the_official_scorers_reader_finds_the_same_entities(tmp_path):
    write_documents(SAMPLE.train, tmp_path / "out.conllu")
    assert udapi_clusters(tmp_path / "out.conllu") == own_clusters(SAMPLE.train)


def test_the_official_scorers_reader_accepts_rewritten_gum(reference, tmp_path):
    documents = read_documents(reference / "corpora/gum/dep")
    write_documents(documents, tmp_path / "out.conllu")
    assert len(udapi_clusters(tmp_path / "out.conllu")) == len(own_clusters(documents))
    assert read_documents(tmp_path / "out.conllu") == documents
