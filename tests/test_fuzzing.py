"""Damaged input gives a result or a clear error, and never hangs. FUZZ_EXAMPLES=20000 makes it a long, random run."""

import copy
import gzip
import json
import os
import shutil
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corefnet import CorefnetError, Document, InputError, ModelError, Resolver, files
from corefnet.corpus import brat, jsonl, read_documents, tokenise
from corefnet.corpus.defects import Defects
from corefnet.corpus.formats import CORPUS_FORMATS, render
from corefnet.document import MAX_NESTING
from corefnet.model import saving
from corefnet.runs.vectors import read_vectors
from tests.helpers import ROOT, story

STORED = ROOT / "tests/stored/1"
fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 120)),
    derandomize="FUZZ_EXAMPLES" not in os.environ,
    deadline=20_000,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
PIECES = [
    *b'( ) | - _ # [ ] { } , : " 0 9 = . ; * T1 R1 null 1e999 -1 99999999999999999999 Entity= [1/2] 1-2 1.1'.split()
]
PIECES += [
    b"",
    b" ",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    "²\ufeff\u2028".encode(),
    "²".encode(),
    b"9" * 5000,
    b"\\ud800",
]
edits = st.lists(
    st.tuples(st.integers(0, 2**20), st.integers(0, 12), st.sampled_from(PIECES) | st.binary(max_size=3)),
    min_size=1,
    max_size=4,
)
values = st.recursive(
    st.sampled_from([None, True, 0, 1, -1, 3, 8192, 10**12, 0.5, float("nan"), "", "a", "\ud800", "words", "ranking"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["kind", "links", "a"]), inner),
    max_leaves=6,
)
REMOVED = object()
changes = st.lists(
    st.tuples(st.lists(st.integers(0, 99), min_size=1, max_size=4), values | st.just(REMOVED)), min_size=1, max_size=2
)


def edited(data, edits):
    for position, length, piece in edits:
        position %= len(data) + 1
        data = data[:position] + piece + data[position + length :]
    return data


def changed(tree, changes):
    """Each change walks down by its numbers, and replaces or removes what it finds."""
    tree = copy.deepcopy(tree)
    for steps, value in changes:
        node, parent, key = tree, None, None
        for step in steps:
            if isinstance(node, list | dict) and node:
                parent, key = node, list(node if isinstance(node, dict) else range(len(node)))[step % len(node)]
                node = node[key]
        if parent is not None and value is REMOVED:
            del parent[key]
        elif parent is not None:
            parent[key] = value
    return tree


def reads_or_explains(read, path):
    try:
        documents = read(path)
    except InputError as error:
        assert path.stem in str(error)
    else:
        for format in CORPUS_FORMATS:
            assert "".join(render(documents, format))
        assert all(isinstance(document.resolved_text, str) for document in documents)


@fuzz
@pytest.mark.parametrize("format", CORPUS_FORMATS)
@given(edits=edits, packed=st.sampled_from(["plain", "plain", "gzip", "damaged gzip"]))
def test_corpus_files(tmp_path, format, edits, packed):
    data = "".join(render([story()], format)).encode()
    data = {
        "plain": edited(data, edits),
        "gzip": gzip.compress(edited(data, edits), mtime=0),
        "damaged gzip": edited(gzip.compress(data, mtime=0), edits),
    }[packed]
    (path := tmp_path / f"fuzzed.{format}").write_bytes(data)
    reads_or_explains(read_documents, path)


RECORDS = [
    jsonl.to_record(story()),
    jsonl.to_record(tokenise("Ann left. She ran."))
    | {"partial": {"mentions": [[0, 0], [3, 3]], "links": [[[0, 0], [3, 3]]]}},
    {"text": "Ann left. She ran.", "clusters": [[[0, 3], {"start_char": 10, "end_char": 13}]]},
    {"id": "a", "sentences": [["Ann"], [" "], ["She"]], "mention_clusters": [[[0, 0, 1], [2, 0, 1]]]},
    {"document_id": "a", "part_id": 1, "cased_words": ["Ann", "she"], "sent_id": [0, 1], "speaker": ["a", "b"],
     "pos": ["N", "P"], "clusters": [[[0, 1], [1, 2]]]},
]  # fmt: skip


@fuzz
@pytest.mark.parametrize("record", RECORDS)
@given(changes=changes)
def test_json_of_the_wrong_shape(tmp_path, record, changes):
    (path := tmp_path / "fuzzed.jsonl").write_text(json.dumps(changed(record, changes)))
    reads_or_explains(read_documents, path)


@fuzz
@given(edits=edits)
def test_brat(tmp_path, edits):
    (tmp_path / "fuzzed.txt").write_text("Ann left. She ran.")
    lines = b"T1\tP 0 3\tAnn\nT2\tP 10 13\tShe\nT3\tP 4 8;14 17\nE1\tGo:T3\nR1\tCoref Arg1:T2 Arg2:T1\n*\tSame T1 E1\n"
    (path := tmp_path / "fuzzed.ann").write_bytes(edited(lines, edits))
    reads_or_explains(lambda path: [brat.read(path, Defects())], path)


@fuzz
@given(text=st.text(st.characters() | st.sampled_from(" .\n\r\"'-\ud800"), max_size=60))
def test_raw_text(text):
    document = tokenise(text)
    assert document.text == text and document.tokens == tuple(text[start:end] for start, end in document.offsets)


@fuzz
@pytest.mark.parametrize("data", [b"a 1 2\nb 3 4\n", b"2 2\na 1 2\nb 3 4\n", b"2 2\na " + bytes(8) + b"b " + bytes(8)])
@given(edits=edits)
def test_word_vectors(tmp_path, data, edits):
    (path := tmp_path / "fuzzed.txt").write_bytes(edited(data, edits))
    try:
        found = read_vectors(path, None)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert len(found.words) == len(found.table) and found.table.isfinite().all()


def loads_or_explains(path):
    try:
        saving.read_description(path)
        resolver = Resolver.load(path, "cpu")
    except CorefnetError as error:
        assert path.name in str(error)
    else:
        assert resolver.resolve(story(), gold_mentions=True).tokens == story().tokens


@fuzz
@pytest.mark.parametrize("model", ["matrix/model", "project/model"])
@given(changes=changes, edits=st.just([]) | st.just([]) | edits)
def test_model_folders(tmp_path, model, changes, edits):
    folder = shutil.copytree(STORED / model, tmp_path / "fuzzed", dirs_exist_ok=True)
    description, weights = folder / saving.DESCRIPTION, folder / saving.WEIGHTS
    if edits:
        weights.write_bytes(edited(weights.read_bytes(), edits))
    else:
        description.write_text(json.dumps(changed(json.loads(description.read_text()), changes)))
    loads_or_explains(folder)


@fuzz
@given(edits=edits, repacked=st.booleans())
def test_checkpoints(tmp_path, edits, repacked):
    source, path = STORED / "matrix/last.ckpt", tmp_path / "fuzzed.ckpt"
    path.write_bytes(edited(source.read_bytes(), edits))
    if repacked:  # With right checksums, so that the damage reaches the unpickler.
        with zipfile.ZipFile(source) as whole, zipfile.ZipFile(path, "w") as damaged:
            for name in whole.namelist():
                damaged.writestr(name, edited(whole.read(name), edits if name.endswith(".pkl") else []))
    loads_or_explains(path)


def test_a_checkpoint_that_unpacks_to_more_than_its_size_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "packed.ckpt", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("archive/data.pkl", bytes(10**7))
    with pytest.raises(ModelError, match="damaged"):
        saving.load_model(tmp_path / "packed.ckpt")


def nested(depth):
    return json.dumps({"sentences": [["a"] * 200], "clusters": [[[start, 150] for start in range(depth)]]})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "#begin document\n" + "a " * 60_000, "line 2: it has more than 100,000 characters"),
        ("a.conllu", "# newdoc id = a\n1\t" + "a" * 100_001, "line 2: it has more than 100,000 characters"),
        ("a.jsonl", '{"text": "a", "id": ' + "[" * 51 + "]" * 51 + "}", "more than 50 levels"),
        ("a.jsonl", '{"text": ' + "[" * 10**6, "nested too deeply"),
        ("a.jsonl", nested(MAX_NESTING + 1), "more than 100 mentions overlap at token 100"),
    ],
    ids=range(5),
)
def test_limits_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_documents(tmp_path / name)


def test_the_deepest_nesting_allowed_is_read(tmp_path):
    (tmp_path / "a.jsonl").write_text(nested(MAX_NESTING))
    assert len(read_documents(tmp_path / "a.jsonl")[0].mentions) == MAX_NESTING


def test_too_many_mentions_and_too_much_unpacked_text(tmp_path, monkeypatch):
    monkeypatch.setattr("corefnet.document.document.MAX_MENTIONS", 2)
    with pytest.raises(InputError, match="more than 2 mentions"):
        Document.from_sentences("a", [["a"] * 3], [[(0, 1), (1, 2), (2, 3)]])
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10**5)
    (tmp_path / "a.conll.gz").write_bytes(gzip.compress(b"\n" * 10**7))
    with pytest.raises(InputError, match="more than 100,000 bytes"):
        read_documents(tmp_path / "a.conll.gz")
