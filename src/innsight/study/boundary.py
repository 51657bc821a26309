"""Which columns a prediction may use, by when each is written."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from innsight.errors import UserError, suggestion
from innsight.study.dedupe import block_sizes
from innsight.study.settings import Boundary
from innsight.table import schema
from innsight.table.description import Column, Description

WHEN = {
    "booking": "written at booking",
    "lifetime": "grows while the booking lives",
    "check_in": "written at check-in",
    "outcome": "written with the outcome",
}


def _offered(description: Description) -> dict[str, Column]:
    """Return the candidate columns, and the yes-or-no groupings, each as late as its column."""
    groupings = {
        name: description.columns[group.column]
        for name, group in description.roles.groups.items()
        if group.values and name not in description.columns
    }
    return description.candidates() | groupings


def admitted(
    description: Description, boundary: Boundary, added: Collection[str] = ()
) -> list[str]:
    """Return the described names that feed the model, in order. It may drop `added` ones too."""
    offered = _offered(description)
    for key, names in (("add", boundary.add), ("drop", boundary.drop)):
        for name in names:
            if name not in offered and not (key == "drop" and name in added):
                raise UserError(
                    f'boundary.{key}: "{name}" is not a column that {description.name} offers '
                    f"as a feature.{suggestion(name, [*offered, *added])}"
                )
    timely = [n for n, c in description.candidates().items() if c.timing in boundary.timings]
    columns = [n for n in offered if n in (*timely, *boundary.add) and n not in boundary.drop]
    if not columns:
        raise UserError(
            f"No column of {description.name} is inside the boundary. Describe at least one "
            "with `timing: booking`."
        )
    return columns


def late_among(description: Description, columns: list[str]) -> list[str]:
    """Return those of `columns` that are written after booking."""
    offered = _offered(description)
    return [name for name in columns if offered[name].timing != "booking"]


def source_columns(description: Description, columns: list[str]) -> list[str]:
    """Return the file's own columns behind `columns`."""
    groups = description.roles.groups
    sources = (name if name in description.columns else groups[name].column for name in columns)
    return list(dict.fromkeys(sources))


def withheld(
    description: Description, boundary: Boundary, columns: list[str] | None = None
) -> pd.DataFrame:
    """Return `column`, `timing` and `why` for each described column that feeds no model."""
    used = source_columns(description, columns or admitted(description, boundary))

    def why(name: str, column: Column) -> str:
        if name in description.roles.inputs("outcome"):
            return "is the outcome"
        if name not in description.candidates():
            return "is an id"
        if name in boundary.drop:
            return "taken out by boundary.drop"
        return column.reason or WHEN[column.timing]

    rows = [(n, c.timing, why(n, c)) for n, c in description.columns.items() if n not in used]
    return pd.DataFrame(rows, columns=["column", "timing", "why"])


def known(
    bookings: pd.DataFrame, kept: pd.DataFrame, description: Description, columns: list[str]
) -> pd.DataFrame:
    """Return the kept rows with the admitted columns, their block sizes and their roles.

    The roles serve splits, costs and reports. A model derives its own from `columns` alone.
    """
    barred = {*description.columns, schema.CANCELLED_ON, schema.STANDING, schema.GUEST_KEY}
    roles = [name for name in bookings if name not in barred]
    positions = np.searchsorted(bookings[schema.ROW], kept[schema.ROW])
    frame = bookings[[*source_columns(description, columns), *roles]]
    frame = frame.assign(**block_sizes(bookings, description, columns))
    if len(kept) < len(bookings):
        frame = frame.take(positions).reset_index(drop=True)
    return frame.assign(**{name: kept[name].to_numpy() for name in kept})
