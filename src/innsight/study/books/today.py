"""The bookings as they stood on the morning of a day, from an export and a history."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from innsight.study.books.ledger import has_cancelled, last_decided, last_recorded
from innsight.study.keys import row_keys
from innsight.table import schema
from innsight.table.values import as_categories

IN_EXPORT = "@position in the export"  # -1 for a booking of the history
DAY = pd.Timedelta(days=1)
QUIET = 7 * DAY  # a table in which nothing happens for longer has ended


@dataclass(frozen=True)
class Today:
    bookings: pd.DataFrame
    knows_the_house: bool  # whether the guests who have already arrived are among them
    undated: int  # the export's bookings without a day of arrival, which are left out


def as_of(bookings: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """Return the bookings made by `day`, with no cancellation that was still to come that morning.

    A cancellation without a date is a no-show, unless its arrival is beyond the table's last day.
    A booking without a date of its own is taken to be made by now, so that its room is not sold.
    """
    if schema.CANCELLED_ON not in bookings:
        bookings = bookings.assign(**{schema.CANCELLED_ON: np.datetime64("NaT", "s")})
    arrival, dated = bookings[schema.ARRIVAL], bookings[schema.CANCELLED_ON]
    cancelled = has_cancelled(bookings)
    early = cancelled & dated.isna() & (arrival > last_recorded(bookings))
    booked = bookings[schema.BOOKED].fillna(arrival.clip(upper=day))
    dated = dated.mask(early, booked - DAY)
    known = cancelled & (dated.fillna(arrival) < day)
    outcome = {schema.OUTCOME: known.astype("float64"), schema.CANCELLED_ON: dated.where(known)}
    return bookings.assign(**outcome, **{schema.BOOKED: booked})[arrival.notna() & (booked <= day)]


def today(export: pd.DataFrame, history: pd.DataFrame | None, day: pd.Timestamp) -> Today:
    """Return both tables as of `day`, with no booking twice and no need of ids.

    The export alone says what is on the books for the days to come. Each past day of a property
    comes whole from the table that has more of its bookings.
    """
    undated = int(export[schema.ARRIVAL].isna().sum())
    export = as_of(export.assign(**{IN_EXPORT: np.arange(len(export))}), day)
    in_house = bool((export[schema.ARRIVAL] < day).any())
    if history is None:
        return Today(export.reset_index(drop=True), in_house, undated)
    ended = last_decided(history)
    history = as_of(history.assign(**{IN_EXPORT: -1}), day)
    arrival = history[schema.ARRIVAL]
    # An old history's open bookings have since arrived or cancelled, and it cannot say which.
    wanted = arrival <= (ended if ended < day - QUIET else day - DAY)
    if not export[schema.OUTCOME].any():  # a block's size counts the rooms that it has lost
        wanted |= (arrival >= day) & (history[schema.OUTCOME] == 1)
    both = _stacked(export, history[wanted])
    exported = (both[IN_EXPORT] >= 0).to_numpy()
    cell, _ = pd.factorize(row_keys(both, [schema.PROPERTY, schema.ARRIVAL]))
    export_leads = np.bincount(cell, np.where(exported, 1, -1))[cell] >= 0
    kept = (both[schema.ARRIVAL] >= day) | (exported == export_leads)
    return Today(both[kept].reset_index(drop=True), in_house or ended >= day - DAY, undated)


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that both have, with each category spelled in one way."""

    def column(name: str) -> pd.Series:
        parts = [first[name], second[name]]
        if all(part.dtype == "category" for part in parts):
            texts = [
                part.cat.rename_categories(part.cat.categories.astype("str")) for part in parts
            ]
            return as_categories(pd.Series(union_categoricals(texts)))
        return pd.concat(parts, ignore_index=True)

    return pd.DataFrame({name: column(name) for name in first if name in second}, copy=False)
