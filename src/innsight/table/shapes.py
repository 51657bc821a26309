"""Several rows of one booking as one row: nights of a stay, snapshots, and overlapping files.

Frames here hold typed columns with ROW, OUTCOME and the keys below. A booking keeps the ROW of the
row that gives its booking-time values.
"""

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table import schema
from innsight.table.description import Description

BOOKING = "@booking"  # the booking's id
SEEN = "@seen"  # the day of the snapshot
FIRST_OUTCOME = "@first outcome"  # as the booking's first snapshot has it
KEYS = (BOOKING, SEEN, FIRST_OUTCOME, schema.FILE)


def one_row_each(frame: pd.DataFrame, description: Description) -> pd.DataFrame:
    """Return one row for each booking, in the file's order."""
    roles = description.roles
    overlapping = schema.FILE in frame and SEEN not in frame
    if BOOKING not in frame or not (overlapping or SEEN in frame or roles.night in frame):
        return frame
    if frame[BOOKING].cat.categories.str.fullmatch(r"-?\d[.,]\d+[eE]\+\d+").any():
        raise UserError(
            f'column "{roles.booking_id}" holds ids that a spreadsheet has rounded, such as '
            "1.2E+18, so rows cannot be joined by it. Export it as text."
        )
    booking = [BOOKING, *(name for name in roles.inputs("property") if name in frame)]
    if overlapping:  # numbers may start again in each file, so the dates must agree too
        dated = [name for name in roles.inputs("arrival", "night") if name in frame]
        recency = (frame[schema.FILE].cat.codes, frame[schema.OUTCOME].notna())
        frame = _versions(frame, description, [*booking, *dated], schema.FILE, recency)
    if roles.night in frame:
        frame = _stays(frame, description, [*booking, SEEN] if SEEN in frame else booking)
    if SEEN in frame:
        frame = frame.assign(**{FIRST_OUTCOME: frame[schema.OUTCOME]})
        frame = _versions(frame, description, booking, SEEN, (frame[SEEN],))
    return frame


def _numbered(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Return a number from 0 that rows with equal values share. Rows without an id share none."""
    groups = frame.groupby(names, sort=False, observed=True, dropna=False).ngroup().to_numpy()
    return np.asarray(
        pd.factorize(np.where(frame[BOOKING].isna(), ~np.arange(len(frame)), groups))[0]
    )


def _ends(groups: np.ndarray, *keys: pd.Series | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's first and last row, in the order of `keys`, of which the last leads."""
    order = np.lexsort((*map(np.asarray, keys), groups))
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    return order[starts], order[np.append(starts[1:], len(order)) - 1]


def _merged(
    frame: pd.DataFrame, early: np.ndarray, late: np.ndarray, names: list[str]
) -> pd.DataFrame:
    """Return the rows `early`, with the columns `names` and the outcome from the rows `late`."""
    merged = frame.take(early).reset_index(drop=True)
    for name in (*names, schema.OUTCOME):
        if name in frame:
            merged[name] = frame[name].array.take(late)
    return merged


def _versions(
    frame: pd.DataFrame,
    description: Description,
    keys: list[str],
    version: str,
    recency: tuple[pd.Series, ...],
) -> pd.DataFrame:
    """Take booking-time values from a booking's first version, and the rest from its last."""
    rooms = pd.Series(0, frame.index).groupby(_numbered(frame, [*keys, version])).cumcount()
    groups = _numbered(frame.assign(**{"@room": rooms}), [*keys, "@room"])
    later = [name for name, column in description.columns.items() if column.timing != "booking"]
    merged = _merged(frame, *_ends(groups, *recency), [*later, SEEN])
    return merged.sort_values(schema.ROW, ignore_index=True)


def _stays(frame: pd.DataFrame, description: Description, keys: list[str]) -> pd.DataFrame:
    """Join each booking's nights. It is cancelled only if all of them are."""
    roles = description.roles
    groups, night = _numbered(frame, keys), frame[roles.night]
    first, _ = _ends(groups, night)
    telling, _ = _ends(groups, night, frame[schema.OUTCOME].fillna(0.5))
    ending = [name for name, column in description.columns.items() if column.timing == "outcome"]
    stays = _merged(frame, first, telling, ending)
    on_first_night = night.to_numpy() == night.to_numpy()[first][groups]
    if roles.rooms:
        rooms = frame[roles.rooms].fillna(1) if roles.rooms in frame else 1
        stays[roles.rooms] = np.bincount(groups, on_first_night * rooms)
    if roles.nights and roles.nights[0] not in frame:
        stays[roles.nights[0]] = night.groupby(groups).nunique().to_numpy("float64")
    if roles.price and roles.price.per == "night" and roles.price.column in frame:
        stays[roles.price.column] = frame[roles.price.column].groupby(groups).mean().to_numpy()
    return stays.sort_values(schema.ROW, ignore_index=True)


def counted_columns(description: Description) -> list[str]:
    """Return the described columns that a file of nights may lack, as its rows are counted."""
    roles = description.roles
    return [*roles.nights[:1], *roles.inputs("rooms")] if roles.night else []
