"""Resolve texts over HTTP: POST /resolve, and GET /health."""

import argparse
import socket

from corefnet.cli.options import add_model, add_rewriting, at_least
from corefnet.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_rewriting(parser)
    parser.add_argument(
        "--port", type=at_least(0), default=8000, metavar="N", help="0 for any free one (default: 8000)"
    )
    parser.add_argument("--host", default="127.0.0.1", help="any address but loopback needs a token, which is printed")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="another name that the server is reached by"
    )


def run(options: argparse.Namespace) -> None:
    if options.gold_mentions:
        raise ConfigError("the service takes raw text, which marks no mentions. Leave out --gold-mentions.")

    from corefnet.inference.resolver import Resolver
    from corefnet.inference.service import make_service
    from corefnet.web import hosting

    token = hosting.token_for(options.host)
    with hosting.listen(options.host, options.port) as listener:
        resolver = Resolver.load(options.model, options.device, options.scheme, options.precision)
        resolver.resolve(
            "It starts."
        )  # So that the first request is as quick as the rest, and a useless model fails now.
        hosts = [*options.allow_host, options.host, *([socket.gethostname()] if token else [])]
        app = make_service(resolver, options.min_confidence, options.across_sentences, token, hosts)
        address = hosting.address_of(listener, options.host)
        print(f"Serving on {address} with its description at {address}docs", flush=True)
        if token:
            print(f"Send the header Authorization: Bearer {token}", flush=True)
        hosting.run(app, listener)
