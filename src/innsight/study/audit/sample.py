"""The rows that the checks of columns examine, with each column as small whole numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from innsight.study.audit.subject import Subject
from innsight.study.keys import row_keys
from innsight.table import schema
from innsight.table.description import Kind

MOST_ROWS = 200_000  # a larger table is sampled
MOST_BINS = 32
BY_CHANCE = 0.01  # twins a row that a table may have by chance, if its copies are to mean anything


@dataclass(frozen=True)
class Coded:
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


def coded(
    name: str, kind: Kind, cells: pd.Series, quotable: bool = False, dating: bool = False
) -> Coded:
    """Return typed cells as codes. Ids are ordered by length first, so that 9 comes before 10."""
    codes, values = pd.factorize(cells, sort=True)
    values = pd.Index(np.asarray(values))
    if kind == "id" and values.dtype.kind not in "fM" and len(values):
        order = np.argsort(values.str.len(), kind="stable")
        codes, values = np.append(np.argsort(order), -1)[codes], values[order]
    return Coded(name, kind, codes + 1, values, quotable, dating)


@dataclass(frozen=True)
class Sample:
    """Distinct rows, in the table's order. A block of copies counts once."""

    columns: dict[str, Coded]
    y: np.ndarray
    sides: tuple[str, str]
    roles: pd.DataFrame
    copies: np.ndarray  # rows of the table that each stands for
    party: np.ndarray  # shared by rows booked on one day for one property and arrival
    unit: str  # what to call them: copies are kept where chance explains them

    def independent(self, rows: np.ndarray) -> float:
        """Return the parties among the masked `rows`, as a share of them."""
        return np.count_nonzero(np.bincount(self.party[rows])) / max(int(rows.sum()), 1)

    def shown(self, column: Coded, code: int) -> str:
        """Return a value for a message or, if it may not be shown, where to look it up."""
        if not column.quotable:
            row = self.roles[schema.ROW].iloc[int((column.codes == code).argmax())]
            return f"the value in row {row + 1}"
        value = column.values[code - 1]
        if column.kind == "category":
            return f'"{value}"'
        return f"{value:%Y-%m-%d}" if column.kind == "date" else f"{value:.10g}"

    def where(self, column: Coded, low: int, high: int) -> str:
        """Return "it is ..." for the run of codes from `low` to `high`."""
        if high == 0:
            return "it is empty"
        if low == high:
            return f"it {'is' if column.quotable else 'has'} {self.shown(column, low)}"
        if high == len(column.values):
            return f"it is at least {self.shown(column, low)}"
        if low == 1:
            return f"it is at most {self.shown(column, high)}"
        return f"it is from {self.shown(column, low)} to {self.shown(column, high)}"


def spread(rows: int, most: int) -> np.ndarray:
    """Return at most `most` positions in order, drawn at random, the same each time."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def too_coarse(cells: pd.DataFrame) -> bool:
    """Return whether the columns have so few values that unrelated rows are often equal."""
    some = cells.take(spread(len(cells), 2000))
    agree = [(np.bincount(pd.factorize(some[n])[0] + 1) ** 2).sum() / len(some) ** 2 for n in some]
    return bool(len(cells) * np.prod(agree) > BY_CHANCE)


def after_the_last_stay(roles: pd.DataFrame) -> np.ndarray:
    """Return which rows arrive later than anyone who stayed: only their cancellations are known."""
    if schema.ARRIVAL not in roles:
        return np.zeros(len(roles), bool)
    arrival = roles[schema.ARRIVAL]
    return np.asarray(arrival > arrival[roles[schema.OUTCOME] == 0].max())


def own_keys(cells: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Return `row_keys` that hold within this table only, and so need not read an id's text."""
    plain = {n: cells[n].cat.codes if cells[n].dtype == "category" else cells[n] for n in names}
    return row_keys(pd.DataFrame(plain, cells.index, copy=False), names)


def copy_groups(subject: Subject) -> np.ndarray:
    """Return a number that a row shares with its copies, from 0 in order of appearance."""
    y = subject.roles[schema.OUTCOME].to_numpy("uint64")
    return np.asarray(pd.factorize(own_keys(subject.cells, subject.compared) + y)[0])


def sampled(subject: Subject, groups: np.ndarray) -> Sample:
    """Return the rows to examine: the first of each of the `copy_groups`."""
    y = subject.roles[schema.OUTCOME].to_numpy()
    if coarse := too_coarse(subject.cells[subject.compared]):
        groups = np.arange(len(y))
    first = np.diff(np.maximum.accumulate(groups), prepend=-1) > 0
    early = ~after_the_last_stay(subject.roles)
    # A table sorted by outcome may have no cancellation but among the last arrivals.
    rows = np.flatnonzero(first & early if y[early].any() else first)
    rows = rows[spread(len(rows), MOST_ROWS)]
    roles = subject.roles.take(rows).reset_index(drop=True)
    columns = {}
    for name in subject.cells:
        kind, cells = subject.kinds[name], subject.cells[name].take(rows)
        columns[name] = coded(name, kind, cells, name in subject.quotable, name in subject.dating)
    party = np.arange(len(rows))
    if schema.ARRIVAL in roles and schema.BOOKED in roles:
        party = pd.factorize(row_keys(roles, [schema.PROPERTY, schema.ARRIVAL, schema.BOOKED]))[0]
    unit = "rows" if coarse else "distinct rows"
    return Sample(
        columns, y[rows], subject.sides, roles, np.bincount(groups)[groups[rows]], party, unit
    )
