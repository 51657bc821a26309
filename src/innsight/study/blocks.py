"""How many rooms were booked together, counted before dedupe from booking-time columns alone."""

import numpy as np
import pandas as pd

from innsight.study.keys import group_sizes, row_keys
from innsight.table.description import Description

BLOCK = "@block size"  # rows equal in every admitted booking-time column
PARTY = "@party size"  # rows booked at the same moment for the same property and stay
ORDER = "@order size"  # rows booked at one moment for one arrival, alike in every category


def block_columns(description: Description, columns: list[str]) -> dict[str, list[str]]:
    """Return the columns behind BLOCK and, if the admitted ones date a booking, PARTY and ORDER."""
    early = [c for c in description.columns if c in columns]
    early = [c for c in early if description.columns[c].timing == "booking"]
    roles = description.roles
    if not roles.arrival or not set(roles.inputs("arrival")) <= set(early):
        return {}  # without a date, equal rows years apart would count as one block
    if not set(roles.inputs("booked", "lead_time")) & set(early):
        return {BLOCK: early}
    stay = roles.inputs("property", "arrival", "booked", "lead_time", "nights", "departure")
    dates = roles.inputs("arrival", "booked", "lead_time")
    return {
        BLOCK: early,
        PARTY: [name for name in early if name in stay],
        ORDER: [n for n in early if n in dates or description.columns[n].kind == "category"],
    }


def block_sizes(
    bookings: pd.DataFrame, description: Description, columns: list[str]
) -> dict[str, np.ndarray]:
    """Return those sizes for each row. `bookings` must still hold every copy."""
    return {
        name: group_sizes(row_keys(bookings, alike)).astype("int32")
        for name, alike in block_columns(description, columns).items()
    }
