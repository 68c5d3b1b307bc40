"""A project's texts as they are stored, and the parts that a long one is annotated in."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from corefnet.corpus import jsonl
from corefnet.corpus.defects import Reading
from corefnet.document import Document, SourceRows, Span
from corefnet.document.windows import piece_windows


@dataclass(frozen=True)
class Text:
    """A document as it was imported, with any labels that came with it."""

    document: Document
    #: Stored, so that answers still fit if a later version cuts elsewhere.
    windows: Sequence[Span]

    @classmethod
    def of(cls, document: Document) -> "Text":
        return cls(document, piece_windows(document))

    @cached_property
    def parts(self) -> list[Document]:
        if len(self.windows) == 1:
            return [self.document]
        parts = [self.document.excerpt(window) for window in self.windows]
        # A mention with no antecedent in the whole text has none in its part either, so every fact still holds.
        return [replace(part, id=f"{self.document.id} (part {number})") for number, part in enumerate(parts, start=1)]

    def gaps(self, window: Span) -> list[str]:
        """What stands between each token of a part and the one before: white space, code or markup."""
        text, offsets = self.document.text, self.document.offsets
        gaps = [text[offsets[at - 1][1] : offsets[at][0]] for at in range(window.start + 1, window.end)]
        if self.document.raw_text is None and self.document.speakers:
            speakers = self.document.speakers[window.start : window.end]
            gaps = [gap if speakers[at] == speakers[at + 1] else "\n" for at, gap in enumerate(gaps)]
        return ["", *gaps]

    def margins(self, window: Span) -> tuple[str, str]:
        """What stands before a part's first token, and after the text's last."""
        text, offsets = self.document.text, self.document.offsets
        before = text[offsets[window.start - 1][1] if window.start else 0 : offsets[window.start][0]]
        return before.lstrip(), text[offsets[-1][1] :].rstrip() * (window.end == len(offsets))

    def to_plain(self) -> dict[str, Any]:
        source = self.document.source
        return {"record": jsonl.to_record(self.document), "windows": self.windows, "source": source and vars(source)}

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> "Text":
        document = jsonl.from_record(values["record"], "", "the project", Reading())
        if source := values["source"]:
            # Most columns repeat, and sharing them saves most of a large project's memory.
            lines = tuple(line if isinstance(line, str) else tuple(map(sys.intern, line)) for line in source["lines"])
            rows = SourceRows(source["format"], lines, tuple(source["token_lines"]), source["nameless"])
            document = replace(document, source=rows)
        return cls(document, [Span(*window) for window in values["windows"]])
