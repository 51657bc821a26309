"""Rows of a desk's file that share a booking id: one booking listed again, or its several rooms."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from innsight.table import schema
from innsight.table.description import Roles
from innsight.table.headers import named_columns
from innsight.table.shapes import BOOKING, ROUNDED, SEEN, group_ends, group_numbers
from innsight.table.values import NO_VALUE, distinct

ID = "@id as written"
LEAST_SHARED = 0.002  # of past rows; fewer repeated ids are slips
LEAST_BOOKINGS = 20  # fewer may all have two rooms by chance


def lists_each_room(past: pd.DataFrame, roles: Roles) -> bool | None:
    """Return whether the hotel writes a row for each room, or None if `past` has no ids."""
    if roles.night:
        return bool((past[schema.ROOMS] > 1).mean() > LEAST_SHARED)
    if roles.booking_id not in past:
        return None
    ids = past[[roles.booking_id, schema.PROPERTY]].dropna(subset=roles.booking_id)
    return bool(ids.duplicated().mean() > LEAST_SHARED)


def without_repeats(
    frame: pd.DataFrame, raw: pd.DataFrame, roles: Roles, row_per_room: Callable[[], bool | None]
) -> pd.DataFrame:
    """Return each booking's rows once. `row_per_room` is asked only if some id repeats.

    Where it cannot tell, the file's own past stays do.
    """
    if BOOKING not in frame or not frame[BOOKING].dropna().duplicated().any():
        return frame
    if frame[BOOKING].cat.categories.str.fullmatch(ROUNDED).any():
        return frame
    (written,) = named_columns(raw, roles.inputs("booking_id")).values()
    codes, texts = distinct(written, NO_VALUE)
    ids = pd.factorize(texts)[0][codes][frame[schema.ROW]]  # "ab" and "AB" are two bookings
    frame = _without_copies_of_the_file(frame.assign(**{ID: np.where(ids < 0, ~frame.index, ids)}))
    placing = [SEEN, schema.FILE, *roles.inputs("property", "booked", "night")]
    keys = [ID, *(name for name in placing if name in frame)]
    stay = list(dict.fromkeys([*keys, *(n for n in roles.inputs("arrival") if n in frame)]))
    if (are_rooms := row_per_room()) is None:
        stayed = group_numbers(frame[frame[schema.OUTCOME] == 0], stay)
        are_rooms = len(stayed) - len(np.unique(stayed)) > LEAST_SHARED * len(stayed)
    if not are_rooms:
        frame = _last_of_each(frame, stay, frame[schema.OUTCOME].fillna(-1))  # the most settled
        frame = _last_of_each(frame, keys, frame[schema.OUTCOME] != 1)  # a moved stay holds a room
    return frame.drop(columns=ID)


def _without_copies_of_the_file(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of one copy, if the file holds all of them several times."""
    alike = group_numbers(frame, list(frame.columns.drop(schema.ROW)))
    counts = np.bincount(alike)
    copies = np.gcd.reduce(counts) if len(counts) >= LEAST_BOOKINGS else 1
    first = pd.Series(alike).groupby(alike).cumcount().to_numpy() < counts[alike] // copies
    return frame[first].reset_index(drop=True)


def _last_of_each(frame: pd.DataFrame, keys: list[str], rank: pd.Series) -> pd.DataFrame:
    _, last = group_ends(group_numbers(frame, keys), rank)
    return frame.take(np.sort(last)).reset_index(drop=True)
