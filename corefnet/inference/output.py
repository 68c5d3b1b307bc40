"""A file that a long run writes in place, with a note beside it of how far it has come."""

import gzip
import json
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from shutil import copyfile
from typing import BinaryIO

from corefnet.errors import InputError
from corefnet.files import read_text
from corefnet.inference.writing import ParquetTable, Renderer, Result


@dataclass
class Progress:
    #: Stands for the inputs and options, so that no other run goes on from here.
    run: str
    results: int = 0
    size: int = 0
    columns: list[str] = field(default_factory=list)


class Output:
    """Nothing is touched before the first result. Writing in place keeps a file's mode, and suits a link or a pipe."""

    def __init__(self, path: Path, run: str, resume: bool) -> None:
        self.path, self.progress = path, Progress(run)
        self._note = path.with_name(f"{path.name}.progress")
        self.is_finished = resume and path.is_file() and not self._note.exists()
        if resume and self._note.exists():
            self.progress = self._noted(run)

    def _noted(self, run: str) -> Progress:
        try:
            progress = Progress(**json.loads(read_text(self._note)))
        except (ValueError, TypeError):
            progress = Progress("")
        if progress.run != run or (progress.size and self.path.stat().st_size < progress.size):
            raise InputError(
                f"{self.path}: it was begun with other inputs or options, or has changed since. Give the same ones, or "
                "leave out --resume to start again."
            )
        return progress

    def write(self, results: Iterable[Result], renderer: Renderer, table: Path | None = None) -> None:
        """``results`` are those after the ones in ``progress``. ``table`` is the Parquet file that they are from."""
        results, renderer.columns = iter(results), self.progress.columns
        first = next(results, None)
        if first is None and not self.progress.results:
            return
        results = chain([first] if first else [], results)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        is_file = self.path.is_file() or not self.path.exists()
        with (self._note if is_file else Path(os.devnull)).open("wb", buffering=0) as note:
            self._save(note)
            steps = (
                self._parquet(results, renderer, table)
                if renderer.format == "parquet"
                else self._text(results, renderer)
            )
            with closing(steps):
                for _ in steps:
                    self.progress.columns = renderer.columns
                    self._save(note)
        if is_file:
            self._note.unlink()

    def _save(self, note: BinaryIO) -> None:
        note.seek(0)
        note.write(json.dumps(asdict(self.progress)).encode())

    def _text(self, results: Iterator[Result], renderer: Renderer) -> Generator[None, None, None]:
        progress, is_packed = self.progress, self.path.suffix.lower() == ".gz"
        with self.path.open("r+b" if progress.results else "wb") as file:
            if progress.results:
                file.truncate(file.seek(progress.size))

            def put(text: str) -> int:
                data = text.encode("utf-8", "backslashreplace")
                written = file.write(gzip.compress(data) if is_packed and data else data)
                file.flush()
                return written

            try:
                for part in renderer.parts(results, progress.size):
                    progress.size, progress.results = progress.size + put(part), progress.results + 1
                    yield
            finally:
                put(renderer.ending)

    def _parquet(
        self, results: Iterator[Result], renderer: Renderer, table: Path | None
    ) -> Generator[None, None, None]:
        """A Parquet file is whole only once it is closed, so that is when its rows count."""
        earlier = self.path.with_name(f"{self.path.name}.earlier")
        if self.progress.results and not earlier.exists():
            copyfile(self.path, earlier)
        rows, count = ParquetTable(self.path, table, earlier if self.progress.results else None), self.progress.results
        stop = None
        try:
            for result in results:
                rows.add(renderer.as_row(result))
                count += 1
        except BaseException as error:
            stop = error
        rows.close()
        self.progress.results = count
        yield
        earlier.unlink(missing_ok=True)
        if stop:
            raise stop
