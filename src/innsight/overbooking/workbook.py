"""The pages of the morning's workbook that people read, and what earlier mornings said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from innsight.desk.sheets import Page, Sheet, saved_tables
from innsight.errors import UserError

Previous: TypeAlias = str | PathLike[str] | Sheet  # a sheet, its file, or a folder of them
LATEST_FILES = 60  # of a folder, among which earlier sheets are sought
REMEMBERED = pd.Timedelta(days=7)  # for so long a call is not repeated
NEARLY_FULL = 0.97  # of capacity, from which a limit is about to matter
NIGHT_HEADERS = {
    "night": ("Night", "d mmm yyyy"),
    "weekday": ("Day", ""),
    "property": ("Property", ""),
    "action": ("What to do", ""),
    "can_sell": ("Left to sell", "0"),
    "on_books": ("On the books", "0"),
    "on_books_change": ("Change in the books", "+0;-0;0"),
    "capacity": ("Rooms in service", "0"),
    "out_of_order": ("Out of order", "0;;"),
    "overbook": ("Extra rooms allowed", "0"),
    "overbook_change": ("Change in extra rooms", "+0;-0;0"),
    "forecast": ("Will fall through", "0"),
    "occupancy": ("Will be slept in", "0"),
    "range": ("Likely between", ""),
    "walk_chance": ("Risk of a walk", "0%"),
    "revenue_at_risk": ("Revenue at risk", "#,##0"),
}
CALL_HEADERS = {
    "property": ("Property", ""),
    "booking": ("Booking", ""),
    "arrival": ("Arrives", "ddd d mmm"),
    "nights": ("Nights", "0"),
    "rooms": ("Rooms", "0"),
    "chance": ("May not come", "0%"),
    "value": ("Value", "#,##0"),
    "channel": ("Channel", ""),
    "reason": ("Why", ""),
}


@dataclass(frozen=True)
class Earlier:
    """What the sheets of earlier mornings said."""

    nights: pd.DataFrame  # each property's latest: on_books and overbook, by property and night
    calls: pd.DataFrame  # of the past week
    day: pd.Timestamp  # of the latest sheet, or NaT


def earlier_mornings(previous: Previous | Sequence[Previous], nights: pd.DataFrame) -> Earlier:
    """Return what the `previous` sheets from before these `nights` say of the same properties."""
    day, scope, own = (
        pd.Timestamp(nights["night"].min()),
        nights["scope"].iloc[0],
        nights["property"],
    )
    said, listed = [], [pd.DataFrame()]
    for tables in _sheets([previous] if isinstance(previous, str | PathLike | Sheet) else previous):
        old = tables["nights"].reindex(columns=["scope", "as_of", *NIGHT_HEADERS])
        for name in ("night", "as_of"):
            old[name] = pd.to_datetime(old[name].astype("str"), format="ISO8601", errors="coerce")
        old["property"] = old["property"].astype("str").str.removeprefix("'")
        old = old[(old["as_of"] < day) & (old["scope"] == scope) & old["property"].isin(own)]
        if len(old):
            said.append(old)
            if old["as_of"].max() >= day - REMEMBERED:
                listed.append(tables.get("calls"))
    if not said:
        return Earlier(pd.DataFrame(), listed[0], pd.NaT)
    old = pd.concat(said, ignore_index=True)
    old = old[old["as_of"] == old.groupby("property")["as_of"].transform("max")]
    latest = old.drop_duplicates(["property", "night"]).set_index(["property", "night"])
    counts = latest[["on_books", "overbook"]].astype("str").apply(pd.to_numeric, errors="coerce")
    return Earlier(counts, pd.concat(listed), old["as_of"].max())


def _sheets(previous: Sequence[Previous]) -> Iterator[dict[str, pd.DataFrame]]:
    for given in previous:
        if isinstance(given, Sheet):
            sheets = [dict(given.tables)]
        elif (path := Path(given).expanduser()).is_dir():
            files = [
                file for end in ("*.csv", "*.xlsx") for file in path.glob(end) if file.is_file()
            ]
            files = sorted(files, key=lambda file: -file.stat().st_mtime)[:LATEST_FILES]
            yield from filter(None, (saved_tables(file, "nights", "calls") for file in files))
            continue
        else:
            sheets = [saved_tables(path, "nights", "calls")]
        if "nights" not in sheets[0]:
            name = "The previous sheet" if isinstance(given, Sheet) else given
            raise UserError(f"{name}: is no sheet of `innsight overbook`, nor a folder of them.")
        yield from sheets


def actions(nights: pd.DataFrame) -> pd.Series:
    """Return what to do about each night, or "". Its first sign tells the kind without colour."""
    if "capacity" not in nights:
        return pd.Series("", nights.index)
    left, held, rooms = (nights[n].astype("float64") for n in ("can_sell", "on_books", "capacity"))
    count = left.abs().astype("Int64").astype("str")
    advice = {
        "!! Stop selling: ": (left < 0, count + " over the limit"),
        "! Stop selling: ": (left == 0, "at the limit"),
        "+ Keep selling: ": (
            (held >= NEARLY_FULL * rooms) & (held + left > rooms),
            count + " more",
        ),
    }
    cases = [(when, pd.Series(lead + rest, nights.index)) for lead, (when, rest) in advice.items()]
    return pd.Series("", nights.index, "str").case_when(cases)


def nights_page(nights: pd.DataFrame, earlier: Earlier, day: date, cautions: list[str]) -> Page:
    """Return a line for each property and night of one scope, tonight first."""
    nights = nights.sort_values(["night", "property"]).reset_index(drop=True)
    low, high = (nights[f"occupancy_{end}"].astype("str") for end in ("low", "high"))
    table = nights.assign(
        night=nights["night"].dt.date,
        weekday=nights["night"].dt.day_name().str[:3],
        action=actions(nights),
        range=(low + " and " + high).where(nights["occupancy"].notna()),
    )
    lines = ["No earlier sheet was found to compare with."]
    if pd.notna(earlier.day):
        lines = [f"Changes are since the sheet of {earlier.day:%A %d %B}."]
        cells = pd.MultiIndex.from_arrays([nights["property"].astype("str"), nights["night"]])
        for name, before in earlier.nights.reindex(cells).items():
            table[f"{name}_change"] = nights[name].astype("float64") - before.to_numpy()
    marked = (table["action"] != "").sum()
    finding = f"{marked:,} night{' needs' if marked == 1 else 's need'} action"
    if "capacity" not in nights:
        finding = "the extra rooms for each night"
        lines.append("Give --capacity to see what is left to sell, and which nights need action.")
    lines[0] += f" All counts are {'rooms' if nights['scope'][0] == 'stays' else 'arriving rooms'}."
    title = f"{day:%A %d %B %Y}: {finding}"
    return Page.of(title, [" ".join(lines), *cautions], table, NIGHT_HEADERS, marked_by="action")


def calls_page(calls: pd.DataFrame, earlier: Earlier, day: date) -> Page:
    has_id = calls.columns[1] != "property"
    rows = "row " + (calls.iloc[:, 0] + 1).astype("str")
    table = calls.assign(booking=calls.iloc[:, 1] if has_id else rows)
    lines = "First are those with most nights that may be lost late, and could still be resold."
    lines += " Rows count from under the export's header." * (not has_id)
    repeats = ["Bookings on the past week's lists are left out."] * bool(len(earlier.calls))
    title = f"{day:%A %d %B %Y}: {len(calls):,} to call"
    return Page.of(title, [lines, *repeats], table, CALL_HEADERS)
