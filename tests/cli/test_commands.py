import io
import json
import subprocess
import sys

import pytest

from corefnet.corpus import read_documents, write_documents
from tests.helpers import SAMPLE, story

TEXT = "Peter drove to town.\r\nHis car was new."


@pytest.fixture(autouse=True)
def files(tmp_path):
    write_documents([story()], tmp_path / "story.conll")
    (tmp_path / "peter.txt").write_bytes(TEXT.encode("utf-8-sig"))


def test_stats(cli):
    assert json.loads(cli("stats", "story.conll", "--json").out) == {
        "documents": 1, "sentences": 2, "tokens": 9, "mentions": 5, "clusters": 2, "singletons": 0
    }  # fmt: skip


def test_convert_and_score_across_formats(cli, tmp_path):
    assert cli("convert", "story.conll", "new/story.CONLLU.gz").out == ""
    scores = json.loads(cli("score", "story.conll", "new/story.CONLLU.gz", "--json").out)
    assert list(scores) == ["muc", "b_cubed", "ceaf_m", "ceaf_e", "blanc", "lea", "mentions", "conll_f1"]
    assert scores["conll_f1"] == 100 and scores["lea"] == {"recall": 100, "precision": 100, "f1": 100}


def test_a_nameless_document_scores_against_its_own_copy(cli, tmp_path):
    (tmp_path / "GUM_x.conll").write_text("# begin document \n0\tA\t(1)\n1\tB\t(1)\n# end document\n")
    cli("convert", "GUM_x.conll", "predicted.conll")
    assert json.loads(cli("score", "GUM_x.conll", "predicted.conll", "--json").out)["conll_f1"] == 100


def test_resolve_json_leaves_the_text_untouched(cli):
    record = json.loads(cli("resolve", "peter.txt", "--model", "en-fast", "--format", "json").out)
    assert (record["id"], record["text"], record["resolved_text"]) == ("peter", TEXT, TEXT.replace("His", "Peter's"))
    assert [(each["text"], each["start_char"], each["end_char"]) for each in record["clusters"][0]] == [
        ("Peter", 0, 5),
        ("His", 22, 25),
    ]


def test_resolve_reads_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16"))))
    assert "[Peter]1 drove to town.\n[His]1 car" in cli("resolve", "-", "--model", "en-fast").out


@pytest.mark.parametrize("name", ["out.conll", "out.conllu", "out.jsonl", "out.json"])
def test_resolved_files_read_back_in_input_order(cli, tmp_path, name):
    assert cli("resolve", "story.conll", "peter.txt", "--model", "en-fast", "--output", name).status == 0
    first, second = read_documents(tmp_path / name)
    assert (first.id, [mention.text for mention in second.clusters[0]]) == ("story", ["Peter", "His"])


def test_raw_reads_json_as_text(cli, tmp_path):
    (tmp_path / "log.txt").write_text('{"note": "Peter left."}')
    assert cli("resolve", "log.txt", "--model", "en-fast").status == 1
    assert (
        cli("resolve", "log.txt", "--model", "en-fast", "--raw", "--format", "resolved").out
        == '{"note": "Peter left."}\n'
    )


def test_a_downloaded_model_is_a_whole_folder(cli, tmp_path):
    write_documents(SAMPLE.test, tmp_path / "test.jsonl")
    assert cli("download", "en-fast", "copy").status == 0
    assert cli("evaluate", "test.jsonl", "--model", "copy") == cli("evaluate", "test.jsonl", "--model", "en-fast")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("stat story.conll", "choose from"),
        ("stats story.conll --jsno", "--skip-broken"),
        ("stats missing.conll", "missing.conll: no such file"),
        ("stats peter.txt", "not CoNLL-2012"),
        ("convert story.conll out.docx", ".conll, .conllu or .jsonl"),
        ("convert story.conll story.conll/out.jsonl", "story.conll"),
        ("resolve peter.txt --format pdf", "html"),
        ("resolve peter.txt --output peter.txt", "one of the inputs"),
        ("resolve . --output story.conll", "one of the inputs"),
        ("download en-fast .", "left alone"),
        ("resolve peter.txt --model nothing", "no such model"),
        ("resolve peter.txt --model en-fast --gold-mentions", "raw text"),
        ("resolve peter.txt --model en-fast --device abacus", "not available"),
        ("resolve peter.txt --model en-fast --scheme other", "ontonotes, litbank"),
        ("download litbnak", "litbank, ontogum, craft"),
        ("download en", "DIR"),
    ],
)
def test_mistakes_get_a_message_and_no_output(cli, arguments, message):
    outcome = cli(*arguments.split())
    assert outcome.status != 0 and outcome.out == "" and outcome.err.startswith("error: ") and message in outcome.err


def imported_by(code, folder):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_corpus_commands_import_no_torch(tmp_path):
    code = "from corefnet.cli.main import main; f = 'story.conll'; main(['stats', f]); main(['score', f, f])"
    modules = imported_by(code, tmp_path)
    assert "scipy" in modules and "torch" not in modules


def test_en_fast_imports_no_training_library_and_no_transformer(tmp_path):
    modules = imported_by("from corefnet import Resolver; Resolver.load('en-fast').resolve('Hi.')", tmp_path)
    assert "torch" in modules and not modules & {"pytorch_lightning", "hydra", "gensim", "wandb", "transformers"}
