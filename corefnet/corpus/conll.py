"""CoNLL-2012, with LitBank's, GUM's and the reference scorer's dialects."""

import re
from collections.abc import Iterable, Iterator, Sequence

from corefnet.corpus.brackets import Bracket, BracketMatcher, Cell, as_column, cells_of, parse_brackets
from corefnet.corpus.defects import Defect, Defects, Reading
from corefnet.document import Document, SourceRows, Span
from corefnet.errors import InputError

BEGIN = re.compile(r"\s*#\s*begin document(.*)", re.IGNORECASE)
_END = re.compile(r"\s*#\s*end document", re.IGNORECASE)
_NAME_AND_PART = re.compile(r"\((.*)\)\s*;?\s*(?:part\s+(\d{1,9}))?", re.IGNORECASE)
# "7", "e7", or GUM's "person-7-Title". Other columns hold brackets too, such as "(PERSON)" and "(ARG0*)".
_LABEL = re.compile(r"[A-Za-z_]*\d+|[A-Za-z_]+-\d+(?:-.*)?")
_BLANK = frozenset({"", "-", "_"})
_WORD, _TAG, _SPEAKER, _FULL_WIDTH = 3, 4, 9, 12


def split_row(line: str) -> list[str]:
    """A row's columns, without trailing blanks. Tabs separate them if there are any, else spaces do."""
    line = line.strip(" \t")
    columns = line.split("\t")
    if " " in line:
        if len(columns) == 1 or " " in columns[0].rstrip():
            return re.split(r"[ \t]+", line)
        columns = [column.strip(" ") for column in columns]
    aligned_with_tabs = len(columns) > 3 and "" in columns[:3]
    return [column for column in columns if column] if aligned_with_tabs else columns


def looks_like_row(line: str) -> bool:
    """Whether a line is a full CoNLL-2012 row, for files that have no header."""
    columns = split_row(line)
    numbered = len(columns) > _TAG and columns[1].isdigit() and columns[2].isdigit()
    return numbered and _brackets(columns[-1]) is not None


def is_surely(lines: Sequence[str]) -> bool:
    """Whether these lines have a header, or count their tokens up as no table of other things does."""
    if any(map(BEGIN.match, lines[:50])):
        return True
    rows = [split_row(line) for line in lines if line.strip() and not line.lstrip().startswith("#")][:3]
    return [row[2:3] for row in rows] == [["0"], ["1"], ["2"]] and len({row[0] for row in rows}) == 1


def read(lines: Sequence[str], file: str, stem: str, reading: Reading) -> Iterator[Document]:
    start: int | None = None
    for index, line in enumerate(lines):
        if "#" in line and BEGIN.match(line):
            if start is not None:
                yield from _read_document(lines[start:index], start + 1, file, stem, reading)
            start = index
        elif "#" in line and _END.match(line) and start is not None:
            yield from _read_document(lines[start : index + 1], start + 1, file, stem, reading)
            start = None
        elif start is None and line.strip() and not line.lstrip().startswith("#"):
            start = index
    if start is not None:
        yield from _read_document(lines[start:], start + 1, file, stem, reading)


def _document_id(header: str, stem: str) -> str:
    begin = BEGIN.match(header)
    name = begin[1].strip() if begin else ""
    match = _NAME_AND_PART.fullmatch(name)
    if not match:
        return name or stem
    name, part = match[1] or stem, int(match[2] or 0)
    return f"{name}_{part}" if part else name


def _word_column(first_row: list[str]) -> int:
    if len(first_row) > _WORD and first_row[1].isdigit() and first_row[2].isdigit():
        return _WORD
    if len(first_row) > _TAG:
        return 1 if first_row[0] in ("0", "1") and not first_row[2].isdigit() else _WORD
    return 1 if first_row[0].isdigit() and len(first_row) <= 3 else max(len(first_row) - 2, 0)


def _brackets(cell: str) -> list[Bracket] | None:
    if cell in _BLANK:
        return []
    brackets = parse_brackets(cell)
    return brackets if brackets and all(_LABEL.fullmatch(bracket.label) for bracket in brackets) else None


def _read_document(lines: Sequence[str], first_line: int, file: str, stem: str, reading: Reading) -> Iterator[Document]:
    document_id = _document_id(lines[0], stem)
    matcher = BracketMatcher(file, document_id, reading)
    kept: list[str | tuple[str, ...]] = []
    rows: list[list[str]] = []
    token_lines: list[int] = []
    sentence_ends = {0}
    word_column, width = 0, 0
    for number, line in enumerate(lines, start=first_line):
        content = line.strip()
        if not content or content[0] == "#":
            if not content:
                sentence_ends.add(len(rows))
            kept.append(line if content else "")
            continue
        row = split_row(line)
        if not rows:
            word_column, width = reading.word_column - 1 if reading.word_column else _word_column(row), len(row)
        # Some tools also put a mention's bare id on the tokens inside it.
        brackets = _brackets("|".join(part for part in row[-1].split("|") if not matcher.is_open(part)))
        ends_in_tab = line.rstrip(" ").endswith("\t")
        if ends_in_tab and (brackets is None or len(row) == word_column + 1):
            row, brackets = [*row, ""], []
        elif word_column == 1 and len(row) == 2:
            row.insert(1, "")
        elif ends_in_tab and not brackets and len(row) == _FULL_WIDTH and row[-1] == "_":
            row.append("")  # LitBank's thirteenth column, kept so that written rows line up.
        if brackets is None or len(row) < word_column + 2 or (len(row) < _FULL_WIDTH - 1 and len(row) < width - 1):
            raise InputError(
                f'{file}, line {number}: the row "{content[:60]}" lacks columns or does not end in a coreference cell. '
                'End each row with brackets such as "(7", "7)" and "(7)", or with "-".'
            )
        if not row[word_column]:
            reading.defects.add(Defect.EMPTY_TOKEN, f"{file}, line {number}")
        if brackets:
            # Opens before closes, whatever the written order, as the reference scorer reads a cell.
            matcher.add(brackets, Span(len(rows), len(rows) + 1), number, closes_last=True)
        token_lines.append(len(kept))
        kept.append(tuple(row))
        rows.append(row)
    clusters = matcher.clusters()
    if clusters is None:
        return
    if BEGIN.match(lines[0]) and not _END.match(lines[-1]):
        reading.defects.add(Defect.UNFINISHED_DOCUMENT, f'{file}, document "{document_id}"')
        kept.append("#end document")
    yield Document(
        document_id,
        tuple(row[word_column] or "_" for row in rows),
        tuple(sorted((sentence_ends | {len(rows)}) - {0})),
        clusters,
        tags=_optional_column(rows, _TAG) if word_column == _WORD else None,
        speakers=_optional_column(rows, _SPEAKER),
        source=SourceRows("conll", tuple(kept), tuple(token_lines), nameless=not _document_id(lines[0], "")),
    )


def _optional_column(rows: list[list[str]], column: int) -> tuple[str, ...] | None:
    values = tuple(row[column] if len(row) > column + 1 and row[column] not in _BLANK else "" for row in rows)
    return values if any(values) else None


def write(documents: Iterable[Document], defects: Defects, written: int = 0) -> Iterator[str]:
    for number, document in enumerate(documents):
        if not document.is_annotated and not document.partial:
            defects.add(Defect.UNANNOTATED, document.id)
        source = document.source
        if source is None or source.format != "conll":
            source = _new_rows(document, defects)
        lines = list(source.lines)
        cells = cells_of(document, defects)
        for token, index in enumerate(source.token_lines):
            *columns, old = tuple(lines[index])
            blank = old if old in _BLANK else "-"
            lines[index] = (*columns, _cell_text(cells[token]) if token in cells else blank)
        # The scorer pairs documents by their exact header, so it stays unless it would name two documents.
        header = BEGIN.match(lines[0]) if isinstance(lines[0], str) else None
        if not header:
            lines = [_header(document, defects), *lines, "#end document"]
        elif not header[1].strip() and (number or written or (isinstance(documents, Sequence) and documents[1:])):
            lines[0] = _header(document, defects)
        yield "".join((line if isinstance(line, str) else "\t".join(line)) + "\n" for line in lines)


def _header(document: Document, defects: Defects) -> str:
    return f"#begin document ({as_column(document.id, document.id, defects)}); part 000"


def _cell_text(cell: Cell) -> str:
    return "|".join(
        [f"{number})" for number, _ in cell.closes]
        + [f"({number})" for number, _ in cell.singles]
        + [f"({number}" for number, _ in cell.opens]
    )


def _new_rows(document: Document, defects: Defects) -> SourceRows:
    def column(values: tuple[str, ...] | None, token: int) -> str:
        return as_column(values[token], document.id, defects) if values and values[token] else "-"

    name = re.sub(r"\s|^#", "_", document.id) or "_"
    lines: list[str | tuple[str, ...]] = [_header(document, defects)]
    token_lines = []
    for start, end in document.sentences:
        for token in range(start, end):
            token_lines.append(len(lines))
            word, tag, speaker = (
                column(values, token) for values in (document.tokens, document.tags, document.speakers)
            )
            lines.append((name, "0", str(token - start), word, tag, "*", "-", "-", "-", speaker, "*", "-"))
        lines.append("")
    return SourceRows("conll", (*lines, "#end document"), tuple(token_lines))
