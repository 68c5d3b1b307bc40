"""A process for slow work, so that the server never shares its interpreter with a model."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from corefnet.errors import CorefnetError, ModelError


class Worker:
    """Starts on the first call, and again after a crash."""

    def __init__(self, threads: int, niceness: int) -> None:
        self._options = threads, niceness
        self._running: tuple[Any, Any] | None = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._running is None:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, *self._options), daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        process, connection = self._running
        try:
            connection.send((function, arguments))
            result, problem = connection.recv()
        except (EOFError, OSError):
            self.stop()
            raise ModelError(f"its process ended with status {process.exitcode}. Check the free memory.") from None
        if problem:
            raise ModelError(problem)
        return result

    def stop(self) -> None:
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].join()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _serve(connection: "Connection[Any, Any]", threads: int, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then stops its workers.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(niceness)

    import torch

    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send((function(*arguments), None))
        except Exception as error:  # Whatever went wrong, the page must go on, and say what it was.
            connection.send(
                (None, str(error) if isinstance(error, CorefnetError) else f"{type(error).__name__}: {error}")
            )
