"""Fetch a corpus, or write a released model with its encoder for a machine without a network."""

import argparse
from pathlib import Path

from corefnet.corpus import named
from corefnet.errors import ConfigError
from corefnet.locations import released_names
from corefnet.settings import unknown_choice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=", ".join([*named.DOWNLOADS, *released_names()]))
    parser.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        type=Path,
        help="where to put it (for a corpus, the default is $COREFNET_DATA or the cache)",
    )


def run(options: argparse.Namespace) -> None:
    if options.name in named.DOWNLOADS:
        print(named.download(options.name, options.folder))
        return
    if options.name not in released_names():
        raise unknown_choice("download", options.name, [*named.DOWNLOADS, *released_names()])
    if options.folder is None:
        raise ConfigError(f'a model needs a folder to go to. Run "corefnet download {options.name} DIR".')

    from corefnet.model.saving import load_model, save_model

    save_model(load_model(options.name), options.folder, with_encoder=True)
    print(options.folder)
