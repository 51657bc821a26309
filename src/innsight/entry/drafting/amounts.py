"""The roles that numbers play: lead time, nights, rooms, guests and price."""

from innsight.entry.drafting.casting import Casting
from innsight.entry.drafting.fields import Field
from innsight.entry.drafting.words import rank, says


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
