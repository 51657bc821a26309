"""The table under audit: its typed columns, its outcome, and its roles where it has any."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from innsight.errors import UserError, suggestion
from innsight.table import schema
from innsight.table.description import Column, Description, Kind, Outcome
from innsight.table.file_names import naming
from innsight.table.headers import headers_of
from innsight.table.ingest import ingest
from innsight.table.kinds import guessed_kind
from innsight.table.outcome import Exported, outcomes
from innsight.table.values import as_categories, as_kind

SIDES = ("stayed", "cancelled")
READERS_OWN = (schema.FILE, schema.FAULT)


@dataclass(frozen=True)
class Subject:
    """Rows whose outcome is known. No declared timing is in here, so none can sway a verdict."""

    target: str
    sides: tuple[str, str]  # what to say of rows whose outcome is 0, and 1
    cells: pd.DataFrame  # the columns to judge
    kinds: dict[str, Kind]
    roles: pd.DataFrame  # ROW, OUTCOME, and whichever other columns of `schema` are known
    compared: list[str]  # the columns in which copies agree
    quotable: frozenset[str] = frozenset()  # the only columns whose values may be shown
    dating: frozenset[str] = frozenset()  # those that date the booking and its stay
    headers: dict[str, str] = field(default_factory=dict)  # the file's name for a described one
    undecided: int = 0  # rows left out, as their outcome is not known
    exported: Exported | None = None


def described(
    bookings: pd.DataFrame, description: Description, names: list[str], rows: np.ndarray
) -> Subject:
    """Return the columns `names` of ingested bookings, at the rows that the mask `rows` picks."""
    roles = description.roles
    kinds = {name: description.columns[name].kind for name in names}
    kinds |= {name: "id" for name in roles.inputs("booking_id", "guest_id") if name in kinds}
    plain = [name for name in names if kinds[name] != "id"]
    derived = [name for name in bookings if name not in description.columns]
    picked = bookings[[*names, *derived]]
    picked = picked if rows.all() else picked[rows].reset_index(drop=True)
    return Subject(
        target=roles.outcome.column,
        sides=SIDES,
        cells=picked[names],
        kinds=kinds,
        roles=picked[derived],
        compared=plain,
        quotable=frozenset(plain),
        dating=frozenset(roles.inputs("arrival", "booked", "lead_time")),
    )


def with_roles(raw: pd.DataFrame, description: Description, source: str) -> Subject:
    """Return every column of `raw`. Those that the description leaves out are typed by guess."""
    ingested = ingest(raw, description, source)
    bookings, target = ingested.bookings, description.roles.outcome.column
    names = [name for name in description.columns if name != target]
    own = described(bookings, description, names, bookings[schema.OUTCOME].notna().to_numpy())
    header = {name: name for name in names}  # for those that ingest counts itself
    header |= {name: str(own) for name, own in headers_of(raw, description.needed()).items()}
    rest = raw.drop(columns=[header[name] for name in (*names, target)], errors="ignore")
    others, guessed = _guessed(rest, own.roles[schema.ROW])
    cells = pd.concat([own.cells.rename(columns=header), others], axis=1)
    kinds = {header[name]: kind for name, kind in own.kinds.items()} | guessed
    kinds |= {header[name]: "id" for name in description.roles.inputs("booking_id", "guest_id")}
    compared = [header[name] for name in own.compared]
    return replace(
        own,
        target=header[target],
        cells=cells[[name for name in dict.fromkeys([*raw, *cells]) if name in cells]],
        kinds=kinds,
        compared=compared,
        quotable=frozenset(compared),
        dating=frozenset(header[name] for name in own.dating),
        headers=header,
        undecided=len(bookings) - len(cells),
        exported=ingested.exported,
    )


def without_roles(raw: pd.DataFrame, target: str | Outcome, source: str) -> Subject:
    """Return every column of `raw` but the target, typed by guess."""
    name = target if isinstance(target, str) else target.column
    if not (header := headers_of(raw, [name])):
        raise UserError(
            f'{source}: has no column "{name}" to take as the target.{suggestion(name, raw)}'
        )
    name = str(header[name])
    if schema.FAULT in raw:  # a line that could not be split has no cell to trust
        raw = raw[as_categories(raw[schema.FAULT]).isna()]
    with naming(source):
        y, sides = _outcome(raw[name], target)
    rows = np.flatnonzero(~np.isnan(y))
    others, kinds = _guessed(raw.drop(columns=name), rows)
    roles = pd.DataFrame({schema.ROW: raw.index[rows], schema.OUTCOME: y[rows]})
    compared = [name for name in kinds if kinds[name] != "id"]
    return Subject(name, sides, others, kinds, roles, compared, undecided=len(raw) - len(rows))


def _outcome(cells: pd.Series, target: str | Outcome) -> tuple[np.ndarray, tuple[str, str]]:
    """Return 0, 1 or NaN for each row, and what to say of each side."""
    values = as_categories(cells)
    labels = values.cat.categories
    if isinstance(target, Outcome):
        y, sides = outcomes(cells, target), SIDES
    elif len(labels) == 2:
        y = np.where(values.isna(), np.nan, values.cat.codes)
        sides = (f'have {cells.name} "{labels[0]}"', f'have {cells.name} "{labels[1]}"')
    elif values.isna().any() and (len(labels) == 1 or guessed_kind(cells) == "date"):
        y = np.asarray(values.notna(), "float64")
        sides = (f"have {cells.name} empty", f"have {cells.name} filled")
    else:
        raise UserError(
            f'the target "{cells.name}" has {len(labels):,} different values, and an audit needs '
            "two. Choose another column or, for a status, give an Outcome that lists its values."
        )
    if not ((y == 0).any() and (y == 1).any()):
        raise UserError(f'the target "{cells.name}" gives one outcome only. Export both.')
    return y, sides


def _guessed(raw: pd.DataFrame, rows: np.ndarray) -> tuple[pd.DataFrame, dict[str, Kind]]:
    kinds = {name: guessed_kind(raw[name]) for name in raw if name not in READERS_OWN}
    typed = {
        name: as_kind(raw[name], Column(kind=kind, timing="booking")).array.take(np.asarray(rows))
        for name, kind in kinds.items()
    }
    return pd.DataFrame(typed, index=pd.RangeIndex(len(rows)), copy=False), kinds
