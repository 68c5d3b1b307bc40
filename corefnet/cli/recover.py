"""Copy whatever can be read of a damaged annotation project into a new one."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "project", metavar="PROJECT", type=Path, help="the damaged project's folder, which is only read"
    )
    parser.add_argument("target", metavar="NEW_FOLDER", type=Path, help="a new or empty folder")


def run(options: argparse.Namespace) -> None:
    from corefnet.annotation.recovery import recover

    counts = recover(options.project.expanduser(), options.target.expanduser())
    print(
        f"{options.target} holds {counts['texts']} text(s) and {counts['actions']} action(s). {counts['lost']} earlier "
        "action(s) could not be read, and any after the last readable one are lost too."
    )
