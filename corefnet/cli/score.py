"""Score a response against a key."""

import argparse

from corefnet.cli.options import add_scoring, print_scores
from corefnet.corpus import read_documents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY", help="the gold file or folder")
    parser.add_argument("response", metavar="RESPONSE", help="the predictions for the same documents")
    add_scoring(parser)


def run(options: argparse.Namespace) -> None:
    from corefnet.metrics import score_documents

    key = read_documents(options.key, skip_broken=options.skip_broken)
    response = read_documents(options.response, skip_broken=options.skip_broken, predictions=True)
    print_scores(score_documents(key, response, options.singletons == "keep"), options)
