"""brat standoff: a .txt file, and an .ann file that points into it by characters."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from corefnet.corpus.defects import Defect, Defects
from corefnet.corpus.text import tokenise
from corefnet.document import Document, PartialLabels, Span
from corefnet.document.closure import components
from corefnet.errors import InputError
from corefnet.files import read_text, split_rows

_TEXT_BOUND = re.compile(r"(T\S*)\s+\S+\s+(\d{1,12} +\d{1,12}(?: *; *\d{1,12} +\d{1,12})*)(?:\s+(.*))?")
_IDENTITY = re.compile(r"co.?ref|ident|anaph|anteced|equiv|alias|same", re.IGNORECASE)
_NOT_IDENTITY = re.compile(r"bridg|near|not|non|split|part", re.IGNORECASE)


@dataclass
class _TextBound:
    line: int
    parts: list[tuple[int, int]]
    quoted: str | None


@dataclass
class _Annotations:
    spans: dict[str, _TextBound] = field(default_factory=dict)
    #: Each event's trigger.
    events: dict[str, str] = field(default_factory=dict)
    #: A line, and the annotations that it says corefer.
    chains: list[tuple[int, list[str]]] = field(default_factory=list)


def companion(path: Path, suffix: str) -> Path | None:
    """The file beside this one that has the other ending, in either case."""
    return next((other for other in map(path.with_suffix, (suffix, suffix.upper())) if other.is_file()), None)


def read(path: Path, defects: Defects) -> Document:
    """The text with its chains as partial labels: nothing in brat says that a document is finished."""
    text_path = companion(path, ".txt")
    if text_path is None:
        raise InputError(f"{path}: its text, {path.with_suffix('.txt').name}, is missing. Put it in the same folder.")
    text, found = read_text(text_path), _parse(path, defects)
    ranges = _locate(found, text, path)
    document = tokenise(text, path.stem, [cut for each in ranges.values() for cut in each])
    spans = {name: document.span_of_characters(*each) for name, each in ranges.items()}
    for name in [name for name, span in spans.items() if span.start >= span.end]:
        defects.add(Defect.EMPTY_MENTION, f"{path}, line {found.spans[name].line}")
        del spans[name]

    chains: list[list[Span]] = []
    for line, names in found.chains:
        names = [found.events.get(name, name) for name in names]
        if missing := [name for name in names if name not in found.spans]:
            raise InputError(f'{path}, line {line}: no line defines "{missing[0]}". Add it, or remove this line.')
        chains.append([spans[name] for name in names if name in spans])
    triggers = set(found.events.values())
    unlinked = (span for name, span in spans.items() if name not in triggers)
    mentions = sorted({*unlinked, *(span for chain in chains for span in chain)})
    position = {span: index for index, span in enumerate(mentions)}
    groups = components(
        len(mentions), (pair for chain in chains for pair in pairwise(map(position.__getitem__, chain)))
    )
    links = tuple(
        (mentions[first], span) for span, first in zip(mentions, groups, strict=True) if mentions[first] != span
    )
    first_mentions = tuple(dict.fromkeys(first for first, _ in links))
    return replace(document, partial=PartialLabels(tuple(mentions), links=links, first_mentions=first_mentions))


def _parse(path: Path, defects: Defects) -> _Annotations:
    found = _Annotations()
    for number, line in enumerate(map(str.strip, split_rows(read_text(path), path)), start=1):
        where, (name, kind, *arguments) = f"{path}, line {number}", [*line.split(), "", ""]
        targets = [argument.rpartition(":")[2] for argument in arguments if argument]
        if match := _TEXT_BOUND.fullmatch(line):
            if name in found.spans:
                raise InputError(f'{where}: "{name}" is defined twice. Give each annotation its own id.')
            numbers = list(map(int, re.findall(r"\d+", match[2])))
            found.spans[name] = _TextBound(number, list(zip(numbers[::2], numbers[1::2], strict=True)), match[3])
            if len(numbers) > 2:
                defects.add(Defect.DISCONTINUOUS_MENTION, where)
        elif (name == "*" or name.startswith("R")) and len(targets) > 1:
            if _IDENTITY.search(kind) and not _NOT_IDENTITY.search(kind):
                found.chains.append((number, targets))
            else:
                defects.add(Defect.OTHER_RELATION, f'{where}, "{kind}"')
        elif name.startswith("E") and ":" in kind:
            found.events[name] = kind.rpartition(":")[2]
        elif line and not re.fullmatch(r"[AMN]\d+|#.*", name):
            raise InputError(f'{where}: this is no brat annotation. Write it like "T1<tab>Person 0 4<tab>Mara".')
    return found


def _countings(text: str) -> Iterator[Callable[[int], int]]:
    """The ways that tools count offsets, each as a map to code points: as they are, after a BOM, and so on."""
    yield lambda offset: offset
    yield lambda offset: offset - 1
    without_returns = [at for at in range(len(text) + 1) if text[at : at + 2] != "\r\n"]
    utf16 = [at for at, letter in enumerate(text + " ") for _ in range(1 + (ord(letter) > 0xFFFF))]
    for places in (without_returns, utf16):
        yield lambda offset: places[offset] if offset < len(places) else len(text) + 1  # noqa: B023


def _locate(found: _Annotations, text: str, path: Path) -> dict[str, tuple[int, int]]:
    """Each annotation's characters, by the first way of counting under which all quote the text rightly."""

    def fits(bound: _TextBound, place: Callable[[int], int]) -> bool:
        parts = [(place(start), place(end)) for start, end in bound.parts]
        if not all(0 <= start <= end <= len(text) for start, end in parts):
            return False
        return bound.quoted is None or bound.quoted.split() == " ".join(text[a:b] for a, b in parts).split()

    fewest: list[_TextBound] = list(found.spans.values())
    for place in _countings(text):
        misfits = [bound for bound in found.spans.values() if not fits(bound, place)]
        if not misfits:
            return {
                name: (place(min(bound.parts)[0]), place(max(end for _, end in bound.parts)))
                for name, bound in found.spans.items()
            }
        fewest = min(fewest, misfits, key=len)
    raise InputError(
        f"{path}, line {fewest[0].line}: its offsets do not point at its words in the text. "
        "Restore the text that was annotated."
    )
