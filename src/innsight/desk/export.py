"""A user's export of bookings that are still to come, and the history behind them."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.files import naming, protect
from innsight.base.results import Provenance
from innsight.desk.model import AnyDesk
from innsight.errors import UserError, quoted
from innsight.study.dedupe import BLOCK, ORDER, PARTY
from innsight.study.novelty import Profile, out_of_range, profile
from innsight.study.stages import BOOKINGS, MODEL
from innsight.table import schema
from innsight.table.description import STATUSES, Description, Outcome
from innsight.table.headers import headers_of
from innsight.table.ingest import for_storing, ingest, scorable
from innsight.table.outcome import outcomes
from innsight.table.read import read_table
from innsight.table.shapes import lists_each_room
from innsight.table.statuses import MOST_STATUSES, meaning_of
from innsight.table.values import among, as_categories, as_numbers, looks_like_dates, row_number
from innsight.table.vocabulary import rank, says

SIZES = (BLOCK, PARTY, ORDER)
FLAGS = ("affirmed", "denied")

Rows: TypeAlias = str | PathLike[str] | pd.DataFrame  # a table, or the path of one


@dataclass(frozen=True)
class Export:
    """Every booking of a file, in its order."""

    bookings: pd.DataFrame  # as from ingest, for the described columns that the file has
    ids: pd.DataFrame  # `row` (from 0), and the booking id as written, where the file has one
    notes: list[str]  # on rows that were joined, odd or unreadable
    source: str  # its name in a message


def name_of(rows: Rows) -> str:
    return "the DataFrame" if isinstance(rows, pd.DataFrame) else str(rows)


def _raw(rows: Rows, desk: AnyDesk) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        if rows.empty:
            raise UserError("the DataFrame: has no rows.")
        return rows.reset_index(drop=True)
    if not isinstance(rows, str | PathLike):
        raise UserError(f"Give the bookings as a DataFrame or a path, not {type(rows).__name__}.")
    return read_table(protect(Path(rows).expanduser()), desk.description.read)


def read_export(
    export: Rows,
    desk: AnyDesk,
    needed: Iterable[str],
    past: Rows | None = None,
    dated: bool = False,
    scored: bool = True,
) -> Export:
    """Return the bookings of a file that has the `needed` columns, and perhaps no others.

    OUTCOME is NaN where the file has no outcome column. `past` is the --history, which tells what a
    repeated id means, and `dated` says that the days of cancelling matter. Bookings that are to be
    `scored` get the model's own and declared features, and lose the columns that no model reads.
    """
    raw, source = _raw(export, desk), name_of(export)
    with naming(source):
        require_cancellations_seen(raw, desk.description, dated)
        description, statuses = with_new_statuses(raw, desk.description)

    def row_per_room() -> bool | None:
        table = _past_bookings(past, desk)
        return None if table is None else lists_each_room(table, description.roles)

    added = desk.added if scored else []
    read = scorable(raw, description, [*needed, *desk.kit.needs(added)], source, row_per_room)
    bookings, rows = read.bookings, read.bookings[schema.ROW].to_numpy()
    with naming(source):
        for name, header in headers_of(raw, SIZES).items():
            bookings[name] = as_numbers(raw[header]).to_numpy()[rows]
    if added:
        given = None if past is None else _past_bookings(past, desk)
        bookings[added] = desk.kit.values(added, bookings, description, given)
    if scored:
        early = {n for n, column in description.candidates().items() if column.timing == "booking"}
        unused = description.columns.keys() - {*early, *desk.inputs}
        bookings = bookings[[name for name in bookings if name not in unused]]
    ids = headers_of(raw, description.roles.inputs("booking_id"))
    written = {name: raw[header].array.take(rows) for name, header in ids.items()}
    odd = [f"{each.what} ({each.rows:,})" for each in read.oddities]
    lost = [
        f"Left out, from row {left.iloc[0] + 1} on: {len(left):,} with {reason}."
        for reason, left in read.set_aside.groupby("reason")["row"]
    ]
    notes = [
        *statuses,
        *read.notes,
        *lost,
        *([f"Odd rows, kept: {', '.join(odd)}."] if odd else []),
    ]
    return Export(bookings, pd.DataFrame({"row": rows, **written}), notes, source)


def history(given: Rows | None, desk: AnyDesk) -> pd.DataFrame | None:
    """Return the ingested --history, or else the table of the model's study if it is at hand.

    It has the model's inputs and added columns and the roles, and no other column.
    """
    past, unused = _past_bookings(given, desk), desk.description.columns.keys() - desk.inputs
    if past is not None and desk.added:
        past = past.assign(**desk.kit.values(desk.added, past, desk.description, past[:0]))
    return None if past is None else past[[name for name in past if name not in unused]]


def reads_alike(desk: AnyDesk, study: Results) -> bool:
    """Return whether another study's bookings are as the desk's own description reads them."""
    if MODEL not in study or BOOKINGS not in study:
        return False
    own, other = desk.description, study[MODEL].pipeline["rows"].described()
    forms = [
        {name: (column.kind, column.empty) for name, column in each.columns.items()}
        for each in (own, other)
    ]
    same_roles = own.roles.model_copy(update={"outcome": other.roles.outcome}) == other.roles
    return bool(own.name == other.name and same_roles and forms[0].items() <= forms[1].items())


def _past_bookings(given: Rows | None, desk: AnyDesk) -> pd.DataFrame | None:
    if given is not None:
        raw = _raw(given, desk)
        with naming(name_of(given)):
            description, _ = with_new_statuses(raw, desk.description)
        return for_storing(ingest(raw, description, name_of(given)).bookings, description)
    if desk.newer and reads_alike(desk, desk.newer):
        return desk.newer.branch()[BOOKINGS]
    if BOOKINGS not in desk.study:
        return None
    past = desk.study.branch()[BOOKINGS]  # which the study would go on holding
    return past if desk.comes_from(Provenance.model_validate(past.attrs["about"])) else None


def training_profile(desk: AnyDesk, past: pd.DataFrame | None) -> Profile | None:
    """Return the profile that the model carries whole, or else that of its history."""
    carried = desk.profile or {}
    if past is None or (carried and all("range" in s for s in carried.values() if "edges" in s)):
        return desk.profile
    if desk.provenance.trained_on:
        past = past[past[schema.ARRIVAL] <= desk.provenance.trained_on[-1]]
    return profile(past, desk.description, desk.inputs) if len(past) else None


def range_lines(bookings: pd.DataFrame, known: Profile) -> list[str]:
    """Return a line for each column with numbers far from those of training."""
    lines = []
    for name, rows in out_of_range(bookings, known).items():
        far, (low, high) = bookings[name][rows], known[name]["range"]
        ends = " to ".join(dict.fromkeys(f"{end:,.10g}" for end in (far.min(), far.max())))
        lines.append(
            f"Out of range: {name} is {ends} in {rows.sum():,} of the rows, against {low:,.10g} to "
            f"{high:,.10g} in nearly all training rows. These rows may be misjudged: look for a "
            "typing error, or another currency or unit."
        )
    return lines


def with_new_statuses(raw: pd.DataFrame, description: Description) -> tuple[Description, list[str]]:
    """Return the description with the statuses that its own table lacked, and notes on them.

    Their words decide, as in `init`. A saved model's description cannot be edited.
    """
    outcome = description.roles.outcome
    header = headers_of(raw, [outcome.column]).get(outcome.column)
    if header is None or outcome.filled:
        return description, []
    values, lists = as_categories(raw[header]), outcome.model_dump()
    listed = tuple(status for some in lists.values() if isinstance(some, tuple) for status in some)
    new = values[~among(values, listed)].dropna().unique()
    meanings = {value: None if says(value, *FLAGS) else meaning_of(value, False) for value in new}
    unknown = [value for value in new if meanings[value] is None]
    if len(unknown) == 1 and not outcome.stayed:
        meanings[unknown.pop()] = "stayed"
    if unknown:
        choices = (f"{key}: {quoted(lists[key])}" for key in STATUSES if lists[key])
        raise UserError(
            f'column "{header}" has "{unknown[0]}" in row '
            f"{row_number(values, (values == unknown[0]).to_numpy())}, which the model does not "
            f"know. In the file, replace it with a known status ({'; '.join(choices)}), or empty "
            "the cell if the booking is open."
        )
    for key in STATUSES:
        lists[key] += tuple(value for value in meanings if meanings[value] == key)
    roles = description.roles.model_copy(update={"outcome": Outcome.model_validate(lists)})
    notes = [f'The status "{value}" is taken to mean {meanings[value]}.' for value in meanings]
    return description.model_copy(update={"roles": roles}), notes if outcome.stayed else []


def require_cancellations_seen(raw: pd.DataFrame, description: Description, dated: bool) -> None:
    """Refuse a file that shows its cancellations, or if `dated` their days, under another header.

    A file without any sign of them holds open bookings only.
    """
    roles, outcome = description.roles, description.roles.outcome
    present = headers_of(raw, description.needed())
    ending = [name for name, column in description.columns.items() if column.timing == "outcome"]
    strangers = [str(header) for header in raw if header not in present.values()]
    if outcome.column not in present:
        others = [*strangers, *(str(present[name]) for name in ending if name in present)]
        if signs := [name for name in others if _marks_cancellations(raw[name], outcome)]:
            raise _renamed(outcome.column, signs[0])
        others += [str(present[name]) for name in roles.inputs("cancelled_on") if name in present]
        if signs := [name for name in others if _dates_cancellations(raw[name])]:
            if outcome.filled:
                raise _renamed(outcome.column, signs[0])
            raise UserError(
                f'has no column "{outcome.column}", but "{signs[0]}" shows cancelled bookings, '
                f'which would count as open. Export "{outcome.column}" too, or open bookings only.'
            )
    elif dated and roles.cancelled_on and roles.cancelled_on not in present:
        for name in strangers:
            if _dates_cancellations(raw[name]):
                raise _renamed(roles.cancelled_on, name)


def _renamed(name: str, header: str) -> UserError:
    return UserError(
        f'has no column "{name}", but "{header}" seems to hold it, and cancelled bookings would '
        f'count as open. Rename "{header}" to "{name}", or delete it if it means something else.'
    )


def _names_cancelling(header: str) -> bool:
    return rank(header, "cancelled_on") == 0 and not says(header, "earlier", "unsettled")


def _marks_cancellations(cells: pd.Series, outcome: Outcome) -> bool:
    """Return whether some value says cancelled. A mere yes or 1 needs a header that says so."""
    header = str(cells.name)
    if says(header, "earlier") or cells.nunique() > 2 * MOST_STATUSES:
        return False
    values = as_categories(cells)
    listed = set(values[among(values, outcome.cancelled)].unique())
    inverse = says(header, "inverse")
    worded = {value for value in values.cat.categories if meaning_of(value, inverse) == "cancelled"}
    if _names_cancelling(header) or says(header, "status"):
        return bool(listed or worded)
    return any(says(v, "settled") for v in worded) or any(not says(v, *FLAGS) for v in listed)


def _dates_cancellations(cells: pd.Series) -> bool:
    """Return whether the header speaks of cancelling, and some rows but not all have a date."""
    if not _names_cancelling(str(cells.name)):
        return False
    filled = outcomes(cells, Outcome(column=str(cells.name), filled=True)) == 1
    return not filled.all() and looks_like_dates(cells[filled].head(100).astype("str"))
