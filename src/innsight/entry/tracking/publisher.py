"""A process that imports MLflow and opens the store while the study runs, then writes to it."""

import gc
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from types import TracebackType
from typing import Self

from innsight.entry.processes import context, follow_parent
from innsight.entry.tracking import journal
from innsight.entry.tracking.record import Record
from innsight.entry.tracking.sending import Sender, warn
from innsight.entry.tracking.store import tracking_uri

DIED = "The process that writes to MLflow stopped."


@cache
def _sender(uri: str) -> Sender:
    return Sender(uri)


def _open(uri: str) -> str | None:
    gc.disable()  # MLflow's import makes a million objects, and no garbage
    failure = _sender(uri).send([])
    gc.freeze()
    gc.enable()
    return failure


def _send(uri: str) -> str | None:
    return _sender(uri).send()


class Publisher:
    """Enter it before importing pandas. Leaving it waits until every record is in the store, or
    is known to have to wait in the journal."""

    def __enter__(self) -> Self:
        self.uri, self.warned = tracking_uri(), False
        self.pool = ProcessPoolExecutor(1, context(), follow_parent)
        self.pool.submit(_open, self.uri).add_done_callback(self._report)
        return self

    def publish(self, record: Record, parent: Record | None = None) -> None:
        journal.keep(record, parent)
        journal.mark_unsent(record.key, self.uri)
        try:
            self.pool.submit(_send, self.uri).add_done_callback(self._report)
        except BrokenProcessPool:
            self._warn(DIED)

    def _report(self, sent: Future[str | None]) -> None:
        if not sent.cancelled():
            self._warn(DIED if sent.exception() else sent.result())

    def _warn(self, failure: str | None) -> None:
        if failure and not self.warned:
            self.warned = True
            warn(failure)

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.pool.shutdown(cancel_futures=kind is KeyboardInterrupt)
