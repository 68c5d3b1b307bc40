"""Opening a project's port, and serving it until Ctrl-C."""

import errno
import gc
import os
import secrets
import shutil
import socket
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import uvicorn
from filelock import FileLock, Timeout

from corefnet.annotation.api import DEFAULT_GUIDELINES, GUIDELINES, make_app
from corefnet.annotation.background import Background
from corefnet.annotation.guard import is_loopback
from corefnet.errors import ConfigError

_SHORTEST_TOKEN = 16


@contextmanager
def sole_server(folder: Path) -> Iterator[None]:
    """The operating system frees this lock when a server dies, however it dies."""
    lock = FileLock(folder / "server.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise ConfigError(
            f"{folder}: another server has this project open. Use its page, or stop it first. "
            "To add texts while it runs, add --import-only."
        ) from None
    try:
        yield
    finally:
        lock.release()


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
            raise ConfigError(f"port {port} is in use. The texts are stored; run again with another --port.") from None
        raise ConfigError(f"cannot listen on {host}, port {port} ({error}). Check --host and --port.") from None
    # Accepted sockets inherit this. Without it, each reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    background: Background, host: str, port: int, hosts: Collection[str], announce: Callable[[str], None]
) -> None:
    token = token_for(host)
    if not (guidelines := background.team.project.folder / GUIDELINES).exists():
        shutil.copyfile(DEFAULT_GUIDELINES, guidelines)
    torch.set_num_threads(1)  # Selection works on small tensors, and the other cores belong to the workers.
    own_names = [*hosts, host, *([socket.gethostname()] if token else [])]
    app = make_app(background, background.team.project.keeps_singletons, token, own_names)
    gc.freeze()  # Otherwise each full collection walks every token of the project, and the page stutters.
    with listen(host, port) as listener, background.running():
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        announce(f"http://{name}:{listener.getsockname()[1]}/" + (f"#token={token}" if token else ""))
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([listener])
