"""Whatever can still be read of a damaged project, as a new one."""

import json
import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from corefnet.annotation.actions import Submission
from corefnet.annotation.project import Project
from corefnet.annotation.store import FILE, Row, Store
from corefnet.annotation.texts import Text
from corefnet.errors import CorefnetError, InputError

#: The search of a table ends after this many unreadable rows in a row.
_LONGEST_GAP = 20_000
_UNUSABLE = (ValueError, LookupError, TypeError, CorefnetError)


def _rows(path: Path, table: str) -> Iterator[Row]:
    """One query a row, so that a bad page costs only its own."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        number = found = 0
        while (number := number + 1) < found + _LONGEST_GAP:
            try:
                connection.execute("PRAGMA writable_schema = ON")  # Lets SQLite read a file that is cut short.
                if row := connection.execute(f"SELECT * FROM {table} WHERE number = ?", (number,)).fetchone():
                    found = number
                    yield dict(row) | {"content": json.loads(row["content"])}
            except (sqlite3.DatabaseError, *_UNUSABLE):
                continue


def recover(folder: Path, target: Path) -> Counter[str]:
    """The damaged file is only read. Counts the "texts" and "actions" that were kept, and the "lost" ones seen."""
    if not (folder / FILE).is_file():
        raise InputError(f"{folder}: it holds no {FILE}, so there is nothing to recover. Give a project's folder.")
    counts, texts = Counter[str](), []
    for row in _rows(folder / FILE, "documents"):
        try:
            Text.from_plain(row["content"])
            texts.append({name: row[name] for name in ("id", "file", "content")})
        except _UNUSABLE:
            continue
    if not texts:
        raise InputError(f"{folder / FILE}: no text in it can be read. Restore a copy, or import an earlier export.")
    Store.create(target)
    with Project(target) as project:
        counts["texts"] = len(project.store.append("documents", texts))
        project.load_new_texts()
        numbers, last = dict[int, int](), 0
        for row in _rows(folder / FILE, "log"):
            last = row["number"]
            try:
                numbers[last] = _replayed(project, row, numbers)
            except _UNUSABLE:
                continue
        counts["actions"], counts["lost"] = len(numbers), last - len(numbers)
    for name in ("start.safetensors", "model", "guidelines.txt"):
        if (folder / name).exists():
            (shutil.copytree if (folder / name).is_dir() else shutil.copyfile)(folder / name, target / name)
    return counts


def _replayed(project: Project, row: Row, numbers: dict[int, int]) -> int:
    action = row["content"] | ({"entry": numbers[row["content"]["entry"]]} if "entry" in row["content"] else {})
    envelope = {name: row[name] for name in ("key", "author", "seconds", "document")}
    submission = Submission(**envelope, revision=project.revision(row["document"]), keep_earlier=True, action=action)
    return project.submit(submission, lambda logged: project.pool.add(logged[0], 1)).number
