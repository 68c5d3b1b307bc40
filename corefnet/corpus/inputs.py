"""Whatever a user hands over to be resolved or annotated: texts, corpora and tables. A bad one stops no other."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO

from corefnet.corpus import formats, records
from corefnet.corpus.defects import Defect, Reading
from corefnet.corpus.records import Record
from corefnet.document import Document
from corefnet.errors import ConfigError, InputError
from corefnet.files import GZIP_MAGIC, MAX_FILE_BYTES, decode, encoding_of

Item = Document | Record | InputError


@dataclass
class Inputs:
    column: str | None = None
    id_column: str | None = None
    #: Read every file as one plain text.
    raw: bool = False
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        if self.raw and (self.column or self.id_column):
            raise ConfigError("--raw reads a file as one text, and --column as a table. Give one or the other.")
        try:
            "".encode(self.reading.encoding or "utf-8")
        except LookupError:
            raise ConfigError(
                f'unknown encoding "{self.reading.encoding}". Give one such as cp1252 or utf-16.'
            ) from None

    def of_file(self, path: Path, in_folder: bool) -> Iterator[Item]:
        stem, suffix = formats.stem_and_suffix(path.name)
        may_be_records = formats.format_of_name(path) == "jsonl" and not self.raw
        try:
            is_table = suffix in records.SUFFIXES and not self.raw and (self.column or not formats.is_known(path))
            if in_folder and (bool(self.column) != bool(is_table)) and not may_be_records:
                self.reading.defects.add(Defect.OTHER_FILE if self.column else Defect.TABLE, str(path))
            elif is_table and suffix == "parquet":
                yield from records.records(records.parquet_rows(path), stem, self.column, self.id_column)
            elif is_table or self.column or (may_be_records and self._holds_records(path)):
                with path.open("rb") as file:
                    yield from self._rows(self._lines(file), str(path), stem, bool(is_table))
            else:
                yield from formats.read_file(path, in_folder, self.reading, "always" if self.raw else "accept")
        except InputError as error:
            yield error
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            yield InputError(f"{path}: cannot be read ({error}). Check the file and its permissions.")

    def of_stream(self, stream: IO[bytes], name: str) -> Iterator[Item]:
        """Rows are given as they arrive."""
        try:
            buffered = stream if hasattr(stream, "peek") else io.BufferedReader(stream)  # type: ignore[type-var]
            start = b"" if self.column else buffered.readline(MAX_FILE_BYTES)
            if self.column:
                yield from self._rows(self._lines(buffered), name, name, is_table=False)
            elif not self.raw and records.is_record(start.decode(self.reading.encoding or "utf-8-sig", "replace")):
                first = start.decode(self.reading.encoding or "utf-8-sig", "surrogateescape")
                yield from self._rows(chain([first], self._lines(buffered)), name, name, is_table=False)
            else:
                text = decode(start + buffered.read(MAX_FILE_BYTES + 1), name, self.reading.encoding)
                yield from formats.parse(text, name, self.reading, "always" if self.raw else "accept")
        except InputError as error:
            yield error

    def _holds_records(self, path: Path) -> bool:
        with path.open("rb") as file:
            return records.is_record(next((line for line in self._lines(file) if line.strip()), ""))

    def _lines(self, stream: IO[bytes]) -> Iterator[str]:
        """A byte that does not decode spoils its own row only. Nothing is waited for until a line is wanted."""
        if stream.peek(2).startswith(GZIP_MAGIC):  # type: ignore[attr-defined]
            stream = gzip.GzipFile(fileobj=stream)  # type: ignore[assignment]
        encoding = self.reading.encoding or encoding_of(stream.peek(4))  # type: ignore[attr-defined]
        encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        yield from io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")

    def _rows(self, lines: Iterator[str], name: str, stem: str, is_table: bool) -> Iterator[Record | InputError]:
        ahead = [next(lines, "")]
        while ahead[-1] and not ahead[-1].strip():
            ahead.append(next(lines, ""))
        if not is_table and re.match(r"\s*\[\s*(\{|$)", ahead[-1]):
            raise InputError(f"{name}: this is one JSON array. Write one object a line, as jq -c '.[]' does.")
        if not is_table and ahead[-1].lstrip().startswith("{"):
            return records.records(
                records.json_rows(chain(ahead, lines), name), stem, self.column or "text", self.id_column
            )
        return records.records(
            records.delimited_rows(chain(ahead, lines), name, self.column), stem, self.column, self.id_column
        )
