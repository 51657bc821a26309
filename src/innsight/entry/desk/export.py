"""A user's file of bookings that are still to come, and the history behind them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from innsight.entry.desk.model import ModelInUse
from innsight.study.blocks import BLOCK, ORDER, PARTY
from innsight.study.novelty import Profile, profile
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.file_names import naming
from innsight.table.headers import headers_of
from innsight.table.ingest import ingest, scorable
from innsight.table.read import read_table
from innsight.table.values import as_numbers

HISTORY = "data/bookings.parquet"
SIZES = (BLOCK, PARTY, ORDER)


@dataclass(frozen=True)
class Export:
    """Every booking of a file, in its order."""

    bookings: pd.DataFrame  # as from ingest, for the described columns that the file has
    ids: pd.DataFrame  # `row` (from 0), and the booking id as written, where the file has one
    notes: list[str]  # on rows that were joined, odd or unreadable


def read_export(path: Path, description: Description, needed: Iterable[str]) -> Export:
    """Return the bookings of a file that has the `needed` columns, and perhaps no others.

    OUTCOME is NaN where the file has no outcome column.
    """
    raw = read_table(path, description.read)
    read = scorable(raw, description, needed, str(path))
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
    notes = [*read.notes, *lost, *([f"Odd rows, kept: {', '.join(odd)}."] if odd else [])]
    return Export(bookings, pd.DataFrame({"row": rows, **written}), notes)


def history(given: Path | None, model: ModelInUse) -> pd.DataFrame | None:
    """Return the ingested --history, or else the table of the model's study if it is at hand.

    It has the model's inputs and the roles, and no other column.
    """
    description = model.description
    if given:
        past = ingest(read_table(given, description.read), description, str(given)).bookings
    elif HISTORY in model.study:
        past = model.study.branch()[HISTORY]  # which the study would go on holding
        if not model.comes_from(past.attrs["about"]):
            return None
    else:
        return None
    unused = description.columns.keys() - model.inputs
    return past[[name for name in past if name not in unused]]


def training_profile(model: ModelInUse, past: pd.DataFrame | None) -> Profile | None:
    """Return the profile that the model carries, or else that of the history it learnt from."""
    if model.profile is not None or past is None:
        return model.profile
    if model.about["trained_on"]:
        past = past[past[schema.ARRIVAL] <= model.about["trained_on"][-1]]
    return profile(past, model.description, model.inputs) if len(past) else None
