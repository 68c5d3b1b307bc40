"""Score a response against a key."""

import argparse

from corefnet.cli.options import add_scoring, read_scored, report_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY", help="the gold file or folder")
    parser.add_argument("response", metavar="RESPONSE", help="the predictions for the same documents")
    add_scoring(parser)


def run(options: argparse.Namespace) -> None:
    key, response = read_scored(options.key, options), read_scored(options.response, options, predictions=True)
    report_scores(key, response, options)
