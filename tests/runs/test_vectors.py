import gzip
import struct

import pytest
import torch
from gensim import downloader

from corefnet import DownloadError, InputError
from corefnet.runs.vectors import download_vectors, read_vectors, train_vectors
from tests.helpers import SAMPLE

WORDS, ROWS = ["the", "café", "a\u00a0b"], [[0.5, -1.0], [2.0, 0.25], [1.0, 3.0]]
GLOVE = "".join(f"{word} {row[0]} {row[1]}\n" for word, row in zip(WORDS, ROWS, strict=True))
BINARY = b"3 2\n" + b"".join(
    word.encode() + b" " + struct.pack("<2f", *row) + b"\n" for word, row in zip(WORDS, ROWS, strict=True)
)
FILES = {
    "glove": GLOVE.encode(),
    "word2vec text": f"3 2\n{GLOVE}".encode(),
    "word2vec binary": BINARY,
    "bom and crlf": f"3 2\n{GLOVE}".replace("\n", " \r\n").encode("utf-8-sig"),
    "utf-16": GLOVE.encode("utf-16"),
    "tabs and blank lines": ("\n" + GLOVE.replace(" ", "\t") + "\n\n").encode(),
    "a repeated word": (GLOVE + "the 9 9").encode(),
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_every_kind_of_file_gives_the_same_vectors(tmp_path, kind, pack):
    (tmp_path / "vectors").write_bytes(pack(FILES[kind]))
    words, table = read_vectors(tmp_path / "vectors")
    assert (words, table.tolist()) == (WORDS, ROWS)
    assert read_vectors(tmp_path / "vectors", limit=2).words == WORDS[:2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 3\n", "line 2"),
        (b"a 1 2\nb 3 4 5\n", "line 2"),
        (b"a 1 2\nb nan 1\n", "line 2"),
        (b"5 2\na 1 2\n", "cut short"),
        (b"", "empty"),
        (BINARY[:-6], "cannot be read as word vectors"),
        (b"\x80\x04\x95 pickle", "cannot be read as word vectors"),
    ],
)
def test_bad_files_are_explained(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / "vectors")


def test_the_glove_cut(reference):
    words, table = read_vectors(reference / "vectors/glove.6B.50d.subset.txt.gz")
    assert table.shape == (31573, 50) and words[0] == "the"


def test_corpus_vectors_depend_only_on_the_seed():
    first, second, third = (train_vectors(SAMPLE.train, 8, 2, seed).table for seed in (1, 1, 2))
    assert torch.equal(first, second) and not torch.equal(first, third)


def test_glove_is_fetched_once_and_never_imported(tmp_path, monkeypatch):
    calls = []

    def load(name, return_path=False):
        calls.append(return_path)
        path = tmp_path / name / f"{name}.gz"
        path.parent.mkdir()
        path.write_bytes(gzip.compress(FILES["word2vec text"]))
        return str(path)

    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
    monkeypatch.setattr(downloader, "load", load)
    assert download_vectors("glove") == download_vectors("glove") and calls == [True]


def test_a_failed_fetch_names_the_alternatives(monkeypatch):
    def load(name, return_path=False):
        raise ValueError("unable to read local cache")

    monkeypatch.setattr(downloader, "load", load)
    with pytest.raises(DownloadError, match="embeddings=file"):
        download_vectors("glove")
