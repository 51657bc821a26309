"""A raw table as validated bookings, with every row accounted for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.oddities import Oddity, oddities
from innsight.table.outcome import outcomes
from innsight.table.roles import named_columns, prepared
from innsight.table.values import as_categories


@dataclass(frozen=True)
class Ingested:
    bookings: pd.DataFrame  # described columns and those of `schema`; open bookings included
    rows_read: int
    set_aside: pd.DataFrame  # `row` (from 0) and `reason` of each row that cannot be used
    oddities: list[Oddity]


def ingest(raw: pd.DataFrame, description: Description, source: str = "the table") -> Ingested:
    """Return the bookings of `raw`. A column that is not described goes no further.

    A UserError names `source`. No row is set aside by a rule that only one outcome can trigger.
    """
    try:
        bookings = _bookings(raw.reset_index(drop=True), description)
        undated = (
            bookings[schema.ARRIVAL].isna().to_numpy()
            if schema.ARRIVAL in bookings
            else np.zeros(len(bookings), bool)
        )
        set_aside = pd.DataFrame(
            {"row": np.flatnonzero(undated), "reason": "no valid arrival date"}
        )
        if undated.any():
            bookings = bookings[~undated].reset_index(drop=True)
        _require_both_outcomes(bookings, description)
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    return Ingested(bookings, len(raw), set_aside, oddities(bookings, description))


def _bookings(raw: pd.DataFrame, description: Description) -> pd.DataFrame:
    roles = description.roles
    extra = named_columns(raw, roles.inputs("outcome", "guest_id"))
    bookings = prepared(raw, description)
    bookings[schema.ROW] = np.arange(len(raw))
    bookings[schema.OUTCOME] = outcomes(extra[roles.outcome.column], roles.outcome)
    if roles.cancelled_on:
        day = bookings[roles.cancelled_on].dt.normalize()
        bookings[schema.CANCELLED_ON] = day.where(bookings[schema.OUTCOME] == 1)
    if roles.guest_id:
        bookings[schema.GUEST] = pd.factorize(as_categories(extra[roles.guest_id]))[0]
    return bookings


def _require_both_outcomes(bookings: pd.DataFrame, description: Description) -> None:
    known = bookings[schema.OUTCOME].dropna()
    if known.nunique() < 2:
        raise UserError(
            f'column "{description.roles.outcome.column}" gives {int(known.sum()):,} cancelled '
            f"and {int((known == 0).sum()):,} stayed bookings, and a model needs both. "
            "Export both kinds, or correct roles.outcome in the description."
        )
