"""Several rows of one booking as one row: nights of a stay, snapshots, and overlapping files.

Frames here hold typed columns with ROW, OUTCOME and the keys below. A booking keeps the ROW of the
row that gives its booking-time values.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table import schema
from innsight.table.description import Description, Roles
from innsight.table.headers import named_columns
from innsight.table.roles import with_roles
from innsight.table.values import NO_VALUE, as_categories, distinct

BOOKING = "@booking"  # the booking's id, as written. Only a join needs it as categories
SEEN = "@seen"  # the day of the snapshot
FIRST_OUTCOME = "@first outcome"  # as the booking's first snapshot has it
KEYS = (BOOKING, SEEN, FIRST_OUTCOME, schema.FILE)
ROUNDED = r"-?\d[.,]\d+[eE]\+\d+"  # an id that a spreadsheet took for a number


def one_row_each(frame: pd.DataFrame, description: Description) -> pd.DataFrame:
    """Return one row for each booking, in the file's order."""
    roles = description.roles
    overlapping = schema.FILE in frame and SEEN not in frame
    if BOOKING not in frame or not (overlapping or SEEN in frame or roles.night in frame):
        return frame
    frame = frame.assign(**{BOOKING: as_categories(frame[BOOKING])})
    if frame[BOOKING].cat.categories.str.fullmatch(ROUNDED).any():
        raise UserError(
            f'column "{roles.booking_id}" holds ids that a spreadsheet has rounded, such as '
            "1.2E+18, so rows cannot be joined by it. Export it as text."
        )
    booking = [BOOKING, *(name for name in roles.inputs("property") if name in frame)]
    if overlapping:
        keys = _keys_across_files(frame, booking, roles)
        recency = _file_recency(frame, description, keys)
        frame = _versions(frame, description, keys, schema.FILE, recency)
    if roles.night in frame:
        frame = _stays(frame, description, [*booking, SEEN] if SEEN in frame else booking)
    if SEEN in frame:
        frame = frame.assign(**{FIRST_OUTCOME: frame[schema.OUTCOME]})
        frame = _versions(frame, description, booking, SEEN, frame[SEEN])
    return frame


def _keys_across_files(frame: pd.DataFrame, booking: list[str], roles: Roles) -> list[str]:
    """Return the columns in which a booking's rows agree, from file to file.

    A guest may move the arrival. But where most rows with one id differ in it, the ids start again
    in each file, and the arrival must agree too.
    """

    def recurring(keys: list[str]) -> int:
        return int(
            group_numbers(frame, [*keys, schema.FILE]).max() - group_numbers(frame, keys).max()
        )

    by_id = [*booking, *(name for name in roles.inputs("night") if name in frame)]
    dated = list(dict.fromkeys([*by_id, *(n for n in roles.inputs("arrival") if n in frame)]))
    return by_id if 2 * recurring(dated) > recurring(by_id) else dated


def _file_recency(frame: pd.DataFrame, description: Description, keys: list[str]) -> np.ndarray:
    """Return the rank of each row's file, from the oldest export to the newest.

    A newer one records later bookings and cancellations, and has settled more of the bookings that
    it shares with others. Where cancellations have no date, the second sign leads.
    """
    roles, outcome = description.roles, frame[schema.OUTCOME]
    files = pd.factorize(frame[schema.FILE])[0]
    dating = frame.filter(roles.inputs("arrival", "booked", "lead_time"))
    events = with_roles(dating, description).filter([schema.BOOKED])
    if dated := roles.cancelled_on in frame:
        events[schema.CANCELLED_ON] = frame[roles.cancelled_on].where(outcome == 1)
    last_event = events.groupby(files).max().max(axis=1).rank(na_option="top")
    stage = outcome.fillna(-1)  # open, then stayed or not yet cancelled, then cancelled
    lead = (
        (stage - stage.groupby(group_numbers(frame, keys)).transform("mean")).groupby(files).sum()
    )
    order = np.lexsort((lead, last_event) if dated else (last_event, lead))
    return np.asarray(order.argsort()[files])


def group_numbers(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Return a number from 0 that rows with equal values share. Rows without an id share none."""
    groups = frame.groupby(names, sort=False, observed=True, dropna=False).ngroup().to_numpy()
    return np.asarray(
        pd.factorize(np.where(frame[BOOKING].isna(), ~np.arange(len(frame)), groups))[0]
    )


def group_ends(groups: np.ndarray, *keys: pd.Series | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's first and last row, in the order of `keys`, of which the last leads."""
    order = np.lexsort((*map(np.asarray, keys), groups))
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    return order[starts], order[np.append(starts[1:], len(order)) - 1]


def _merged(
    frame: pd.DataFrame, early: np.ndarray, late: np.ndarray, names: list[str]
) -> pd.DataFrame:
    """Return the rows `early`, with the columns `names` and the outcome from the rows `late`."""
    merged = frame.take(early).reset_index(drop=True)
    for name in (*names, schema.OUTCOME, schema.STANDING):
        if name in frame:
            merged[name] = frame[name].array.take(late)
    return merged


def _versions(
    frame: pd.DataFrame,
    description: Description,
    keys: list[str],
    version: str,
    recency: pd.Series | np.ndarray,
) -> pd.DataFrame:
    """Take booking-time values from a booking's first version, and the rest from its last."""
    rooms = pd.Series(0, frame.index).groupby(group_numbers(frame, [*keys, version])).cumcount()
    groups = group_numbers(frame.assign(**{"@room": rooms}), [*keys, "@room"])
    later = [name for name, column in description.columns.items() if column.timing != "booking"]
    merged = _merged(frame, *group_ends(groups, recency), [*later, SEEN])
    return merged.sort_values(schema.ROW, ignore_index=True)


def _stays(frame: pd.DataFrame, description: Description, keys: list[str]) -> pd.DataFrame:
    """Join each booking's nights. It is cancelled only if all of them are."""
    roles = description.roles
    groups, night = group_numbers(frame, keys), frame[roles.night]
    first, _ = group_ends(groups, night)
    telling, _ = group_ends(groups, night, frame[schema.OUTCOME].fillna(0.5))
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
    if BOOKING not in frame:
        return frame
    (written,) = named_columns(raw, roles.inputs("booking_id")).values()
    codes, texts = distinct(written, NO_VALUE)
    ids = pd.factorize(texts)[0][codes][frame[schema.ROW]]  # "ab" and "AB" are two bookings
    if np.bincount(ids[ids >= 0]).max(initial=0) < 2 or texts.str.fullmatch(ROUNDED).any():
        return frame
    frame = frame.assign(**{BOOKING: as_categories(frame[BOOKING])})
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
