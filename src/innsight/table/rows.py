"""A raw table's rows, typed, with what could not be read in them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.errors import UserError
from innsight.table import limits, schema, shapes
from innsight.table.dates import AmbiguousError
from innsight.table.description import Column, Description
from innsight.table.headers import headers_of, named_columns
from innsight.table.oddities import Oddity, mistyped_years
from innsight.table.outcome import outcomes
from innsight.table.roles import arrival_days, room_counts, standings
from innsight.table.values import (
    Parsed,
    as_categories,
    distinct,
    identities,
    masked,
    parsed,
    unreadable_error,
)
from innsight.table.zones import require_local_days

PLACING = ("arrival", "booked", "night")  # a row is set aside if one of these dates is mistyped
OWN_NAMES = {*shapes.KEYS, *(value for key, value in vars(schema).items() if key.isupper())}


@dataclass(frozen=True)
class Rows:
    frame: pd.DataFrame  # the usable rows: described columns, ROW, OUTCOME, GUEST, shapes.KEYS
    set_aside: pd.DataFrame  # `row` (from 0) and `reason` of the others
    unreadable: list[Oddity]  # cells that were left empty


def typed_rows(
    raw: pd.DataFrame, description: Description, needed: Iterable[str], keep_undated: bool = False
) -> Rows:
    """Type the `needed` columns, and the other described ones that the table has.

    A few unreadable cells and mistyped years are left empty and counted. Many are an error.
    """
    raw, roles = raw.reset_index(drop=True), description.roles
    for name in description.columns.keys() & OWN_NAMES:
        raise UserError(f'innsight uses the name "{name}" itself. Call it "at {name[1:]}".')
    required = [name for name in needed if name not in shapes.counted_columns(description)]
    cells = named_columns(raw, [*required, *headers_of(raw, description.needed())])
    columns = {name: (name, c) for name, c in description.columns.items() if name in cells}
    if roles.snapshot in cells:
        day = description.columns.get(roles.snapshot, Column(kind="date", timing="booking"))
        columns[shapes.SEEN] = (roles.snapshot, day)
    typed, unreadable = {schema.ROW: pd.Series(np.arange(len(raw)))}, []
    for key, cast in _parsed_columns(cells, columns).items():
        name, column = columns[key]
        if bad := int(cast.unreadable.sum()):
            if bad > limits.MOST_UNUSABLE * (bad + cast.values.count()):
                raise unreadable_error(cells[name], column, cast.unreadable)
            first = int(cast.unreadable.argmax()) + 1
            unreadable.append(Oddity(f'"{name}" holds no {column.kind}, left empty', bad, first))
        typed[key] = cast.values
    if roles.booking_id in cells:
        typed[shapes.BOOKING] = typed.get(roles.booking_id, cells[roles.booking_id])
    if roles.guest_id in cells:
        typed[schema.GUEST], typed[schema.GUEST_KEY] = _guests(cells[roles.guest_id])
    if roles.group_id in cells:
        typed[schema.BLOCK_ID] = masked(as_categories(cells[roles.group_id]))
    if (listing := roles.room_list) and listing.column in cells:
        typed[schema.LISTED_ROOMS] = room_counts(cells[listing.column], listing.separator)
    if schema.FILE in raw:
        typed[schema.FILE] = raw[schema.FILE]
    frame = pd.DataFrame(typed, copy=False)
    require_local_days(frame, cells, description)
    # Coming bookings thin out towards the future, so a real one may lie far from the others.
    mistyped = mistyped_years(frame, roles, years=3 if keep_undated else 1)
    misplaced = {}
    for role, rows in mistyped.items():
        name = roles.inputs(role)[0]
        frame[name], what = frame[name].mask(rows), f'a mistyped year in "{name}"'
        if role in PLACING and not keep_undated:
            misplaced[what] = pd.Series(rows)
        else:
            unreadable.append(
                Oddity(f"{what}, left empty", int(rows.sum()), int(rows.argmax()) + 1)
            )
    set_aside = _unusable(raw, frame, description, keep_undated, misplaced)
    frame = frame.drop(index=set_aside["row"]) if len(set_aside) else frame
    status = cells.get(roles.outcome.column)
    frame[schema.OUTCOME] = (
        np.nan if status is None else outcomes(status.loc[frame.index], roles.outcome)
    )
    if status is not None and (standing := standings(status, roles.outcome)).any():
        frame[schema.STANDING] = standing[frame.index]
    return Rows(frame.reset_index(drop=True), set_aside, unreadable)


def guest_keys(ids: pd.Series) -> pd.Series:
    """Return the GUEST_KEY of each id."""
    return _guests(ids)[1]


def _guests(ids: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return each id's GUEST and GUEST_KEY, without sorting the ids as categories would."""
    codes, texts = distinct(ids)
    filled, (numbers, keys) = texts.notna().to_numpy(), np.full((2, len(texts)), -1)
    hashes = identities(pd.Index(texts.dropna()))
    numbers[filled] = pd.factorize(hashes)[0]
    keys[filled] = hashes >> 12  # so that a float holds it exactly
    return pd.Series(numbers[codes], copy=False), pd.Series(keys[codes], copy=False)


def _parsed_columns(
    cells: dict[str, pd.Series], columns: dict[str, tuple[str, Column]]
) -> dict[str, Parsed]:
    """Parse each column. Dates whose order no value decides follow the file's other dates."""
    decided = {}
    for key, (name, column) in tqdm(columns.items(), "Typing", leave=False, delay=2):
        with suppress(AmbiguousError):
            decided[key] = parsed(cells[name], column)
    orders = {cast.spelling for cast in decided.values() if cast.values.dtype.kind == "M"} - {None}
    shared = {"format": orders.pop()} if len(orders) == 1 else {}
    return {
        key: decided.get(key) or parsed(cells[name], column.model_copy(update=shared))
        for key, (name, column) in columns.items()
    }


def _unusable(
    raw: pd.DataFrame,
    frame: pd.DataFrame,
    description: Description,
    keep_undated: bool,
    misplaced: dict[str, pd.Series],
) -> pd.DataFrame:
    """Return the rows that cannot be placed. No rule here reads the outcome or a late column."""
    roles, rules = description.roles, {}
    if schema.FAULT in raw:
        faults = as_categories(raw[schema.FAULT])
        rules = {fault: faults == fault for fault in faults.cat.categories}
    rules |= misplaced
    if roles.arrival and not keep_undated:
        rules["no valid arrival date"] = arrival_days(frame, roles).isna()
    for name, reason in ((roles.night, "no valid night"), (shapes.SEEN, "no valid snapshot date")):
        if name in frame:
            rules[reason] = frame[name].isna()
    reasons = np.zeros(len(frame), "int16")
    for number, broken in reversed(list(enumerate(rules.values(), 1))):
        reasons[broken.to_numpy()] = number
    rows = np.flatnonzero(reasons)
    table = pd.DataFrame(
        {"row": rows, "reason": pd.Index(list(rules), dtype="str")[reasons[rows] - 1]}
    )
    if len(rows) > limits.MOST_UNUSABLE * len(frame):
        reason = table["reason"].mode()[0]
        named = ", ".join(f'"{name}"' for name in roles.inputs("arrival"))
        first = table["row"][table["reason"] == reason].iloc[0] + 1
        raise UserError(
            f"{len(rows):,} of {len(frame):,} rows cannot be used, and the limit is "
            f"{limits.MOST_UNUSABLE:.0%}. Row {first} "
            f"has {reason}{f' in {named}' if 'arrival' in reason else ''}. Correct the file, or "
            "the description's roles."
        )
    return table
