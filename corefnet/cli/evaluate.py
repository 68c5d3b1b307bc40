"""Predict with a model on annotated files, and score it."""

import argparse

from corefnet.cli.options import add_model, add_scoring, print_scores
from corefnet.corpus import read_documents
from corefnet.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="annotated files, folders or globs")
    add_model(parser, precision="float32")
    add_scoring(parser)


def run(options: argparse.Namespace) -> None:
    key = read_documents(options.files, skip_broken=options.skip_broken)
    if not any(document.is_annotated for document in key):
        raise InputError(
            f'{", ".join(options.files)}: no document is annotated. Give gold files, or use "corefnet resolve".'
        )

    from tqdm import tqdm

    from corefnet.inference.resolver import Resolver
    from corefnet.metrics import score_documents

    resolver = Resolver.load(options.model, options.device, options.scheme, options.precision)
    response = resolver.resolve(tqdm(key, unit="doc", delay=2, disable=None), gold_mentions=options.gold_mentions)
    print_scores(score_documents(key, response, options.singletons == "keep"), options)
