"""Raw rows as typed columns, with the dates, nights and prices that their roles imply."""

import calendar
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from innsight.errors import UserError, suggestion
from innsight.table import schema
from innsight.table.description import DateParts, Description, Roles
from innsight.table.values import among, as_categories, as_kind, as_numbers, spelling_key

MONTHS = {
    spelling.lower(): number
    for number in range(1, 13)
    for spelling in (calendar.month_name[number], calendar.month_abbr[number], str(number))
}


def _header_key(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def named_columns(raw: pd.DataFrame, names: Iterable[str]) -> dict[str, pd.Series]:
    """Return the columns of `raw` with these names, whatever their case and spacing."""
    headers = {_header_key(header): header for header in raw.columns}
    found = {name: name if name in raw else headers.get(_header_key(name)) for name in names}
    missing = [name for name, header in found.items() if header is None]
    if missing:
        raise UserError(
            "has no column "
            + ", ".join(f'"{name}"' for name in missing)
            + "."
            + suggestion(missing[0], (str(h) for h in raw.columns if h not in found.values()))
            + " Add it to the file, or take it out of the description."
        )
    return {name: raw[header].rename(name) for name, header in found.items()}


def prepared(
    raw: pd.DataFrame, description: Description, names: Iterable[str] | None = None
) -> pd.DataFrame:
    """Return the described columns `names` (default: all) typed, and the roles they determine.

    Every row stays, in order, and the outcome is not needed: scoring and ingest both start here.
    """
    cells = named_columns(raw, description.columns if names is None else names)
    frame = pd.DataFrame(
        {name: as_kind(column, description.columns[name]) for name, column in cells.items()},
        index=raw.index,
        copy=False,
    )
    roles = description.roles

    def has(role: str) -> bool:
        inputs = roles.inputs(role)
        return bool(inputs) and all(name in cells for name in inputs)

    if has("arrival"):
        frame[schema.ARRIVAL] = _arrival(frame, roles)
    if has("booked"):
        frame[schema.BOOKED] = frame[roles.booked].dt.normalize()
    if has("lead_time"):
        frame[schema.LEAD] = frame[roles.lead_time]
    elif has("arrival") and has("booked"):
        frame[schema.LEAD] = _days(frame[schema.ARRIVAL] - frame[schema.BOOKED])
    if has("arrival") and has("lead_time") and not has("booked"):
        lead = pd.to_timedelta(frame[schema.LEAD].round().where(lambda d: d.abs() < 1e4), unit="D")
        frame[schema.BOOKED] = (frame[schema.ARRIVAL] - lead).astype("datetime64[s]")
    if has("nights"):
        frame[schema.NIGHTS] = frame[list(roles.nights)].sum(axis=1, min_count=1)
    elif has("arrival") and has("departure"):
        frame[schema.NIGHTS] = _days(frame[roles.departure].dt.normalize() - frame[schema.ARRIVAL])
    if has("guests"):
        frame[schema.GUESTS] = frame[list(roles.guests)].sum(axis=1, min_count=1)
    frame[schema.ROOMS] = frame[roles.rooms].fillna(1).clip(lower=1) if has("rooms") else 1.0
    frame[schema.PROPERTY] = (
        frame[roles.property]
        if has("property")
        else pd.Categorical.from_codes(np.zeros(len(frame), "int8"), [description.name])
    )
    if roles.price and has("price"):
        price = frame[roles.price.column]
        if roles.price.per == "night":
            frame[schema.PRICE] = price
        elif schema.NIGHTS in frame:
            frame[schema.PRICE] = price / frame[schema.NIGHTS].clip(lower=1) / frame[schema.ROOMS]
    for name, group in roles.groups.items():
        if group.column in cells:
            values = as_categories(frame[group.column])
            frame[schema.group_column(name)] = (
                pd.Categorical.from_codes(among(values, group.values).astype("int8"), ["no", "yes"])
                if group.values
                else values
            )
    return frame


def _days(spans: pd.Series) -> pd.Series:
    return spans / pd.Timedelta(days=1)


def _arrival(frame: pd.DataFrame, roles: Roles) -> pd.Series:
    """Return the day of arrival, NaT where the calendar has no such day."""
    if not isinstance(roles.arrival, DateParts):
        return frame[roles.arrival].dt.normalize()
    months = as_categories(frame[roles.arrival.month])
    numbers = spelling_key(months.cat.categories).str.lstrip("0").map(MONTHS).to_numpy("float64")
    parts = {
        "year": as_numbers(frame[roles.arrival.year]),
        "month": np.append(numbers, np.nan)[months.cat.codes],
        "day": as_numbers(frame[roles.arrival.day]),
    }
    return pd.to_datetime(pd.DataFrame(parts), errors="coerce").astype("datetime64[s]")
