"""Copies, twins and blocks.

A copy repeats an earlier row in every described column, ids aside. Twins agree in every
booking-time column, and are mostly the rooms of one block. A block's size is counted before
dedupe, from booking-time columns alone.
"""

import numpy as np
import pandas as pd

from innsight.study.keys import group_sizes, key_groups, row_keys
from innsight.study.results import CopyCluster, TwinProfile
from innsight.study.settings import Dedupe
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.outcome import labelled

COPIES = "@copies"  # rows of the file that a kept row stands for. It weights totals, nothing else
TWIN = "@twin"  # a number that twins share
BOOKING_KEY = "@booking key"  # see `booking_keys`
BLOCK = "@block size"  # rows equal in every admitted booking-time column
PARTY = "@party size"  # rows booked at the same moment for the same property and stay
ORDER = "@order size"  # rows booked at one moment for one arrival, alike in every category
CLUSTERS = 5


def booking_time_columns(description: Description) -> list[str]:
    """Return the candidate features that are written at booking."""
    return [name for name, c in description.candidates().items() if c.timing == "booking"]


def booking_keys(bookings: pd.DataFrame, description: Description) -> np.ndarray:
    """Return a hash by which a settled booking is found in another export. Twins may share one.

    It is of the id, or else of the stay and its price, which no edit of a timing or of the other
    columns changes. The arrival counts too, as some systems use an id again.
    """
    roles = description.roles
    ids = [name for name in roles.inputs("booking_id") if name in bookings]
    stay = [schema.BOOKED, schema.NIGHTS, schema.GUESTS, schema.PRICE]
    if not ids and not {schema.ARRIVAL, schema.BOOKED} <= {*bookings}:
        return row_keys(bookings, sorted(booking_time_columns(description)))
    where = [schema.ARRIVAL, *([schema.PROPERTY] if roles.property else [])]
    return row_keys(bookings, [name for name in (*where, *(ids or stay)) if name in bookings])


def deduped(bookings: pd.DataFrame, description: Description, dedupe: Dedupe) -> pd.DataFrame:
    """Return ROW, COPIES, TWIN and BOOKING_KEY of the kept rows whose outcome is a label."""
    decided = labelled(bookings)
    twins = row_keys(bookings, booking_time_columns(description))[decided]
    kept = pd.DataFrame(
        {
            schema.ROW: bookings[schema.ROW].to_numpy()[decided],
            COPIES: 1,
            TWIN: key_groups(twins)[0],
            BOOKING_KEY: booking_keys(bookings, description)[decided],
        }
    )
    if dedupe.name != "drop":
        return kept
    copies, first = key_groups(copy_keys(bookings, description)[decided])
    return kept.take(first).reset_index(drop=True).assign(**{COPIES: np.bincount(copies)})


def copy_keys(bookings: pd.DataFrame, description: Description) -> np.ndarray:
    """Return a key that exact copies share."""
    return row_keys(bookings, [*description.candidates(), schema.OUTCOME])


def twin_profile(bookings: pd.DataFrame, description: Description) -> TwinProfile:
    """Return how many rows have a copy or a twin, how they cancel, and where copies cluster."""
    outcome = bookings[schema.OUTCOME]
    copies, first = key_groups(copy_keys(bookings, description))
    copied = np.bincount(copies)[copies] > 1
    blocks = np.bincount(key_groups(row_keys(bookings, booking_time_columns(description)))[0])
    return TwinProfile(
        later_copies=len(bookings) - len(first),
        rows_with_a_copy=copied.sum(),
        rows_with_a_twin=blocks[blocks > 1].sum(),
        largest_block=blocks.max(),
        cancel_rate_with_a_copy=outcome[copied].mean(),
        cancel_rate_without=outcome[~copied].mean(),
        clusters=_clusters(bookings, booking_time_columns(description), copied),
    )


def _clusters(bookings: pd.DataFrame, columns: list[str], copied: np.ndarray) -> list[CopyCluster]:
    """Return the category values that hold the most copies beyond their share, one a column."""
    densest = []
    for name in bookings[columns].select_dtypes("category"):
        codes = bookings[name].cat.codes.to_numpy().astype("int64") + 1
        rows, copies = np.bincount(codes)[1:], np.bincount(codes, copied)[1:]
        excess = copies - rows * copied.mean()
        if len(excess) and excess.max() >= 1:
            top = int(excess.argmax())
            value, share = bookings[name].cat.categories[top], copies[top] / rows[top]
            cluster = CopyCluster(column=name, value=value, rows=rows[top], share_with_a_copy=share)
            densest.append((excess[top], cluster))
    return [cluster for _, cluster in sorted(densest, key=lambda pair: -pair[0])[:CLUSTERS]]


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
