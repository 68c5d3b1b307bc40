"""Write a corpus in another format."""

import argparse
import logging

from corefnet.cli.options import add_reading, reading_of
from corefnet.corpus import write_documents
from corefnet.corpus.formats import WRITTEN_FORMATS, documents_in

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="a file, folder or glob")
    parser.add_argument(
        "target", metavar="OUT", help="a file ending in .conll, .conllu or .jsonl, or a folder for brat and webanno"
    )
    parser.add_argument("--format", choices=WRITTEN_FORMATS, help="the format to write, whatever OUT ends in")
    add_reading(parser)


def run(options: argparse.Namespace) -> None:
    documents = list(documents_in(options.source, reading_of(options)))
    write_documents(documents, options.target, options.format)
    log.info("Wrote %d document(s) to %s", len(documents), options.target)
