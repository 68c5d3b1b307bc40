import pytest

from corefnet import Document, InputError
from corefnet.corpus import read_documents, write_documents

ONTONOTES = """#begin document (bc/show/00/talk_01); part 000
bc/show/00/talk_01   0   0   Ada    NNP  (TOP(S(NP*)  -     -   -  Host  (PERSON)  (ARG0*)  (4)
bc/show/00/talk_01   0   1   lost   VBD  (VP*         lose  01  -  Host  *         (V*)     -
bc/show/00/talk_01   0   2   her    PRP$ (NP*         -     -   -  Host  *         (ARG1*   (9|(4)
bc/show/00/talk_01   0   3   hat    NN   *)))         -     -   -  Host  *         *)       9)

bc/show/00/talk_01   0   0   It     PRP  (TOP*)       -     -   -  Guest *         (9)

#end document
#begin document (bc/show/00/talk_01); part 002
bc/show/00/talk_01   2   0   Bye    UH   (TOP*)       -     -   -  -     *         -

#end document
"""


def read(tmp_path, text, **options):
    path = tmp_path / "notes.conll"
    path.write_text(text)
    return read_documents(path, **options)


def rows(*cells):
    body = "".join(f"d\t0\t{index}\tw{index}\t{cell}\n" for index, cell in enumerate(cells))
    return f"#begin document (note_14); part 000\n{body}#end document\n"


def test_ontonotes_columns_and_parts(tmp_path):
    first, second = read(tmp_path, ONTONOTES)
    assert (first.id, second.id) == ("bc/show/00/talk_01", "bc/show/00/talk_01_2")
    assert first.cluster_spans == (((0, 1), (2, 3)), ((2, 4), (4, 5)))
    assert (first.sentence_ends, first.tags[2], first.speakers[3:]) == ((4, 5), "PRP$", ("Host", "Guest"))
    assert (second.speakers, second.cluster_spans) == (None, ())


def test_litbank_rows_end_in_a_tab_and_have_no_tags(tmp_path):
    blanks = "\t_" * 8
    lines = [
        f"b\t0\t{index}\t{word}{blanks}\t{cell}"
        for index, (word, cell) in enumerate([('"', ""), ("_", "(3)"), ("(1)", "")])
    ]
    (document,) = read(tmp_path, "#begin document (b); part 0\n" + "\n".join(lines) + "\n#end document")
    assert (document.tokens, document.cluster_spans) == (('"', "_", "(1)"), (((1, 2),),))
    assert document.tags is None and document.speakers is None


def test_gum_labels_nameless_headers_and_empty_tokens(tmp_path, caplog):
    label = "person-5-O'Neil_2%28x%29"
    body = f"0\t#1\t({label}(time-4\n1\t\t_\n2\tc\ttime-4){label})(place-6)\n3\td\t(time-4)\n"
    text = f"# begin document \n{body}# end document\n"
    (document,) = read(tmp_path, text)
    assert (document.id, document.tokens) == ("notes", ("#1", "_", "c", "d"))
    assert document.cluster_spans == (((0, 3),), ((2, 3),), ((3, 4),))
    assert "1 empty token(s)" in caplog.text and "1 span(s) stood" in caplog.text


def test_a_cell_is_read_as_the_reference_scorer_reads_it(tmp_path):
    assert read(tmp_path, rows("(0", "0)|(0", "0)"))[0].cluster_spans == (((0, 3), (1, 2)),)


def test_the_cluster_opened_first_keeps_a_doubled_span(tmp_path, caplog):
    (document,) = read(tmp_path, rows("(7)", "(2)|(7)", "(2)", "(2)|(7)"))
    assert document.cluster_spans == (((0, 1), (1, 2), (3, 4)), ((2, 3),))
    assert [record.getMessage()[:9] for record in caplog.records] == ["2 span(s)"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("-", "(7", "-"), r'notes.conll, line 3: mention "\(7" is never closed in document "note_14"'),
        (("-", "-", "7)"), r'line 4: mention "7\)" is never opened'),
        (("-", "seven"), "line 3: .* does not end in a coreference cell"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, rows(*cells))


def test_broken_documents_can_be_skipped_and_are_counted(tmp_path, caplog):
    documents = read(tmp_path, rows("(7") + ONTONOTES, skip_broken=True)
    assert len(documents) == 2 and "1 document(s) skipped because of an unbalanced bracket" in caplog.text


def test_masked_documents_are_skipped_and_counted(tmp_path, caplog):
    masked = rows("(1)", "(1)").replace("w0", "__").replace("w1", "_")
    assert (
        len(read(tmp_path, masked + ONTONOTES)) == 2
        and "1 document(s) skipped because every word is masked" in caplog.text
    )


def test_a_file_that_is_cut_short_is_noticed(tmp_path, caplog):
    read(tmp_path, rows("-").removesuffix("#end document\n"))
    assert 'lack "#end document"' in caplog.text


def test_predictions_keep_the_header_and_other_columns(tmp_path):
    documents = read(tmp_path, ONTONOTES)
    write_documents([document.with_clusters([[(0, 1)]]) for document in documents], tmp_path / "out.conll")
    written = (tmp_path / "out.conll").read_text().splitlines()
    for before, after in zip(ONTONOTES.splitlines(), written, strict=True):
        assert after == before if before.startswith("#") else after.split("\t")[:-1] == before.split()[:-1]
    assert [line.split("\t")[-1] for line in written[1:5]] == ["(0)", "-", "-", "-"]


@pytest.mark.parametrize("name", ["out.conll", "out.conllu"])
def test_a_crossing_mention_of_one_cluster_is_dropped_aloud(tmp_path, caplog, name):
    write_documents([Document.from_sentences("d", [list("abc")], [[(0, 2), (1, 3)]])], tmp_path / name)
    assert read_documents(tmp_path / name)[0].cluster_spans == (((0, 2),),)
    assert "1 mention(s) not written" in caplog.text
