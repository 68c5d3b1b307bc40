import json
from dataclasses import replace

import pytest

from corefnet import Document
from corefnet.annotation import learning
from corefnet.annotation.project import Project
from corefnet.corpus import brat, read_documents, write_documents
from corefnet.corpus.defects import Defect, Defects
from corefnet.document.closure import DIFFERENT, SAME, UNKNOWN, linked_clusters, relations
from corefnet.errors import InputError
from tests.annotation.helpers import BOAT, HER, HIM, IT, MARA, SHE, TOM, tale
from tests.helpers import QUICK, SAMPLE, story

TEXT = "😀 Mara sold her boat.\nShe misses it."
ANN = """T1\tPerson {0}\tMara
T2\tPerson {1}\ther
T3\tThing {2}\ther boat
T4\tPerson {3}\tShe
T5\tThing {4}\tit
T6\tSale {5}\tsold
E1\tSale:T6 Seller:T1
*\tCoreference T1 T2 T4
R1\tCoref Arg1:T5 Arg2:T3
R2\tOwns Arg1:T1 Arg2:T3
A1\tGender T1 Female
#1\tAnnotatorNotes T1\tthe owner
"""


def write_brat(folder, saved=TEXT, counted=lambda text: text):
    def offsets(words):
        start = len(counted(TEXT[: TEXT.index(words)]))
        return f"{start} {start + len(words)}"

    (folder / "note.txt").write_bytes(saved.encode())
    (folder / "note.ann").write_text(ANN.format(*map(offsets, ("Mara", "her", "her boat", "She", "it", "sold"))))
    return folder / "note.ann"


def texts_of(document):
    return [[" ".join(document.words(span)) for span in cluster] for cluster in linked_clusters(document)]


@pytest.mark.parametrize(
    "saving",
    [
        {},
        {"saved": TEXT.replace("\n", "\r\n")},
        {"saved": TEXT.replace("\n", "\r\n"), "counted": lambda text: text.replace("\n", "\r\n")},
        {"saved": "\ufeff" + TEXT, "counted": lambda text: "\ufeff" + text},
        {"counted": lambda text: text.replace("😀", "..")},
    ],
)
def test_brat_chains_are_read_however_the_offsets_were_counted(tmp_path, saving):
    defects = Defects()
    document = brat.read(write_brat(tmp_path, **saving), defects)
    assert texts_of(document) == [["Mara", "her", "She"], ["her boat", "it"]] and not document.is_annotated
    assert defects.counts == {Defect.OTHER_RELATION: 1} and relations(document)[2, 0] == UNKNOWN


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T9\tPerson 3 7\tTom", "offsets"),
        ("*\tCoref T1 T9", 'defines "T9"'),
        ("what?", "no brat"),
        ("T1\tA 2 6\tMara", "twice"),
    ],
)
def test_a_bad_brat_line_is_named(tmp_path, line, message):
    path = write_brat(tmp_path)
    path.write_text(path.read_text() + line)
    with pytest.raises(InputError, match=f"line 13: .*{message}"):
        brat.read(path, Defects())


def test_an_unreadable_file_is_named_and_the_rest_are_imported_once(cli, tmp_path):
    texts = tmp_path / "texts"
    for folder in ("a", "b"):
        (texts / folder).mkdir(parents=True)
        (texts / folder / "same.txt").write_text(f"Text {folder}.")
    write_brat(texts)
    write_documents([story()], texts / "story.conll")
    (texts / "latin.txt").write_bytes("café".encode("latin-1"))
    (texts / "empty.txt").write_text("\n")
    first, again = (cli("annotate", "texts/project", "--texts", "texts", "missing", "--import-only") for _ in range(2))
    assert first.status == 1 and all(name in first.err for name in ("latin.txt", "empty.txt", "missing"))
    assert "Added 4 text(s). 0 were" in first.err and "Added 0 text(s). 4 were" in again.err
    assert "3 could not" in again.err
    with Project(texts / "project") as project:
        assert sorted(project.texts) == ["note", "same", "story", "texts/b/same.txt"]
        assert [each.id for each in project.labelled()] == ["note", "story"]


def test_no_project_is_made_of_nothing_or_in_someone_elses_folder(cli, tmp_path):
    (tmp_path / "note.txt").write_text("Mara left.")
    assert "no project was made" in cli("annotate", "project", "--texts", "missing").err
    assert "no annotation project" in cli("annotate", "project").err and not (tmp_path / "project").exists()
    assert "something other than a project" in cli("annotate", ".", "--texts", "note.txt").err


@pytest.mark.parametrize(
    ("labels", "mentions", "has_labels", "complete"),
    [("keep", 5, True, True), ("open", 5, True, False), ("mentions", 5, False, False), ("ignore", 0, False, False)],
)
def test_a_corpus_files_labels_are_taken_as_asked(cli, tmp_path, labels, mentions, has_labels, complete):
    write_documents([story()], tmp_path / "story.jsonl")
    assert cli("annotate", "project", "--texts", "story.jsonl", "--labels", labels, "--import-only").status == 0
    document = Project(tmp_path / "project").knowledge("story").document
    assert (len(document.mentions), document.has_labels, document.is_annotated) == (mentions, has_labels, complete)


@pytest.fixture
def answered(table):
    page = table([tale(), story(), tale("untouched")])
    page.do("link", mention=SHE, antecedent=MARA)
    page.do("link", mention=HIM, antecedent=TOM)
    page.do("link", mention=TOM, antecedent=None)
    page.do("mention", mention=IT, valid=False)
    return page


@pytest.mark.parametrize("name", ["all.conll", "all.conllu", "all.jsonl"])
def test_export_completes_every_document_and_answers_win(answered, cli, name):
    outcome = cli("export", "project", name)
    assert "Wrote 3 document(s)" in outcome.out and "completed 1 of them, and decided the entity of 8 of" in outcome.out
    exported, finished, _ = read_documents(name)
    entity = {span: cluster for cluster in exported.cluster_spans for span in cluster}
    assert entity[SHE] == entity[MARA] and entity[TOM][0] == TOM and HIM in entity[TOM] and IT not in entity
    assert finished.cluster_spans == story().cluster_spans


def test_answers_alone_read_back_as_partial_labels(answered, cli):
    assert cli("export", "project", "answers.jsonl", "--answers-only").status == 0
    exported, _, untouched = read_documents("answers.jsonl")
    assert exported == answered.labels() and not untouched.is_annotated and not untouched.partial
    assert set(relations(exported).flat) == {SAME, DIFFERENT} and HER not in exported.mentions
    assert answered.project.labels("tale").relation(HER, BOAT) == UNKNOWN
    assert "only jsonlines" in cli("export", "project", "answers.conll", "--answers-only").err
    assert "needs this path" in cli("export", "project", "project/model/model.json").err
    assert cli("export", "project", "done.jsonl", "--completed-only").status == 0
    assert [each.id for each in read_documents("done.jsonl")] == ["story"]


def test_a_corpus_file_comes_out_with_its_other_columns(cli, tmp_path):
    rows = "#begin document (d); part 000\nd\t0\t0\tMara\tNNP\t(TOP*\t-\t-\t-\t-\t(PERSON)\t(0)\n\n#end document\n"
    (tmp_path / "in.conll").write_text(rows)
    cli("annotate", "project", "--texts", "in.conll", "--import-only")
    assert cli("export", "project", "out.conll").status == 0 and "(PERSON)" in (tmp_path / "out.conll").read_text()


def test_a_long_text_is_annotated_in_parts_and_exported_whole(table, cli):
    filler = [["the", "rain", "fell", "."]] * 1100
    book = Document.from_sentences("book", [["Mara", "left", "."], *filler, ["Mara", "saw", "Mara", "."]])
    labelled = replace(book, id="gold", cluster_spans=[[(3, 5), (4399, 4401)], [(0, 1)], [(4403, 4404)]])
    page = table([book, labelled])
    start = page.project.places["book (part 2)"].window.start
    page.do("complete", document="book (part 1)", clusters=[[(0, 1)]])
    page.do("complete", document="book (part 2)", clusters=[[(at - start, at - start + 1)] for at in (4403, 4405)])
    cli("export", "project", "out.jsonl")
    whole, gold = read_documents("out.jsonl")
    assert whole.cluster_spans == (((0, 1), (4403, 4404)), ((4405, 4406),)) and gold == labelled


def test_train_and_resolve_read_a_project(answered, cli, tmp_path):
    answered.add(SAMPLE.train[:5])
    answered.do("set_aside", document="story", test=True)
    outcome = cli(
        "train", "data=files", "data.train=project", "init_from=project", "epochs=1", "output_dir=run", *QUICK
    )
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert outcome.status == 0 and "1 of 6 labelled documents" in outcome.err and metrics["test"]
    (tmp_path / "note.txt").write_text("Mara sold her boat.")
    assert json.loads(cli("resolve", "note.txt", "--model", "project", "--format", "json").out)["id"] == "note"


def test_a_text_is_known_by_any_path_and_its_file_is_never_exported_over(cli, tmp_path):
    for name in "ab":
        (tmp_path / "notes" / name).mkdir(parents=True)
        (tmp_path / "notes" / name / "note.txt").write_text(f"Patient {name} slept.")
    write_documents([story()], tmp_path / "gold.jsonl")
    gold = (tmp_path / "gold.jsonl").read_bytes()
    assert "Added 3" in cli("annotate", "project", "--texts", "notes", "gold.jsonl", "--import-only").err
    assert "Added 0" in cli("annotate", "project", "--texts", tmp_path / "notes", "--import-only").err
    assert "left alone" in cli("export", "project", tmp_path / "gold.jsonl", "--answers-only").err
    assert (tmp_path / "gold.jsonl").read_bytes() == gold
    assert "no model yet" in cli("resolve", "gold.jsonl", "--model", "project").err


def test_a_named_singleton_is_exported_even_if_the_scheme_drops_them(table, cli, tmp_path):
    page = table([tale()])
    page.do("mention", mention=(1, 2), valid=True)
    for other in (MARA, HER, BOAT, SHE, IT, TOM, HIM):
        page.do("pair", mention=(1, 2), other=other, same=False)
    learning.start_from(page.project, None, None, singletons=False)
    assert cli("export", "project", "out.jsonl").status == 0
    assert (1, 2) in read_documents(tmp_path / "out.jsonl")[0].mentions


def test_an_empty_brat_file_can_be_taken_as_complete(cli, tmp_path):
    (tmp_path / "a.txt").write_text("It rained.")
    (tmp_path / "a.ann").touch()
    assert cli("annotate", "project", "--texts", "a.ann", "--labels", "complete", "--import-only").status == 0
    assert Project(tmp_path / "project").knowledge("a").document.cluster_spans == ()
