"""A process that imports MLflow and opens the store while the study runs, then writes to it."""

from concurrent.futures import Future, ProcessPoolExecutor
from types import TracebackType
from typing import Self

from innsight.entry.processes import context, follow_parent
from innsight.entry.tracking.record import Record
from innsight.entry.tracking.store import tracking_uri


def _open(uri: str) -> None:
    from innsight.entry.tracking.client import connected

    connected(uri)


def _publish(uri: str, record: Record, parent: Record | None) -> None:
    from innsight.entry.tracking.client import publish

    publish(uri, record, publish(uri, parent) if parent else None)


class Publisher:
    """Enter it before importing pandas. Leaving it waits until every record is in the store."""

    def __enter__(self) -> Self:
        self.uri = tracking_uri()
        self.pool = ProcessPoolExecutor(1, context(), follow_parent)
        self.pool.submit(_open, self.uri)
        self.sent: list[Future[None]] = []
        return self

    def publish(self, record: Record, parent: Record | None = None) -> None:
        self.sent.append(self.pool.submit(_publish, self.uri, record, parent))

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.pool.shutdown(cancel_futures=kind is not None)
        if kind is None:
            for sent in self.sent:
                sent.result()
