"""A table's drafted description, with all that was assumed on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from innsight.entry.drafting import casting as cast
from innsight.entry.drafting.amounts import cast_amounts
from innsight.entry.drafting.fields import WITH_EMAILS, Field, fields_of
from innsight.entry.drafting.hints import Hints, flag, quoted
from innsight.entry.drafting.repeats import cast_shape
from innsight.entry.drafting.status import likely_target, outcome_of
from innsight.entry.drafting.timings import audited, by_name, without_rewritten
from innsight.entry.drafting.words import says
from innsight.errors import UserError, suggestion
from innsight.table import schema
from innsight.table.description import Column, Description, Outcome, Reading, Roles, validated
from innsight.table.file_names import date_in_name, naming, stem_of
from innsight.table.headers import headers_of
from innsight.table.ingest import Ingested, ingest
from innsight.table.outcome import outcomes
from innsight.table.read import read_tables

SNAPSHOT, PROPERTY = "date of the file", "name of the file"
LACKING = {  # each role, what may stand in for it, and what its lack costs
    ("arrival",): "the split is grouped, not by time: it cannot show how a model ages, and so "
    "flatters it. There is no nightly forecast either",
    ("booked", "lead_time"): "the model lacks the lead time, mostly its best predictor",
    ("cancelled_on",): "there is no nightly forecast or overbooking advice",
    ("nights", "departure"): "only arrivals are forecast, not whole stays",
    ("price",): "costs cannot follow the room's price",
}


@dataclass(frozen=True)
class Draft:
    description: Description
    left_out: dict[str, str]  # each column that is not described, and why
    notices: list[str]
    ingested: Ingested


def drafted(files: Sequence[Path], name: str, reading: Reading, hints: Hints) -> Draft:
    """Return a description under which the files ingest. Nothing is written."""
    raw = read_tables(files, reading)
    source = str(files[0]) + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    with naming(source):
        casting, from_name = _cast(raw, hints)
        roles = validated(Roles, casting.roles, "roles")
        columns, left_out = _columns(casting, roles)
        values = {"name": name, "roles": roles, "columns": columns, "exported": hints.exported}
        values["read"] = reading.model_copy(update={"from_name": from_name})
        description = validated(Description, values, "the drafted description")
    ingested = ingest(raw, description, source)
    description = description.model_copy(update={"columns": audited(raw, description)})
    description = without_rewritten(description, casting)
    if not any(column.timing == "booking" for column in description.candidates().values()):
        raise UserError(f"{source}: no column is known at booking. Export the booking's details.")
    return Draft(description, left_out, casting.notices + ingested.notes, ingested)


def _said(raw: pd.DataFrame, hints: Hints) -> dict[str, str]:
    """Return the user's roles under the file's own headers."""
    said = {}
    for role, word in hints.roles.items():
        parts = role == "arrival" and word.count(",") == 2 and word not in raw
        names = word.split(",") if parts else [word]
        headers = headers_of(raw, names)
        for name in names:
            if name not in headers:
                raise UserError(
                    f'{flag(role)}: has no column "{name}".{suggestion(name, raw.columns)} '
                    f"Its columns: {quoted(raw.columns)}."
                )
        said[role] = ",".join(str(headers[name]) for name in names)
    return said


def _cast(raw: pd.DataFrame, hints: Hints) -> tuple[cast.Casting, dict[str, str]]:
    """Return the roles, and the columns that the files' names supply, which `raw` gains."""
    casting = cast.Casting(fields_of(raw, hints.dates, hints.decimal), _said(raw, hints), [])
    fields = casting.fields
    target = fields[casting.said["target"]] if "target" in casting.said else likely_target(fields)
    outcome = outcome_of(target, raw[target.name], hints.statuses, casting)
    casting.give("outcome", target.name, outcome)
    labels = outcomes(raw[target.name], Outcome(**outcome))
    casting.cast(
        "booking_id",
        None,
        lambda f: f.private != WITH_EMAILS and f.values.nunique() > len(f.values) / 500,
    )
    casting.cast("guest_id", None)
    casting.cast("property", None, lambda field: field.filled >= cast.NEARLY_ALL)
    cast.cast_dates(casting, labels)
    from_name = _from_names(raw, casting) if schema.FILE in raw else {}
    cast_shape(casting)
    cast.cast_dates_by_order(casting)
    cast_amounts(casting)
    if "night" in casting.roles:  # these two are counted from the rows
        for role, name in (("nights", "nights in the stay"), ("rooms", "rooms in the stay")):
            casting.roles.setdefault(role, [name] if role == "nights" else name)
    for roles, cost in LACKING.items():
        if not set(roles) & set(casting.roles):
            spare = [f.name for f in casting.free("number" if "price" in roles else "date")]
            casting.notices.append(
                f"No {' or '.join(map(flag, roles))} was found, so {cost}."
                + (f" Candidates: {quoted(spare[:12])}." if spare else "")
            )
    return casting, from_name


def _from_names(raw: pd.DataFrame, casting: cast.Casting) -> dict[str, str]:
    """Take files that repeat their bookings for snapshots, and files of one period for hotels."""
    files, roles = raw[schema.FILE], casting.roles
    labels = [label.rpartition(": ")[2] for label in files.cat.categories]
    arrival, fields = roles.get("arrival", {}), casting.fields
    dating = [
        fields[n].values for n in ([arrival] if isinstance(arrival, str) else arrival.values())
    ]

    def in_several(*keys: pd.Series) -> float:
        return float((files.groupby(list(keys)).nunique() > 1).mean()) if keys else 0.0

    shared = in_several(fields[roles["booking_id"]].values, *dating) if "booking_id" in roles else 0
    mixed = fields[roles["outcome"]["column"]].values.groupby(files).nunique(dropna=False).min() > 1
    days = [date_in_name(label) for label in labels]
    stamped = "snapshot" in casting.said or any(
        says(f.name, "snapshot") for f in casting.free("date")
    )
    if shared > 0.2 and all(days) and not stamped:
        name, role, rule, texts = SNAPSHOT, "snapshot", "date", days
    elif shared < 0.01 and "property" not in roles and mixed and in_several(*dating) > 0.5:
        name, role, rule, texts = PROPERTY, "property", "name", [*map(stem_of, labels)]
    else:
        return {}
    raw[name] = pd.Categorical(texts).take(files.cat.codes)
    casting.fields[name] = fields_of(raw[[name]], None, None)[name]
    casting.infer(role, name, "the files seem to differ in that")
    return {name: rule}


def _columns(casting: cast.Casting, roles: Roles) -> tuple[dict[str, Column], dict[str, str]]:
    """Return the columns to describe, and why each of the others is left out."""
    columns, left_out = {}, {}
    playing = roles.inputs(*Roles.model_fields)
    for name, field in casting.fields.items():
        if name in (roles.guest_id, roles.snapshot):
            continue
        if name == roles.outcome.column and name != roles.cancelled_on:
            continue
        if name == roles.booking_id:
            if says(name, "booking_id") or name == casting.said.get("booking_id"):
                columns[name] = Column(kind="id", timing="booking", reason="given when booking")
        elif name == roles.property:
            columns[name] = by_name(replace(field, kind="category", spelling=None), roles, casting)
        elif name not in playing and (why := field.private or _useless(field)):
            left_out[name] = why
        else:
            columns[name] = by_name(field, roles, casting)
    counted = Column(kind="number", timing="booking", reason="counted from the booking's rows")
    columns |= {name: counted for name in roles.inputs("nights", "rooms") if name not in columns}
    return columns, left_out


def _useless(field: Field) -> str | None:
    """Return why a column of numbers is no measure: a serial number would hide every copy."""
    values = field.values.dropna()
    whole = field.kind == "number" and len(values) > 100 and (values % 1 == 0).all()
    if whole and values.nunique() > 0.9 * len(values):
        return "differs in nearly every row, like an id"
    if whole and ((values >= 10**6) & (values % 10 != 0)).mean() > 0.7:  # large amounts are round
        return "holds long numbers, as of phones or members"
    return None
