"""A process for slow work, so that the server never shares its interpreter with a model."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import torch

from corefnet.errors import CorefnetError, ModelError
from corefnet.processes import serve_parent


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
    serve_parent()
    if hasattr(os, "nice"):
        os.nice(niceness)
    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
