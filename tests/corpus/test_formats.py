import gzip
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corefnet import CorefnetError, Document, InputError
from corefnet.corpus import read_documents, write_documents
from corefnet.corpus.defects import Reading
from corefnet.corpus.formats import CORPUS_FORMATS, parse, render
from tests.helpers import SAMPLE, story

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=120)
AWKWARD = ["#", "_", "-", "(1)", "1)", "|", '"', "#begin", "é", "😀", "Entity=(e1)", "a b", "12"]
WORDS = st.sampled_from(AWKWARD) | st.text("abcXYZ.,'", min_size=1, max_size=5)


@st.composite
def documents(draw, name):
    sentences = [["start"], *draw(st.lists(st.lists(WORDS, min_size=1, max_size=6), max_size=4))]
    size = sum(map(len, sentences))
    clusters = {}
    for start, width, number in draw(
        st.lists(st.tuples(st.integers(0, size - 1), st.integers(1, 4), st.integers(0, 3)), max_size=10)
    ):
        end, cluster = min(start + width, size), clusters.setdefault(number, [])
        crosses = any(a < start < b < end or start < a < end < b for a, b in cluster)
        if not crosses and all((start, end) not in other for other in clusters.values()):
            cluster.append((start, end))
    speakers = draw(
        st.none() | st.lists(st.sampled_from(["Ann", "Bo Li"]), min_size=len(sentences), max_size=len(sentences))
    )
    tags = draw(st.none() | st.lists(st.sampled_from(["NN", "-LRB-", "#"]), min_size=size, max_size=size).map(tuple))
    return replace(Document.from_sentences(name, sentences, clusters.values(), speakers), tags=tags)


def through(originals, format):
    return list(parse("".join(render(originals, format)), "file", Reading()))


@pytest.mark.parametrize("format", CORPUS_FORMATS)
@SEEDED
@given(originals=st.tuples(documents("a/b (1)"), documents("c_2")), second=st.sampled_from(CORPUS_FORMATS))
def test_round_trips(format, originals, second):
    once = through(originals, format)
    assert once == list(originals)
    assert through(once, second) == once


@pytest.mark.parametrize("format", CORPUS_FORMATS)
@SEEDED
@given(
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 12), st.text('()|[]{}"\t\n #-_019e=.,:/', max_size=4)), max_size=4
    )
)
def test_damaged_files_give_documents_or_a_clear_error(format, edits):
    text = "".join(render([story()], format))
    for place, length, insert in edits:
        at = int(place * len(text))
        text = text[:at] + insert + text[at + length :]
    try:
        found = list(parse(text, "file", Reading()))
    except CorefnetError as error:
        assert str(error).startswith("file")
    else:
        assert all(isinstance(part, str) for part in render(found, format))


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "spaces": lambda text: text.replace("\t", "   ").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "trailing tabs": lambda text: text.replace("\n", "\t\n").encode(),
    "blank lines": lambda text: ("\n\n" + text.replace("\n\n", "\n\n\n") + "\n\n").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("format", CORPUS_FORMATS)
@pytest.mark.parametrize("variant", SAVED_AS)
@pytest.mark.parametrize("name", ["DATA.{}", "no_ending"])
def test_files_as_people_save_them(tmp_path, format, variant, name):
    (tmp_path / name.format(format.upper())).write_bytes(SAVED_AS[variant]("".join(render(SAMPLE.dev, format))))
    assert read_documents(tmp_path) == SAMPLE.dev


def test_folders_globs_and_gzip(tmp_path, caplog):
    write_documents(SAMPLE.dev[:1], tmp_path / "a" / "x.v4_gold_conll")
    write_documents(SAMPLE.dev[:1], tmp_path / "a" / "x.v4_auto_conll")
    write_documents(SAMPLE.dev[1:2], tmp_path / "a" / "deep" / "y.jsonl.gz")
    (tmp_path / "a" / "README.md").write_text("About")
    (tmp_path / "a" / ".hidden").write_text("x")
    assert sorted(document.id for document in read_documents(tmp_path)) == sorted(each.id for each in SAMPLE.dev[:2])
    assert "1 file(s) in a folder skipped" in caplog.text and "1 *_auto_conll" in caplog.text
    assert read_documents(f"{tmp_path}/**/*.gz") == SAMPLE.dev[1:2]


def test_a_repeated_id_names_both_files(tmp_path):
    for name in ("a.conll", "b.jsonl"):
        write_documents([story()], tmp_path / name)
    with pytest.raises(InputError, match=r'b.jsonl: the document id "story" was already used in .*a.conll'):
        read_documents(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"Just some prose.", "not CoNLL-2012"),
        (b"\x89PNG\0\0", "binary"),
        ("a\ncafé".encode("cp1252"), "line 2: byte 0xe9"),
        (gzip.compress(b"x" * 1000, mtime=0)[:-12], "gzip data is damaged"),
    ],
)
def test_unreadable_files_are_explained(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_documents(tmp_path / "file")


def test_texts_may_share_a_name_and_look_a_little_like_rows(tmp_path):
    for year in ("2023", "2024"):
        (tmp_path / year).mkdir()
        (tmp_path / year / "report.txt").write_text("1 Mara sold her old boat 2 years ago today.")
    assert [each.id for each in read_documents(tmp_path, plain_text="accept")] == [
        "report",
        str(tmp_path / "2024/report.txt"),
    ]


def test_half_a_character_is_explained(tmp_path):
    with pytest.raises(InputError, match="half of a character"):
        write_documents([Document.from_sentences("d", [["\ud83d"]], [])], tmp_path / "out.conll")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text("old")
    with pytest.raises(AttributeError):
        write_documents([story(), None], path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
