"""Tables, and runs that are long, partly bad or cut short."""

import csv
import json
import os
import pickle
import select
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet
import pytest
from starlette.testclient import TestClient

from corefnet import Resolver
from corefnet.annotation.project import Project
from corefnet.files import read_text
from corefnet.inference import batches, service
from corefnet.model.saving import save_model
from tests.helpers import ROOT

FILES = ROOT / "tests/files"


@pytest.fixture(scope="module")
def fast():
    return Resolver.load("en-fast")


@pytest.fixture
def resolve(cli, fast, monkeypatch):
    monkeypatch.setattr(Resolver, "load", lambda *arguments: fast)
    return lambda *arguments: cli("resolve", *arguments)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_table_needs_its_column_and_keeps_its_other_fields(resolve):
    assert "ticket, opened, body" in resolve(FILES / "tickets.csv").err
    assert 'Did you mean "body"' in resolve(FILES / "tickets.csv", "--column", "bdy").err
    rows = lines(resolve(FILES / "tickets.csv", "--column", "body", "--id-column", "ticket", "--format", "json").out)
    assert list(rows[0]) == ["ticket", "opened", "id", "text", "resolved_text", "clusters"]
    assert [(row["id"], bool(row["clusters"])) for row in rows] == [("101", True), ("102", False), ("103", True)]


def test_records_come_back_as_they_came(resolve):
    rows = lines(resolve(FILES / "records.jsonl", "--format", "json").out)
    assert [(row["id"], row["source"]) for row in rows] == [(7, "web"), (8, "web"), (9, "mail")]
    assert rows[1]["clusters"] == [] and rows[0]["clusters"]


def test_a_rota_is_plain_text(resolve):
    assert lines(resolve(FILES / "rota.txt", "--format", "json").out)[0]["text"] == (FILES / "rota.txt").read_text()


def test_tables_in_and_out(resolve):
    pyarrow.parquet.write_table(
        pyarrow.table({"n": pyarrow.array([-5, -5], pyarrow.int8()), "body": ["=1+1", None]}), "in.parquet"
    )
    for name in ("out.parquet", "out.csv"):
        assert resolve("in.parquet", "--column", "body", "--id-column", "n", "--output", name).status == 0
    table = pyarrow.parquet.read_table("out.parquet")
    assert table.schema.field("n").type == pyarrow.int8() and table["body"].to_pylist() == ["=1+1", None]
    with open("out.csv", newline="") as file:
        assert list(csv.reader(file)) == [
            ["n", "body", "resolved_text", "clusters"],
            ["-5", "'=1+1", "'=1+1", "[]"],
            ["-5", "", "", "[]"],
        ]


def test_bad_rows_and_files_are_named_and_the_rest_is_done(resolve):
    Path("a.csv").write_bytes(b"id;body\r\n1;Tom ran.\r\n2;caf\xe9\r\n3;a;b\r\n4;Ann sat.\r\n")
    outcome = resolve("a.csv", "missing.csv", "--column", "body", "--format", "json")
    assert outcome.status == 1 and [row["id"] for row in lines(outcome.out)] == ["1", "4"]
    assert all(place in outcome.err for place in ("a.csv, line 3", "a.csv, line 4", "missing.csv"))
    assert "café" in resolve("a.csv", "--column", "body", "--encoding", "cp1252").out


def test_a_folder_goes_to_a_folder_and_names_what_it_skipped(resolve):
    for name in ("a.md", "a.rst", "deep/b.mdx", "c.png", "d.docx", "e.csv"):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text("Tom ran. He fell.")
    outcome = resolve("in", "--output", "out/")
    assert outcome.status == 0 and all(name in outcome.err for name in ("c.png", "d.docx", "e.csv"))
    assert sorted(str(each) for each in Path("out").rglob("*.*")) == ["out/a.json", "out/a.rst.json", "out/deep/b.json"]


def test_output_keeps_a_mode_and_goes_through_a_link_and_a_pipe(resolve):
    Path("real.json").touch(0o600)
    Path("link.json").symlink_to("real.json")
    resolve(FILES / "rota.txt", "--output", "link.json")
    assert Path("link.json").is_symlink() and Path("real.json").stat().st_mode & 0o777 == 0o600
    os.mkfifo("pipe.json")
    with ThreadPoolExecutor() as threads:
        read = threads.submit(Path("pipe.json").read_text)
        resolve(FILES / "rota.txt", "--output", "pipe.json")
        assert read.result() == Path("real.json").read_text() != ""


@pytest.mark.parametrize("name", ["out.json", "out.csv.gz", "out.html", "out.parquet"])
def test_an_interrupted_run_keeps_its_part_and_goes_on(resolve, monkeypatch, name):
    Path("in.csv").write_text("body\n" + "".join(f"Tom {number} ran. He fell.\n" for number in range(12)))
    arguments, real, calls = ("in.csv", "--column", "body", "--output"), batches.resolve_batch, []

    def interrupted(resolver, batch, gold_mentions):
        calls.extend(batch)
        if 6 < len(calls) < 10:
            raise KeyboardInterrupt
        return real(resolver, batch, gold_mentions)

    resolve(*arguments, f"whole/{name}")
    monkeypatch.setattr(batches, "_BATCH_TEXTS", 3)
    monkeypatch.setattr(batches, "resolve_batch", interrupted)
    assert resolve(*arguments, name).status == 130
    assert "other inputs or options" in resolve(*arguments, name, "--resume", "--across-sentences").err
    assert resolve(*arguments, name, "--resume").status == 0 and len(calls) == 15
    read = pyarrow.parquet.read_table if name.endswith("parquet") else lambda path: read_text(Path(path))
    assert read(name) == read(f"whole/{name}") and sorted(each.name for each in Path().glob("out*")) == [name]


def test_standard_input_is_answered_as_it_comes_by_several_processes():
    command = [
        sys.executable,
        "-m",
        "corefnet",
        "resolve",
        "-",
        "--model",
        "en-fast",
        "--format",
        "json",
        "--jobs",
        "2",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for number in range(2):
            print(json.dumps({"id": number, "text": "Tom ran. He fell."}), file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], 120)[0]
            assert json.loads(process.stdout.readline())["id"] == number
    assert process.returncode == 0


def test_annotate_takes_the_same_tables(cli):
    Path("a.tsv").write_text("n\tbody\n7\tTom ran.\n7\tAnn sat.\n")
    assert (
        cli("annotate", "project", "--texts", "a.tsv", "--column", "body", "--id-column", "n", "--import-only").status
        == 0
    )
    assert list(Project("project").texts) == ["7", "7 (2)"]


def test_a_model_of_another_language_uses_its_tokeniser_and_does_not_rewrite(cli):
    resolver = Resolver.load("en-fast")
    resolver.model.language = "fr"
    save_model(resolver.model, "french")
    Path("a.txt").write_text("Tom a l'idée. He ran.")
    outcome = cli("resolve", "a.txt", "--model", "french", "--format", "resolved")
    assert outcome.out == "Tom a l'idée. He ran.\n" and "English only" in outcome.err
    assert "l'" in pickle.loads(pickle.dumps(resolver)).resolve("Tom a l'idée.").tokens


def test_the_service(fast, monkeypatch):
    sizes, real, release = [], fast.resolve, threading.Event()

    def slow(texts):
        sizes.append(len(texts))
        release.wait(10)
        return real(texts)

    with TestClient(service.make_service(fast), base_url="http://127.0.0.1") as client:
        found = client.post("/resolve", json={"texts": ["Tom ran. He fell.", None]}).json()["documents"]
        assert found == [each.to_json() for each in fast.resolve(["Tom ran. He fell.", ""])]
        assert (
            client.get("/health").json()["status"] == "ok" and "/resolve" in client.get("/openapi.json").json()["paths"]
        )
        for body in (b"{", b"\xff", b'{"texts": "a"}', b'{"texts": [1]}', b'{"text": ["a"]}'):
            assert (
                client.post("/resolve", content=body, headers={"content-type": "application/json"}).status_code == 422
            )
        assert client.post("/resolve", json={"texts": ["a" * service.MAX_BODY_BYTES]}).status_code == 413
        monkeypatch.setattr(fast, "resolve", slow)
        with ThreadPoolExecutor(6) as threads:
            replies = [threads.submit(client.post, "/resolve", json={"texts": [f"Text {n}."]}) for n in range(6)]
            threading.Timer(1, release.set).start()
        assert [each.result().json()["documents"][0]["text"] for each in replies] == [f"Text {n}." for n in range(6)]
        assert max(sizes) > 1


def test_a_json_array_is_named_as_one(cli):
    Path("a.json").write_text(json.dumps([{"body": "Tom ran."}], indent=1))
    assert "JSON array" in cli("resolve", "a.json", "--column", "body", "--model", "en-fast").err
