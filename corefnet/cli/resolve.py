"""Find the coreference in texts, tables or corpus files."""

import argparse
import hashlib
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar

from corefnet.cli.options import add_model, add_reading, add_rewriting, add_tables, at_least, reading_of
from corefnet.corpus import formats
from corefnet.corpus.inputs import Inputs, Item
from corefnet.corpus.records import Record
from corefnet.corpus.text import tokenise
from corefnet.document import Document
from corefnet.errors import ConfigError, InputError
from corefnet.inference.output import Output
from corefnet.inference.writing import TABLES, Renderer, Result

if TYPE_CHECKING:
    from corefnet.inference.resolver import Resolver

log = logging.getLogger(__name__)

FORMATS = ("text", "json", "resolved", "html", *TABLES, *formats.WRITTEN_FORMATS)
_BY_SUFFIX = {"json": "json", "html": "html", "htm": "html", **{name: name for name in TABLES}}
_SUFFIXES = {"text": "txt", "resolved": "txt"}
Good = TypeVar("Good")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="texts, tables or corpus files, folders or globs; - for standard input"
    )
    add_model(parser)
    add_tables(parser)
    add_rewriting(parser)
    parser.add_argument("--format", choices=FORMATS, help="default: as the output's name ends, else text")
    parser.add_argument("--output", metavar="PATH", help="a file to write, or a folder for a file from each input")
    parser.add_argument("--resume", action="store_true", help="go on with an output that was interrupted")
    parser.add_argument("--jobs", type=at_least(1), metavar="N", help="processes (default: as many as are useful)")
    parser.add_argument(
        "--raw", action="store_true", help="read every file as plain text, even one that looks like a corpus"
    )
    add_reading(parser)


def run(options: argparse.Namespace) -> None:
    job = _Job(options)
    try:
        job.run()
    except KeyboardInterrupt:
        if options.output:
            log.warning("interrupted. What is finished is in %s; add --resume to go on", options.output)
        raise
    job.inputs.reading.defects.warn()
    if job.problems and job.results:
        raise InputError(f"{job.problems} input(s) were not resolved, and {job.results} were. Correct those above.")
    if job.problems:
        raise SystemExit(1)
    if not job.results and not options.resume:
        raise InputError(f"{', '.join(options.files)}: no documents were found. Give texts, tables or corpus files.")


class _Job:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.problems, self.results = options, 0, 0
        self.inputs = Inputs(options.column, options.id_column, options.raw, reading_of(options))
        self._names: set[str] = set()
        if "-" in options.files and len(options.files) > 1:
            raise InputError('"-" stands for standard input, and cannot be mixed with files. Give one or the other.')
        if not options.output and (options.resume or options.format in ("parquet", "brat", "webanno")):
            raise ConfigError("--resume, and the formats parquet, brat and webanno, need a place. Add --output PATH.")

    def run(self) -> None:
        options, files = self.options, list(self._files())
        target = Path(options.output).expanduser() if options.output else None
        if target and options.format in ("brat", "webanno"):
            if any(target.resolve() == path.resolve().parent for path, _, _ in files):
                raise InputError(f"{target}: it holds the inputs, which could be replaced. Choose another --output.")
            results = self._resolved(self._good(self._read(files)), 0)
            least = options.min_confidence or 0.0
            return formats.write_each((each.document.confident(least) for each in results), target, options.format)
        is_folder = target is not None and (options.output.endswith(("/", os.sep)) or target.is_dir())
        if target and is_folder:
            # An earlier run's results may lie in a folder among the texts.
            inside = {each for each in files if each[2] and each[2].resolve() in target.resolve().parents}
            files = [each for each in files if each not in inside or target.resolve() not in each[0].resolve().parents]
        plans = self._in_folder(target, files) if target and is_folder else {target: files}
        inputs = {path.resolve() for path, _, _ in files}
        for path in (path for path in plans if path and path.resolve() in inputs):
            raise InputError(f"{path}: it is one of the inputs, and would be replaced. Choose another --output.")
        for output, own in plans.items():
            self._write(output, own, options.format or ("json" if is_folder else self._format_of(output)))

    def _files(self) -> Iterator[tuple[Path, bool, Path | None]]:
        """Each file, whether it was met in a folder, and that folder."""
        for given in (each for each in self.options.files if each != "-"):
            folder = Path(given).expanduser()
            try:
                yield from (
                    (path, inside, folder if folder.is_dir() else None) for path, inside in formats.find_files(given)
                )
            except InputError as error:
                self._report(error)

    def _in_folder(self, target: Path, files: Sequence["_File"]) -> dict[Path | None, list["_File"]]:
        format = self.options.format or "json"
        suffix, plans = _SUFFIXES.get(format, format), dict[Path | None, list[_File]]()
        for file in files:
            place = target / (file[0].relative_to(file[2]) if file[2] else file[0].name)
            choices = (
                place.with_suffix(f".{suffix}"),
                *(Path(f"{place}{f'.{n}' * (n > 1)}.{suffix}") for n in range(1, len(plans) + 2)),
            )
            plans[next(path for path in choices if path not in plans)] = [file]
        return plans or {target / f"stdin.{suffix}": []}

    def _format_of(self, path: Path | None) -> str:
        named = path and (_BY_SUFFIX.get(formats.stem_and_suffix(path.name)[1]) or formats.format_of_name(path))
        if named and named not in (*_BY_SUFFIX, *formats.CORPUS_FORMATS):
            raise ConfigError(f"{path}: {named} is not written as one file. Give a folder, and --format brat.")
        return "json" if named == "jsonl" and self.options.column else named or "text"

    def _report(self, error: InputError) -> None:
        log.error("%s", error)
        self.problems += 1

    def _good(self, items: Iterable[Good | InputError]) -> Iterator[Good]:
        for item in items:
            if isinstance(item, InputError):
                self._report(item)
            else:
                yield item

    def _read(self, files: Sequence["_File"]) -> Iterator[Item]:
        if self.options.files == ["-"]:
            yield from self.inputs.of_stream(_standard_input(), "stdin")
        for path, in_folder, _ in files:
            for item in self.inputs.of_file(path, in_folder):
                if isinstance(item, Document) and item.raw_text is not None and not formats.format_of_name(path):
                    # Texts are named after files, and folders repeat names.
                    item = replace(item, id=str(path)) if item.id in self._names else item
                    self._names.add(item.id)
                yield item

    @cached_property
    def _resolver(self) -> "Resolver":
        from corefnet.inference.resolver import Resolver

        options = self.options
        return Resolver.load(options.model, options.device, options.scheme, options.precision)

    def _resolved(self, items: Iterator[Document | Record], skipped: int) -> Iterator[Result]:
        items = islice(items, skipped, None)
        if (first := next(items, None)) is None:  # A bad input is reported before the model takes its time to load.
            return

        from tqdm import tqdm

        from corefnet.inference.batches import resolve_all

        options, language = self.options, self._resolver.model.language
        items = (_in_language(each, language) for each in chain([first], items))
        results = self._good(resolve_all(self._resolver, items, options.gold_mentions, options.jobs))
        for result in tqdm(results, unit="doc", initial=skipped, delay=2, disable=None if options.output else True):
            self.results += 1
            yield result

    def _write(self, path: Path | None, files: Sequence["_File"], format: str) -> None:
        options, items = self.options, self._good(self._read(files))
        colour = path is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        renderer = Renderer(format, options.min_confidence, options.across_sentences, colour)
        if path is None:
            for part in renderer.parts(self._resolved(items, 0)):
                print(part, end="", flush=True)
            print(renderer.ending * bool(self.results), end="")
        else:
            sizes = [(str(each[0]), each[0].stat().st_size, each[0].stat().st_mtime_ns) for each in files]
            settings = {
                name: value for name, value in vars(options).items() if name not in ("parser", "resume", "jobs")
            }
            output = Output(path, hashlib.sha256(ascii([sizes, settings]).encode()).hexdigest()[:16], options.resume)
            table = files[0][0] if files and files[0][0].suffix.lower() == ".parquet" else None
            if not output.is_finished:
                output.write(self._resolved(items, output.progress.results), renderer, table)
        renderer.defects.warn()


_File = tuple[Path, bool, Path | None]


def _standard_input() -> IO[bytes]:
    """Its own reader where that can be had: Python cannot exit while a thread waits inside ``sys.stdin``."""
    try:
        return open(os.dup(sys.stdin.fileno()), "rb")
    except OSError:
        return sys.stdin.buffer


def _in_language(item: Document | Record, language: str) -> Document | Record:
    is_text = isinstance(item, Document) and item.raw_text is not None and not (item.is_annotated or item.partial)
    return tokenise(item.text or "", item.id, language=language) if is_text and language != "en" else item
