"""Show an annotation project's progress, and the measured cost of its answers."""

import argparse
import json
from pathlib import Path

from corefnet.document.display import printable
from corefnet.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", type=Path, help="a project's folder")
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--json", action="store_true", help="print JSON")
    shape.add_argument(
        "--prices", action="store_true", help='print the measured times as options of "corefnet simulate"'
    )


def run(options: argparse.Namespace) -> None:
    from corefnet.annotation.progress import measured_prices, progress
    from corefnet.annotation.project import Project

    with Project(options.project) as project:
        figures, prices = progress(project), measured_prices(project)
    if options.json:
        print(json.dumps(figures | {"prices": prices}))
    elif options.prices:
        if not prices:
            raise InputError(f"{options.project}: too few answers have been timed. Confirm a few more passages.")
        print(*(f"active.prices.{name}={seconds}" for name, seconds in prices.items()))
    else:
        for name, value in (figures | {f"{name}_seconds": value for name, value in prices.items()}).items():
            if value is not None:
                shown = round(value, 2) if isinstance(value, float) else printable(str(value))
                print(f"{name.replace('_', ' '):25}{shown}")
