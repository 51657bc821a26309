"""How many cores there are, and how worker processes start and end."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from typing import Any

ROWS_IN_WORK = 6_000_000  # over all workers, to bound memory. One worker still uses every core


def cores() -> int:
    """Return the cores that this process may use, within any container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def context() -> Any:
    """Return multiprocessing's context. Forked workers inherit imports and tables for free.

    From 3.12, Python warns of every fork beside a thread, lest the child inherit a held lock.
    The threads here only feed the pools, whose queues a child does not share, or draw progress,
    which pauses for a fork.
    """
    warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
    return multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def follow_parent() -> None:
    """Leave Ctrl-C to the parent process, and end when it ends, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
