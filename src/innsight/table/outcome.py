"""Which bookings cancelled, which stayed, and which are not decided yet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table import schema
from innsight.table.dates import NEVER
from innsight.table.description import Description, Outcome
from innsight.table.roles import WAITING, saying
from innsight.table.values import NO_VALUE, among, as_categories, distinct, row_number

UNLIKELY = 1e-6


def outcomes(cells: pd.Series, outcome: Outcome) -> np.ndarray:
    """Return 1 for cancelled, 0 for stayed and NaN for open or empty.

    A value that the description does not list counts as stayed only if it is the sole such value.
    """
    if outcome.filled:
        codes, texts = distinct(cells, NO_VALUE)
        return np.asarray((texts.notna() & ~texts.str.fullmatch(NEVER)).to_numpy("float64")[codes])
    if cells.dtype.kind == "b" and {"0", "1"} & set(outcome.cancelled):  # a DataFrame's flag
        cells = cells.astype("Int8")
    values = as_categories(cells)
    cancelled = among(values, outcome.cancelled)
    unknown = among(values, outcome.open) | values.isna().to_numpy()
    stayed = among(values, (*outcome.stayed, *(outcome.departed or ())))
    unknown |= saying(values, outcome.waiting, WAITING) & ~cancelled
    unlisted = ~(cancelled | unknown | stayed)
    counts = values[unlisted].value_counts().loc[lambda n: n > 0]
    if len(counts) > (0 if outcome.stayed else 1):
        row = row_number(cells, (values == counts.index[-1]).to_numpy())
        raise UserError(
            f'column "{outcome.column}" has "{counts.index[-1]}" in row {row}, which the '
            "description does not list. Add it under roles.outcome as cancelled, stayed or open."
        )
    return np.where(unknown, np.nan, cancelled)


@dataclass(frozen=True)
class Exported:
    """The day on which the table was drawn, and how that is known."""

    day: pd.Timestamp
    evidence: str


def export_day(bookings: pd.DataFrame, description: Description) -> Exported | None:
    """Return the day after which no arrival has an outcome yet, or None if all may have one.

    Where the table dates its bookings, those dates alone decide, so that no outcome and no late
    column bears on which rows are studied.
    """
    outcome = description.roles.outcome
    if schema.ARRIVAL not in bookings:
        return None
    if description.exported:
        return Exported(pd.Timestamp(description.exported), "as the description says")
    arrival, undecided = bookings[schema.ARRIVAL], outcome.filled or bool(outcome.open)
    if schema.BOOKED in bookings and (bookings[schema.BOOKED] <= arrival).any():
        last = latest_day(bookings[schema.BOOKED].where(bookings[schema.BOOKED] <= arrival))
        if undecided or _bookings_stop(bookings, last):
            return Exported(last, "the last day on which a booking was made")
    elif outcome.open and (bookings[schema.OUTCOME] == 0).any():
        last = latest_day(arrival.where(bookings[schema.OUTCOME] == 0))
        return Exported(last, "the last day on which a guest arrived")
    elif outcome.filled and schema.CANCELLED_ON in bookings:
        return Exported(
            latest_day(bookings[schema.CANCELLED_ON]), "the day of the last cancellation"
        )
    return None


def latest_day(days: pd.Series) -> pd.Timestamp:
    """Return the last day, passing over a mistyped one that lies months beyond all others."""
    return days.where(days <= days.quantile(0.99) + pd.Timedelta(days=90)).max()


def _bookings_stop(bookings: pd.DataFrame, last: pd.Timestamp) -> bool:
    """Return whether the arrivals after `last` lack, beyond chance, the late bookings of others."""
    ahead = (bookings[schema.ARRIVAL] - last).dt.days
    future = bookings.loc[ahead > 0, [schema.ARRIVAL, schema.BOOKED]].drop_duplicates().index
    leads = np.sort(bookings[schema.LEAD][ahead <= 0].dropna())
    booked_by_then = 1 - np.searchsorted(leads, ahead[future]) / (len(leads) + 1)
    return bool(np.log(booked_by_then).sum() < np.log(UNLIKELY))


def still_to_come(bookings: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
    """Return the arrivals after `day`, and those on it if some of them are still open.

    Of these only the cancellations are known, so none of them may be a label.
    """
    arrival = bookings[schema.ARRIVAL]
    unfinished = bookings[schema.OUTCOME][arrival == day].isna().any()
    return np.asarray(arrival >= day if unfinished else arrival > day)
