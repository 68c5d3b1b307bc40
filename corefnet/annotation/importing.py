"""Bringing files into a project. A file that cannot be read is named, and the rest are imported."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from corefnet.active.labels import reopened
from corefnet.annotation.project import Project
from corefnet.annotation.store import Row, is_project
from corefnet.annotation.texts import Text
from corefnet.corpus import formats
from corefnet.corpus.defects import Reading
from corefnet.corpus.inputs import Inputs, Item
from corefnet.corpus.records import Record
from corefnet.corpus.text import tokenise
from corefnet.document import Document
from corefnet.document.closure import linked_clusters
from corefnet.errors import InputError

log = logging.getLogger(__name__)

#: What becomes of a file's labels: kept as they are, taken as complete or as open to change, or all but dropped.
Labels = Literal["keep", "complete", "open", "mentions", "ignore"]
_ROWS_A_COMMIT = 200


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    problems: list[str] = field(default_factory=list)


def read_texts(
    paths: Sequence[str | Path], result: Imported, skip_broken: bool, outside: Path, inputs: Inputs | None = None
) -> Iterator[tuple[Path, Document]]:
    """Each document with its file. What cannot be read is warned of, and listed in ``result``.

    The project's folder, ``outside``, may lie among the texts.
    """
    inputs, seen = inputs or Inputs(reading=Reading(skip_broken, unfinished=True)), set()
    for given in paths:
        try:
            files = list(formats.find_files(given))
        except InputError as error:
            _problem(result, str(error))
            continue
        for path, in_folder in files:
            if path.resolve() in seen or (
                in_folder and is_project(outside) and outside.resolve() in path.resolve().parents
            ):
                continue
            seen.add(path.resolve())
            for document in _documents(inputs.of_file(path, in_folder), path):
                if isinstance(document, InputError):
                    _problem(result, str(document))
                elif document.tokens:
                    yield path, document
                else:
                    _problem(result, f'{path}: the document "{document.id}" holds no words.')
    inputs.reading.defects.warn()


def _documents(items: Iterator[Item], path: Path) -> Iterator[Document | InputError]:
    """A table may repeat an id, and a project may not, so later rows are numbered."""
    uses = Counter[str]()
    for item in items:
        if isinstance(item, Record):
            uses[name := str(item.id)] += 1
            yield tokenise(item.text or "", name + f" ({uses[name]})" * (uses[name] > 1))
        else:
            yield item


def add_texts(project: Project, found: Iterator[tuple[Path, Document]], result: Imported, labels: Labels) -> None:
    """Importing a text again changes nothing."""
    texts, taken = dict(project.texts), set(project.places)
    by_stem: dict[str, list[Text]] = defaultdict(list)
    for name, known in texts.items():
        by_stem[Path(name).stem].append(known)
    rows: list[Row] = []
    for path, read in found:
        document = _with_labels(read, labels)
        # Texts are named after files, and folders repeat names.
        own_file = str(path) if document.id == formats.stem_and_suffix(path.name)[0] else f"{path}: {document.id}"
        names = [document.id, own_file] if document.raw_text is not None else [document.id]
        names = [_storable(name) for name in names]
        namesakes = [texts[name] for name in names if name in texts]
        if namesakes and document.raw_text is not None:  # The same file may have come by another path.
            namesakes += by_stem[path.stem]
        if same := next((text for text in namesakes if _same_words(text, read)), None):
            result.known += 1
            if document.has_labels and replace(document, id=same.document.id) != same.document:
                _problem(result, f'{path}: "{same.document.id}" is in the project already, and keeps its labels there.')
            continue
        candidates = (Text.of(replace(document, id=name)) for name in names if name not in texts)
        text = next((each for each in candidates if not taken & {part.id for part in each.parts}), None)
        if text is None:
            _problem(result, f'{path}: the project holds another text named "{document.id}". Rename this one.')
            continue
        if text.document.id != names[0]:
            log.warning('the project holds another text named "%s", so this one is "%s"', names[0], text.document.id)
        texts[text.document.id] = text
        by_stem[path.stem].append(text)
        taken.update(part.id for part in text.parts)
        rows.append({"id": text.document.id, "file": _storable(str(path)), "content": text.to_plain()})
        if len(rows) == _ROWS_A_COMMIT:
            result.added += len(project.store.append("documents", rows))
            rows = []
    result.added += len(project.store.append("documents", rows))
    project.load_new_texts()


def _problem(result: Imported, message: str) -> None:
    log.warning("not imported: %s", message)
    result.problems.append(message)


def _storable(name: str) -> str:
    return name.encode("utf-8", "backslashreplace").decode()


def _same_words(text: Text, document: Document) -> bool:
    return text.document.text == document.text or "".join(text.document.tokens) == "".join(document.tokens)


def _with_labels(document: Document, labels: Labels) -> Document:
    if labels in ("mentions", "ignore"):
        bare = document.unlabelled(keep_mentions=labels == "mentions" and bool(document.mentions))
        return replace(bare, source=document.source)
    if labels == "open" and document.is_annotated:
        return reopened(document)
    if labels == "complete" and document.partial:
        return document.with_clusters(linked_clusters(document))
    return document
