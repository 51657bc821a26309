"""Why a booking has several rows: one for each night, or one in each snapshot."""

import pandas as pd

from innsight.drafting.fields import Field
from innsight.drafting.roles import NEARLY_ALL, Casting
from innsight.errors import UserError
from innsight.table.vocabulary import says

REPEATED = 1.15  # rows for each id


def cast_shape(casting: Casting) -> None:
    """Find the date that tells one booking's rows apart: a night, or a snapshot's day."""
    for role in ("night", "snapshot"):
        if role in casting.said:
            casting.cast(role, "date")
    named = casting.roles.get("booking_id")
    leading = [f for f in casting.free(None)[:3] if f.values.nunique() > len(f.values) / 50]
    for ids in [casting.fields[named]] if named else leading:
        keys = [
            casting.fields[name].values
            for name in (ids.name, casting.roles.get("property"))
            if name
        ]
        booking = pd.concat(keys, axis=1).groupby(keys, observed=True).ngroup()
        if booking.count() < REPEATED * booking.nunique() or not (
            named or _one_booking(booking, casting)
        ):
            continue
        for found in casting.free("date"):
            shape = _shape(found, booking, casting)
            if shape and shape not in casting.roles:
                what = "night of a stay" if shape == "night" else "day on which a booking was seen"
                casting.infer(shape, found.name, f"the table has a row for each {what}")
        if not named and {"night", "snapshot"} & set(casting.roles):
            casting.infer("booking_id", ids.name, "one booking's rows share it")
            break
    if {"night", "snapshot"} & set(casting.roles) and "booking_id" not in casting.roles:
        raise UserError("needs the column that joins one booking's rows. Add --booking-id COLUMN.")
    if "night" in casting.roles:
        _cast_first_night(casting)


def _cast_first_night(casting: Casting) -> None:
    """Take for the arrival a date that equals each booking's first night, or else the night."""
    ids, night = (casting.fields[casting.roles[role]].values for role in ("booking_id", "night"))
    first = night.dt.normalize().groupby(ids).transform("min")
    for found in casting.free("date"):
        same = (found.values.dt.normalize() == first).mean() >= NEARLY_ALL
        if same and "arrival" not in casting.roles:
            casting.infer("arrival", found.name, "it is each booking's first night")
    casting.roles.setdefault("arrival", casting.roles["night"])


def _varying(values: pd.Series, booking: pd.Series) -> float:
    """Return the share of bookings with several rows whose rows differ in these values."""
    groups = values.groupby(booking)
    return float((groups.nunique() > 1)[groups.size() > 1].mean())


def _one_booking(booking: pd.Series, casting: Casting) -> bool:
    """Return whether rows with one number agree in some date, as those of a guest would not."""
    dates = [f for f in casting.fields.values() if f.kind == "date" and f.filled >= NEARLY_ALL]
    return any(_varying(found.values, booking) < 1 - NEARLY_ALL for found in dates)


def _shape(found: Field, booking: pd.Series, casting: Casting) -> str | None:
    days = found.values.dt.normalize()
    if found.filled < NEARLY_ALL or _varying(days, booking) < 0.5:
        return None
    if says(found.name, "snapshot"):
        return "snapshot"
    groups, arrival = days.groupby(booking), casting.days("arrival")
    running = ((groups.max() - groups.min()).dt.days + 1 == groups.nunique()).mean() >= NEARLY_ALL
    if running and (arrival is None or (days >= arrival).mean() >= NEARLY_ALL):
        return "night"
    return None if says(found.name, "other_date", "cancelled_on") else "snapshot"
