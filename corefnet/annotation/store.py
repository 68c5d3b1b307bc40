"""A project's one SQLite file. Rows are only ever added, and each is on disk before its call returns."""

import json
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from corefnet.errors import InputError, StorageError
from corefnet.files import replacing
from corefnet.locations import PROJECT_FILE

log = logging.getLogger(__name__)

FILE = PROJECT_FILE
SCHEMA_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"CRFN")
_PAGE_ROWS = 100
_SHARED_COLUMNS = "number INTEGER PRIMARY KEY, time TEXT NOT NULL, content TEXT NOT NULL"
_TABLES = {
    "documents": "id TEXT NOT NULL UNIQUE, file TEXT NOT NULL",
    "log": "key TEXT NOT NULL UNIQUE, author TEXT NOT NULL, seconds REAL, document TEXT NOT NULL",
    "trainings": "",
}

Row = dict[str, Any]


def is_project(folder: str | Path) -> bool:
    return (Path(folder).expanduser() / FILE).is_file()


class Damaged(InputError):
    """The project's file cannot be read as it is."""


def damaged(path: Path, reason: object) -> Damaged:
    return Damaged(
        f"{path}: the file is damaged ({' '.join(str(reason).split())[:200]}). Restore a copy of it, or run "
        f'"corefnet recover {path.parent} NEW_FOLDER" to put every text and answer that can be read into a new project.'
    )


class Store:
    """Not for two threads at once. Several processes may each have one."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE
        if not self.path.is_file():
            raise InputError(
                f'{folder}: this is no annotation project. Start one with "corefnet annotate {folder} --texts PATH".'
            )
        with _explained(self.path):
            self.connection = sqlite3.connect(self.path, timeout=20, check_same_thread=False)
            self.connection.row_factory = sqlite3.Row
            # The default rollback journal keeps the project in one file. EXTRA also syncs the journal's removal.
            self.connection.execute("PRAGMA synchronous = EXTRA")
            self.connection.execute("PRAGMA fullfsync = ON")  # On macOS, a plain sync stops at the drive's cache.
            owner, version = (
                self.connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
            )
        if self.path.stat().st_size == 0:
            raise damaged(self.path, "it is empty")
        if owner != _APPLICATION_ID:
            raise InputError(f"{self.path}: another program wrote this database. Choose another project folder.")
        if version > SCHEMA_VERSION:
            raise InputError(
                f"{self.path}: it has schema version {version}, which is newer than this corefnet reads "
                f"({SCHEMA_VERSION}). Upgrade corefnet."
            )

    def _migrate(self) -> None:
        """Version 2 has the tables of version 1 and more kinds of row, which an older corefnet cannot read."""
        version = self.connection.execute("PRAGMA user_version").fetchone()[0]
        if version < SCHEMA_VERSION:
            copy = self.path.with_name(f"{FILE}.version{version}")
            with replacing(copy) as scratch, closing(sqlite3.connect(scratch)) as target:
                self.connection.backup(target)
            self.connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
            log.warning("the project was upgraded to this version of corefnet. %s is a copy from before", copy)

    @staticmethod
    def create(folder: Path) -> None:
        if folder.is_file() or (folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir())):
            raise InputError(f"{folder}: it holds something other than a project. Choose a new or empty folder.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Texts may be confidential.
        statements = [f"PRAGMA application_id = {_APPLICATION_ID}", f"PRAGMA user_version = {SCHEMA_VERSION}"]
        for table, columns in _TABLES.items():
            statements.append(f"CREATE TABLE {table} ({', '.join(filter(None, (_SHARED_COLUMNS, columns)))})")
            statements += [
                f"CREATE TRIGGER no_{change}_in_{table} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'this table is append-only'); END"
                for change in ("update", "delete")
            ]
        with _explained(folder / FILE), replacing(folder / FILE) as scratch, closing(sqlite3.connect(scratch)) as new:
            new.executescript(";".join(["BEGIN", *statements, "COMMIT"]))

    def append(self, table: str, rows: Sequence[Row]) -> list[Row]:
        """Add all of the rows or none. Returns them with their numbers and time."""
        time, added = datetime.now(UTC).isoformat(timespec="seconds"), []
        with _explained(self.path), self.connection:
            self._migrate()
            for row in rows:
                values = row | {"time": time, "content": json.dumps(row["content"], separators=(",", ":"))}
                marks = ", ".join(f":{column}" for column in values)
                cursor = self.connection.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", values)
                added.append(row | {"time": time, "number": cursor.lastrowid})
        return added

    def rows(self, table: str, after: int = 0) -> Iterator[Row]:
        """In pages, because a reader holds up the server's writes for as long as its query runs."""
        query = f"SELECT * FROM {table} WHERE number > ? ORDER BY number LIMIT {_PAGE_ROWS}"
        with _explained(self.path):
            while page := self.connection.execute(query, (after,)).fetchall():
                yield from (dict(row) | {"content": json.loads(row["content"])} for row in page)
                after = page[-1]["number"]

    def close(self) -> None:
        self.connection.close()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if (
            getattr(error, "sqlite_errorname", "SQLITE_ERROR") == "SQLITE_ERROR"
        ):  # A lost table, or bytes that are no text.
            raise damaged(path, error) from None
        raise StorageError(
            f"{path}: {error}, so this change was not saved. All that was saved before is safe. "
            "Check the free space and the file's permissions, and try again."
        ) from None
    except sqlite3.IntegrityError:
        raise StorageError(f"{path}: another process has just added the same thing. Try again.") from None
    except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise damaged(path, error) from None
