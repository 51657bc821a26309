"""Values that look wrong. They are reported, and their rows stay in."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.table import schema
from innsight.table.description import Description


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
