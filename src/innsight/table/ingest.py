"""A raw table as validated bookings, with every row accounted for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from innsight.base.files import naming
from innsight.errors import UserError
from innsight.table import schema, shapes
from innsight.table.dates import AmbiguousError
from innsight.table.description import Description
from innsight.table.oddities import Oddity, counted, oddities
from innsight.table.outcome import Exported, export_day, still_to_come
from innsight.table.roles import with_roles
from innsight.table.rows import Rows, typed_rows
from innsight.table.shapes import without_repeats
from innsight.table.values import with_rare_masked

UNDATED = (
    "Some bookings are open. Without roles.arrival, the early cancellations among them cannot be "
    "told from past ones, and the cancellation rate comes out too high."
)


@dataclass(frozen=True)
class Ingested:
    bookings: pd.DataFrame  # described columns and those of `schema`; open bookings included
    rows_read: int
    set_aside: pd.DataFrame  # `row` (from 0) and `reason` of each row that cannot be used
    oddities: list[Oddity]
    notes: list[str] = field(default_factory=list)  # what was joined or inferred, in sentences
    exported: Exported | None = None  # where some arrivals lie after it

    @property
    def joined(self) -> int:
        """Return how many rows were another night or another version of some booking."""
        return self.rows_read - len(self.set_aside) - len(self.bookings)


def ingest(raw: pd.DataFrame, description: Description, source: str = "the table") -> Ingested:
    """Return the bookings of `raw`. A column that is not described goes no further.

    A UserError names `source`. No row is set aside by a rule that only one outcome can trigger.
    """
    with naming(source):
        rows = typed_rows(raw, description, description.needed())
        bookings, notes = _bookings(rows, description)
        odd = rows.unreadable + oddities(bookings, description)
        exported = export_day(bookings, description)
        if shapes.SEEN in bookings:
            exported = Exported(bookings[shapes.SEEN].max().normalize(), "the last snapshot")
            odd += _snapshot_gaps(bookings, exported.day)
        if exported and (note := _leave_undecided(bookings, exported)):
            notes.append(note)
        else:
            exported = None
        if schema.ARRIVAL not in bookings and bookings[schema.OUTCOME].isna().any():
            notes.append(UNDATED)
        _require_both_outcomes(bookings, description)
    bookings = bookings.drop(columns=list(shapes.KEYS), errors="ignore")
    return Ingested(bookings, len(raw), rows.set_aside, odd, notes, exported)


def masked_if_rare(description: Description) -> list[str]:
    """Return the columns whose rare values are never stored in clear."""
    read = description.roles.inputs("arrival")  # a month's name
    names = [n for n, column in description.candidates().items() if column.kind == "category"]
    names += [*map(schema.group_column, description.roles.groups)]
    names += [schema.PROPERTY] if description.roles.property else []
    return [name for name in names if name not in read]


def for_storing(bookings: pd.DataFrame, description: Description) -> pd.DataFrame:
    """Return the bookings with an opaque code for each category that few of them share."""
    names = [name for name in masked_if_rare(description) if name in bookings]
    return bookings.assign(**{name: with_rare_masked(bookings[name]) for name in names})


def scorable(
    raw: pd.DataFrame,
    description: Description,
    needed: Iterable[str],
    source: str = "the table",
    row_per_room: Callable[[], bool | None] = lambda: None,
) -> Ingested:
    """Return the bookings of a file that has the `needed` columns, and perhaps no others.

    Nights and snapshots are joined as in `ingest`, and a repeated id counts once unless the hotel
    writes a `row_per_room`. A booking without a valid arrival stays, and OUTCOME is what the file
    says, also of future arrivals: NaN where it has no such column.
    """
    with naming(source):
        shape = description.roles.inputs("night", "booking_id") if description.roles.night else []
        try:
            rows = typed_rows(raw, description, [*needed, *shape], keep_undated=True)
        except AmbiguousError as error:  # the description is the model's, and cannot be edited
            plain = "2024-01-31" if error.setting == "format" else "1234.50"
            raise UserError(f"{error.doubt} Write its values like {plain}.") from None
        once = without_repeats(rows.frame, raw, description.roles, row_per_room)
        bookings, notes = _bookings(replace(rows, frame=once), description)
    if repeats := len(rows.frame) - len(once):
        notes.append(f"Counted once: {repeats:,} rows repeat the booking id of another.")
    odd = rows.unreadable + oddities(bookings, description)
    bookings = bookings.drop(columns=list(shapes.KEYS), errors="ignore")
    return Ingested(bookings, len(raw), rows.set_aside, odd, notes)


def with_cancelling_days(bookings: pd.DataFrame, description: Description) -> pd.DataFrame:
    """Add CANCELLED_ON to typed bookings with their outcomes, if they have such a column."""
    if description.roles.cancelled_on in bookings:
        day = bookings[description.roles.cancelled_on].dt.normalize()
        bookings[schema.CANCELLED_ON] = day.where(bookings[schema.OUTCOME] == 1)
    return bookings


def _bookings(rows: Rows, description: Description) -> tuple[pd.DataFrame, list[str]]:
    joined = shapes.one_row_each(rows.frame, description)
    order = [name for name in description.columns if name in joined]
    bookings = with_roles(joined[list(dict.fromkeys([*order, *joined]))], description)
    bookings = with_cancelling_days(bookings, description)
    note = f"{len(rows.frame):,} rows were joined into {len(bookings):,} bookings by their ids."
    return bookings, [note] if len(bookings) < len(rows.frame) else []


def _snapshot_gaps(bookings: pd.DataFrame, last: pd.Timestamp) -> list[Oddity]:
    """Take back the label of a booking last seen before its arrival, and say what is amiss."""
    if schema.ARRIVAL in bookings:
        unseen = bookings[shapes.SEEN] < bookings[schema.ARRIVAL]
        bookings.loc[unseen & (bookings[schema.OUTCOME] == 0), schema.OUTCOME] = np.nan
    gone = bookings[schema.OUTCOME].isna() & (bookings[shapes.SEEN] < last)
    late = bookings[shapes.FIRST_OUTCOME] == 1
    checks = {
        "gone from the snapshots while open": gone,
        "cancelled before its first snapshot": late,
    }
    return counted(checks, bookings)


def _leave_undecided(bookings: pd.DataFrame, exported: Exported) -> str | None:
    """Empty the outcome of arrivals after the export. A cancelled one keeps its CANCELLED_ON."""
    if schema.ARRIVAL not in bookings or not (ahead := still_to_come(bookings, exported.day)).any():
        return None
    cancelled = ahead & (bookings[schema.OUTCOME] == 1)
    if schema.CANCELLED_ON in bookings:
        bookings.loc[cancelled & bookings[schema.CANCELLED_ON].isna(), schema.CANCELLED_ON] = (
            exported.day
        )
    bookings.loc[ahead, schema.OUTCOME] = np.nan
    return (
        f"The table is taken to date from {exported.day:%Y-%m-%d} ({exported.evidence}), so "
        f"{ahead.sum():,} arrivals still to come are no labels, {cancelled.sum():,} cancelled ones "
        "among them. `exported:` in the description sets that day."
    )


def _require_both_outcomes(bookings: pd.DataFrame, description: Description) -> None:
    known = bookings[schema.OUTCOME].dropna()
    if known.nunique() < 2:
        undecided = len(bookings) - len(known)
        raise UserError(
            f'column "{description.roles.outcome.column}" gives {int(known.sum()):,} cancelled '
            f"and {int((known == 0).sum()):,} stayed bookings"
            + (f" beside {undecided:,} undecided ones" if undecided else "")
            + ", and a model needs both. Export both kinds, or correct roles.outcome in the "
            "description."
        )
