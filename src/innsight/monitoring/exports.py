"""Two exports of one hotel's books, with each booking of the older found in the newer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from innsight.monitoring.results import Extent
from innsight.study.dedupe import booking_time_columns
from innsight.study.keys import matched, row_keys
from innsight.study.splits import matured
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.outcome import latest_day

TELLING = 6  # booking-time columns, of which all but one still tell bookings apart


def day_text(day: pd.Timestamp) -> str | None:
    return None if pd.isna(day) else f"{day:%Y-%m-%d}"


@dataclass(frozen=True)
class Exports:
    """The ingested bookings of both. `description` is the one that read the newer."""

    old: pd.DataFrame
    new: pd.DataFrame
    description: Description

    @cached_property
    def columns(self) -> list[str]:
        """Return the described columns that both have, as the same kind."""

        def kind(column: pd.Series) -> str:
            return column.dtype.kind if column.dtype.kind in "OM" else "number"

        both = (name for name in self.description.columns if name in self.old and name in self.new)
        return [name for name in both if kind(self.old[name]) == kind(self.new[name])]

    @cached_property
    def anchor(self) -> list[str]:
        """Return what makes two rows one booking, whatever else has been rewritten."""
        roles = self.description.roles
        ids = [name for name in roles.inputs("booking_id") if name in self.columns]
        dates = [
            day for day in (schema.ARRIVAL, schema.BOOKED) if day in self.old and day in self.new
        ]
        place = [schema.PROPERTY] if roles.property else []
        return [*place, *(ids or dates)] if ids or dates else []

    def _likenesses(self) -> Iterator[list[str]]:
        """Yield the columns in which a pair must agree, from all of them down to the anchor."""
        early = [name for name in booking_time_columns(self.description) if name in self.columns]
        yield [*self.anchor, *self.columns, schema.OUTCOME]
        yield [*self.anchor, *early, schema.OUTCOME]
        yield [*self.anchor, *early]
        for one in early if self.anchor or len(early) >= TELLING else ():
            yield [*self.anchor, *(name for name in early if name != one)]
        if self.anchor:
            yield self.anchor

    @cached_property
    def _pairing(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `at` and `altered`.

        The likest pair off first, and a block's rooms in the order of their outcomes, so that the
        order of neither file makes a booking look rewritten.
        """
        at, altered = np.full(len(self.old), -1), np.zeros(len(self.old), bool)
        old, new = (
            np.argsort(side[schema.OUTCOME].to_numpy(), kind="stable")
            for side in (self.old, self.new)
        )
        for step, alike in enumerate(self._likenesses()):
            if not len(old) or not len(new):
                break
            # The first step takes most rows, and hashing them in place spares a copy of the table.
            keys = (
                row_keys(side[[*{*alike}]].take(rows), alike)
                if step
                else row_keys(side, alike)[rows]
                for side, rows in ((self.old, old), (self.new, new))
            )
            partners = matched(*keys)
            at[old[partners >= 0]] = new[partners[partners >= 0]]
            altered[old[partners >= 0]] = step > 0
            old, new = old[partners < 0], np.delete(new, partners[partners >= 0])
        return at, altered

    @property
    def at(self) -> np.ndarray:
        """Return each old booking's position among the new, or -1."""
        return self._pairing[0]

    @property
    def altered(self) -> np.ndarray:
        """Return which old bookings were found with some other value."""
        return self._pairing[1]

    @cached_property
    def past(self) -> np.ndarray:
        """Return which old bookings had matured."""
        return matured(self.old, self.description)

    @cached_property
    def mature(self) -> np.ndarray:
        """Return which new bookings have matured."""
        return matured(self.new, self.description)

    @cached_property
    def added(self) -> np.ndarray:
        """Return which new bookings the old export lacks."""
        added = np.ones(len(self.new), bool)
        added[self.at[self.at >= 0]] = False
        return added

    @cached_property
    def fresh(self) -> np.ndarray:
        """Return which new bookings have matured since."""
        fresh = self.mature.copy()
        fresh[self.at[(self.at >= 0) & self.past]] = False
        if schema.ARRIVAL in self.new and schema.ARRIVAL in self.old:
            fresh &= (
                self.new[schema.ARRIVAL] > self.old[schema.ARRIVAL][self.past].max()
            ).to_numpy()
        return fresh

    def pairs(self, name: str, which: np.ndarray) -> tuple[pd.Series, pd.Series]:
        """Return a column of these old bookings, then and now, for those that were found."""
        which = which & (self.at >= 0)
        then, now = self.old[name][which], self.new[name].take(self.at[which])
        return then.reset_index(drop=True), now.reset_index(drop=True)

    def extents(self) -> tuple[Extent, Extent]:
        return _extent(self.old, self.past), _extent(self.new, self.mature)


def differ(then: pd.Series, now: pd.Series) -> np.ndarray:
    """Return which cells hold another value. A spelling, or a value's opaque code, is none."""
    old, new = (row_keys(cells.to_frame("cells"), ["cells"]) for cells in (then, now))
    return np.asarray(old != new)


def _extent(bookings: pd.DataFrame, mature: np.ndarray) -> Extent:
    days = {}
    if schema.ARRIVAL in bookings:
        arrival = bookings[schema.ARRIVAL]
        days = {"first_arrival": arrival.min(), "last_arrival": arrival.max()}
        days["matured_to"] = arrival[mature].max()
    if schema.BOOKED in bookings:
        days["last_booked"] = latest_day(bookings[schema.BOOKED])
    return Extent(
        bookings=len(bookings),
        matured=mature.sum(),
        cancel_rate=bookings[schema.OUTCOME][mature].mean(),
        **{name: day_text(day) for name, day in days.items()},
    )
