"""A user's file of bookings that are still to come, and the history behind them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from innsight.entry.desk.model import ModelInUse
from innsight.errors import UserError
from innsight.study.blocks import BLOCK, ORDER, PARTY
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.ingest import ingest
from innsight.table.outcome import outcomes
from innsight.table.read import read_table
from innsight.table.roles import named_columns, prepared
from innsight.table.values import as_numbers

HISTORY = "data/bookings.parquet"
SIZES = (BLOCK, PARTY, ORDER)


@dataclass(frozen=True)
class Export:
    """Every row of a file, in its order."""

    bookings: pd.DataFrame  # as from ingest, for the described columns that the file has
    ids: pd.DataFrame  # `row` (from 0), and the booking id as written, where the file has one


def _present(raw: pd.DataFrame, names: Iterable[str]) -> dict[str, pd.Series]:
    found: dict[str, pd.Series] = {}
    for name in names:
        try:
            found |= named_columns(raw, [name])
        except UserError:
            continue
    return found


def read_export(path: Path, description: Description, needed: Iterable[str]) -> Export:
    """Return the bookings of a file that has the `needed` columns, and perhaps no others.

    OUTCOME is NaN where the file has no outcome column.
    """
    raw, roles = read_table(path, description.read), description.roles
    try:
        if raw.empty:
            raise UserError("has no bookings under its header.")
        names = dict.fromkeys([*needed, *_present(raw, description.columns)])
        bookings = prepared(raw, description, names)
        bookings[schema.ROW] = np.arange(len(raw))
        status = _present(raw, [roles.outcome.column]).get(roles.outcome.column)
        bookings[schema.OUTCOME] = np.nan if status is None else outcomes(status, roles.outcome)
        for name in raw.columns.intersection(SIZES):
            bookings[name] = as_numbers(raw[name])
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    if roles.cancelled_on in bookings:
        day = bookings[roles.cancelled_on].dt.normalize()
        bookings[schema.CANCELLED_ON] = day.where(bookings[schema.OUTCOME] == 1)
    ids = {"row": bookings[schema.ROW], **_present(raw, roles.inputs("booking_id"))}
    return Export(bookings, pd.DataFrame(ids))


def history(given: Path | None, model: ModelInUse) -> pd.DataFrame | None:
    """Return the ingested --history, or else the table of the model's study if it is at hand."""
    if given:
        description = model.description
        return ingest(read_table(given, description.read), description, str(given)).bookings
    if HISTORY in model.study and model.comes_from(model.study[HISTORY].attrs["about"]):
        return model.study[HISTORY]
    return None
