"""i2b2 2011: a tokenised note, a .con file of its concepts and a .chains file, each by line and word."""

import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from corefnet.corpus import standoff
from corefnet.corpus.defects import Defect, Reading
from corefnet.corpus.text import split_at_spaces
from corefnet.document import Document, Span
from corefnet.document.closure import linked_clusters
from corefnet.errors import InputError
from corefnet.files import read_text, split_lines, split_rows

_CONCEPT = re.compile(r'\s*c="(.*)"\s+(\d{1,9}):(\d{1,9})\s+(\d{1,9}):(\d{1,9})\s*')
#: Each kind of file lies beside the others, or in a folder of this name beside theirs.
_FOLDERS = {".chains": "chains", ".con": "concepts", "": "docs"}


def _own_file(path: Path, suffix: str) -> Path | None:
    stem = re.sub(r"(\.txt)?(\.con|\.chains)?$", "", path.name, count=1)
    folders = (path.parent, path.absolute().parent.parent / _FOLDERS[suffix])
    choices = (folder / f"{stem}{middle}{suffix}" for folder in folders for middle in (".txt", ""))
    return next((each for each in choices if each.is_file()), None)


def lead(path: Path) -> Path | None:
    """The note's chains, or else its concepts, if this file is one of a note's."""
    return (
        (_own_file(path, ".chains") or _own_file(path, ".con"))
        if path.suffix in (".txt", ".con", ".chains", "")
        else None
    )


def read_file(path: Path, reading: Reading) -> Iterator[Document]:
    if (text_path := _own_file(path, "")) is None:
        raise InputError(f"{path}: its note is missing. Put the .txt file beside it, or in ../docs.")
    text = read_text(text_path, reading.encoding)
    document = split_at_spaces(text, text_path.name.removesuffix(".txt"))
    starts = list(accumulate((len(line.split()) for line in split_lines(text)), initial=0))
    ranges, chains = dict[str, tuple[int, int]](), list[list[str]]()
    for file in filter(None, (_own_file(path, ".con"), _own_file(path, ".chains"))):
        for number, line in enumerate(split_rows(read_text(file, reading.encoding), file), start=1):
            where = f"{file}, line {number}"
            parts = [each for each in line.split("||") if each.strip() and not each.lstrip().startswith('t="')]
            spans = [_span(part, document, starts, where, reading) for part in parts]
            ranges |= {
                str(span): (document.offsets[span.start][0], document.offsets[span.end - 1][1]) for span in spans
            }
            chains.append(list(map(str, spans)))
    found = standoff.labelled(document, ranges, chains, str(path), reading)
    yield found.with_clusters(linked_clusters(found)) if path.suffix == ".chains" else found


def _span(concept: str, document: Document, starts: list[int], where: str, reading: Reading) -> Span:
    if not (match := _CONCEPT.fullmatch(concept)):
        raise InputError(f'{where}: this is no i2b2 concept. Write it like c="the patient" 12:0 12:1||t="person".')
    first_line, first, last_line, last = map(int, match.groups()[1:])
    is_inside = 0 < first_line <= last_line < len(starts) and starts[last_line - 1] + last < starts[last_line]
    if not is_inside or (first_line, first) > (last_line, last) or starts[first_line - 1] + first >= starts[first_line]:
        raise InputError(f"{where}: the concept lies outside the note's lines. Restore the note that was annotated.")
    span = Span(starts[first_line - 1] + first, starts[last_line - 1] + last + 1)
    if "".join(document.words(span)).lower() != "".join(match[1].split()).lower():
        reading.defects.add(Defect.OTHER_WORDS, where)
    return span
