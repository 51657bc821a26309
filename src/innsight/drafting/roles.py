"""Role inference: which column plays which role, by the user's word, its name or its values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from innsight.drafting.fields import Field
from innsight.drafting.hints import flag
from innsight.drafting.privacy import NAMES, number_privacy
from innsight.errors import UserError, quoted
from innsight.study.audit.sample import spread
from innsight.table.description import Kind
from innsight.table.outcome import latest_day
from innsight.table.roles import days_after, days_of, listed_rooms, room_counts
from innsight.table.statuses import MOST_STATUSES, Timeline, meaning_of
from innsight.table.values import distinct
from innsight.table.vocabulary import rank, says

NEARLY_ALL = 0.95
LONGEST_USUAL_STAY = 21  # nights
ORDERED_ROWS = 50_000  # on which each order of the dates is tried
REPEATED = 1.15  # rows for each id
FEWEST_GUESTS, MOST_VISITS = 100, 10  # of an id that may be a guest's; visits on average
SEPARATORS = (",", ";", "|", "\n", "+", "/", "&")
LEAST_ALONE = 0.7  # the share of listed rooms that are also some booking's only one


@dataclass
class Inference:
    """The roles inferred so far, and what to tell the user of them."""

    fields: dict[str, Field]
    said: dict[str, str]  # the roles that the user gave
    notices: list[str]
    roles: dict[str, Any] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    of_a_hotel: bool = True

    def free(self, kind: Kind | None) -> list[Field]:
        """Return the columns of this kind without a role. With no kind, ids and text too."""
        spare = [f for n, f in self.fields.items() if n not in (*self.taken, *self.said.values())]
        if kind is None:
            return [field for field in spare if field.kind != "date" and field.filled]
        return [field for field in spare if field.kind == kind and not field.private]

    def give(self, role: str, name: str, value: Any = None) -> Field:
        self.roles[role] = value or name
        self.taken.add(name)
        return self.fields[name]

    def days(self, role: str) -> pd.Series | None:
        """Return the days of a role, if a column plays it."""
        name = self.roles.get(role)
        if isinstance(name, dict) and "plus_days" in name:
            return days_after(*(self.fields[column].values for column in name.values()))
        if isinstance(name, dict):
            return days_of({part: self.fields[column].values for part, column in name.items()})
        return self.fields[name].values.dt.normalize() if name else None

    def named(self, meaning: str, among: list[Field]) -> list[Field]:
        """Return those whose names fit a meaning best."""
        ranks = {f.name: rank(f.name, meaning) for f in among}
        best = min((place for place in ranks.values() if place is not None), default=-1)
        return [field for field in among if ranks[field.name] == best]

    def choose(
        self, role: str, kind: Kind | None, fits: Callable[[Field], bool] = lambda field: True
    ) -> Field | None:
        """Give the role to the column that the user named, or else to the best named that fits."""
        if name := self.said.get(role):
            if kind and self.fields[name].kind != kind:
                raise UserError(f'{flag(role)}: column "{name}" does not hold {kind}s.')
            return self.give(role, name)
        best = self.named(role, [field for field in self.free(kind) if fits(field)])
        if len(best) > 1:
            self.notices.append(
                f'{role}: took "{best[0].name}", but {quoted(f.name for f in best[1:])} would '
                f"fit too. {flag(role)} chooses."
            )
        return self.give(role, best[0].name) if best else None

    def infer(self, role: str, name: str, evidence: str) -> None:
        self.give(role, name)
        self.notices.append(f'{role}: took "{name}", as {evidence}. {flag(role)} chooses another.')


def likely_target(fields: dict[str, Field]) -> Field:
    """Return the column that says "cancelled" in words, or else in a flag, or else by a date."""
    # Statuses in an unknown language read like names.
    usable = [f for f in fields.values() if f.private in (None, NAMES)]
    usable = [f for f in usable if not says(f.name, "earlier", "personal", "person")]
    few = [f for f in usable if f.kind != "date" and 1 <= f.values.nunique() <= MOST_STATUSES]
    worded = [
        field
        for field in few
        if field.kind == "category"
        and field.filled > 0.95
        and any(says(value, "cancelled") for value in field.values.cat.categories)
    ]
    flags = [f for f in few if f.values.nunique() == 2 and _is_flag(f.values)]
    named = [f for f in usable if rank(f.name, "cancelled_on") == 0]
    dates = [field for field in named if field.kind == "date" and field.filled < 0.95]
    tiers = (
        [field for field in worded if says(field.name, "status")],
        [field for field in few if field.values.nunique() <= 2 and any(field is f for f in named)],
        dates,
        [field for field in flags if meaning_of(field.name, False) == "cancelled"],
        [f for f in worded if not any(says(v, "earlier") for v in f.values.cat.categories)],
        [f for f in flags if says(f.name, "inverse") and says(f.name, "stayed")],
    )
    best = next((tier for tier in tiers if tier), [])
    if len(best) != 1:
        candidates = [field.name for field in best or few if best or field.values.nunique() <= 8]
        candidates += [f.name for f in usable if not best and f.kind == "date" and f.filled < 0.95]
        raise UserError(
            "cannot tell which column says that a booking was cancelled. Name it with --target "
            f"COLUMN. Candidates: {quoted(candidates or fields)}."
        )
    return best[0]


def _is_flag(values: pd.Series) -> bool:
    return all(says(str(value), "affirmed", "denied") for value in values.dropna().unique())


def infer_dates(inference: Inference) -> None:
    """Find the days of cancelling, arriving, leaving and booking by their names."""

    def planned(field: Field) -> bool:
        other = says(field.name, "other_date", "cancelled_on", "snapshot")
        return field.filled >= NEARLY_ALL and not other

    target = inference.fields[inference.roles["outcome"]["column"]]
    if target.kind == "date" and "cancelled_on" not in inference.said:
        inference.give("cancelled_on", target.name)
    else:
        inference.choose("cancelled_on", "date", lambda f: not says(f.name, "other_date"))
    if (
        "," in inference.said.get("arrival", "")
        and inference.said["arrival"] not in inference.fields
    ):
        _infer_parts(inference, inference.said["arrival"].split(","))
    elif not inference.choose("arrival", "date", planned):
        spare = [f for f in inference.free(None) if says(f.name, "arrival") and not f.private]
        parts = [inference.named(part, spare) for part in ("year", "month", "day")]
        if all(parts) and len({named[0].name for named in parts}) == 3:
            _infer_parts(inference, [named[0].name for named in parts])
    inference.choose("departure", "date", planned)
    inference.choose("booked", "date", lambda f: planned(f) and not says(f.name, "night"))


def infer_cancelled_on(inference: Inference, outcome: np.ndarray) -> None:
    """Where no name gave the day of cancelling, take a date that only cancelled bookings have."""
    for column in inference.free("date"):
        filled = column.values.notna()
        fits = filled[outcome == 1].mean() > 0.5 and filled[outcome == 0].mean() < 0.05
        if fits and "cancelled_on" not in inference.roles:
            inference.infer("cancelled_on", column.name, "only cancelled bookings have it")


def timeline(inference: Inference, files: pd.Series | None) -> Timeline:
    """Return the days that show what a status means. Each file has its own day of export."""
    arrival, booked, today = map(inference.days, ("arrival", "booked", "snapshot"))
    if booked is None and arrival is not None and "lead_time" in inference.roles:
        booked = days_after(arrival, -inference.fields[inference.roles["lead_time"]].values)
    events = inference.days("cancelled_on") if booked is None else booked
    if today is None and events is not None:
        each_file = np.zeros(len(events)) if files is None else files
        today = events.groupby(each_file).transform(latest_day)
    departure = inference.days("departure")
    if departure is None and arrival is not None and (nights := _nights(inference)) is not None:
        departure = days_after(arrival, nights)
    return Timeline(today, arrival, departure, inference.roles.get("cancelled_on"))


def _infer_parts(inference: Inference, names: list[str]) -> None:
    inference.roles["arrival"] = dict(zip(("year", "month", "day"), names, strict=True))
    inference.taken |= set(names)


def infer_shape(inference: Inference) -> None:
    """Find the date that tells one booking's rows apart: a night, or a snapshot's day."""
    for role in ("night", "snapshot"):
        if role in inference.said:
            inference.choose(role, "date")
    named = inference.roles.get("booking_id")
    leading = [f for f in inference.free(None)[:3] if f.values.nunique() > len(f.values) / 50]
    for ids in [inference.fields[named]] if named else leading:
        keys = [
            inference.fields[name].values
            for name in (ids.name, inference.roles.get("property"))
            if name
        ]
        booking = pd.concat(keys, axis=1).groupby(keys, observed=True).ngroup()
        if booking.count() < REPEATED * booking.nunique() or not (
            named or _one_booking(booking, inference)
        ):
            continue
        for column in inference.free("date"):
            shape = _shape(column, booking, inference)
            if shape and shape not in inference.roles:
                what = "night of a stay" if shape == "night" else "day on which a booking was seen"
                inference.infer(shape, column.name, f"the table has a row for each {what}")
        if not named and {"night", "snapshot"} & set(inference.roles):
            inference.infer("booking_id", ids.name, "one booking's rows share it")
            break
    if {"night", "snapshot"} & set(inference.roles) and "booking_id" not in inference.roles:
        raise UserError("needs the column that joins one booking's rows. Add --booking-id COLUMN.")
    if "night" in inference.roles:
        _infer_first_night(inference)


def _infer_first_night(inference: Inference) -> None:
    """Take for the arrival a date that equals each booking's first night, or else the night."""
    ids, night = (
        inference.fields[inference.roles[role]].values for role in ("booking_id", "night")
    )
    first = night.dt.normalize().groupby(ids).transform("min")
    for column in inference.free("date"):
        same = (column.values.dt.normalize() == first).mean() >= NEARLY_ALL
        if same and "arrival" not in inference.roles:
            inference.infer("arrival", column.name, "it is each booking's first night")
    inference.roles.setdefault("arrival", inference.roles["night"])


def _varying(values: pd.Series, booking: pd.Series) -> float:
    """Return the share of bookings with several rows whose rows differ in these values."""
    groups = values.groupby(booking)
    return float((groups.nunique() > 1)[groups.size() > 1].mean())


def _one_booking(booking: pd.Series, inference: Inference) -> bool:
    """Return whether rows with one number agree in some date, as those of a guest would not."""
    dates = [f for f in inference.fields.values() if f.kind == "date" and f.filled >= NEARLY_ALL]
    return any(_varying(column.values, booking) < 1 - NEARLY_ALL for column in dates)


def _shape(column: Field, booking: pd.Series, inference: Inference) -> str | None:
    days = column.values.dt.normalize()
    if column.filled < NEARLY_ALL or _varying(days, booking) < 0.5:
        return None
    if says(column.name, "snapshot"):
        return "snapshot"
    groups, arrival = days.groupby(booking), inference.days("arrival")
    running = ((groups.max() - groups.min()).dt.days + 1 == groups.nunique()).mean() >= NEARLY_ALL
    if running and (arrival is None or (days >= arrival).mean() >= NEARLY_ALL):
        return "night"
    return None if says(column.name, "other_date", "cancelled_on") else "snapshot"


def infer_dates_by_order(inference: Inference) -> None:
    """Give the dates that no name gave, if just one choice has them in order in nearly all rows."""
    chain = ("booked", "arrival", "departure")
    spare = [f for f in inference.free("date") if f.filled >= NEARLY_ALL]
    spare = [f for f in spare if not says(f.name, "other_date", "cancelled_on")][:6]
    rows = spread(len(spare[0].values), ORDERED_ROWS) if spare else np.arange(0)
    known = {role: days.take(rows) for role in chain if (days := inference.days(role)) is not None}
    others = {f.name: f.values.take(rows).dt.normalize() for f in spare}
    for wanted in (chain, chain[:2], chain[1:]):
        if not (missing := [role for role in wanted if role not in known]):
            continue
        fitting = [
            names
            for names in permutations(others, len(missing))
            if _in_order(known | {r: others[n] for r, n in zip(missing, names, strict=True)})
        ]
        if len(fitting) == 1:
            for role, name in zip(missing, fitting[0], strict=True):
                inference.infer(role, name, "that puts booking, arrival and departure in order")
            return


def _in_order(days: dict[str, pd.Series]) -> bool:
    if "booked" in days:
        lead = (days["arrival"] - days["booked"]).dt.days
        if not (lead >= 0).mean() >= NEARLY_ALL or not 1 <= lead.median() <= 365:
            return False
        if "departure" not in days:
            return bool(lead.quantile(0.9) > LONGEST_USUAL_STAY)
    stay = (days["departure"] - days["arrival"]).dt.days
    return bool(stay.between(0, LONGEST_USUAL_STAY).mean() >= 0.9 and stay.median() >= 1)


def infer_amounts(inference: Inference) -> None:
    """Find the lead time, nights, rooms, guests and price, and a segment to report by."""
    roles = inference.roles
    inference.choose("lead_time", "number")
    if "arrival" not in roles and {"booked", "lead_time"} <= roles.keys():
        roles["arrival"] = {"date": roles["booked"], "plus_days": roles["lead_time"]}
        inference.notices.append(
            f'arrival: "{roles["booked"]}" plus "{roles["lead_time"]}" days. --arrival chooses a '
            "column instead."
        )
    nights = inference.named("nights", inference.free("number"))
    if "nights" not in inference.said and nights and rank(nights[0].name, "nights") == 2:
        roles["nights"] = [column.name for column in nights]  # weekend and week nights
    elif column := inference.choose("nights", "number"):
        roles["nights"] = [column.name]
    elif (stay := _nights(inference)) is not None and stay.nunique() > 2:
        equal = [f.name for f in inference.free("number") if (f.values == stay).all()]
        roles |= {"nights": equal[:1]} if equal else {}
    if (
        "rooms" not in inference.said
        or inference.fields[inference.said["rooms"]].kind != "category"
    ):
        inference.choose("rooms", "number", lambda f: bool(f.values.median() <= 2))
    small = [f for f in inference.free("number") if f.values.median() <= 6]
    ages = [inference.named(age, small)[:1] for age in ("adults", "children", "babies")]
    guests = [f for age in ages for f in age] if ages[0] else inference.named("guests", small)[:1]
    if guests:
        roles["guests"] = list(dict.fromkeys(column.name for column in guests))
    inference.taken |= {*roles.get("nights", ()), *roles.get("guests", ())}
    if price := inference.choose(
        "price", "number", lambda f: f.values.median() > 10 and not says(f.name, "outcome")
    ):
        roles["price"] = {"column": price.name, "per": _per(price, inference)}
    segments = [f for f in inference.free("category") if 2 <= f.values.nunique() <= 20]
    for column in inference.named("segment", segments)[:1]:
        roles["groups"] = {"segment": {"column": column.name}}


def _per(price: Field, inference: Inference) -> str:
    """Return what a price is for. Where its name is silent, a stay's price grows with the stay."""
    if says(price.name, "per_night", "per_stay"):
        per_night = says(price.name, "per_night")
        if per_night or "night" not in inference.roles:
            return "night" if per_night else "stay"
    if (nights := _nights(inference)) is None:
        return "night"
    varied = nights.nunique() > 1 and price.values.nunique() > 1
    return "stay" if varied and price.values.rank().corr(nights.rank()) > 0.35 else "night"


def _nights(inference: Inference) -> pd.Series | None:
    """Return the length of each row's stay, if the roles so far give it."""
    roles, fields = inference.roles, inference.fields
    if "night" in roles:
        stays = fields[roles["booking_id"]].values
        return fields[roles["night"]].values.groupby(stays).transform("nunique")
    if "nights" in roles:
        return sum(fields[name].values for name in roles["nights"])
    arrival, departure = inference.days("arrival"), inference.days("departure")
    return None if arrival is None or departure is None else (departure - arrival).dt.days


def infer_group(inference: Inference) -> None:
    """Take a column that is named for a group, if the bookings that share a value come together."""
    arrival = inference.days("arrival")

    def together(field: Field) -> bool:
        if arrival is None or not field.values.dropna().duplicated().any():
            return False
        days = arrival.groupby(field.values)
        spans = (days.transform("max") - days.transform("min")).dt.days.dropna()
        return bool((spans <= LONGEST_USUAL_STAY).mean() > 0.5)

    inference.choose("group_id", None, lambda f: says(f.name, "group_id") and together(f))


def infer_guest(inference: Inference) -> None:
    """Find an id that recurs in a few rows each, as a guest's does, where no name gave one.

    One that would be left out anyway is taken. One that is personal, or a feature, is offered.
    """
    for column in inference.free(None):
        rows, ids = column.values.count(), column.values.nunique()
        recurs = ids > FEWEST_GUESTS and REPEATED <= rows / ids <= MOST_VISITS
        numbered = says(column.name, "numbered")
        long = column.kind == "number" and bool(number_privacy(column.values))
        fits = recurs and (numbered or long) and not says(column.name, "booking_id", "price")
        if "guest_id" in inference.roles or not fits:
            continue
        if numbered and long and column.filled == 1:
            inference.infer("guest_id", column.name, "each of its numbers recurs in a few rows")
        else:
            inference.notices.append(
                f'guest_id: each value of "{column.name}" recurs in a few rows. If it stands for '
                "the guest, name it with --guest-id, so that a split can keep each on one side."
            )


def infer_room_list(inference: Inference, raw: pd.DataFrame) -> None:
    """Take the list that shows the most rooms. Types come before numbers, which are given late."""
    if "rooms" in inference.roles or "night" in inference.roles:
        return
    said = inference.said.get("rooms")
    names = [said] if said else [name for name in inference.fields if says(name, "room_list")]
    names.sort(key=lambda name: inference.fields[name].values.nunique())
    totals = {
        (name, separator): room_counts(raw[name], separator).sum()
        for name in names
        for separator in SEPARATORS
        if said or _lists_rooms(distinct(raw[name])[1], separator)
    }
    if totals:
        name, separator = max(totals, key=totals.__getitem__)
        inference.roles["room_list"] = {"column": name, "separator": separator}
        inference.notices.append(
            f'rooms: counted from the lists in "{name}", which give {totals[name, separator]:,.0f} '
            f"rooms in {len(raw):,} rows. --rooms chooses another column."
        )


def _lists_rooms(texts: pd.Series, separator: str) -> bool:
    """Return whether these are lists, and not names such as "Double/Twin" or "Suite, sea view"."""
    items = listed_rooms(texts, separator)
    several = items["count"].groupby(level=0).transform("sum") > 1
    listed, alone = items[several], items["name"][~several]
    repeated = (listed["count"] > 1).any() or listed.reset_index().duplicated().any()
    numbered = listed["name"].str.contains(r"\d").all()
    return bool(listed["name"].isin(alone).mean() >= LEAST_ALONE and (repeated or numbered))
