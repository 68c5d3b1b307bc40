"""The ``corefnet`` command."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from corefnet import __version__
from corefnet.cli import (
    annotate,
    compare,
    convert,
    download,
    evaluate,
    export,
    recover,
    resolve,
    score,
    serve,
    simulate,
    stats,
    status,
    train,
)
from corefnet.document.display import printable
from corefnet.errors import CorefnetError

COMMANDS = {
    "resolve": resolve,
    "serve": serve,
    "train": train,
    "simulate": simulate,
    "annotate": annotate,
    "status": status,
    "export": export,
    "recover": recover,
    "evaluate": evaluate,
    "score": score,
    "compare": compare,
    "stats": stats,
    "convert": convert,
    "download": download,
}
#: These hand all their arguments to Hydra.
HYDRA_COMMANDS = ("train", "simulate")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\n{self.format_usage()}")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return {logging.WARNING: "warning: ", logging.ERROR: "error: "}.get(record.levelno, "") + printable(
            record.getMessage()
        )


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="corefnet", description="Coreference resolution with active learning.")
    parser.add_argument("--version", action="version", version=f"corefnet {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(parser=command)
        if name not in HYDRA_COMMANDS:
            module.add_arguments(command)
    return parser


def _run(arguments: Sequence[str]) -> None:
    if arguments and arguments[0] in HYDRA_COMMANDS:
        COMMANDS[arguments[0]].run(arguments[1:])
        return
    options, unknown = build_parser().parse_known_args(arguments)
    if unknown:
        # The command's own usage lists its valid options; the top-level one would not.
        options.parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    COMMANDS[options.command].run(options)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    log, handler = logging.getLogger("corefnet"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except CorefnetError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader has gone, as "head" does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        where = error.filename2 or error.filename
        problem = (f"{where}: " if where else "") + str(error.strerror or error)
        print(f"error: {problem}. Check the path, its permissions and the free space.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return 0
