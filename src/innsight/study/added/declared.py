"""The features that a description declares, each from what was known on the day of booking.

A fact counts from the day after it happened. So a booking's value depends on no booking of its
own day or later, and is the same alone, beside its history, as it is in the whole table.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.study.keys import row_keys
from innsight.table import schema
from innsight.table.description import ALWAYS, Description, Join, Past

DAY_ONE = pd.Timestamp("1700-01-01")
DAYS = 2**18  # from then on: few enough for a group, a night and a day to share one int64
MOST_NIGHTS = 30  # of a stay, on which its price is compared with others
ROWS_AT_ONCE = 250_000  # few enough to stay in the processor's cache, so that time grows evenly
KEY, KNOWN, VALUE = "key", "known", "value"  # the columns of a side table's lines


@dataclass(frozen=True)
class Declaration:
    """What computes the description's feature `name`."""

    name: str
    description: Description
    lines: pd.DataFrame | None = None  # of the side table that it joins

    def inputs(self) -> list[str]:
        """Return the columns that it reads, where present, beside dates and outcomes."""
        feature = self.description.features[self.name]
        columns = [self.description.column_of(word) for word in feature.shared()]
        if isinstance(feature, Past) and feature.of:
            columns += [self.description.column_of(feature.of), schema.NIGHTS]
        elif isinstance(feature, Past) and feature.past == "price":
            columns += [schema.PROPERTY, schema.PRICE, schema.NIGHTS]
        return columns

    def __call__(self, bookings: pd.DataFrame) -> pd.DataFrame:
        feature = self.description.features[self.name]
        if isinstance(feature, Join):
            values = _joined(bookings, self.description, feature, self.lines)
        else:
            values = _past(bookings, self.description, feature).astype("float32")
        return pd.DataFrame({self.name: values}, bookings.index)


def day_numbers(days: pd.Series) -> np.ndarray:
    """Return days as numbers within DAYS, and NaN for an empty one."""
    whole = days.to_numpy("datetime64[D]") - DAY_ONE.to_numpy().astype("datetime64[D]")
    return np.asarray((whole / np.timedelta64(1, "D")).clip(1, DAYS - MOST_NIGHTS - 1))


class _Lookback:
    """For each booking, the count and sum of its group's facts from before its day."""

    def __init__(self, group: np.ndarray, day: np.ndarray, window: int | None) -> None:
        self.placed = (group >= 0) & ~np.isnan(day)
        self.cell, self.cells = self._cells(group, day, self.placed)
        self.window = window or DAYS

    @staticmethod
    def _cells(group: np.ndarray, day: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(pd.factorize(group[rows] * DAYS + day[rows].astype("int64"), sort=True))

    def totals(self, group: np.ndarray, day: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return counts and sums, as two rows, for each distinct group and day of booking."""
        facts = (group >= 0) & (day < DAYS) & ~np.isnan(values)
        cell, cells = self._cells(group, day, facts)
        daily = pd.DataFrame({"count": np.bincount(cell), "sum": np.bincount(cell, values[facts])})
        # Sums restart in each group, so that not even their rounding depends on other rows.
        running = np.hstack([np.zeros((2, 1)), daily.groupby(cells // DAYS).cumsum().to_numpy().T])
        first_day = self.cells - self.cells % DAYS
        first = np.searchsorted(cells, first_day)

        def before(limits: np.ndarray) -> np.ndarray:
            end = np.searchsorted(cells, limits)
            return running.take(np.where(end > first, end, 0), axis=1)

        totals = before(self.cells)
        return totals if self.window == DAYS else totals - before(self.cells - self.window)

    def of_rows(self, totals: np.ndarray) -> np.ndarray:
        """Return those two rows for each booking, NaN where it has no group or no day."""
        rows = np.full((2, len(self.placed)), np.nan)
        rows[:, self.placed] = totals.take(self.cell, axis=1)
        return rows


def _keys(
    bookings: pd.DataFrame, description: Description, columns: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return a hash of each row's keys, and whether it has them all. A date is its day."""
    keys, whole = bookings[columns], np.ones(len(bookings), bool)
    for name in columns:
        if name == schema.GUEST:
            whole &= bookings[name].to_numpy() >= 0
        elif name not in description.columns or not description.columns[name].empty:
            whole &= bookings[name].notna().to_numpy()
        if bookings[name].dtype.kind == "M":
            keys = keys.assign(**{name: bookings[name].dt.normalize()})
    return row_keys(keys, columns), whole


def _parts(
    bookings: pd.DataFrame, description: Description, columns: list[str]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield rows that make up whole groups of equal keys, and the number of each row's group."""
    keys, whole = _keys(bookings, description, list(dict.fromkeys(columns)))
    count = len(keys) // ROWS_AT_ONCE + 1
    part = np.where(whole, keys % count, count).astype("uint16")  # which NumPy sorts by radix
    ends = np.bincount(part, minlength=count).cumsum()[:count]
    for rows in filter(len, np.split(np.argsort(part, kind="stable"), ends)[:count]):
        yield rows, pd.factorize(keys[rows])[0]


def _ratio(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))


def _past(bookings: pd.DataFrame, description: Description, feature: Past) -> np.ndarray:
    booked = day_numbers(bookings[schema.BOOKED])
    columns = [description.column_of(word) for word in feature.by]
    if feature.past == "price":
        parts = _parts(bookings, description, [*columns, schema.PROPERTY])
        return _relative_price(bookings, parts, booked, feature.days)
    day, values = _facts(bookings, description, feature, booked)

    def totals_by(columns: list[str]) -> np.ndarray:
        totals = np.full((2, len(bookings)), np.nan)
        for rows, group in _parts(bookings, description, columns):
            lookback = _Lookback(group, booked[rows], feature.days)
            totals[:, rows] = lookback.of_rows(lookback.totals(group, day[rows], values[rows]))
        return totals

    counts, sums = totals_by(columns)
    if feature.past in ("count", "cancellations"):
        return np.asarray(counts)
    if feature.shrink:
        all_counts, all_sums = totals_by([])
        counts, sums = counts + feature.shrink, sums + feature.shrink * _ratio(all_sums, all_counts)
    return _ratio(sums, counts)


def _facts(
    bookings: pd.DataFrame, description: Description, feature: Past, booked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the day on which each booking's fact was settled, and its value, or NaN for none.

    A rate waits for the day of arrival also where a booking was cancelled long before: of the
    arrivals to come only the cancellations are known, and they would inflate it.
    """
    if feature.past == "count":
        return booked, np.ones(len(bookings))
    if feature.of:
        values = bookings[description.column_of(feature.of)].to_numpy("float64")
        inputs = description.read_by(feature)
        if all(c.timing == "booking" for n, c in description.columns.items() if n in inputs):
            return booked, values
    outcome = bookings[schema.OUTCOME].to_numpy("float64")
    arrival, cancelled_on = day_numbers(bookings[schema.ARRIVAL]), np.full(len(bookings), np.nan)
    if schema.CANCELLED_ON in bookings:
        cancelled_on = day_numbers(bookings[schema.CANCELLED_ON])
    if feature.past == "cancellations":
        undated = np.isnan(cancelled_on)
        day = np.maximum(booked, np.where(undated, arrival, cancelled_on))
        return day, np.where((outcome == 1) | ~undated, 1, np.nan)
    if feature.of:  # a late column may change until the guest has left
        arrival, outcome = arrival + _nights(bookings), np.where(np.isnan(outcome), np.nan, values)
    return np.maximum(booked, np.where(cancelled_on > arrival, cancelled_on, arrival)), outcome


def _nights(bookings: pd.DataFrame) -> np.ndarray:
    """Return the nights of each stay: at least one, also where they are not known."""
    return np.asarray(np.fmax(bookings.get(schema.NIGHTS, np.ones(len(bookings))), 1))


def _relative_price(
    bookings: pd.DataFrame,
    parts: Iterator[tuple[np.ndarray, np.ndarray]],
    booked: np.ndarray,
    window: int | None,
) -> np.ndarray:
    """Return each price over the mean of the earlier bookings that cover its first night."""
    price, arrival = bookings[schema.PRICE].to_numpy(), day_numbers(bookings[schema.ARRIVAL])
    nights, usual = _nights(bookings), np.full(len(bookings), np.nan)
    for rows, group in parts:
        night = np.where(np.isnan(arrival[rows]), -1, group * DAYS + arrival[rows]).astype("int64")
        lookback = _Lookback(night, booked[rows], window)
        totals, staying = np.zeros((2, len(lookback.cells))), rows
        for later in range(MOST_NIGHTS):
            stays = (nights[staying] > later) & (night >= 0)
            staying, night = staying[stays], night[stays]
            if len(staying):
                totals += lookback.totals(night + later, booked[staying], price[staying])
        counts, sums = lookback.of_rows(totals)
        usual[rows] = _ratio(sums, counts)
    return _ratio(price, usual)


def _joined(
    bookings: pd.DataFrame, description: Description, join: Join, lines: pd.DataFrame
) -> np.ndarray | pd.Categorical:
    """Return the value of the last matching line known on the day of booking, or their number."""
    columns = [description.column_of(word) for word in join.shared()]
    keys, whole = _keys(bookings, description, columns)
    line_group, line_keys = pd.factorize(lines[KEY], sort=True)
    group = np.where(whole, line_keys.get_indexer(keys), -1)
    booked = np.ones(len(keys)) if join.known == ALWAYS else day_numbers(bookings[schema.BOOKED])
    known = lines[KNOWN].to_numpy("float64") - 1  # a line counts on its day already
    lookback = _Lookback(group, booked, None)
    counts, _ = lookback.of_rows(lookback.totals(line_group, known, np.ones(len(lines))))
    counts = np.nan_to_num(counts).astype("int64")
    if join.take is None:
        return np.where(whole & ~np.isnan(booked), counts, np.nan).astype("float32")
    last = np.where(counts > 0, np.searchsorted(line_group, group) + counts - 1, -1)
    return lines[VALUE].array.take(last, allow_fill=True)
