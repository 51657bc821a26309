"""Sending the journal's unsent runs. A store that fails costs a warning, and never a result."""

import sys
import time
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from innsight.entry.tracking import journal
from innsight.entry.tracking.record import Record
from innsight.entry.tracking.store import holds_locally, shown, tracking_uri, unreachable
from innsight.errors import UserError

if TYPE_CHECKING:
    from innsight.entry.tracking.writing import Writer

PAUSE = 60  # seconds for which a store that is out of reach is left alone
KEPT = "The results are kept: the next run, or `innsight publish`, sends them."

Family = tuple[Record, Record | None]  # a run and its parent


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
    """Publish the runs, and any that wait from earlier, in this process.

    Where a local store has them all, MLflow is not even imported.
    """
    uri = tracking_uri()
    for record, parent in runs:
        journal.keep(record, parent)
        if not holds_locally(uri, record):
            journal.mark_unsent(record.key, uri)
    if journal.unsent(uri) and (failure := Sender(uri).send()):
        warn(failure)
