"""Opening a port, and serving on it until Ctrl-C."""

import errno
import os
import secrets
import socket

import uvicorn
from starlette.types import ASGIApp

from corefnet.errors import ConfigError
from corefnet.web.guard import is_loopback

_SHORTEST_TOKEN = 16


def token_for(host: str) -> str | None:
    """The user's own token, else a new one if the server can be reached from other machines."""
    token = os.environ.get("COREFNET_TOKEN")
    if token and (
        len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.replace("-", "").replace("_", "").isalnum())
    ):
        raise ConfigError(f'COREFNET_TOKEN is too weak. Use at least {_SHORTEST_TOKEN} letters, digits, "-" or "_".')
    return token or (None if is_loopback(host) else secrets.token_urlsafe(24))


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise ConfigError(f"port {port} is in use. Nothing is lost; run again with another --port.") from None
        raise ConfigError(f"cannot listen on {host}, port {port} ({error}). Check --host and --port.") from None
    # Accepted sockets inherit this. Without it, each reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, host: str) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{listener.getsockname()[1]}/"


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=3)
    uvicorn.Server(config).run([listener])
