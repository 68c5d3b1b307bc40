"""Test whether one response scores better than another by more than chance."""

import argparse
import json

from corefnet.cli.options import add_scoring, read_scored


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY", help="the gold file or folder")
    parser.add_argument("first", metavar="FIRST", help="one system's predictions for the same documents")
    parser.add_argument("second", metavar="SECOND", help="the other's")
    add_scoring(parser, errors=False)


def run(options: argparse.Namespace) -> None:
    from corefnet.metrics.comparison import compare

    key = read_scored(options.key, options)
    first, second = (read_scored(path, options, predictions=True) for path in (options.first, options.second))
    result = compare(key, first, second, options.singletons == "keep", options.match)
    if options.json:
        print(json.dumps(result))
        return
    print(
        "CoNLL F1: first {first:.2f}, second {second:.2f}\n"
        "Second less first: {difference:+.2f}, with a 95% interval from {interval[0]:+.2f} to {interval[1]:+.2f}\n"
        "p = {p_value:.4f}, by paired randomisation".format(**result),
        f"over {len(key)} documents. Singletons were {'kept' if options.singletons == 'keep' else 'dropped'}.",
    )
