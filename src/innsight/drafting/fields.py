"""Each column of an undescribed table: its kind, and whether it may leave the file at all."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from innsight.drafting.privacy import SAMPLE, header_privacy, is_doubtful, text_privacy
from innsight.errors import UserError
from innsight.table import limits, schema
from innsight.table.dates import AmbiguousError
from innsight.table.description import Column, Kind
from innsight.table.values import NO_VALUE, as_categories, distinct, looks_like_dates, parsed
from innsight.table.vocabulary import rank, says

GENERATIONS = pd.Timedelta(days=8 * 365)  # the middle half of guests' birthdays spans more
CODE = r"[-+]?\d(?: ?\d){8,}(\.0)?|.*\d[eE]\+[1-9]\d|0\d+"  # too long for an amount, or 0-led
COUNTED_DAY = r"[3-5]\d{4}([.,]\d+)?|1\d{9}(\d{3})?"  # as spreadsheets and servers count


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    values: pd.Series  # typed
    spelling: str | None = None  # the order of its dates, or its decimal mark
    private: str | None = None  # why it is left out
    timezone: str | None = None

    def column(self) -> Column:
        """Return how to read it, with a timing that is yet to be judged."""
        setting = "format" if self.kind == "date" else "decimal"
        spelling = {setting: self.spelling} if self.spelling not in (None, ".") else {}
        empty = "not given" if 0 < self.filled < 0.9 else None  # too common to be a gap
        doubtful = self.kind == "category" and (
            says(self.name, "personal", "person") or is_doubtful(self.values.value_counts())
        )
        settings = {"empty": empty, "mask": doubtful or None, "timezone": self.timezone, **spelling}
        return Column.model_validate({"kind": self.kind, "timing": "booking", **settings})

    @cached_property
    def filled(self) -> float:
        return float(self.values.notna().mean())


def fields_of(raw: pd.DataFrame, dates: str | None, decimal: str | None) -> dict[str, Field]:
    """Return every column. One whose spelling its own values leave open follows the others."""
    names = [name for name in raw if name not in (schema.FILE, schema.FAULT)]
    fields = {}
    for name in names:
        with suppress(AmbiguousError):
            fields[name] = _field(raw[name], dates, decimal)

    def shared(kind: Kind) -> str | None:
        spellings = {field.spelling for field in fields.values() if field.kind == kind} - {None}
        return spellings.pop() if len(spellings) == 1 else None

    dates, decimal = dates or shared("date"), decimal or shared("number")
    try:
        fields = {name: fields.get(name) or _field(raw[name], dates, decimal) for name in names}
    except AmbiguousError as error:
        flags = {
            "format": "--dates day-first or --dates month-first",
            "decimal": "--decimal . or ,",
        }
        raise UserError(f"{error.doubt} Add {flags[error.setting]}.") from None
    return fields | {
        name: replace(fields[name], private="may hold dates of birth")
        for name in _birthdays(fields)
    }


def in_zone(field: Field, cells: pd.Series, zone: str | None) -> Field:
    """Return a field of times in UTC as local ones. A column of midnights holds plain dates."""
    if not zone or field.kind != "date" or field.values.equals(field.values.dt.normalize()):
        return field
    local = replace(field, timezone=zone)
    return replace(local, values=parsed(cells, local.column()).values)


def _birthdays(fields: dict[str, Field]) -> list[str]:
    """Return the dates that are spread over decades, and far wider than the bookings' own."""
    spans = {
        name: field.values.quantile(0.75) - field.values.quantile(0.25)
        for name, field in fields.items()
        if field.kind == "date"
    }
    wide = [name for name, span in spans.items() if span > GENERATIONS]
    return [
        name
        for name in wide
        if not says(name, "arrival", "departure", "booked", "cancelled_on")
        and (len(spans) == 1 or spans[name] > 2 * min(spans.values()))
    ]


def _field(cells: pd.Series, dates: str | None, decimal: str | None) -> Field:
    name, texts = str(cells.name), distinct(cells, NO_VALUE)[1].dropna()
    sample = texts.head(SAMPLE)
    if texts.empty:
        return Field(name, "category", as_categories(cells), private="is empty")
    if why := header_privacy(name, texts, len(cells)):
        return Field(name, "id", as_categories(cells), private=why)
    when = says(name, "dated", "arrival", "departure", "cancelled_on") or rank(name, "booked") == 0
    when = when and not says(name, "booking_id", "coded")
    dated = looks_like_dates(sample) or (when and sample.str.fullmatch(COUNTED_DAY).mean() > 0.9)
    if dated and (field := _read(cells, kind="date", format=dates)):
        return field
    coded = says(name, "coded", "booking_id", "guest_id") or sample.str.fullmatch(CODE).any()
    counted = not coded and sample.str.contains(r"\d").any()
    if counted and (field := _read(cells, kind="number", decimal=decimal)):
        return field
    values = as_categories(cells)
    return Field(name, "category", values, private=text_privacy(name, values.value_counts()))


def _read(cells: pd.Series, **settings: str | None) -> Field | None:
    """Return the column as this kind, if all but a few stray cells are of it."""
    column = Column.model_validate({"timing": "booking", **settings})
    try:
        reading = parsed(cells, column)
    except AmbiguousError:
        raise
    except UserError:
        return None
    read, stray = reading.values.count(), reading.unreadable.sum()
    if not read or stray > limits.MOST_UNUSABLE * (read + stray):
        return None
    return Field(str(cells.name), column.kind, reading.values, reading.spelling)
