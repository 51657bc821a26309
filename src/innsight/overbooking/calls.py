"""Whom to phone this morning: those whose answer can still change what a night sells."""

import numpy as np
import pandas as pd

from innsight.desk.model import AnyDesk
from innsight.desk.sheets import KEY, keys_of
from innsight.overbooking.books import Books, day_date, day_number, segment_grouping
from innsight.overbooking.chances import explained
from innsight.overbooking.forecasts import Outlook
from innsight.overbooking.today import IN_EXPORT, Today
from innsight.table import schema

CALLS_A_DAY, CALLS_A_MORNING = 5, 20  # for a day's arrivals, and in all, at one property
LATE = 7  # days of notice, with less of which a room is hard to sell again
LITTLE = 0.1  # the weight of a night that will not fill, and of an arrival of today
UNREMARKABLE = "no marked risk, but the nights at stake"
REASONS = 5  # among which one that raises the risk is sought


def calls(
    desk: AnyDesk,
    ahead: Outlook,
    morning: Today,
    nights: pd.DataFrame,
    ids: pd.DataFrame,
    listed: pd.DataFrame,
) -> pd.DataFrame:
    """Return the calls, the most useful first. A party is one call, under its first booking.

    `nights` are those that rooms are sold by, `ids` the export's, and `listed` the calls of
    earlier mornings, which are not repeated.
    """
    books, budget = ahead.model.books, desk.settings.costs.budget
    reachable = ~morning.gone[books.position[ahead.entries]]
    entries, chance = ahead.entries[reachable], ahead.chance[reachable]
    position, rooms = books.position[entries], books.rooms[entries]
    room_nights, full = rooms * books.nights[entries].clip(1), _full_share(books, entries, nights)
    priority = _usefulness(ahead, entries, chance, morning.day) * (LITTLE + (1 - LITTLE) * full)
    bookings = morning.bookings.take(position).reset_index(drop=True)
    named = ids.take(bookings[IN_EXPORT]).reset_index(drop=True)
    named[KEY] = keys_of(bookings, desk)
    table = pd.DataFrame(
        {
            "property": books.properties[books.property[entries]],
            "arrival": day_date(books.arrival[entries]),
            "nights": books.nights[entries],
            "chance": chance,
            "rooms": rooms.astype("int64"),
            "room_nights_at_risk": chance * room_nights,
            "value": books.price[entries] * room_nights,
            "priority": priority * room_nights,
            "repeated": _is_among(named, listed),
            "at": np.arange(len(entries)),
        }
    )
    first_in_the_file = np.argsort(position, kind="stable")
    parties = table.take(first_in_the_file).groupby(books.party[entries][first_in_the_file])
    summed = ["rooms", "room_nights_at_risk", "value", "priority", "repeated"]
    table = parties.first().assign(**parties[summed].sum(min_count=1))
    table = table[table.pop("repeated") == 0].sort_values(
        ["priority", "at"], ascending=[False, True]
    )
    table = table.groupby(["property", "arrival"]).head(budget or CALLS_A_DAY)
    table = table if budget else table.groupby("property").head(CALLS_A_MORNING)
    at, table = table.pop("at").to_numpy(), table.reset_index(drop=True)
    groups = books.description.roles.groups
    grouping = "channel" if "channel" in groups else segment_grouping(books.description)
    channel = bookings.get(schema.group_column(str(grouping)), pd.Series(np.nan, bookings.index))
    table = table.assign(
        arrival=table["arrival"].dt.date,
        channel=channel.take(at).to_numpy(object),
        reason=_reasons(ahead, entries[at], morning.day),
        **{KEY: named.pop(KEY).take(at).to_numpy()},
    )
    return named.take(at).reset_index(drop=True).join(table.round(3), suffixes=(" (id)", ""))


def _usefulness(ahead: Outlook, entries: np.ndarray, chance: np.ndarray, day: int) -> np.ndarray:
    """Return the chance that a call today uncovers a late loss which was not counted on.

    Who cancels early frees the room unasked, a near-certain loss is already sold against, and a
    distant arrival can be phoned later.
    """
    left = ahead.model.books.arrival[entries] - day
    at_the_end = np.minimum(ahead.model.chance(entries, left.clip(max=LATE)), chance)
    late = at_the_end * (1 - chance) / (1 - at_the_end)
    timely = np.where(left == 0, LITTLE, 0.5 ** ((left - LATE).clip(0) / LATE))
    return np.asarray(late * (1 - chance) * timely)


def _full_share(books: Books, entries: np.ndarray, nights: pd.DataFrame) -> np.ndarray:
    """Return the share of each stay's nights that may fill. Without a capacity, any may."""
    full = np.ones((len(books.properties), nights["horizon"].max() + 1))
    if "capacity" in nights:
        most = nights[["on_books", "occupancy_high"]].astype("float64").max(axis=1)
        spare = most < nights["capacity"].astype("float64")
        full[books.properties.get_indexer(nights["property"]), nights["horizon"]] = ~spare
    so_far, place = np.pad(full.cumsum(axis=1), ((0, 0), (1, 0))), books.property[entries]
    first = books.arrival[entries] - day_number(nights["night"].min())
    end = np.minimum(first + books.nights[entries].clip(1), full.shape[1])
    return np.asarray((so_far[place, end] - so_far[place, first]) / (end - first))


def _is_among(named: pd.DataFrame, listed: pd.DataFrame) -> np.ndarray:
    """Return which bookings were `listed`: by their id, or else by their inputs."""
    by = named.columns[1]
    if by not in listed:
        return np.zeros(len(named), bool)
    earlier = listed[by].dropna().astype("str").str.removeprefix("'")
    return np.asarray(named[by].astype("str").isin(earlier))


def _reasons(ahead: Outlook, entries: np.ndarray, day: int) -> list[str]:
    """Return what raises each entry's risk most."""
    if not len(entries):
        return []
    ranked = explained(ahead.model, entries, day, REASONS).drop(columns="probability")
    return [
        next((r for r in row if r.endswith("raises the risk")), UNREMARKABLE)
        for row in ranked.to_numpy()
    ]
