"""Which column lists a booking's rooms, in a table that does not count them."""

import pandas as pd

from innsight.entry.drafting.casting import Casting
from innsight.entry.drafting.words import says
from innsight.table.occupancy import listed_rooms, room_counts
from innsight.table.values import distinct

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
