"""A process for slow work, so that the server never shares its interpreter with a model."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import torch

from corefnet.errors import CorefnetError, ModelError


class Worker:
    """Starts on the first call, and again after a crash."""

    def __init__(self, threads: int, niceness: int) -> None:
        self._options = threads, niceness
        self._executor: ProcessPoolExecutor | None = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        context = multiprocessing.get_context("spawn")
        self._executor = self._executor or ProcessPoolExecutor(1, context, _prepare, self._options)
        try:
            return self._executor.submit(function, *arguments).result()
        except CorefnetError:
            raise
        except Exception as error:  # Whatever went wrong, the page must go on, and say what it was.
            self._executor.shutdown(wait=False)
            self._executor = None
            raise ModelError(f"{type(error).__name__}: {error}") from None


def _prepare(threads: int, niceness: int) -> None:
    def exit_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then stops its workers.
    threading.Thread(target=exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(niceness)
    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
