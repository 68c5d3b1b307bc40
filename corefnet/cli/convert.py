"""Write a corpus in another format."""

import argparse
import logging

from corefnet.cli.options import add_skip_broken
from corefnet.corpus import read_documents, write_documents
from corefnet.corpus.formats import CORPUS_FORMATS

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="a file, folder or glob")
    parser.add_argument("target", metavar="OUT", help="a file ending in .conll, .conllu or .jsonl, with or without .gz")
    parser.add_argument("--format", choices=CORPUS_FORMATS, help="the format to write, whatever OUT ends in")
    add_skip_broken(parser)


def run(options: argparse.Namespace) -> None:
    documents = read_documents(options.source, skip_broken=options.skip_broken)
    write_documents(documents, options.target, options.format)
    log.info("Wrote %d document(s) to %s", len(documents), options.target)
