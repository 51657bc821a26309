"""A sign of life on standard error, during work that may take more than a moment."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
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
def ticking(bar: Any) -> Iterator[Any]:
    """Keep a tqdm bar's clock running between its steps, and close it at the end."""
    done = threading.Event()

    def tick() -> None:
        while not done.wait(PATIENCE):
            with _updating:
                bar.update(0)

    bar.miniters, bar.dynamic_miniters = 0, False  # or it waits for a step, to show anything
    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        yield bar
    finally:
        done.set()
        clock.join()
        bar.close()


def working(what: str) -> Any:
    """Return a context that shows `what` and the time taken. A sweep's workers show nothing."""
    shape = "{desc}: {elapsed}"
    worker = parent_process() is not None
    return ticking(tqdm(desc=what, bar_format=shape, leave=False, delay=PATIENCE, disable=worker))
