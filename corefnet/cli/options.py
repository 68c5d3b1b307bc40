"""Options and output that several commands share."""

import argparse
import json
from collections.abc import Callable
from typing import Any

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


def add_scoring(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--singletons",
        choices=("keep", "drop"),
        default="keep",
        help="whether one-mention clusters count (default: keep)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_skip_broken(parser)


def score_table(scores: dict[str, Any]) -> str:
    rows = [f"{'':9}{'Recall':>8}{'Precision':>11}{'F1':>8}"]
    rows += [
        "{:9}{recall:8.2f}{precision:11.2f}{f1:8.2f}".format(label, **scores[name]) for name, label in _NAMES.items()
    ]
    return "\n".join([*rows, f"{'CoNLL F1':28}{scores['conll_f1']:8.2f}"])


def print_scores(scores: dict[str, Any], options: argparse.Namespace) -> None:
    kept = "kept" if options.singletons == "keep" else "dropped"
    print(json.dumps(scores) if options.json else f"{score_table(scores)}\nSingletons were {kept}.")
