"""Dates whose year is mistyped. One of them would stretch the table's period by years."""

import numpy as np
import pandas as pd

from innsight.table.dates import NAT
from innsight.table.description import Roles
from innsight.table.roles import arrival_days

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
