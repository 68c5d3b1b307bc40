"""Opening a project's port, and serving it until Ctrl-C."""

import gc
import shutil
import socket
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from corefnet.annotation.api import DEFAULT_GUIDELINES, GUIDELINES, make_app
from corefnet.annotation.background import Background
from corefnet.errors import ConfigError
from corefnet.web.hosting import address_of, listen, run, token_for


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
        announce(address_of(listener, host) + (f"#token={token}" if token else ""))
        run(app, listener)
