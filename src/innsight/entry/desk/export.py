"""A user's file of bookings that are still to come, and the history behind them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from innsight.entry.desk.model import ModelInUse
from innsight.entry.desk.statuses import require_cancellations_seen, with_new_statuses
from innsight.study.blocks import BLOCK, ORDER, PARTY
from innsight.study.novelty import Profile, profile
from innsight.table import schema
from innsight.table.file_names import naming
from innsight.table.headers import headers_of
from innsight.table.ingest import ingest, scorable
from innsight.table.read import read_table
from innsight.table.repeated_ids import lists_each_room
from innsight.table.values import as_numbers

HISTORY = "data/bookings.parquet"
SIZES = (BLOCK, PARTY, ORDER)


@dataclass(frozen=True)
class Export:
    """Every booking of a file, in its order."""

    bookings: pd.DataFrame  # as from ingest, for the described columns that the file has
    ids: pd.DataFrame  # `row` (from 0), and the booking id as written, where the file has one
    notes: list[str]  # on rows that were joined, odd or unreadable


def read_export(
    path: Path,
    model: ModelInUse,
    needed: Iterable[str],
    past: Path | None = None,
    dated: bool = False,
) -> Export:
    """Return the bookings of a file that has the `needed` columns, and perhaps no others.

    OUTCOME is NaN where the file has no outcome column. `past` is the --history, which tells what a
    repeated id means, and `dated` says that the days of cancelling matter.
    """
    raw = read_table(path, model.description.read)
    with naming(str(path)):
        require_cancellations_seen(raw, model.description, dated)
        description, statuses = with_new_statuses(raw, model.description)

    def row_per_room() -> bool | None:
        table = _past_bookings(past, model)
        return None if table is None else lists_each_room(table, description.roles)

    read = scorable(raw, description, needed, str(path), row_per_room)
    bookings, rows = read.bookings, read.bookings[schema.ROW].to_numpy()
    with naming(str(path)):
        for name, header in headers_of(raw, SIZES).items():
            bookings[name] = as_numbers(raw[header]).to_numpy()[rows]
    ids = headers_of(raw, description.roles.inputs("booking_id"))
    written = {name: raw[header].array.take(rows) for name, header in ids.items()}
    odd = [f"{each.what} ({each.rows:,})" for each in read.oddities]
    lost = [
        f"Left out, from row {found.iloc[0] + 1} on: {len(found):,} with {reason}."
        for reason, found in read.set_aside.groupby("reason")["row"]
    ]
    notes = [
        *statuses,
        *read.notes,
        *lost,
        *([f"Odd rows, kept: {', '.join(odd)}."] if odd else []),
    ]
    return Export(bookings, pd.DataFrame({"row": rows, **written}), notes)


def history(given: Path | None, model: ModelInUse) -> pd.DataFrame | None:
    """Return the ingested --history, or else the table of the model's study if it is at hand.

    It has the model's inputs and the roles, and no other column.
    """
    past, unused = _past_bookings(given, model), model.description.columns.keys() - model.inputs
    return None if past is None else past[[name for name in past if name not in unused]]


def _past_bookings(given: Path | None, model: ModelInUse) -> pd.DataFrame | None:
    if given:
        raw = read_table(given, model.description.read)
        with naming(str(given)):
            description, _ = with_new_statuses(raw, model.description)
        return ingest(raw, description, str(given)).bookings
    if HISTORY not in model.study:
        return None
    past = model.study.branch()[HISTORY]  # which the study would go on holding
    return past if model.comes_from(past.attrs["about"]) else None


def training_profile(model: ModelInUse, past: pd.DataFrame | None) -> Profile | None:
    """Return the profile that the model carries whole, or else that of its history."""
    carried = model.profile or {}
    if past is None or (carried and all("range" in s for s in carried.values() if "edges" in s)):
        return model.profile
    if model.about["trained_on"]:
        past = past[past[schema.ARRIVAL] <= model.about["trained_on"][-1]]
    return profile(past, model.description, model.inputs) if len(past) else None
