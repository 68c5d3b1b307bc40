"""Finding files, telling their format from their content, and reading and writing any of them."""

import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from corefnet.corpus import conll, corefud, jsonl
from corefnet.corpus.defects import Defect, Defects, Reading
from corefnet.corpus.text import MAX_TOKENS, tokenise, too_many_tokens
from corefnet.document import Document
from corefnet.errors import InputError
from corefnet.files import read_text, split_lines, split_rows, write_text
from corefnet.settings import unknown_choice

Paths = str | Path | Iterable[str | Path]
#: Whether a file that is no corpus is refused or read as plain text, or every file is read as plain text.
PlainText = Literal["refuse", "accept", "always"]

_READERS = {"conll": conll.read, "conllu": corefud.read, "jsonl": jsonl.read}
_WRITERS = {"conll": conll.write, "conllu": corefud.write, "jsonl": jsonl.write}
CORPUS_FORMATS = tuple(_WRITERS)
_SUFFIXES = {
    "conll": "conll",
    "conllu": "conllu",
    "jsonl": "jsonl",
    "jsonlines": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
}
_TEXT_SUFFIXES = ("", "txt", "text", "md")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_SNIFFED_CHARACTERS = 1_000_000


def _stem_and_suffix(name: str) -> tuple[str, str]:
    path = Path(re.sub(r"\.gz$", "", name, flags=re.IGNORECASE))
    # OntoNotes' files end in ".v4_gold_conll" and the like.
    return path.stem, path.suffix.lower()[1:].rpartition("_")[2]


def format_of_name(name: str | Path) -> str | None:
    """The corpus format that a file name's ending stands for."""
    return _SUFFIXES.get(_stem_and_suffix(str(name))[1])


def detect_format(text: str) -> str | None:
    """The corpus format of a file's content, or None for anything else."""
    if _JSON_START.match(text):
        return "jsonl"
    for line in split_lines(text[:_SNIFFED_CHARACTERS]):
        if conll.BEGIN.match(line):
            return "conll"
        if corefud.is_header(line):
            return "conllu"
        if line.strip() and not line.lstrip().startswith("#"):
            return "conllu" if corefud.looks_like_row(line) else "conll" if conll.looks_like_row(line) else None
    return None


def parse(text: str, name: str, reading: Reading, plain_text: PlainText = "refuse") -> Iterator[Document]:
    """The documents in one file's content. Plain text is one document."""
    stem = _stem_and_suffix(name)[0]
    found = detect_format(text) or format_of_name(name)
    if plain_text == "always" or (found is None and plain_text == "accept"):
        yield tokenise(text, stem)
        return
    if not text.strip():
        raise InputError(f"{name}: the file is empty. Give a file that holds documents.")
    if found is None:
        raise InputError(f"{name}: this is not CoNLL-2012, CoNLL-U or jsonlines. Give a file in one of those formats.")
    lines = split_lines(text) if found == "jsonl" else split_rows(text, name)
    for document in _READERS[found](lines, name, stem, reading):
        if len(document.tokens) > MAX_TOKENS:
            raise InputError(f"{name}: {too_many_tokens(document.id)}")
        if len(document.tokens) > 1 and not any(token.strip("_") for token in document.tokens):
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
    gold_copy = path.with_name(path.name.replace("_auto_conll", "_gold_conll"))
    if in_folder and gold_copy != path and gold_copy.exists():
        reading.defects.add(Defect.AUTO_COPY, str(path))
        return
    is_text = plain_text != "refuse" and _stem_and_suffix(path.name)[1] in _TEXT_SUFFIXES
    may_be_other = in_folder and not is_text and format_of_name(path) is None
    try:
        text = read_text(path)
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
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    reading = Reading(skip_broken, predictions)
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


def render(documents: Sequence[Document], format: str) -> Iterator[str]:
    """The text of a corpus file, a document at a time."""
    if format not in _WRITERS:
        raise unknown_choice("format", format, _WRITERS)
    defects = Defects()
    yield from _WRITERS[format](documents, defects)
    defects.warn()


def write_documents(documents: Sequence[Document], path: str | Path, format: str | None = None) -> None:
    """Write one corpus file. Its name's ending gives the format unless ``format`` does."""
    format = format or format_of_name(path)
    if format is None:
        raise InputError(f"{path}: its ending names no format. End it in .conll, .conllu or .jsonl, or pass --format.")
    write_text(Path(path), render(documents, format))
