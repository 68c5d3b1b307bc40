"""Write an annotation project's documents as a corpus."""

import argparse
from pathlib import Path

from corefnet.corpus import formats
from corefnet.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", type=Path, help="a project's folder")
    parser.add_argument("target", metavar="OUT", type=Path, help="a file ending in .conll, .conllu or .jsonl")
    parser.add_argument("--format", choices=formats.WRITTEN_FORMATS, help="the format to write, whatever OUT ends in")
    parser.add_argument(
        "--completed-only", action="store_true", help="only the documents, and parts of them, that a person completed"
    )
    parser.add_argument(
        "--answers-only", action="store_true", help="no predictions: jsonlines that reads back as partial labels"
    )


def run(options: argparse.Namespace) -> None:
    from corefnet.annotation.exporting import export
    from corefnet.annotation.project import Project

    target = options.target.expanduser()
    format = options.format or formats.format_to_write(target)
    if format is None:
        raise InputError(f"{target}: its ending names no format. End it in .conll, .conllu or .jsonl, or add --format.")
    if options.answers_only and format != "jsonl":
        raise InputError(f'{target}: only jsonlines can say "unknown". End its name in .jsonl, or drop --answers-only.')
    with Project(options.project) as project:
        if project.owns(target):
            raise InputError(f"{target}: the project itself needs this path. Choose another.")
        if project.was_imported(target):
            raise InputError(
                f"{target}: the project's texts came from this file, so it was left alone. Choose another."
            )
        result = export(project, options.completed_only, with_model=not options.answers_only)
    if not result.documents:
        raise InputError(
            f"{options.project}: no text is confirmed yet. Confirm a passage on the page, or drop --completed-only."
        )
    formats.write_documents(result.documents, target, format)
    mentions = sum(len(document.mentions) for document in result.documents)
    share = result.decided / max(mentions, 1)
    print(
        f"Wrote {len(result.documents)} document(s) to {target}. A person completed {result.completed} of them, and "
        f"decided the entity of {result.decided:,} of their {mentions:,} mentions ({share:.0%})."
        + f" {result.parts} of the documents are the finished part of a longer text."
        * bool(result.parts)
    )
