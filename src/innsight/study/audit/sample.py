"""The table under audit, and the sample of its rows that the checks of columns examine."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from innsight.base.files import naming
from innsight.errors import UserError, suggestion
from innsight.study.dedupe import COPIES
from innsight.study.keys import key_groups, row_keys
from innsight.table import schema
from innsight.table.description import Column, Description, Kind, Outcome
from innsight.table.headers import headers_of
from innsight.table.ingest import ingest
from innsight.table.outcome import Exported, outcomes
from innsight.table.values import as_categories, as_kind, guessed_kind

SIDES = ("stayed", "cancelled")
READERS_OWN = (schema.FILE, schema.FAULT)
MOST_ROWS = 200_000  # a larger table is sampled
MOST_BINS = 32
ALL = slice(None)
BY_CHANCE = 0.01  # twins a row that a table may have by chance, if its copies are to mean anything


@dataclass(frozen=True)
class AuditedTable:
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


def from_bookings(
    bookings: pd.DataFrame, description: Description, names: list[str], rows: np.ndarray
) -> AuditedTable:
    """Return the columns `names` of ingested bookings, at the rows that the mask `rows` picks."""
    roles = description.roles
    kinds = {name: description.columns[name].kind for name in names}
    kinds |= {name: "id" for name in roles.inputs("booking_id", "guest_id") if name in kinds}
    plain = [name for name in names if kinds[name] != "id"]
    derived = [name for name in bookings if name not in description.columns]
    picked = bookings[[*names, *derived]]
    picked = picked if rows.all() else picked[rows].reset_index(drop=True)
    return AuditedTable(
        target=roles.outcome.column,
        sides=SIDES,
        cells=picked[names],
        kinds=kinds,
        roles=picked[derived],
        compared=plain,
        quotable=frozenset(plain),
        dating=frozenset(roles.inputs("arrival", "booked", "lead_time")),
    )


def from_description(raw: pd.DataFrame, description: Description, source: str) -> AuditedTable:
    """Return every column of `raw`. Those that the description leaves out are typed by guess."""
    ingested = ingest(raw, description, source)
    bookings, target = ingested.bookings, description.roles.outcome.column
    names = [name for name in description.columns if name != target]
    own = from_bookings(bookings, description, names, bookings[schema.OUTCOME].notna().to_numpy())
    header = {name: name for name in names}  # for those that ingest counts itself
    header |= {name: str(own) for name, own in headers_of(raw, description.needed()).items()}
    rest = raw.drop(columns=[header[name] for name in (*names, target)], errors="ignore")
    others, guessed = _guess_kinds(rest, own.roles[schema.ROW])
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


def from_target(raw: pd.DataFrame, target: str | Outcome, source: str) -> AuditedTable:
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
    others, kinds = _guess_kinds(raw.drop(columns=name), rows)
    roles = pd.DataFrame({schema.ROW: raw.index[rows], schema.OUTCOME: y[rows]})
    compared = [name for name in kinds if kinds[name] != "id"]
    return AuditedTable(name, sides, others, kinds, roles, compared, undecided=len(raw) - len(rows))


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


def _guess_kinds(raw: pd.DataFrame, rows: np.ndarray) -> tuple[pd.DataFrame, dict[str, Kind]]:
    kinds = {name: guessed_kind(raw[name]) for name in raw if name not in READERS_OWN}
    typed = {
        name: as_kind(raw[name], Column(kind=kind, timing="booking")).array.take(np.asarray(rows))
        for name, kind in kinds.items()
    }
    return pd.DataFrame(typed, index=pd.RangeIndex(len(rows)), copy=False), kinds


@dataclass(frozen=True)
class CodedColumn:
    name: str
    kind: Kind
    codes: np.ndarray  # 0 for an empty cell, then 1, 2... in the order of the values
    values: pd.Index  # of the codes from 1 on
    quotable: bool = False
    dating: bool = False

    @property
    def ordered(self) -> bool:
        return self.kind != "category"

    def total(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the number of rows, or the sum of `weights`, for each code."""
        return np.bincount(self.codes, weights, len(self.values) + 1)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.total()

    @cached_property
    def ranks(self) -> np.ndarray:
        """Return each code's middle rank."""
        return np.asarray(self.counts.cumsum() - self.counts / 2)

    @cached_property
    def bin_of(self) -> np.ndarray:
        """Return each code's bin: runs of about equal size, or the commonest categories."""
        most = int(np.clip(np.sqrt(len(self.codes)) / 4, 2, MOST_BINS))
        counts = self.counts[1:]
        if len(counts) <= most:
            return np.arange(len(counts) + 1)
        if self.ordered:
            common = counts >= counts.sum() / most  # such a value is a bin of its own
            rest = np.where(common, 0, counts)
            run = (rest.cumsum() - rest) * max(most - common.sum(), 1) // max(rest.sum(), 1)
            starts = (np.diff(run) > 0) | common[1:] | common[:-1]
            return np.concatenate([[0, 1], 1 + starts.cumsum()])
        place = np.argsort(np.argsort(-counts, kind="stable"), kind="stable")
        return np.append(0, 1 + np.minimum(place, 2 * most))

    @cached_property
    def bins(self) -> np.ndarray:
        return np.asarray(self.bin_of[self.codes])

    def numbers(self, rows: np.ndarray | slice) -> np.ndarray:
        """Return a column of numbers as such, and one of dates as whole days. Empty is NaN."""
        values = self.values.to_numpy()
        days = values.astype("datetime64[D]").astype("int64") if self.kind == "date" else values
        return np.asarray(np.append(np.nan, days)[self.codes[rows]])


def encode(
    name: str, kind: Kind, cells: pd.Series, quotable: bool = False, dating: bool = False
) -> CodedColumn:
    """Return typed cells as codes. Ids are ordered by length first, so that 9 comes before 10."""
    codes, values = pd.factorize(cells, sort=True)
    values = pd.Index(np.asarray(values))
    if kind == "id" and values.dtype.kind not in "fM" and len(values):
        order = np.argsort(values.str.len(), kind="stable")
        codes, values = np.append(np.argsort(order), -1)[codes], values[order]
    return CodedColumn(name, kind, codes + 1, values, quotable, dating)


@dataclass(frozen=True)
class Sample:
    """Distinct rows, in the table's order. A block of copies counts once."""

    columns: dict[str, CodedColumn]
    y: np.ndarray
    sides: tuple[str, str]
    roles: pd.DataFrame
    copies: np.ndarray  # rows of the table that each stands for
    party: np.ndarray  # shared by rows booked on one day for one property and arrival
    unit: str  # what to call them: copies are kept where chance explains them

    @property
    def of_bookings(self) -> bool:
        """Return whether the outcome is known to be a cancellation."""
        return self.sides == SIDES

    @cached_property
    def usual(self) -> int:
        """Return the outcome of those who stay or, in any other table, the commoner one."""
        return 0 if self.of_bookings else round(self.y.mean())

    def independent(self, rows: np.ndarray) -> float:
        """Return the parties among the masked `rows`, as a share of them."""
        return np.count_nonzero(np.bincount(self.party[rows])) / max(int(rows.sum()), 1)

    def quote(self, column: CodedColumn, code: int) -> str:
        """Return a value for a message or, if it may not be shown, where to look it up."""
        if not column.quotable:
            row = self.roles[schema.ROW].iloc[int((column.codes == code).argmax())]
            return f"the value in row {row + 1}"
        value = column.values[code - 1]
        if column.kind == "category":
            return f'"{value}"'
        return f"{value:%Y-%m-%d}" if column.kind == "date" else f"{value:.10g}"

    def where(self, column: CodedColumn, low: int, high: int) -> str:
        """Return "it is ..." for the run of codes from `low` to `high`."""
        if high == 0:
            return "it is empty"
        if low == high:
            return f"it {'is' if column.quotable else 'has'} {self.quote(column, low)}"
        if high == len(column.values):
            return f"it is at least {self.quote(column, low)}"
        if low == 1:
            return f"it is at most {self.quote(column, high)}"
        return f"it is from {self.quote(column, low)} to {self.quote(column, high)}"


def spread(rows: int, most: int) -> np.ndarray:
    """Return at most `most` positions in order, drawn at random, the same each time."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def too_coarse(cells: pd.DataFrame, among: np.ndarray | None = None) -> bool:
    """Return whether the columns have so few values that unrelated rows are often equal."""
    among = np.arange(len(cells)) if among is None else among
    some = cells.take(among[spread(len(among), 2000)])
    agree = [(np.bincount(pd.factorize(some[n])[0] + 1) ** 2).sum() / len(some) ** 2 for n in some]
    return bool(len(among) * np.prod(agree) > BY_CHANCE)


def after_the_last_stay(roles: pd.DataFrame) -> np.ndarray:
    """Return which rows arrive later than anyone who stayed: only their cancellations are known."""
    if schema.ARRIVAL not in roles:
        return np.zeros(len(roles), bool)
    arrival = roles[schema.ARRIVAL]
    return np.asarray(arrival > arrival[roles[schema.OUTCOME] == 0].max())


def local_keys(cells: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Return `row_keys` that hold within this table only, and so need not read an id's text."""
    plain = {n: cells[n].cat.codes if cells[n].dtype == "category" else cells[n] for n in names}
    return row_keys(pd.DataFrame(plain, cells.index, copy=False), names)


def copy_groups(audited: AuditedTable, among: np.ndarray | slice = ALL) -> np.ndarray:
    """Return a number that a row shares with its copies, from 0 in order of appearance."""
    y = audited.roles[schema.OUTCOME].to_numpy()[among].astype("uint64")
    return key_groups(local_keys(audited.cells, audited.compared)[among] + y)[0]


def draw_sample(
    audited: AuditedTable, groups: np.ndarray, among: np.ndarray | slice = ALL
) -> Sample:
    """Return the rows to examine: the first of each of the `copy_groups` of the rows `among`."""
    among = np.arange(len(audited.roles))[among]
    brief = audited.roles.filter([schema.OUTCOME, schema.ARRIVAL, COPIES]).take(among)
    y = brief[schema.OUTCOME].to_numpy()
    if coarse := too_coarse(audited.cells[audited.compared], among):
        groups = np.arange(len(y))
    first = np.diff(np.maximum.accumulate(groups), prepend=-1) > 0
    early = ~after_the_last_stay(brief)
    # A table sorted by outcome may have no cancellation but among the last arrivals.
    rows = np.flatnonzero(first & early if y[early].any() else first)
    rows = rows[spread(len(rows), MOST_ROWS)]
    roles = audited.roles.take(among[rows]).reset_index(drop=True)
    columns = {}
    for name in audited.cells:
        kind, cells = audited.kinds[name], audited.cells[name].take(among[rows])
        columns[name] = encode(name, kind, cells, name in audited.quotable, name in audited.dating)
    party = np.arange(len(rows))
    if schema.ARRIVAL in roles and schema.BOOKED in roles:
        party = pd.factorize(row_keys(roles, [schema.PROPERTY, schema.ARRIVAL, schema.BOOKED]))[0]
    copies = np.bincount(groups, brief.get(COPIES)).astype("int64")[groups[rows]]
    unit = "rows" if coarse else "distinct rows"
    return Sample(columns, y[rows], audited.sides, roles, copies, party, unit)
