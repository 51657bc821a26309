"""The bookings as they stood on the morning of a day, from an export and a history."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from innsight.overbooking.books import day_number, has_cancelled, last_decided, last_recorded
from innsight.study.keys import row_keys
from innsight.table import schema
from innsight.table.outcome import latest_day
from innsight.table.roles import stands
from innsight.table.values import as_categories

IN_EXPORT = "@position in the export"  # -1 for a booking of the history
DAY = pd.Timedelta(days=1)
DATING = (schema.PROPERTY, schema.ARRIVAL, schema.BOOKED, schema.OUTCOME, schema.CANCELLED_ON)
POSITION = "@position"
STAYING = "@staying"  # arrived earlier, and due to stay tonight
QUIET = 7 * DAY  # a table in which nothing happens for longer has ended


@dataclass(frozen=True)
class Today:
    day: int
    bookings: pd.DataFrame
    gone: np.ndarray  # which bookings the export shows as cancelled by the end of the day
    history_ended: int | None  # the last day of arrival that the history has seen through
    awaited: pd.DataFrame  # DATING of the bookings that the history has still to come, a group once
    uncounted: dict[str, int]  # how many of the export's bookings hold no room, by the reason


def own_day(bookings: pd.DataFrame) -> pd.Timestamp:
    """Return the day on which the table seems to have been drawn: that of its latest event."""
    events = bookings.filter([schema.BOOKED, schema.CANCELLED_ON])
    if events.empty:
        return pd.NaT
    return latest_day(pd.concat([days for _, days in events.items()], ignore_index=True))


def _as_of(table: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """Return DATING, NIGHTS, STAYING and POSITION of the bookings made by `day`, as they stood.

    A cancellation without a date is a no-show, unless its arrival is beyond the table's last day.
    A booking without a date of its own is taken to be made by now, so that its room is not sold.
    """
    bookings = table.filter([*DATING, schema.NIGHTS]).assign(**{POSITION: np.arange(len(table))})
    if schema.CANCELLED_ON not in bookings:
        bookings[schema.CANCELLED_ON] = np.datetime64("NaT", "s")
    arrival, dated = bookings[schema.ARRIVAL], bookings[schema.CANCELLED_ON]
    cancelled = has_cancelled(bookings)
    current = not own_day(bookings) > day  # so all that it says is known
    early = cancelled & dated.isna() & (arrival > last_recorded(bookings))
    booked = bookings[schema.BOOKED].fillna(arrival.clip(upper=day))
    dated = dated.mask(early, booked - DAY)
    if current:  # the books free a room on the day after its cancellation
        dated = dated.mask(dated.fillna(arrival) >= day, day - DAY)
    known = cancelled & (dated.fillna(arrival) < day)
    held = arrival.notna() & (booked <= day) & ~stands(table, schema.WAITING)
    spent = (day - arrival) / DAY
    staying = held & ~known & (spent > 0) & (bookings.get(schema.NIGHTS, 1) > spent)
    departed = stands(table, schema.DEPARTED)
    left = staying & departed
    # A status that most of the house has, or a guest still to come, does not mean gone by now.
    if current and 0 < left.sum() <= staying.sum() / 2 and not (departed & (spent < 0)).any():
        bookings[schema.NIGHTS] = bookings[schema.NIGHTS].mask(left, spent)
    outcome = {schema.OUTCOME: known.astype("float64"), schema.CANCELLED_ON: dated.where(known)}
    return bookings.assign(**outcome, **{schema.BOOKED: booked, STAYING: staying})[held]


def today(
    export: pd.DataFrame, history: pd.DataFrame | None, day: pd.Timestamp, spend: bool = False
) -> Today:
    """Return both tables as of `day`, with no booking twice and no need of ids.

    The export alone says what is on the books for the days to come. Each past day of a property
    comes from the table that has more of its bookings. To `spend` the history is to take its
    columns out as they are used, which frees their memory.
    """
    uncounted = {
        "have no valid arrival date": int(export[schema.ARRIVAL].isna().sum()),
        "are on a waiting list": int(stands(export, schema.WAITING).sum()),
    }
    tables, stood = [export], [_as_of(export, day)]
    by_evening = _as_of(export, day + DAY).loc[lambda rows: rows[schema.OUTCOME] == 1, POSITION]
    ended, awaited = None, stood[0][:0]
    if history is not None:
        ended, past = last_decided(history), _as_of(history, day)
        awaited = past[(past[schema.ARRIVAL] >= day) & (past[schema.OUTCOME] == 0)]
        tables, stood = [export, history], _each_once(stood[0], past, ended, day)
        del past

    def column(name: str) -> pd.Series:  # one at a time, as each table may fill gigabytes
        pairs = zip(tables, stood, strict=True)
        parts = [s.pop(name) if name in s else t[name].take(s[POSITION]) for t, s in pairs]
        if spend and history is not None and name in history:
            del history[name]
        return _stacked(parts)

    shared = [name for name in export if all(name in table for table in tables)]
    bookings = pd.DataFrame({n: column(n) for n in dict.fromkeys([*shared, *DATING])}, copy=False)
    bookings[IN_EXPORT] = np.append(stood[0][POSITION], np.full(len(bookings) - len(stood[0]), -1))
    return Today(
        int(day_number(day.to_datetime64())),
        bookings,
        gone=np.isin(bookings[IN_EXPORT], by_evening),
        history_ended=None if ended is None else int(day_number(ended.to_datetime64())),
        awaited=awaited.filter([*DATING, schema.NIGHTS]).drop_duplicates(),
        uncounted={reason: count for reason, count in uncounted.items() if count},
    )


def _each_once(
    export: pd.DataFrame, history: pd.DataFrame, ended: pd.Timestamp, day: pd.Timestamp
) -> list[pd.DataFrame]:
    """Return the rows to take from each table. The history has seen arrivals up to `ended`."""
    arrival = history[schema.ARRIVAL]
    # An old history's open bookings have since arrived or cancelled, and it cannot say which.
    wanted = arrival <= (ended if ended < day - QUIET else day - DAY)
    survivors = not export[schema.OUTCOME].any()
    if survivors:  # a block's size counts the rooms that it has lost
        wanted |= (arrival >= day) & (history[schema.OUTCOME] == 1)
    history, names = history[wanted], [schema.PROPERTY, schema.ARRIVAL]
    cell, _ = pd.factorize(np.append(row_keys(export, names), row_keys(history, names)))
    side = np.repeat(np.array([1, -1], "int8"), [len(export), len(history)])
    staying = np.append(export[STAYING], history[STAYING])
    # An export of the open bookings has fewer rows than the history, but may have more guests.
    more_guests = staying & (np.bincount(cell, side * staying)[cell] >= 0)
    # Of two tables with the same bookings, one that shows no cancellation may hide some.
    lead = np.bincount(cell, side)[cell]
    export_leads = (lead > 0 if survivors else lead >= 0) | more_guests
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
