import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corefnet import DownloadError
from corefnet.corpus import named, read_documents, write_documents
from tests.helpers import SAMPLE

COUNTS = {
    "litbank": [(80, 169456, 6755, 23218, 6344), (10, 20438, 927, 3053, 776), (10, 20638, 880, 2832, 807)],
    "ontogum": [(177, 177410, 10224, 23314, 5311), (30, 28119, 1575, 3817, 857), (30, 28397, 1464, 3581, 858)],
}


@pytest.mark.parametrize("name", COUNTS)
def test_the_published_counts(reference, name):
    corpus = getattr(named, name)(root=reference / "corpora")
    fields = ("tokens", "sentence_ends", "mentions", "cluster_spans")
    splits = (corpus.train, corpus.dev, corpus.test)
    assert [
        (len(split), *(sum(len(getattr(each, field)) for each in split) for field in fields)) for split in splits
    ] == COUNTS[name]


@pytest.mark.parametrize("name", COUNTS)
def test_the_checksums_are_those_of_the_public_files(reference, name):
    for path, digest in named.checksums(name).items():
        assert hashlib.sha256((reference / "corpora" / path).read_bytes()).hexdigest() == digest


@pytest.mark.parametrize(
    ("columns", "treebank"), [("coref/gum/conll", "dep"), ("coref/ontogum/conll", "coref/ontogum/conllu")]
)
def test_gums_dialects_agree(reference, columns, treebank):
    for document in read_documents(reference / "corpora/gum" / columns):
        (twin,) = read_documents(reference / "corpora/gum" / treebank / f"{document.id}.conllu")
        assert (len(document.tokens), document.mentions) == (len(twin.tokens), twin.mentions)


def test_the_sample_has_forty_distinct_documents():
    documents = SAMPLE.train + SAMPLE.dev + SAMPLE.test
    assert len({document.tokens for document in documents}) == len({document.id for document in documents}) == 40
    assert all(len(cluster) > 1 for document in documents for cluster in document.cluster_spans)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server with a three-document LitBank under the pinned commits' paths."""
    served = tmp_path / "served"
    monkeypatch.setenv("COREFNET_MIRROR", str(served))
    places = {}
    for split, document in zip(named.SPLITS, SAMPLE.train, strict=False):
        listing, text = f"litbank/data/litbank_tenfold_splits/0/{split}.ids", f"litbank/coref/conll/{document.id}.conll"
        places |= {path: served / named.source_url(path) for path in (listing, text)}
        write_documents([document], places[text])
        places[listing].parent.mkdir(parents=True, exist_ok=True)
        places[listing].write_text(f"{document.id}.tsv\n")
    digests = {path: hashlib.sha256(place.read_bytes()).hexdigest() for path, place in places.items()}
    monkeypatch.setattr(named, "checksums", lambda name: digests)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("COREFNET_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("COREFNET_DATA", str(tmp_path / "data"))
    yield list(places.values())
    server.shutdown()
    server.server_close()


def test_missing_files_are_downloaded_once(mirror):
    assert named.litbank().dev == [SAMPLE.train[1]]
    for place in mirror:
        place.unlink()
    assert named.litbank().test == [SAMPLE.train[2]]


def test_the_download_command_repairs_a_changed_file(mirror, cli, tmp_path):
    assert cli("download", "litbank").out.strip() == str(tmp_path / "data/litbank")
    listing = next((tmp_path / "data").rglob("dev.ids"))
    listing.write_text("changed")
    assert cli("download", "litbank").status == 0 and SAMPLE.train[1].id in listing.read_text()


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda path: path.write_text("cut"), "checksum"), (lambda path: path.unlink(), "could not fetch")],
)
def test_a_failed_download_leaves_nothing_half_written(mirror, tmp_path, damage, message):
    damage(mirror[1])
    with pytest.raises(DownloadError, match=message):
        named.download("litbank")
    assert [path.name for path in (tmp_path / "data").rglob("*") if path.is_file()] == ["train.ids"]
