"""Annotate your own texts in a local web page, with the model choosing what to ask."""

import argparse
import logging
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from corefnet.cli.options import add_reading, add_tables, at_least, reading_of, share
from corefnet.corpus.inputs import Inputs
from corefnet.errors import ConfigError, InputError

if TYPE_CHECKING:
    from corefnet.annotation.project import Project

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", type=Path, help="a project's folder, new or existing")
    parser.add_argument(
        "--texts",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="texts, tables or corpus files, folders or globs to add",
    )
    parser.add_argument(
        "--labels",
        choices=("keep", "complete", "open", "mentions", "ignore"),
        default="keep",
        help="what becomes of the labels in those files (default: keep)",
    )
    parser.add_argument("--import-only", action="store_true", help="add the texts and stop; works beside a server")
    add_tables(parser)
    add_reading(parser)
    parser.add_argument("--model", metavar="M", help="the model to start from, or to start again from (default: en)")
    parser.add_argument("--scheme", help="that model's annotation scheme, if it learned several")
    parser.add_argument("--singletons", choices=("keep", "drop"), help="default: as that model does")
    parser.add_argument("--strategy", default="auto", help="how questions are chosen (default: auto)")
    parser.add_argument("--strategy-target", metavar="MODULE.NAME", help="a strategy of your own, in place of that")
    parser.add_argument(
        "--retrain-every",
        type=at_least(0),
        default=50,
        metavar="N",
        help="actions; 0 for on request only (default: 50)",
    )
    parser.add_argument(
        "--shortlist",
        type=at_least(1),
        default=40,
        metavar="N",
        help="documents to choose from at a time (default: 40)",
    )
    parser.add_argument(
        "--double-share", type=share, default=0.0, metavar="P", help="the share of passages for two people (default: 0)"
    )
    parser.add_argument(
        "--port", type=at_least(0), default=8765, metavar="N", help="0 for any free one (default: 8765)"
    )
    parser.add_argument("--host", default="127.0.0.1", help="any address but loopback needs a token, which is printed")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="another name that the server is reached by"
    )


def run(options: argparse.Namespace) -> None:
    if options.import_only and (not options.texts or options.model or options.scheme or options.singletons):
        raise ConfigError("--import-only adds --texts and does nothing else. Give texts, and no option of the model.")
    with _opened_with_texts(options) as project:
        if not options.import_only:
            _serve(project, options)


def _opened_with_texts(options: argparse.Namespace) -> "Project":
    from corefnet.annotation import importing
    from corefnet.annotation.project import Project
    from corefnet.annotation.store import Store, is_project

    folder, result = options.project.expanduser(), importing.Imported()
    inputs = Inputs(options.column, options.id_column, reading=reading_of(options, unfinished=True))
    found = importing.read_texts(options.texts, result, options.skip_broken, folder, inputs)
    if options.texts and not is_project(folder):
        first = next(found, None)
        if first is None:
            raise InputError("--texts gave no text that can be read, so no project was made. Check the paths.")
        Store.create(folder)
        found = chain([first], found)
    project = Project(folder)
    if options.texts:
        importing.add_texts(project, found, result, options.labels)
        log.info(
            "Added %d text(s). %d were in the project already, and %d could not be imported.",
            *(result.added, result.known, len(result.problems)),
        )
        if result.problems and options.import_only:
            raise InputError(f"{len(result.problems)} file(s) were not imported. Correct them, and run this again.")
    return project


def _serve(project: "Project", options: argparse.Namespace) -> None:
    from corefnet.active.settings import PAGE
    from corefnet.annotation import learning, server
    from corefnet.annotation.background import Background
    from corefnet.annotation.team import Team

    settings = replace(PAGE, strategy=options.strategy, strategy_target=options.strategy_target)
    team = Team(
        project,
        replace(settings, round_size=options.retrain_every or PAGE.round_size),
        options.shortlist,
        options.double_share,
    )
    with server.sole_server(project.folder):
        singletons = options.singletons and options.singletons == "keep"
        learning.start_from(project, options.model, options.scheme, singletons)

        def announce(address: str) -> None:
            print(f"Open {address} to annotate. Ctrl-C stops the server; every answer is already saved.", flush=True)

        server.serve(Background(team, options.retrain_every), options.host, options.port, options.allow_host, announce)
