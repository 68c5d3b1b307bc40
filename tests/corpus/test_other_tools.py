"""Files from other annotation tools and other systems."""

import json
import unicodedata
from pathlib import Path

import pytest

from corefnet import InputError
from corefnet.annotation.project import Project
from corefnet.corpus import named, read_documents, tokenise, write_documents
from corefnet.corpus.pronouns import read_cases
from tests.helpers import ROOT

FILES = ROOT / "tests/files"
NADIA, LENA = ["Nadia", "her", "She"], [["Lena Ortiz", "She"], ["Norvik", "it"]]


def texts(path):
    return [[mention.text for mention in cluster] for cluster in read_documents(path)[0].clusters]


@pytest.mark.parametrize(
    ("name", "clusters"),
    [
        ("wl_coref_output.jsonlines", [NADIA, ["her boat", "it"]]),
        ("subwords.jsonlines", [NADIA, ["her catamaran", "it"]]),
        ("inner_ids.conll", [NADIA, ["her old boat", "it"]]),
        ("words_second.conll", [NADIA, ["her old boat", "it"]]),
        ("relations", LENA),
        ("line_break/a.ann", [["The old\nferry", "It"]]),
    ],
)
def test_awkward_files(name, clusters):
    assert texts(FILES / name) == clusters


def test_masked_words_can_be_scored_and_not_trained_on(cli):
    masked = FILES / "masked.conllu"
    assert json.loads(cli("score", masked, masked, "--json").out)["conll_f1"] == 100
    with pytest.raises(InputError, match="no documents"):
        read_documents(masked)


def test_types_name_entities_only_by_an_option_that_a_warning_names(cli):
    assert "--entity-types" in cli("convert", FILES / "entity_as_type", "a.jsonl").err
    cli("convert", FILES / "entity_as_type", "a.jsonl", "--entity-types")
    assert texts("a.jsonl") == LENA


def test_a_partly_annotated_brat_file_does_not_say_who_has_no_antecedent(cli):
    cli("annotate", "project", "--texts", FILES / "relations", "--import-only")
    labels = Project("project").labels("a").partial
    assert len(labels.links) == 2 and not labels.first_mentions


@pytest.mark.parametrize("format", ["brat", "webanno"])
def test_litbank_comes_back_whole(reference, tmp_path, format):
    documents = named.litbank(root=reference / "corpora").dev
    write_documents(documents, tmp_path, format)
    found = {each.id: (each.tokens, each.sentence_ends, each.cluster_spans) for each in read_documents(tmp_path)}
    assert found == {each.id: (each.tokens, each.sentence_ends, each.cluster_spans) for each in documents}


@pytest.mark.parametrize("name", ["a.ann", "a.tsv"])
def test_raw_text_comes_back_whole(tmp_path, name):
    document = tokenise("🎉 The a|b_c\\ old\nferry -> left.\n\nIt sank.")
    ranges = [(document.text.index(words), document.text.index(words) + len(words)) for words in ("old\nferry", "It")]
    write_documents(
        [document.with_clusters([[document.span_of_characters(*each) for each in ranges]])], tmp_path / name
    )
    assert texts(tmp_path / name) == [["old\nferry", "It"]] and read_documents(tmp_path / name)[0].text == document.text


def test_webanno_relations_and_parts_of_tokens(tmp_path):
    rows = [
        "#FORMAT=WebAnno TSV 3.2", "#T_SP=custom.Referent|kind", "#T_RL=custom.Coref|type|BT_custom.Referent", "", "",
        "#Text=Lena Ortiz's firm grew. She left",
        "1-1\t0-4\tLena\tperson[1]|org[2]\tana|bridge\t1-6[0_1]|1-6[0_2]\t",
        "1-2\t5-12\tOrtiz's\torg[2]\t_\t_\t", "1-2.1\t5-10\tOrtiz\tperson[1]\t_\t_\t",
        "1-3\t13-17\tfirm\torg[2]\t_\t_\t",
        "1-4\t18-22\tgrew\t_\t_\t_\t", "1-5\t22-23\t.\t_\t_\t_\t",
        "1-6\t24-27\tShe\tperson\t_\t_\t", "1-7\t28-32\tleft\t_\t_\t_\t",
    ]  # fmt: skip
    (tmp_path / "a.tsv").write_text("\n".join(rows))
    assert texts(tmp_path / "a.tsv") == [["Lena Ortiz", "She"], ["Lena Ortiz's firm"]]


def test_i2b2(tmp_path):
    files = {
        "docs/clinical-1.txt": "The patient has Asthma .\n\nShe is well .\n",
        "concepts/clinical-1.txt.con": 'c="the patient" 1:0 1:1||t="person"\nc="asthma" 1:3 1:3||t="problem"\n',
        "chains/clinical-1.txt.chains": 'c="the patient" 1:0 1:1||c="she" 3:0 3:0||t="coref person"\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    assert texts(tmp_path) == texts(tmp_path / "docs") == [["The patient", "She"], ["Asthma"]]
    (tmp_path / "chains/clinical-1.txt.chains").write_text('c="she" 3:9 3:9||t="coref person"')
    with pytest.raises(InputError, match=r"chains, line 1: the concept lies outside"):
        read_documents(tmp_path)


def test_label_studio(tmp_path):
    text, regions = (
        "Lena Ortiz chairs Norvik. She joined it.",
        {"a": (0, 10), "b": (18, 24), "c": (26, 29), "d": (37, 39)},
    )
    result = [
        {"id": id, "to_name": "body", "type": "labels", "value": {"start": a, "end": b, "text": text[a:b]}}
        for id, (a, b) in regions.items()
    ]
    links = (("c", "a", []), ("d", "b", ["Coreference"]), ("a", "b", ["President_of"]))
    result += [{"type": "relation", "from_id": one, "to_id": other, "labels": labels} for one, other, labels in links]
    task = {"id": 3, "data": {"body": text}, "annotations": [{"result": result}, {"result": [], "was_cancelled": True}]}
    (tmp_path / "a.json").write_text(json.dumps([task], indent=1))
    assert texts(tmp_path / "a.json") == LENA
    result[0]["value"]["end"] = float("inf")
    (tmp_path / "a.json").write_text(json.dumps([task]))
    with pytest.raises(InputError, match="no Label Studio task"):
        read_documents(tmp_path / "a.json")


def test_webanno_whose_accents_were_decomposed_is_refused(tmp_path):
    write_documents([tokenise("Zoë ran.").with_clusters([[(0, 1)]])], path := tmp_path / "a.tsv")
    path.write_text(unicodedata.normalize("NFD", path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(InputError, match="accents were rewritten"):
        read_documents(path)


@pytest.mark.parametrize("content", ['<?xml version="1.0"?><xmi/>', "T1\tPerson 0 4\tMara", 'c="a" 1:0 1:0||t="x"'])
def test_a_known_kind_is_never_prose(cli, content):
    Path("a.txt").write_text(content)
    assert "no plain text" in cli("annotate", "project", "--texts", "a.txt", "--import-only").err


def test_craft_gap_and_winobias(reference):
    craft = named.craft(reference / "corpora")
    assert [len(each) for each in (craft.train, craft.dev, craft.test)] == [39, 7, 17]
    assert sum(len(each.mentions) for each in craft.dev) == pytest.approx(9351, rel=0.01)
    assert len(read_cases(reference / "corpora/gap/gap-validation.tsv")) == 454
    case = read_cases(next((reference / "corpora/winobias").rglob("anti_stereotyped_type1*")))[0]
    assert [case.document.mention(span).text for span in (case.candidates[0][0], case.pronoun)] == [
        "The developer",
        "she",
    ]
