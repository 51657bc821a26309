"""Which column plays which role: as the user says, as its name says, or as its values show."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from innsight.drafting.fields import Field
from innsight.drafting.hints import flag, quoted
from innsight.errors import UserError
from innsight.study.audit.sample import spread
from innsight.table.description import Kind
from innsight.table.roles import days_of, listed_rooms, room_counts
from innsight.table.values import distinct
from innsight.table.vocabulary import rank, says

NEARLY_ALL = 0.95
LONGEST_USUAL_STAY = 21  # nights
ORDERED_ROWS = 50_000  # on which each order of the dates is tried


@dataclass
class Casting:
    """The roles found so far, and what to tell the user of them."""

    fields: dict[str, Field]
    said: dict[str, str]  # the roles that the user gave
    notices: list[str]
    roles: dict[str, Any] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)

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
        """Return the days of a role, if it is cast."""
        name = self.roles.get(role)
        if isinstance(name, dict):
            return days_of({part: self.fields[column].values for part, column in name.items()})
        return self.fields[name].values.dt.normalize() if name else None

    def named(self, meaning: str, among: list[Field]) -> list[Field]:
        """Return those whose names fit a meaning best."""
        ranks = {f.name: rank(f.name, meaning) for f in among}
        best = min((found for found in ranks.values() if found is not None), default=-1)
        return [field for field in among if ranks[field.name] == best]

    def cast(
        self, role: str, kind: Kind | None, fits: Callable[[Field], bool] = lambda field: True
    ) -> Field | None:
        """Give the role to the column that the user named, or else to the best named that fits."""
        if name := self.said.get(role):
            if kind and self.fields[name].kind != kind:
                raise UserError(f'{flag(role)}: column "{name}" does not hold {kind}s.')
            return self.give(role, name)
        found = self.named(role, [field for field in self.free(kind) if fits(field)])
        if len(found) > 1:
            self.notices.append(
                f'{role}: took "{found[0].name}", but {quoted(f.name for f in found[1:])} would '
                f"fit too. {flag(role)} chooses."
            )
        return self.give(role, found[0].name) if found else None

    def infer(self, role: str, name: str, evidence: str) -> None:
        self.give(role, name)
        self.notices.append(f'{role}: took "{name}", as {evidence}. {flag(role)} chooses another.')


def cast_dates(casting: Casting, outcome: np.ndarray) -> None:
    """Find the days of cancelling, arriving, leaving and booking."""

    def planned(field: Field) -> bool:
        other = says(field.name, "other_date", "cancelled_on", "snapshot")
        return field.filled >= NEARLY_ALL and not other

    def on_cancelling(field: Field) -> bool:
        filled = field.values.notna().to_numpy()
        return bool(filled[outcome == 1].mean() > 0.5 and filled[outcome == 0].mean() < 0.05)

    target = casting.fields[casting.roles["outcome"]["column"]]
    if target.kind == "date" and "cancelled_on" not in casting.said:
        casting.give("cancelled_on", target.name)
    elif not casting.cast("cancelled_on", "date", lambda f: not says(f.name, "other_date")):
        for found in list(filter(on_cancelling, casting.free("date")))[:1]:
            casting.infer("cancelled_on", found.name, "only cancelled bookings have it")
    if "," in casting.said.get("arrival", "") and casting.said["arrival"] not in casting.fields:
        _cast_parts(casting, casting.said["arrival"].split(","))
    elif not casting.cast("arrival", "date", planned):
        spare = [f for f in casting.free(None) if says(f.name, "arrival") and not f.private]
        parts = [casting.named(part, spare) for part in ("year", "month", "day")]
        if all(parts) and len({found[0].name for found in parts}) == 3:
            _cast_parts(casting, [found[0].name for found in parts])
    casting.cast("departure", "date", planned)
    casting.cast("booked", "date", lambda f: planned(f) and not says(f.name, "night"))


def _cast_parts(casting: Casting, names: list[str]) -> None:
    casting.roles["arrival"] = dict(zip(("year", "month", "day"), names, strict=True))
    casting.taken |= set(names)


def cast_dates_by_order(casting: Casting) -> None:
    """Give the dates that no name gave, if just one choice has them in order in nearly all rows."""
    chain = ("booked", "arrival", "departure")
    spare = [f for f in casting.free("date") if f.filled >= NEARLY_ALL]
    spare = [f for f in spare if not says(f.name, "other_date", "cancelled_on")][:6]
    rows = spread(len(spare[0].values), ORDERED_ROWS) if spare else np.arange(0)
    known = {role: days.take(rows) for role in chain if (days := casting.days(role)) is not None}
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
                casting.infer(role, name, "that puts booking, arrival and departure in order")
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


def cast_amounts(casting: Casting) -> None:
    """Find the lead time, nights, rooms, guests and price, and a segment to report by."""
    roles = casting.roles
    casting.cast("lead_time", "number")
    nights = casting.named("nights", casting.free("number"))
    if "nights" not in casting.said and nights and rank(nights[0].name, "nights") == 2:
        roles["nights"] = [found.name for found in nights]  # weekend and week nights
    elif found := casting.cast("nights", "number"):
        roles["nights"] = [found.name]
    if "rooms" not in casting.said or casting.fields[casting.said["rooms"]].kind != "category":
        casting.cast("rooms", "number", lambda f: bool(f.values.median() <= 2))
    small = [f for f in casting.free("number") if f.values.median() <= 6]
    ages = [casting.named(age, small)[:1] for age in ("adults", "children", "babies")]
    guests = [f for age in ages for f in age] if ages[0] else casting.named("guests", small)[:1]
    if guests:
        roles["guests"] = list(dict.fromkeys(found.name for found in guests))
    casting.taken |= {*roles.get("nights", ()), *roles.get("guests", ())}
    if price := casting.cast(
        "price", "number", lambda f: f.values.median() > 10 and not says(f.name, "outcome")
    ):
        roles["price"] = {"column": price.name, "per": _per(price, casting)}
    segments = [f for f in casting.free("category") if 2 <= f.values.nunique() <= 20]
    for found in casting.named("segment", segments)[:1]:
        roles["groups"] = {"segment": {"column": found.name}}


def _per(price: Field, casting: Casting) -> str:
    """Return what a price is for. Where its name is silent, a stay's price grows with the stay."""
    if says(price.name, "per_night", "per_stay"):
        per_night = says(price.name, "per_night")
        if per_night or "night" not in casting.roles:
            return "night" if per_night else "stay"
    arrival, departure = casting.days("arrival"), casting.days("departure")
    if "night" in casting.roles:
        stays = casting.fields[casting.roles["booking_id"]].values
        nights = casting.fields[casting.roles["night"]].values.groupby(stays).transform("nunique")
    elif "nights" in casting.roles:
        nights = sum(casting.fields[name].values for name in casting.roles["nights"])
    elif arrival is not None and departure is not None:
        nights = (departure - arrival).dt.days
    else:
        return "night"
    varied = nights.nunique() > 1 and price.values.nunique() > 1
    return "stay" if varied and price.values.rank().corr(nights.rank()) > 0.35 else "night"


SEPARATORS = (",", ";", "|", "\n", "+", "/", "&")
LEAST_ALONE = 0.7  # the share of listed rooms that are also some booking's only one


def cast_room_list(casting: Casting, raw: pd.DataFrame) -> None:
    """Take the list that shows the most rooms. Types come before numbers, which are given late."""
    if "rooms" in casting.roles or "night" in casting.roles:
        return
    said = casting.said.get("rooms")
    names = [said] if said else [name for name in casting.fields if says(name, "room_list")]
    names.sort(key=lambda name: casting.fields[name].values.nunique())
    totals = {
        (name, separator): room_counts(raw[name], separator).sum()
        for name in names
        for separator in SEPARATORS
        if said or _lists_rooms(distinct(raw[name])[1], separator)
    }
    if totals:
        name, separator = max(totals, key=totals.__getitem__)
        casting.roles["room_list"] = {"column": name, "separator": separator}
        casting.notices.append(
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
