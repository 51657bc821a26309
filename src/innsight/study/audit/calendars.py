"""Dates that no single column holds: those of the roles, or a year, a month and a day apart."""

from itertools import islice, product

import numpy as np
import pandas as pd

from innsight.study.audit.sample import Coded, Sample, coded
from innsight.table import schema
from innsight.table.months import month_number

FEWEST_MONTHS = 6
MOST_TRIED = 8  # combinations of a year, a month and a day


def calendars(sample: Sample) -> list[Coded]:
    """Return such dates, to compare with the table's own. They are never blamed themselves."""
    if not any(c.kind == "date" and not c.dating for c in sample.columns.values()):
        return []
    named = {schema.ARRIVAL: "@day of arrival", schema.BOOKED: "@day of booking"}
    days = {name: sample.roles[role] for role, name in named.items() if role in sample.roles}
    return [coded(n, "date", d, dating=True) for n, d in (days or _assembled(sample)).items()]


def _numbered(column: Coded) -> np.ndarray:
    """Return the column's distinct values as numbers, with months' names as theirs."""
    if column.kind == "category" and FEWEST_MONTHS <= len(column.values) <= 12:
        return np.array([month_number(word) for word in column.values], "float64")
    return np.asarray(column.values if column.kind == "number" else [], "float64")


def _assembled(sample: Sample) -> dict[str, pd.Series]:
    """Return the first year, month and day that make real dates, which 31 April is not."""
    numbers = {name: _numbered(column) for name, column in sample.columns.items()}

    def within(low: int, high: int, fewest: int) -> list[str]:
        span = np.arange(low, high + 1)
        return [n for n, v in numbers.items() if len(v) >= fewest and np.isin(v, span).all()]

    for names in islice(
        product(within(1970, 2100, 1), within(1, 12, FEWEST_MONTHS), within(1, 31, 31)), MOST_TRIED
    ):
        parts = {
            part: np.append(np.nan, numbers[name])[sample.columns[name].codes]
            for part, name in zip(("year", "month", "day"), names, strict=True)
        }
        days = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
        if days.isna().mean() < 0.005:  # unrelated columns give about 2% of impossible days
            return {'@date in "{}", "{}" and "{}"'.format(*names): days}
    return {}
