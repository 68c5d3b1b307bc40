"""Finding files, telling their format from their content, and reading and writing any of them."""

import glob
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Literal

from corefnet.corpus import brat, conll, corefud, i2b2, jsonl, webanno
from corefnet.corpus.defects import Defect, Defects, Reading
from corefnet.corpus.text import MAX_TOKENS, tokenise, too_many_tokens
from corefnet.document import Document
from corefnet.errors import InputError
from corefnet.files import encoding_of, read_text, split_lines, split_rows, write_text
from corefnet.settings import unknown_choice

Paths = str | Path | Iterable[str | Path]
#: Whether a file that is no corpus is refused or read as plain text, or every file is read as plain text.
PlainText = Literal["refuse", "accept", "always"]


@dataclass(frozen=True)
class Format:
    """A format lies in one file, which `read` and `write` handle, or spreads a document over several."""

    suffixes: tuple[str, ...]
    read: Callable[[Sequence[str], str, str, Reading], Iterator[Document]] | None = None
    write: Callable[[Iterable[Document], Defects, int], Iterator[str]] | None = None
    #: The file that stands for all of a document's, given any of them, and its reader.
    lead: Callable[[Path], Path | None] | None = None
    read_file: Callable[[Path, Reading], Iterator[Document]] | None = None
    #: A document's files by name, for a format that holds one document in each.
    files: Callable[[Document, str, Defects], dict[str, str]] | None = None


FORMATS = {
    "conll": Format(("conll",), conll.read, conll.write),
    "conllu": Format(("conllu",), corefud.read, corefud.write),
    # Label Studio's export is JSON too, and is told by its keys like the other dialects.
    "jsonl": Format(("jsonl", "jsonlines", "ndjson", "json"), jsonl.read, jsonl.write),
    "webanno": Format((), webanno.read, files=webanno.files),
    "brat": Format(("ann",), lead=brat.lead, read_file=brat.read_file, files=brat.files),
    "i2b2": Format(("con", "chains"), lead=i2b2.lead, read_file=i2b2.read_file),
}
#: Those that hold a corpus in one file, and all that can be written.
CORPUS_FORMATS = tuple(name for name, each in FORMATS.items() if each.write)
WRITTEN_FORMATS = tuple(name for name, each in FORMATS.items() if each.write or each.files)
_SUFFIXES = {suffix: name for name, each in FORMATS.items() for suffix in each.suffixes}
_KNOWN = "CoNLL-2012, CoNLL-U or jsonlines, nor brat, WebAnno TSV 3, i2b2 or Label Studio"
_TEXT_SUFFIXES = ("", "txt", "text", "md", "markdown", "mdx", "rst", "eml")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_NO_PROSE = re.compile(r'\s*(<\?xml|%PDF-|\{\\rtf|#FORMAT=WebAnno|T\d+\t\S+ \d+ \d+|c="[^\n]*" \d+:\d+ \d+:\d+\|\|)')
_SNIFFED_CHARACTERS = 1_000_000


def stem_and_suffix(name: str) -> tuple[str, str]:
    path = Path(re.sub(r"\.gz$", "", name, flags=re.IGNORECASE))
    # OntoNotes' files end in ".v4_gold_conll" and the like.
    return path.stem, path.suffix.lower()[1:].rpartition("_")[2]


def format_of_name(name: str | Path) -> str | None:
    """The corpus format that a file name's ending stands for."""
    return _SUFFIXES.get(stem_and_suffix(str(name))[1])


def format_to_write(name: str | Path) -> str | None:
    named = "webanno" if stem_and_suffix(str(name))[1] == "tsv" else format_of_name(name)
    return named if named in WRITTEN_FORMATS else None


def detect_format(text: str) -> str | None:
    """The corpus format of a file's content, or None for anything else."""
    if _JSON_START.match(text):
        return "jsonl"
    if webanno.HEADER.match(text):
        return "webanno"
    for line in split_lines(text[:_SNIFFED_CHARACTERS]):
        if conll.BEGIN.match(line):
            return "conll"
        if corefud.is_header(line):
            return "conllu"
        if line.strip() and not line.lstrip().startswith("#"):
            return "conllu" if corefud.looks_like_row(line) else "conll" if conll.looks_like_row(line) else None
    return None


def is_known(path: Path) -> bool:
    """Whether a file that is named like a table begins as a corpus does."""
    with path.open("rb") as file:
        start = file.read(4096)
    return (
        detect_format(start.decode(encoding_of(start), "replace")) in ("webanno", "conll", "conllu")
        and b"#" in start[:8]
    )


def parse(text: str, name: str, reading: Reading, plain_text: PlainText = "refuse") -> Iterator[Document]:
    """The documents in one file's content. Plain text is one document."""
    stem, named = stem_and_suffix(name)[0], format_of_name(name)
    found = detect_format(text) or named
    if plain_text == "accept" and found and not named:
        if found == "conll" and not conll.is_surely(split_lines(text[:_SNIFFED_CHARACTERS])):
            found = None
        elif stem_and_suffix(name)[1] in _TEXT_SUFFIXES:
            reading.defects.add(Defect.GUESSED_FORMAT, name)
    if plain_text == "accept" and not found and _NO_PROSE.match(text):
        raise InputError(f"{name}: this is no plain text, and not {_KNOWN} under its usual name. Convert or rename it.")
    if plain_text == "always" or (found is None and plain_text == "accept"):
        yield tokenise(text, stem)
        return
    if not text.strip():
        raise InputError(f"{name}: the file is empty. Give a file that holds documents.")
    if found is None or (read := FORMATS[found].read) is None:
        raise InputError(f"{name}: this is not {_KNOWN}. Give a file in one of those formats.")
    lines = split_lines(text) if found in ("jsonl", "webanno") else split_rows(text, name)
    for document in read(lines, name, stem, reading):
        if len(document.tokens) > MAX_TOKENS:
            raise InputError(f"{name}: {too_many_tokens(document.id)}")
        is_masked = len(document.tokens) > 1 and not any(token.strip("_") for token in document.tokens)
        if is_masked and not reading.keeps_masked:
            reading.defects.add(Defect.MASKED_DOCUMENT, f'{name}, document "{document.id}"')
        else:
            yield document


def find_files(paths: Paths) -> Iterator[tuple[Path, bool]]:
    """Each file that paths, folders and globs name, and whether it was only met inside a folder."""
    for given in [paths] if isinstance(paths, str | Path) else paths:
        path = Path(given).expanduser()
        matches = [path] if path.exists() else [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]
        if not matches:
            raise InputError(f"{given}: no such file or folder, and no file matches it. Check the path.")
        for match in matches:
            if not match.is_dir():
                yield match, False
                continue
            for file in sorted(match.rglob("*")):
                if file.is_file() and not any(part.startswith(".") for part in file.relative_to(match).parts):
                    yield file, True


def read_file(path: Path, in_folder: bool, reading: Reading, plain_text: PlainText) -> Iterator[Document]:
    """One file's documents. A folder may hold other things too, which are counted and passed over."""
    for each in FORMATS.values() if plain_text != "always" else ():
        if each.lead and each.read_file and (lead := each.lead(path)):
            if lead.resolve() not in reading.seen:
                reading.seen.add(lead.resolve())
                yield from each.read_file(lead, reading)
            return
    if in_folder and path.name in brat.SETTINGS:
        return
    gold_copy = path.with_name(path.name.replace("_auto_conll", "_gold_conll"))
    if in_folder and gold_copy != path and gold_copy.exists():
        reading.defects.add(Defect.AUTO_COPY, str(path))
        return
    is_text = plain_text != "refuse" and stem_and_suffix(path.name)[1] in _TEXT_SUFFIXES
    may_be_other = in_folder and not is_text and format_of_name(path) is None
    try:
        text = read_text(path, reading.encoding)
    except InputError:
        if not may_be_other:
            raise
        text = ""
    if may_be_other and detect_format(text) is None:
        reading.defects.add(Defect.OTHER_FILE, str(path))
    else:
        yield from parse(text, str(path), reading, plain_text)


def iter_documents(
    paths: Paths, *, skip_broken: bool = False, predictions: bool = False, plain_text: PlainText = "refuse"
) -> Iterator[Document]:
    """Read files, folders and globs one document at a time. See `read_documents`."""
    return documents_in(paths, Reading(skip_broken, predictions), plain_text)


def documents_in(paths: Paths, reading: Reading, plain_text: PlainText = "refuse") -> Iterator[Document]:
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    homes: dict[str, Path] = {}
    for path, in_folder in list(find_files(paths)):
        for document in read_file(path, in_folder, reading, plain_text):
            if document.id in homes and document.raw_text is not None and not format_of_name(path):
                document = replace(document, id=str(path))  # Texts are named after files, and folders repeat names.
            if document.id in homes:
                raise InputError(
                    f'{path}: the document id "{document.id}" was already used in {homes[document.id]}. '
                    "Give each document its own id, and name each file once."
                )
            homes[document.id] = path
            yield document
    reading.defects.warn()
    if not homes:
        named = ", ".join(map(str, paths))
        raise InputError(f"{named}: no documents were found. Give CoNLL-2012, CoNLL-U or jsonlines files.")


def read_documents(
    paths: Paths, *, skip_broken: bool = False, predictions: bool = False, plain_text: PlainText = "refuse"
) -> list[Document]:
    """Read files, folders and globs, plain or gzipped, in any corpus format.

    ``skip_broken`` leaves out documents with an unbalanced bracket, ``predictions`` prefers e2e-coref's
    ``predicted_clusters``, and ``plain_text="accept"`` also reads plain text files.
    """
    return list(iter_documents(paths, skip_broken=skip_broken, predictions=predictions, plain_text=plain_text))


def render_stream(documents: Iterable[Document], format: str, defects: Defects, written: int = 0) -> Iterator[str]:
    """The text of a corpus file, a document at a time. ``written`` is the size of what it follows."""
    if format not in FORMATS or (write := FORMATS[format].write) is None:
        raise unknown_choice("format", format, CORPUS_FORMATS)
    return write(documents, defects, written)


def render(documents: Sequence[Document], format: str) -> Iterator[str]:
    defects = Defects()
    yield from render_stream(documents, format, defects)
    defects.warn()


def write_each(documents: Iterable[Document], folder: Path, format: str, stem: str | None = None) -> None:
    """Files for each document, named after it or ``stem``. Nothing that is there is replaced by something else."""
    files, defects, taken = FORMATS[format].files, Defects(), set[str]()
    assert files is not None
    for document in documents:
        own = stem or re.sub(r'[\\/:*?"<>|\x00-\x1f]|^\.|^$', "_", document.id)[:200]
        own = next(each for n in count(1) if (each := own + f"_{n}" * (n > 1)).lower() not in taken)
        taken.add(own.lower())
        found = {folder / name: text for name, text in files(document, own, defects).items()}
        for path in (
            path for path in found if path.exists() and path.suffix == ".txt" and read_text(path) != found[path]
        ):
            raise InputError(f"{path}: it holds another text, so it was left alone. Choose a new folder.")
        for path, text in found.items():
            if not (path.suffix == ".conf" and path.exists()):
                write_text(path, text)
    defects.warn()


def write_documents(documents: Sequence[Document], path: str | Path, format: str | None = None) -> None:
    """Write a corpus. The name's ending gives the format unless ``format`` does. brat and WebAnno fill a folder."""
    format, path = format or format_to_write(path), Path(path)
    if format is None:
        raise InputError(f"{path}: its ending names no format. End it in .conll, .conllu or .jsonl, or pass --format.")
    if format not in WRITTEN_FORMATS:
        raise unknown_choice("format", format, WRITTEN_FORMATS)
    if FORMATS[format].write:
        write_text(path, render(documents, format))
    elif format_to_write(path) != format:
        write_each(documents, path, format)
    elif len(documents) == 1:
        write_each(documents, path.parent, format, path.stem)
    else:
        raise InputError(
            f"{path}: such a file holds one document, not {len(documents)}. Give a folder, and --format {format}."
        )
