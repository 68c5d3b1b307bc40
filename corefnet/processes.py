"""Worker processes that end when their parent does."""

import multiprocessing
import os
import signal
import threading


def serve_parent() -> None:
    """Call this first in a worker. Ctrl-C is for the parent, which then stops its workers."""

    def exit_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
