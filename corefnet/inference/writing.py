"""Results on their way out, each written as soon as it is made, in a form that a later run can add to."""

import csv
import io
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from corefnet.corpus import formats, jsonl
from corefnet.corpus.defects import Defects
from corefnet.corpus.records import Record
from corefnet.document import Document, display
from corefnet.document.document import MIN_CONFIDENCE
from corefnet.errors import InputError

log = logging.getLogger(__name__)

TABLES = ("csv", "tsv", "parquet")
# A spreadsheet would run these. A signed number and a list's dash are no formulas.
_FORMULA = re.compile(r"[=@\t\r]|[-+](?!\s|$|[\d.,]+(?:[eE][-+]?\d+)?$)")


class Result(NamedTuple):
    document: Document
    #: The row that it came from, if any.
    record: Record | None


class Renderer:
    """Turns results into the text of one output."""

    def __init__(
        self, format: str, min_confidence: float | None = None, across_sentences: bool = False, colour: bool = False
    ) -> None:
        self.format, self.colour, self.defects = format, colour, Defects()
        self.min_confidence, self.across_sentences = min_confidence, across_sentences
        #: A table's headings, once its first row is known.
        self.columns: list[str] = []
        self._renamed: set[str] = set()

    def parts(self, results: Iterable[Result], written: int = 0) -> Iterator[str]:
        """A piece of text for each result. ``written`` is the size of the output that they follow."""
        if self.format in formats.CORPUS_FORMATS:
            documents = (self._shown(each.document) for each in results)
            yield from formats.render_stream(documents, self.format, self.defects, written)
            return
        for number, result in enumerate(results):
            yield self._part(result, is_first=not (number or written))

    @property
    def ending(self) -> str:
        return display.PAGE_END if self.format == "html" else ""

    def _shown(self, document: Document) -> Document:
        return document if self.min_confidence is None else document.confident(self.min_confidence)

    def _part(self, result: Result, is_first: bool) -> str:
        document = self._shown(result.document)
        if self.format == "json":
            return jsonl.json_line(self.as_json(result))
        if self.format == "html":
            return display.page_start(document.id) * is_first + document._repr_html_()
        if self.format == "resolved":
            least = MIN_CONFIDENCE if self.min_confidence is None else self.min_confidence
            return document.rewritten(least, self.across_sentences).removesuffix("\n") + "\n"
        if self.format in TABLES:
            return self._delimited(self.as_row(result), is_first)
        heading = "\n" * (not is_first) + f"# {display.printable(document.id)}\n"
        return heading + display.terminal_text(document.text, document.clusters, self.colour)

    def as_json(self, result: Result) -> dict[str, Any]:
        found, record = result.document.to_json(self.min_confidence, self.across_sentences), result.record
        if record is None:
            return found
        found["id"] = record.id
        others = {name: value for name, value in record.fields.items() if name != record.column}
        return self._beside(
            {name: value for name, value in others.items() if (name, value) != ("id", record.id)}, found
        )

    def as_row(self, result: Result) -> dict[str, Any]:
        found = result.document.to_json(self.min_confidence, self.across_sentences)
        added = {
            "resolved_text": found.pop("resolved_text"),
            "clusters": json.dumps(found.pop("clusters"), ensure_ascii=False),
        }
        row = self._beside(result.record.fields if result.record else found, added)
        self.columns = self.columns or list(row)
        if new := row.keys() - set(self.columns):
            raise InputError(
                f'"{result.document.id}" has the field "{min(new)}", which the first row lacks, so they fit no one '
                "table. Write --format json instead."
            )
        return row

    def _beside(self, fields: dict[str, Any], added: dict[str, Any]) -> dict[str, Any]:
        for name in (fields.keys() & added.keys()) - self._renamed:
            log.warning('the input has a field "%s" of its own, which is written as "input_%s"', name, name)
            self._renamed.add(name)
        return {f"input_{name}" if name in added else name: value for name, value in fields.items()} | added

    def _delimited(self, row: dict[str, Any], is_first: bool) -> str:
        text = io.StringIO()
        rows = [self.columns] * is_first + [[row.get(name) for name in self.columns]]
        csv.writer(text, delimiter="," if self.format == "csv" else "\t").writerows([map(_cell, each) for each in rows])
        return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


class ParquetTable:
    """Rows go out in groups. ``schema_from`` is the input, whose types are kept."""

    _GROUP = 1024

    def __init__(self, path: Path, schema_from: Path | None, earlier: Path | None) -> None:
        import pyarrow.parquet

        self._path, self._rows, self._writer = path, list[dict[str, Any]](), None
        self._types = pyarrow.parquet.read_schema(schema_from) if schema_from else pyarrow.schema([])
        for batch in pyarrow.parquet.ParquetFile(earlier).iter_batches() if earlier else ():
            self._writer = self._writer or pyarrow.parquet.ParquetWriter(path, batch.schema)
            self._writer.write_batch(batch)

    def add(self, row: dict[str, Any]) -> None:
        self._rows.append(row)
        if len(self._rows) == self._GROUP:
            self._flush()

    def _flush(self) -> None:
        import pyarrow.parquet

        rows, self._rows = self._rows, []
        try:
            if self._writer is None:
                found = pyarrow.Table.from_pylist(rows).schema
                fields = (self._types.field(each.name) if each.name in self._types.names else each for each in found)
                typed = [each.with_type(pyarrow.string()) if each.type == pyarrow.null() else each for each in fields]
                self._writer = pyarrow.parquet.ParquetWriter(self._path, pyarrow.schema(typed))
            self._writer.write_table(pyarrow.Table.from_pylist(rows, self._writer.schema))
        except (pyarrow.ArrowException, UnicodeError, OverflowError) as error:
            raise InputError(f"{self._path}: the rows fit no Parquet table ({error}). Write --format json.") from None

    def close(self) -> None:
        try:
            if self._rows:
                self._flush()
        finally:
            if self._writer:
                self._writer.close()
