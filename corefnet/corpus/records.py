"""Tables with a text in each row: CSV, TSV, Parquet and jsonlines, read a row at a time."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from corefnet.errors import InputError
from corefnet.files import MAX_FILE_BYTES
from corefnet.settings import unknown_choice

SUFFIXES = ("csv", "tsv", "parquet")
#: An object with one of these is a document of a corpus, and not a record.
_CORPUS_KEYS = frozenset(
    "tokens sentences cased_words clusters predicted_clusters mention_clusters clusters_token_offsets partial "
    "annotation_id".split()
)
_ID_KEYS = ("doc_key", "id", "document_id")
_UNDECODED = re.compile("[\udc80-\udcff]")

Fields = dict[str, Any]
#: A row's number, where it is, and its fields, or what is wrong with it.
Rows = Iterator[tuple[int, str, Fields | InputError]]


@dataclass(frozen=True)
class Record:
    #: As it came, so not always a string.
    id: Any
    text: str | None
    fields: Fields
    column: str


def is_record(line: str) -> bool:
    """Whether this first line of a file is an object with a "text", and nothing that a corpus has."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(fields, dict) and "text" in fields and not _CORPUS_KEYS & fields.keys()


def json_rows(lines: Iterable[str], name: str) -> Rows:
    filled = ((at, line) for at, line in enumerate((each.lstrip("\ufeff") for each in lines), start=1) if line.strip())
    for number, (at, line) in enumerate(filled, start=1):
        where = f"{name}, line {at}"
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        problem = _undecoded(line, where) or InputError(f"{where}: this is no JSON object. Write one object a line.")
        yield number, where, fields if isinstance(fields, dict) and not _UNDECODED.search(line) else problem


def _undecoded(text: str, where: str) -> InputError | None:
    found = _UNDECODED.search(text)
    return found and InputError(
        f"{where}: byte 0x{ord(found[0]) & 0xFF:02x} is not valid in this encoding. Save the file as UTF-8, or name "
        "its encoding with --encoding."
    )


def delimited_rows(lines: Iterable[str], name: str, column: str | None) -> Rows:
    """Spreadsheets separate by comma, semicolon or tab. The one that makes ``column`` a heading is taken."""
    csv.field_size_limit(MAX_FILE_BYTES)
    lines, skipped = iter(lines), 0
    while (first := next(lines, None)) is not None and (not first.strip() or first.lower().startswith("sep=")):
        skipped += 1
    if first is None or "\0" in first:
        raise InputError(f"{name}: it is empty, or no text in this encoding. Give a table with a row of headings.")
    headings = {mark: [each.strip() for each in next(csv.reader([first], delimiter=mark))] for mark in ",\t;"}
    mark = max(headings, key=lambda mark: (column in headings[mark], len(headings[mark])))
    names = headings[mark]
    if repeated := [each for each in names if each and names.count(each) > 1]:
        raise InputError(f'{name}: two columns are headed "{repeated[0]}". Rename one.')
    names = [each or f"column {at}" for at, each in enumerate(names, start=1)]
    reader, number, line = csv.reader(chain([first], lines), delimiter=mark, strict=mark != "\t"), 0, 1
    next(reader)
    yield 0, name, dict.fromkeys(names, "")
    while True:
        where, line = f"{name}, line {skipped + reader.line_num + 1}", reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            number += 1
            lines_lost = f"; it runs to line {skipped + reader.line_num}" * (reader.line_num > line + 1)
            yield (
                number,
                where,
                InputError(f"{where}: the row cannot be read ({error}{lines_lost}). Check its quotation marks."),
            )
            continue
        if not any(cell.strip() for cell in cells) and len(cells) < max(len(names), 1):
            continue
        number += 1
        if any(cells[len(names) :]):
            problem = f"{where}: the row has {len(cells)} cells for {len(names)} headings. "
            problem += f"Quote the cell that holds {mark!r}."
            yield number, where, InputError(problem)
        else:
            yield (
                number,
                where,
                _undecoded("".join(cells), where) or dict(zip(names, chain(cells, [""] * len(names)), strict=False)),
            )


def parquet_rows(path: Path) -> Rows:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(path, pre_buffer=False)
        yield 0, str(path), dict.fromkeys(table.schema_arrow.names)
        rows = (row for batch in table.iter_batches(batch_size=256) for row in batch.to_pylist())
        yield from ((number, f"{path}, row {number}", row) for number, row in enumerate(rows, start=1))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: this is no whole Parquet file ({str(error)[:100]}). Copy it again.") from None


def records(rows: Rows, stem: str, column: str | None, id_column: str | None) -> Iterator[Record | InputError]:
    """Row 0 only says which columns there are."""
    for number, where, fields in rows:
        if isinstance(fields, InputError):
            yield fields
            continue
        if column is None:
            raise InputError(
                f"{where}: this is a table, with the columns {', '.join(map(str, fields))}. Name the one that holds "
                "the text with --column."
            )
        missing = [name for name in (column, id_column) if name and name not in fields]
        if missing and number == 0:
            raise InputError(f"{where}: {unknown_choice('column', missing[0], fields)}")
        if missing:
            yield InputError(f"{where}: {unknown_choice('column', missing[0], fields)}")
        elif not isinstance(text := fields[column], str | None) and text == text:  # Data frames write NaN for no text.
            yield InputError(
                f'{where}: "{column}" holds {type(text).__name__}, not text. Correct it, or choose another --column.'
            )
        elif number:
            key = id_column or next((key for key in _ID_KEYS if key != column and key in fields), None)
            yield Record(
                fields[key] if key else f"{stem}_{number}", text if isinstance(text, str) else None, fields, column
            )
