"""Sending the journal's unsent runs. A store that fails costs a warning, and never a result."""

import gc
import sys
import time
from collections.abc import Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextvars import ContextVar
from functools import cache, cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Self

from innsight.base.processes import context, follow_parent
from innsight.base.runs import Family, Record
from innsight.entry.tracking import journal
from innsight.entry.tracking.store import holds_locally, shown, tracking_uri, unreachable
from innsight.errors import UserError

if TYPE_CHECKING:
    from innsight.entry.tracking.writing import Writer


PAUSE = 60  # seconds for which a store that is out of reach is left alone
KEPT = "The results are kept: the next run, or `innsight publish`, sends them."
_publisher: ContextVar["Publisher | None"] = ContextVar("publisher", default=None)


def require_reachable(uri: str) -> None:
    if why := unreachable(uri):
        raise UserError(f"MLflow at {shown(uri)} cannot be reached ({why}).")


class Sender:
    def __init__(self, uri: str) -> None:
        self.uri = uri
        self.resting_until = 0.0
        self.refused: set[str] = set()  # so that one bad run holds up no other

    @cached_property
    def writer(self) -> "Writer":
        require_reachable(self.uri)
        from innsight.entry.tracking.client import talking_to
        from innsight.entry.tracking.writing import Writer

        with talking_to(self.uri):
            return Writer(self.uri)

    def send(self, keys: Iterable[str] | None = None, revive: bool = True) -> str | None:
        """Send these runs (default: the unsent ones), and return the first failure, if any."""
        if time.monotonic() < self.resting_until:
            return None
        failures = []
        try:
            writer = self.writer
            for key in journal.unsent(self.uri) if keys is None else keys:
                try:
                    if key not in self.refused:
                        writer.run_id(key, revive)
                except UserError as error:
                    require_reachable(self.uri)
                    self.refused.add(key)
                    failures.append(str(error))
        except UserError as error:
            self.resting_until = time.monotonic() + PAUSE
            failures.append(str(error))
        return next(iter(failures), None)


def warn(failure: str) -> None:
    print(f"innsight: {failure} {KEPT}", file=sys.stderr, flush=True)


def publish_now(runs: Iterable[Family]) -> None:
    """Publish the runs, and any that wait from earlier: by the open `Publisher`, or else here.

    Where a local store has them all, MLflow is not even imported.
    """
    if publisher := _publisher.get():
        for run in runs:
            publisher.publish(*run)
        return
    uri = tracking_uri()
    for record, parent in runs:
        journal.keep(record, parent)
        if not holds_locally(uri, record, journal.entry(record.key).edition):
            journal.mark_unsent(record.key, uri)
    if journal.unsent(uri) and (failure := Sender(uri).send()):
        warn(failure)


DIED = "The process that writes to MLflow stopped."


@cache
def _sender(uri: str) -> Sender:
    return Sender(uri)


def _open(uri: str) -> str | None:
    gc.disable()  # MLflow's import makes a million objects, and no garbage
    failure = _sender(uri).send([])
    if failure is None:
        from innsight.entry.tracking.models import rehearse

        rehearse()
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
        self.token = _publisher.set(self)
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
        _publisher.reset(self.token)
        self.pool.shutdown(cancel_futures=kind is KeyboardInterrupt)
