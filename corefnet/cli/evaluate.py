"""Predict with a model on annotated files, or on those of GAP or WinoBias, and score it."""

import argparse
import json
from collections.abc import Sequence

from corefnet.cli.options import add_model, add_scoring, reading_of, report_scores
from corefnet.corpus.formats import documents_in, find_files
from corefnet.corpus.pronouns import PronounCase, read_cases
from corefnet.document import Document
from corefnet.errors import ConfigError, InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="annotated files, folders or globs")
    add_model(parser, precision="float32")
    add_scoring(parser)


def run(options: argparse.Namespace) -> None:
    if not options.encoding and (cases := _pronoun_cases(options.files)):
        return _score_pronouns(cases, options)
    key = list(documents_in(options.files, reading_of(options)))
    if not any(document.is_annotated for document in key):
        raise InputError(
            f'{", ".join(options.files)}: no document is annotated. Give gold files, or use "corefnet resolve".'
        )
    report_scores(key, _resolved(key, options), options)


def _resolved(documents: Sequence[Document], options: argparse.Namespace) -> list[Document]:
    from tqdm import tqdm

    from corefnet.inference.resolver import BATCH_TOKENS, Resolver

    resolver = Resolver.load(options.model, options.device, options.scheme, options.precision)
    shown = tqdm(documents, unit="doc", delay=2, disable=None)
    return list(resolver.stream(shown, gold_mentions=options.gold_mentions, batch_tokens=BATCH_TOKENS))


def _pronoun_cases(paths: Sequence[str]) -> list[PronounCase]:
    files = [path for path, in_folder in find_files(paths) if not in_folder or {".tsv", ".txt"} & set(path.suffixes)]
    found = {path: read_cases(path) for path in files}
    if not any(found.values()):
        return []
    for path in (path for path, cases in found.items() if cases is None):
        raise InputError(f"{path}: this is no GAP or WinoBias file, as the others are. Evaluate it on its own.")
    return [case for cases in found.values() for case in cases or ()]


def _score_pronouns(cases: Sequence[PronounCase], options: argparse.Namespace) -> None:
    if options.gold_mentions or options.errors or options.match != "exact":
        raise ConfigError("GAP and WinoBias have their own rules. Leave out --gold-mentions, --errors and --match.")

    from corefnet.metrics.pronouns import score_pronouns

    scores = score_pronouns(cases, _resolved([case.document for case in cases], options))
    labels = {"f1": "F1", "feminine_f1": "feminine F1", "masculine_f1": "masculine F1", "bias": "feminine/masculine"}
    rows = [(f"GAP {labels[name]}", value) for name, value in scores.get("gap", {}).items() if value is not None]
    rows += [(f"WinoBias {part}, % linked", value) for part, value in scores.get("winobias", {}).items()]
    print(json.dumps(scores) if options.json else "\n".join(f"{label:32}{value:7.2f}" for label, value in rows))
