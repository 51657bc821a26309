"""Values that look wrong: odd ones, whose rows stay in, and dates with a mistyped year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.table import schema
from innsight.table.dates import NAT
from innsight.table.description import Description, Roles
from innsight.table.roles import arrival_days


@dataclass(frozen=True)
class Oddity:
    what: str
    rows: int
    first_row: int  # among the file's data rows, from 1


def oddities(bookings: pd.DataFrame, description: Description) -> list[Oddity]:
    """Return each kind of odd value that occurs, with its count and first row."""
    checks = {
        f'empty "{name}"': bookings[name].isna()
        for name, column in description.columns.items()
        if name in bookings and column.empty is None and column.timing != "outcome"
    }
    if schema.GUESTS in bookings:
        checks["no guests"] = bookings[schema.GUESTS] == 0
    if schema.NIGHTS in bookings:
        checks["no nights"] = bookings[schema.NIGHTS] <= 0
    if schema.LEAD in bookings:
        checks["booked after arrival"] = bookings[schema.LEAD] < 0
    if schema.PRICE in bookings:
        price = bookings[schema.PRICE]
        checks["a negative rate"] = price < 0
        ceiling = 5 * price.quantile(0.999)
        checks[f"a rate far above all others (up to {price.max():,.0f})"] = price > ceiling
    if schema.CANCELLED_ON in bookings and schema.BOOKED in bookings:
        checks["cancelled before it was booked"] = (
            bookings[schema.CANCELLED_ON] < bookings[schema.BOOKED]
        )
    if schema.CANCELLED_ON in bookings:
        undated = (bookings[schema.OUTCOME] == 1) & bookings[schema.CANCELLED_ON].isna()
        checks["cancelled without a date"] = undated
    return counted(checks, bookings)


def counted(checks: dict[str, pd.Series], bookings: pd.DataFrame) -> list[Oddity]:
    """Return those of the named masks that hold for some booking."""
    rows = bookings[schema.ROW].to_numpy()
    return [
        Oddity(what, int(odd.sum()), int(rows[np.argmax(odd)]) + 1)
        for what, odd in checks.items()
        if odd.any()
    ]


DAY = np.timedelta64(1, "D")
MOST_MISTYPED = 0.002  # share of a column, at each end; more dates than that are a real period
YEAR = 365 * DAY
APART = 30 * DAY
REVERSED = 180 * DAY
# What shows that a role's date is too late, or too early: the date that must follow or precede it.
BEFORE = {"booked": "arrival", "cancelled_on": "arrival", "arrival": "departure"}
AFTER = {"arrival": "booked", "cancelled_on": "booked", "departure": "arrival"}


def mistyped_years(frame: pd.DataFrame, roles: Roles, years: int) -> dict[str, np.ndarray]:
    """Return the rows with a mistyped date, for each role that has any.

    Such a date lies over `years` from all others of its column, or else lies apart from them and
    contradicts another date of its row by half a year, which another year would mend.
    """
    dates = {
        role: (arrival_days(frame, roles) if role == "arrival" else frame[names[0]]).to_numpy()
        for role in ("arrival", "booked", "departure", "cancelled_on", "night")
        if (names := roles.inputs(role)) and all(name in frame for name in names)
    }
    mistyped = {}
    for role, days in dates.items():
        early, late = _beyond_a_gap(days, APART)
        if not (early.any() or late.any()):
            continue
        rows = np.logical_or(*_beyond_a_gap(days, years * YEAR))
        floor, ceiling = (dates.get(order.get(role, ""), NAT) for order in (AFTER, BEFORE))
        rows |= late & (days - ceiling > REVERSED) & ~(days - YEAR < floor)
        rows |= early & (floor - days > REVERSED)
        if rows.any():
            mistyped[role] = rows
    return mistyped


def _beyond_a_gap(days: np.ndarray, gap: np.timedelta64) -> tuple[np.ndarray, np.ndarray]:
    """Return which few dates lie before, and which after, a `gap` in which there is none."""
    known = days[~np.isnat(days)]
    few = min(max(3, int(MOST_MISTYPED * len(known))), len(known) // 3)
    if not few:
        return np.zeros(len(days), bool), np.zeros(len(days), bool)
    known.view("int64").partition([few, -few - 1])
    first, last = np.sort(known[: few + 1]), np.sort(known[-few - 1 :])
    start = first[1:][np.diff(first) > gap].max(initial=first[0])
    end = last[:-1][np.diff(last) > gap].min(initial=last[-1])
    return days < start, days > end
