"""Find the coreference in text or corpus files."""

import argparse
import os
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from corefnet.cli.options import add_model, add_skip_broken
from corefnet.corpus import formats, jsonl
from corefnet.corpus.defects import Reading
from corefnet.document import Document, display
from corefnet.errors import InputError
from corefnet.files import MAX_FILE_BYTES, decode, write_text

FORMATS = ("text", "json", "resolved", "html", *formats.CORPUS_FORMATS)
_BY_SUFFIX = {".json": "json", ".html": "html", ".htm": "html"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="text or corpus files, folders or globs; - for standard input"
    )
    add_model(parser)
    parser.add_argument("--format", choices=FORMATS, help="default: as the output's name ends, else text")
    parser.add_argument("--output", type=Path, metavar="PATH", help="a file to write instead of standard output")
    parser.add_argument(
        "--raw", action="store_true", help="read every file as plain text, even one that looks like a corpus"
    )
    add_skip_broken(parser)


def run(options: argparse.Namespace) -> None:
    output = options.output
    inputs = formats.find_files(name for name in options.files if name != "-")
    if output and output.exists() and any(output.samefile(path) for path, _ in inputs):
        raise InputError(f"{output}: it is one of the inputs, and would be replaced. Choose another --output.")
    documents = _read(options)
    first = next(documents, None)  # A bad input is reported before the model takes its seconds to load.
    if first is None:
        raise InputError("standard input holds no documents. Give it text, or a corpus with a document in it.")

    from tqdm import tqdm

    from corefnet.inference.resolver import Resolver

    resolver = Resolver.load(options.model, options.device, options.scheme, options.precision)
    shown = tqdm(chain([first], documents), unit="doc", delay=2, disable=None if output else True)
    results = resolver.stream(shown, gold_mentions=options.gold_mentions)
    named = output and (_BY_SUFFIX.get(output.suffix.lower()) or formats.format_of_name(output))
    colour = not output and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    parts = _render(results, options.format or named or "text", colour)
    if output:
        write_text(output, parts)
    else:
        for part in parts:
            print(part, end="", flush=True)


def _read(options: argparse.Namespace) -> Iterator[Document]:
    plain: formats.PlainText = "always" if options.raw else "accept"
    if "-" not in options.files:
        yield from formats.iter_documents(options.files, skip_broken=options.skip_broken, plain_text=plain)
        return
    if len(options.files) > 1:
        raise InputError('"-" stands for standard input, and cannot be mixed with files. Give one or the other.')
    reading = Reading(options.skip_broken)
    yield from formats.parse(decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "stdin"), "stdin", reading, plain)
    reading.defects.warn()


def _render(documents: Iterator[Document], format: str, colour: bool) -> Iterator[str]:
    if format in formats.CORPUS_FORMATS:
        yield from formats.render(list(documents), format)
    elif format == "html":
        yield from display.html_page(document._repr_html_() for document in documents)
    elif format == "json":
        yield from (jsonl.json_line(_as_json(document)) for document in documents)
    elif format == "resolved":
        yield from (
            document.resolved_text + ("" if document.resolved_text.endswith("\n") else "\n") for document in documents
        )
    else:
        for number, document in enumerate(documents):
            heading = "\n" * bool(number) + f"# {display.printable(document.id)}\n"
            yield heading + display.terminal_text(document.text, document.clusters, colour)


def _as_json(document: Document) -> jsonl.Record:
    clusters = [
        [
            {
                "text": each.text,
                "start_char": each.start_char,
                "end_char": each.end_char,
                "confidence": round(each.confidence, 4),
            }
            for each in cluster
        ]
        for cluster in document.clusters
    ]
    return {"id": document.id, "text": document.text, "resolved_text": document.resolved_text, "clusters": clusters}
