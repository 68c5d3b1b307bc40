"""Options and output that several commands share."""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from corefnet.corpus.defects import Reading
from corefnet.corpus.formats import documents_in
from corefnet.document.document import MIN_CONFIDENCE, Document
from corefnet.errors import ConfigError
from corefnet.files import write_text

_NAMES = {
    "muc": "MUC",
    "b_cubed": "B-cubed",
    "ceaf_m": "CEAF-m",
    "ceaf_e": "CEAF-e",
    "blanc": "BLANC",
    "lea": "LEA",
    "mentions": "Mentions",
}


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f'"{text}" is not a whole number from {least}')
        return int(text)

    return whole_number


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a number from 0 to 1')
    return float(text)


def add_skip_broken(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--skip-broken", action="store_true", help="leave out documents with an unbalanced bracket, and count them"
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    add_skip_broken(parser)
    parser.add_argument("--encoding", metavar="NAME", help="of the files, such as cp1252 (default: UTF-8)")
    parser.add_argument(
        "--word-column", type=at_least(1), metavar="N", help="the column of a CoNLL file's words, from 1"
    )
    parser.add_argument("--entity-types", action="store_true", help="brat mentions of one type are one entity")


def reading_of(options: argparse.Namespace, **others: Any) -> Reading:
    names = ("skip_broken", "encoding", "word_column", "entity_types")
    return Reading(**{name: getattr(options, name) for name in names}, **others)


def add_tables(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--column", metavar="NAME", help="read tables, with a text in this column of each row")
    parser.add_argument("--id-column", metavar="NAME", help="the column that names each row")


def add_rewriting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-confidence",
        type=share,
        metavar="P",
        help=f"leave out links below P (default: keep all, but rewrite only from {MIN_CONFIDENCE})",
    )
    parser.add_argument(
        "--across-sentences",
        action="store_true",
        help="rewrite only pronouns whose antecedent is in an earlier sentence",
    )


def add_model(parser: argparse.ArgumentParser, precision: str = "auto") -> None:
    parser.add_argument(
        "--model", default="en", metavar="M", help="a released name, a model folder, a .ckpt or a project (default: en)"
    )
    parser.add_argument(
        "--gold-mentions", action="store_true", help="group the input's own mentions instead of finding any"
    )
    parser.add_argument("--device", default="auto", help="cpu, cuda, cuda:1 and so on (default: a GPU if there is one)")
    parser.add_argument("--scheme", help="the annotation scheme to follow, for a model that learned several")
    parser.add_argument(
        "--precision",
        choices=("auto", "float32", "bfloat16", "int8"),
        default=precision,
        help=f"of a frozen encoder; auto is the quickest here, float32 that of training (default: {precision})",
    )


def add_scoring(parser: argparse.ArgumentParser, errors: bool = True) -> None:
    parser.add_argument(
        "--match", choices=("exact", "head"), default="exact", help="what two mentions must share (default: exact)"
    )
    if errors:
        parser.add_argument("--errors", type=Path, metavar="PAGE.html", help="also write a page of the errors by kind")
    parser.add_argument(
        "--singletons",
        choices=("keep", "drop"),
        default="keep",
        help="whether one-mention clusters count (default: keep)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_reading(parser)


def score_table(scores: dict[str, Any]) -> str:
    rows = [f"{'':9}{'Recall':>8}{'Precision':>11}{'F1':>8}"]
    rows += [
        "{:9}{recall:8.2f}{precision:11.2f}{f1:8.2f}".format(label, **scores[name]) for name, label in _NAMES.items()
    ]
    return "\n".join([*rows, f"{'CoNLL F1':28}{scores['conll_f1']:8.2f}"])


def read_scored(paths: str | list[str], options: argparse.Namespace, predictions: bool = False) -> list[Document]:
    return list(documents_in(paths, reading_of(options, predictions=predictions, keeps_masked=True)))


def report_scores(key: Sequence[Document], response: Sequence[Document], options: argparse.Namespace) -> None:
    from corefnet.metrics import score_documents
    from corefnet.metrics.errors import analyse
    from corefnet.report.errors import error_page

    if options.errors and options.errors.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"--errors {options.errors} would replace a file that is no page. End its name in .html.")
    rules = options.singletons == "keep", options.match
    print_scores(score_documents(key, response, *rules), options)
    if options.errors:
        method = f"Singletons were {'kept' if rules[0] else 'dropped'}, and matching was by {options.match} span."
        write_text(options.errors, error_page(analyse(key, response, *rules), method.replace("head span", "head")))


def print_scores(scores: dict[str, Any], options: argparse.Namespace) -> None:
    kept = "kept" if options.singletons == "keep" else "dropped"
    print(json.dumps(scores) if options.json else f"{score_table(scores)}\nSingletons were {kept}.")
