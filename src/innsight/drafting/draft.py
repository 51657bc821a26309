"""A table's drafted description, with all that was assumed on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from innsight.base.files import date_in_name, naming, stem_of
from innsight.base.settings import validated
from innsight.drafting.event import infer_event
from innsight.drafting.fields import Field, fields_of, in_zone
from innsight.drafting.hints import Hints, flag
from innsight.drafting.privacy import LONG, PERSONAL, number_privacy
from innsight.drafting.roles import (
    NEARLY_ALL,
    Inference,
    infer_amounts,
    infer_cancelled_on,
    infer_dates,
    infer_dates_by_order,
    infer_group,
    infer_guest,
    infer_room_list,
    infer_shape,
    likely_target,
    timeline,
)
from innsight.drafting.timings import audited, by_name, without_rewritten
from innsight.errors import UserError, quoted, suggestion
from innsight.table import schema
from innsight.table.description import Column, Description, Reading, Roles
from innsight.table.headers import headers_of
from innsight.table.ingest import Ingested, ingest
from innsight.table.outcome import outcomes
from innsight.table.read import read_tables
from innsight.table.statuses import outcome_of
from innsight.table.typed_files import frame_as_text
from innsight.table.values import FEW, as_categories
from innsight.table.vocabulary import says

SNAPSHOT, PROPERTY = "date of the file", "name of the file"
MOST_HOTELS = 50  # in a column that is offered as the property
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


def drafted(
    table: Sequence[Path] | pd.DataFrame, name: str | None, reading: Reading, hints: Hints
) -> Draft:
    """Return a description under which the files, or the frame, ingest. Nothing is written."""
    if isinstance(table, pd.DataFrame):
        with naming(source := "the DataFrame"):
            raw = frame_as_text(table)
    else:
        raw = read_tables(table, reading)
        source = str(table[0]) + (f" and {len(table) - 1} more" if len(table) > 1 else "")
    with naming(source):
        inference, from_name, event = _infer_roles(raw, hints)
        roles = validated(Roles, inference.roles, "roles")
        columns, left_out = _columns(inference, roles)
        name = name or ("table" if event else "bookings")
        values = {"name": name, "roles": roles, "columns": columns, "exported": hints.exported}
        values |= {"event": event} if event else {}
        values["read"] = reading.model_copy(update={"from_name": from_name})
        description = validated(Description, values, "the drafted description")
    inference.fields.clear()  # a typed copy of the table; the audit and ingest make their own
    columns = audited(raw, description, source, inference.of_a_hotel)
    description = without_rewritten(description.model_copy(update={"columns": columns}), inference)
    if not event and not roles.property:
        _offer_property(raw, description, inference)
    if not any(column.timing == "booking" for column in description.candidates().values()):
        raise UserError(f"{source}: no column is known at booking. Export the booking's details.")
    say = description.wording().phrase
    worded = {
        n: c.model_copy(update={"reason": say(c.reason)}) for n, c in description.columns.items()
    }
    description = description.model_copy(update={"columns": worded})
    ingested = ingest(raw, description, source)
    return Draft(description, left_out, inference.notices + ingested.notes, ingested)


def _said(raw: pd.DataFrame, hints: Hints) -> dict[str, str]:
    """Return the user's roles under the file's own headers."""
    said = {}
    for role, text in hints.roles.items():
        parts = role == "arrival" and text.count(",") == 2 and text not in raw
        names = text.split(",") if parts else [text]
        headers = headers_of(raw, names)
        for name in names:
            if name not in headers:
                raise UserError(
                    f'{flag(role)}: has no column "{name}".{suggestion(name, raw.columns)} '
                    f"Its columns: {quoted(raw.columns)}."
                )
        said[role] = ",".join(str(headers[name]) for name in names)
    return said


def _infer_roles(raw: pd.DataFrame, hints: Hints) -> tuple[Inference, dict[str, str], str | None]:
    """Return the roles, the columns that `raw` gains from the files' names, and any event."""
    fields = fields_of(raw, hints.dates, hints.decimal)
    fields = {name: in_zone(field, raw[name], hints.timezone) for name, field in fields.items()}
    inference = Inference(fields, _said(raw, hints), [])
    target = (
        fields[inference.said["target"]] if "target" in inference.said else likely_target(fields)
    )
    inference.give("outcome", target.name, {"column": target.name})
    inference.choose(
        "booking_id",
        None,
        lambda f: f.private not in PERSONAL and f.values.nunique() > len(f.values) / 500,
    )
    inference.choose("guest_id", None)
    _infer_property(inference)
    infer_dates(inference)
    from_name = _from_names(raw, inference) if schema.FILE in raw else {}
    infer_shape(inference)
    infer_dates_by_order(inference)
    infer_amounts(inference)
    infer_room_list(inference, raw)
    infer_group(inference)
    infer_guest(inference)
    dates = [name for name, field in fields.items() if field.kind == "date"]
    days = timeline(inference, raw.get(schema.FILE))
    outcome = outcome_of(raw, target.name, dates, hints.statuses, inference.notices, days)
    inference.roles["outcome"] = outcome.model_dump()
    infer_cancelled_on(inference, outcomes(raw[target.name], outcome))
    if "night" in inference.roles:  # these two are counted from the rows
        inference.roles.setdefault("nights", ["nights in the stay"])
        inference.roles.setdefault("rooms", "rooms in the stay")
    event = infer_event(inference, outcome, hints.event)
    for roles, cost in LACKING.items():
        if not set(roles) & set(inference.roles) and (not event or "arrival" in roles):
            spare = [f.name for f in inference.free("number" if "price" in roles else "date")]
            inference.notices.append(
                f"No {' or '.join(map(flag, roles))} was found, so {cost}."
                + (f" Candidates: {quoted(spare[:12])}." if spare else "")
            )
    return inference, from_name, event


def _infer_property(inference: Inference) -> None:
    def fits(field: Field) -> bool:
        return field.filled >= NEARLY_ALL

    if not inference.choose("property", None, lambda f: fits(f) and f.private not in PERSONAL):
        for field in inference.named("property", [f for f in inference.free(None) if fits(f)]):
            inference.notices.append(
                f'property: "{field.name}" {field.private}, so it is not taken for the hotel, '
                "and all rows count as one hotel's. --property insists."
            )


def _offer_property(raw: pd.DataFrame, description: Description, inference: Inference) -> None:
    """Name the features that could tell hotels apart, as no values can prove that one does."""
    spare = [
        name
        for name, column in description.candidates().items()
        if column.timing == "booking" and column.kind != "date" and name not in inference.taken
        if name in raw and not says(name, "segment", "room_list", "price", "guests", "earlier")
        if 1 < (values := as_categories(raw[name])).nunique() <= MOST_HOTELS
        if values.notna().mean() >= NEARLY_ALL
    ]
    if spare:
        inference.notices.append(
            "No --property was found, so all rows count as one hotel's, and share its rooms. "
            f"Candidates: {quoted(spare[:12])}."
        )


def _from_names(raw: pd.DataFrame, inference: Inference) -> dict[str, str]:
    """Take files that repeat their bookings for snapshots, and files of one period for hotels."""
    files, roles = raw[schema.FILE], inference.roles
    labels = [label.rpartition(": ")[2] for label in files.cat.categories]
    arrival, fields = roles.get("arrival", {}), inference.fields
    dating = [
        fields[n].values for n in ([arrival] if isinstance(arrival, str) else arrival.values())
    ]

    def in_several(*keys: pd.Series) -> float:
        return float((files.groupby(list(keys)).nunique() > 1).mean()) if keys else 0.0

    shared = in_several(fields[roles["booking_id"]].values, *dating) if "booking_id" in roles else 0
    mixed = fields[roles["outcome"]["column"]].values.groupby(files).nunique(dropna=False).min() > 1
    days = [date_in_name(label) for label in labels]
    stamped = "snapshot" in inference.said or any(
        says(f.name, "snapshot") for f in inference.free("date")
    )
    if shared > 0.2 and all(days) and not stamped:
        name, role, rule, texts = SNAPSHOT, "snapshot", "date", days
    elif shared < 0.01 and "property" not in roles and mixed and in_several(*dating) > 0.5:
        name, role, rule, texts = PROPERTY, "property", "name", [*map(stem_of, labels)]
    else:
        return {}
    raw[name] = pd.Categorical(texts).take(files.cat.codes)
    inference.fields[name] = fields_of(raw[[name]], None, None)[name]
    inference.infer(role, name, "the files seem to differ in that")
    return {name: rule}


def _columns(inference: Inference, roles: Roles) -> tuple[dict[str, Column], dict[str, str]]:
    """Return the columns to describe, and why each of the others is left out."""
    columns, left_out = {}, {}
    # Of these two, only a count and a code are needed.
    playing = roles.inputs(*Roles.model_fields.keys() - {"room_list", "group_id"})
    for name, field in inference.fields.items():
        if name in (roles.guest_id, roles.snapshot):
            continue
        if name == roles.outcome.column and name != roles.cancelled_on:
            continue
        if name == roles.booking_id:
            named = says(name, "booking_id") and field.private not in PERSONAL
            if named or name == inference.said.get("booking_id"):
                columns[name] = Column(kind="id", timing="booking", reason="given when booking")
        elif name == roles.property:
            hotel = by_name(_as_category(field), roles, inference)
            columns[name] = hotel.model_copy(update={"mask": None})  # options and sheets name it
        elif name not in playing and _are_codes(field):
            columns[name] = by_name(_as_category(field), roles, inference)
        elif name not in playing and (why := _why_left_out(field)):
            left_out[name] = why
        else:
            columns[name] = by_name(field, roles, inference)
    for name in roles.inputs("arrival"):  # the name of a month must be read
        columns[name] = columns[name].model_copy(update={"mask": None})
    counted = Column(kind="number", timing="booking", reason="counted from the booking's rows")
    columns |= {name: counted for name in roles.inputs("nights", "rooms") if name not in columns}
    return columns, left_out


def _as_category(field: Field) -> Field:
    return replace(
        field, kind="category", spelling=None, timezone=None, values=as_categories(field.values)
    )


def _are_codes(field: Field) -> bool:
    """Return whether these are long numbers that many bookings share, as of rates or agents."""
    long = field.kind == "number" and number_privacy(field.values) == LONG
    return long and field.values.count() >= FEW * field.values.nunique()


def _why_left_out(field: Field) -> str | None:
    return field.private or (number_privacy(field.values) if field.kind == "number" else None)
