"""What a desk's file says of its bookings' status, where it differs from the study's table."""

import pandas as pd

from innsight.entry.drafting.hints import STATUSES, quoted
from innsight.entry.drafting.status import MOST_STATUSES, meaning_of
from innsight.entry.drafting.words import rank, says
from innsight.errors import UserError
from innsight.table.description import Description, Outcome
from innsight.table.headers import headers_of
from innsight.table.kinds import looks_like_dates
from innsight.table.outcome import outcomes
from innsight.table.values import among, as_categories, row_number

FLAGS = ("affirmed", "denied")


def with_new_statuses(raw: pd.DataFrame, description: Description) -> tuple[Description, list[str]]:
    """Return the description with the statuses that its own table lacked, and notes on them.

    Their words decide, as in `init`. A saved model's description cannot be edited.
    """
    outcome = description.roles.outcome
    header = headers_of(raw, [outcome.column]).get(outcome.column)
    if header is None or outcome.filled:
        return description, []
    values, lists = as_categories(raw[header]), outcome.model_dump()
    listed = tuple(word for words in lists.values() if isinstance(words, tuple) for word in words)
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
