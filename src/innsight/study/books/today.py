"""The bookings as they stood on the morning of a day, from an export and a history."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from innsight.study.books.ledger import has_cancelled, last_decided, last_recorded
from innsight.study.keys import key_groups, row_keys
from innsight.table import schema
from innsight.table.values import as_categories

IN_EXPORT = "@position in the export"  # -1 for a booking of the history
DAY = pd.Timedelta(days=1)
DATING = (schema.PROPERTY, schema.ARRIVAL, schema.BOOKED, schema.OUTCOME, schema.CANCELLED_ON)
POSITION = "@position"
QUIET = 7 * DAY  # a table in which nothing happens for longer has ended


@dataclass(frozen=True)
class Today:
    bookings: pd.DataFrame
    knows_the_house: bool  # whether the guests who have already arrived are among them
    undated: int  # the export's bookings without a day of arrival, which are left out
    gone: np.ndarray  # which bookings the export shows as cancelled by the end of the day


def _as_of(bookings: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """Return DATING and POSITION of the bookings made by `day`, as they stood that morning.

    A cancellation without a date is a no-show, unless its arrival is beyond the table's last day.
    A booking without a date of its own is taken to be made by now, so that its room is not sold.
    """
    bookings = bookings.filter(DATING).assign(**{POSITION: np.arange(len(bookings))})
    if schema.CANCELLED_ON not in bookings:
        bookings[schema.CANCELLED_ON] = np.datetime64("NaT", "s")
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
    by_evening = _as_of(export, day + DAY).loc[lambda rows: rows[schema.OUTCOME] == 1, POSITION]
    tables, stood = [export], [_as_of(export, day)]
    in_house = bool((stood[0][schema.ARRIVAL] < day).any())
    if history is not None:
        ended = last_decided(history)
        tables, stood = [export, history], _each_once(stood[0], _as_of(history, day), ended, day)
        in_house = in_house or ended >= day - DAY

    def column(name: str) -> pd.Series:  # one at a time, as each table may fill gigabytes
        pairs = zip(tables, stood, strict=True)
        return _stacked([s[name] if name in s else t[name].take(s[POSITION]) for t, s in pairs])

    shared = (name for name in export if all(name in table for table in tables))
    bookings = pd.DataFrame({n: column(n) for n in dict.fromkeys([*shared, *DATING])}, copy=False)
    bookings[IN_EXPORT] = np.append(stood[0][POSITION], np.full(len(bookings) - len(stood[0]), -1))
    return Today(bookings, in_house, undated, np.isin(bookings[IN_EXPORT], by_evening))


def _each_once(
    export: pd.DataFrame, history: pd.DataFrame, ended: pd.Timestamp, day: pd.Timestamp
) -> list[pd.DataFrame]:
    """Return the rows to take from each table. The history has seen arrivals up to `ended`."""
    arrival = history[schema.ARRIVAL]
    # An old history's open bookings have since arrived or cancelled, and it cannot say which.
    wanted = arrival <= (ended if ended < day - QUIET else day - DAY)
    if not export[schema.OUTCOME].any():  # a block's size counts the rooms that it has lost
        wanted |= (arrival >= day) & (history[schema.OUTCOME] == 1)
    history, names = history[wanted], [schema.PROPERTY, schema.ARRIVAL]
    cell, _ = key_groups(np.append(row_keys(export, names), row_keys(history, names)))
    surplus = np.bincount(cell, np.repeat([1, -1], [len(export), len(history)]))
    export_leads = surplus[cell] >= 0
    return [
        export[(export[schema.ARRIVAL] >= day) | export_leads[: len(export)]],
        history[(history[schema.ARRIVAL] >= day) | ~export_leads[len(export) :]],
    ]


def _stacked(parts: list[pd.Series]) -> pd.Series:
    """Return the parts in a row, with each category spelled in one way."""
    if all(part.dtype == "category" for part in parts):
        texts = [part.cat.rename_categories(part.cat.categories.astype("str")) for part in parts]
        return as_categories(pd.Series(union_categoricals(texts)))
    return pd.concat(parts, ignore_index=True)
