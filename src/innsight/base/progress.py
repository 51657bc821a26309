"""A sign of life on standard error, during work that may take more than a moment."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from multiprocessing import parent_process
from typing import Any

from tqdm import tqdm

PATIENCE = 2.0  # seconds before anything is shown, and between updates

# A process that is forked during an update would inherit a locked standard error.
_updating = threading.Lock()
if sys.platform != "win32":
    os.register_at_fork(
        before=_updating.acquire,
        after_in_parent=_updating.release,
        after_in_child=_updating.release,
    )


@contextmanager
def _now_and_then(show: Callable[[], object]) -> Iterator[None]:
    done = threading.Event()

    def tick() -> None:
        while not done.wait(PATIENCE):
            with _updating:
                show()

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        yield
    finally:
        done.set()
        clock.join()


@contextmanager
def ticking(what: str, **options: Any) -> Iterator[Any]:
    """Yield a tqdm bar whose clock runs on between its steps."""
    with tqdm(desc=what, miniters=0, **options) as bar, _now_and_then(lambda: bar.update(0)):
        yield bar


def working(what: str) -> AbstractContextManager[object]:
    """Show `what` and the time taken: on one line of a terminal, or in whole lines of a log.

    A sweep's workers show nothing.
    """
    if parent_process():
        return nullcontext()
    if sys.stderr.isatty():
        return ticking(what, bar_format="{desc}: {elapsed}", leave=False, delay=PATIENCE)
    start = time.monotonic()
    return _now_and_then(
        lambda: print(f"{what}: {tqdm.format_interval(time.monotonic() - start)}", file=sys.stderr)
    )
