"""The time-travel check: does a function give a booking the value that it would have had then?

An honest value is the same in the table of any day since the booking was made. So each past day
that is rebuilt tests every booking made by then, not only that day's.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from innsight.errors import UserError, quoted
from innsight.study.added import own
from innsight.study.added.columns import (
    ALWAYS,
    Maker,
    OwnFunction,
    computed,
    differing,
    hidden_ids,
    timing_of,
)
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.values import as_categories, masked

MOST_CALLS = 10  # of a function, the one for its values included
FLIPS = 5  # calls that are left to the gate, in a table without dates
QUANTILES = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999)
STOPPED = "Nothing was trained. The feature {} sees the future [time travel]."
UNDATED = (
    "whether it reads later bookings, or outcomes of other training rows that were not yet known: "
    "that needs the days of booking and arrival"
)


def _day_numbers(dates: pd.Series) -> np.ndarray:
    return np.asarray((dates - pd.Timestamp(0)).dt.days, "float64")


def _date(day: float) -> str:
    return str(np.datetime64(int(day), "D"))


def _shown(value: object) -> str:
    if pd.isna(value):
        return "empty"
    return f"{value:.9g}" if isinstance(value, float | np.floating) else f'"{value}"'


def _blanked(table: pd.DataFrame, names: Sequence[str], rows: np.ndarray) -> pd.DataFrame:
    none = {schema.STANDING: 0, schema.GUEST: -1}
    return table.assign(**{n: table[n].mask(rows, none.get(n, np.nan)) for n in names})


def first_values(maker: OwnFunction, table: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Return the function's values and the calls that they took, unless it remembers results.

    What it kept from the whole table would agree with every past day. So copies of it are called,
    and if a call changes one's variables, another must give the same after a different table.
    """
    try:
        first, second = (replace(maker, function=own.copy_of(maker.function)) for _ in range(2))
        untouched = own.pickled(first.function)
    except Exception:  # a module's function need not be one that can be pickled
        return computed(maker, table), 1
    try:
        values = computed(first, table)
    except UserError:  # the copy's fault, or one that the user will want to look into
        return computed(maker, table), 2
    with suppress(Exception):
        if own.pickled(first.function) == untouched:
            return values, 1
    other = table[: len(table) // 2]
    with suppress(UserError):
        computed(second, other.assign(**{schema.OUTCOME: 1 - other[schema.OUTCOME]}))
    with suppress(UserError):
        if not differing(values, computed(second, table)).any():
            return values, 3
    raise UserError(
        f"Nothing was trained. The feature {maker.name} is not deterministic. It keeps something "
        "from an earlier call, in a cache or a global variable, which could bring the future back "
        "with it. Compute everything anew from the bookings that it is given, and give any random "
        "numbers a seed inside the function."
    )


@dataclass
class Trial:
    """One function on one table. `check` fills in what it found, or raises."""

    maker: Maker
    table: pd.DataFrame  # which `check` narrows to the columns that the function reads
    description: Description
    values: pd.DataFrame
    file_rows: np.ndarray | None = None  # where the table's own are not the file's
    calls: int = 1
    is_narrow: bool = False
    days: list[str] = field(default_factory=list)  # that were rebuilt
    late: list[str] = field(default_factory=list)  # the file's columns that it reads too early
    evidence: str = ""  # of that
    reads_outcomes: bool = False  # in a table without dates, where the gate has more to check

    @property
    def is_dated(self) -> bool:
        return schema.ARRIVAL in self.table and schema.BOOKED in self.table

    def _timed(self, timing: str) -> list[str]:
        return [name for name in self.table if timing_of(name, self.description) == timing]

    def _changes(self, table: pd.DataFrame, rows: np.ndarray | None = None) -> np.ndarray:
        """Call the function, and return which rows' values changed: all of them if it fails.

        `table` holds these `rows` of the whole one.
        """
        self.calls += 1
        self._rows = np.arange(len(table)) if rows is None else rows
        changed = np.zeros(len(self.table), bool)
        try:
            self._other: pd.DataFrame | UserError = computed(self.maker, table)
        except UserError as error:
            self._other, changed[self._rows] = error, True
            return changed
        self._cells = differing(self.values.take(self._rows).reset_index(drop=True), self._other)
        changed[self._rows] = self._cells.any(axis=1)
        return changed

    def _example(self, row: int, otherwise: str) -> str:
        """Return a booking with its value in the whole table and in the last call."""
        if isinstance(self._other, UserError):
            return f"It cannot be computed {otherwise}. {self._other}"
        at, booking = int(np.searchsorted(self._rows, row)), self.table.iloc[row]
        name = self.values.columns[self._cells[at].argmax()]
        then = self._other[name].iloc[at] if name in self._other else None
        dates = {"booked on": booking.get(schema.BOOKED), "due on": booking.get(schema.ARRIVAL)}
        when = "".join(f", {word} {day:%Y-%m-%d}" for word, day in dates.items() if pd.notna(day))
        place = booking[schema.ROW] if self.file_rows is None else self.file_rows[row]
        return (
            f'For the booking in row {int(place) + 1}{when}, "{name}" is '
            f"{_shown(self.values[name].iloc[row])} in the whole table, but {_shown(then)} "
            f"{otherwise}."
        )

    def check(self, named: Sequence[str]) -> None:
        """Hold the function to its values. `named` are the columns that its code mentions."""
        narrow = self.table[[name for name in self.table if name in (*ALWAYS, *named)]]
        if not self._changes(narrow).any():
            self.table, self.is_narrow = narrow, True
        elif (changed := self._changes(self.table)).any():
            raise UserError(
                f"The feature {self.maker.name} is not deterministic. "
                f"{self._example(int(changed.argmax()), 'in a second call')} Give any random "
                "numbers a seed inside the function, and do not read the clock."
            )
        if ids := hidden_ids(named, self.description):
            self._hide(ids)
        if self.is_dated:
            self._travel()
        else:
            self._blank()

    def _hide(self, ids: list[str]) -> None:
        """Refuse a function that reads other bookings' ids, of which its model has only codes."""
        new, columns = np.random.default_rng(0).random(len(self.table)) < 0.1, {}
        for name in ids:
            column = as_categories(self.table[name])
            columns[name] = masked(column, ~column.cat.categories.isin(column[new]))
        if (changed := self._changes(self.table.assign(**columns)) & new).any():
            example = self._example(int(changed.argmax()), "when other bookings' ids are codes")
            raise UserError(
                f"Nothing was trained. The feature {self.maker.name} would differ on new bookings. "
                f"{example} A model keeps the past {quoted(ids)} only as opaque codes. Group by "
                "an id, or read the booking's own without failing on a code. To group by a part "
                "of one, export that part as a column."
            )

    def _note_late(self, example: str) -> None:
        late = (n for name in self._timed("late") for n in self.description.sources_of(name))
        self.late = [n for n in dict.fromkeys(late) if timing_of(n, self.description) == "late"]
        self.evidence = example

    def _blank(self) -> None:
        """Without dates, find whether it reads late columns or outcomes at all."""
        everywhere = np.ones(len(self.table), bool)
        late = self._timed("late")
        if late and (changed := self._changes(_blanked(self.table, late, everywhere))).any():
            self._note_late(self._example(int(changed.argmax()), "without the late columns"))
        unknown = _blanked(self.table, self._timed("outcome"), everywhere)
        self.reads_outcomes = bool(self._changes(unknown).any())

    def flip(self, tested: np.ndarray) -> None:
        """Without dates, refuse values that move with the `tested` rows' outcomes or their own."""

        def flipped(rows: np.ndarray) -> pd.DataFrame:
            outcome, table = self.table[schema.OUTCOME], self.table
            others = _blanked(table, self._timed("outcome"), rows)
            return others.assign(**{schema.OUTCOME: outcome.mask(rows, 1 - outcome)})

        def stop(row: int, otherwise: str) -> UserError:
            return UserError(
                f"{STOPPED.format(self.maker.name)} {self._example(row, otherwise)} Without the "
                "days of booking and arrival, nothing tells which outcomes were known. Describe "
                "those, or leave the outcome out of the function."
            )

        if (changed := self._changes(flipped(tested))).any():
            raise stop(int(changed.argmax()), "with the test rows' outcomes reversed")
        moved = np.flatnonzero(self._changes(flipped(~tested)) & ~tested)
        for row in np.random.default_rng(0).permutation(moved)[: FLIPS - 3]:
            if self._changes(flipped(np.arange(len(tested)) == row))[row]:
                raise stop(row, "with its own outcome reversed")

    def _travel(self) -> None:
        table, outcomes, late = self.table, self._timed("outcome"), self._timed("late")
        booked, settled = _day_numbers(table[schema.BOOKED]), _day_numbers(table[schema.ARRIVAL])
        if schema.CANCELLED_ON in table:
            settled = np.fmin(settled, _day_numbers(table[schema.CANCELLED_ON]))
        entered = np.fmin(booked, settled + 1)  # some are dated after their own end, or not at all

        def changes_on(day: float, unknown: Sequence[str]) -> np.ndarray:
            rows = np.flatnonzero(entered <= day)
            then = table.take(rows).reset_index(drop=True)
            then = _blanked(then, unknown, settled[rows] >= day)
            then[schema.ROW] = np.arange(len(rows))
            return np.asarray(self._changes(then, rows) & (booked <= day))

        # The values that move when nothing is known are those to test, however few they are.
        moved = self._changes(_blanked(table, [*outcomes, *late], np.ones(len(table), bool)))
        suspects = (moved if moved.any() else True) & ~np.isnan(booked)
        described = pd.concat([table, self.values.add_prefix("@value ")], axis=1)
        for day in _telling_days(described, suspects, booked, settled):
            if self.calls > MOST_CALLS - 2 - bool(late):
                return
            self.days.append(_date(day))
            if not (changed := changes_on(day, [*outcomes, *late])).any():
                continue
            failed = isinstance(self._other, UserError)
            latest = int(np.where(changed, booked, -np.inf).argmax())
            example = self._example(latest, f"in the table as it stood on {_date(day)}")
            if late and not changes_on(day, outcomes).any():
                self._note_late(example)
                late = []  # the boundary decides on those, and the other days test the rest
                continue
            if failed:
                raise UserError(
                    f"The feature {self.maker.name} cannot be checked. {example} Open bookings "
                    "have empty outcomes and late columns, as they will when you predict."
                )
            read = (
                f"outcomes that were not yet known ({quoted(outcomes)}). Count an outcome only "
                'from the day after its "@cancelled on" or its "@arrival"'
            )
            if changes_on(day, [])[latest]:
                read = (
                    f"bookings that were made later{', and their outcomes' * int(moved.any())}, if "
                    "only through the table's length or order. Use only those with an "
                    '"@booked" up to the booking\'s own, and sort with kind="stable"'
                )
            raise UserError(f"{STOPPED.format(self.maker.name)} {example} It reads {read}.")


def _telling_days(
    table: pd.DataFrame, suspects: np.ndarray, booked: np.ndarray, settled: np.ndarray
) -> Iterator[float]:
    """Yield the days on which most kinds of `suspects` that no earlier day tested were open.

    A kind is a value or range of one column with an outcome, so rare rows count as common ones do.
    """
    days = np.unique(booked[~np.isnan(booked)])
    if not suspects.any():
        return
    # A function may fail on a table so young that hardly anything has happened in it.
    worth = np.where((days > np.quantile(settled, 0.02)) & (days < days[-1]), 1, 1e-3)
    first = np.searchsorted(days, booked[suspects])
    last = np.maximum(np.searchsorted(days, settled[suspects], "right") - 1, first)
    lost, kinds = (table[schema.OUTCOME][suspects] == 1).to_numpy(), []
    for _, column in table.drop(columns=schema.ROW).items():
        values = column[suspects]
        if values.dtype.kind == "M":
            values = values.dt.year * 12 + values.dt.month
        elif values.dtype.kind in "fi" and values.nunique() > 30:
            values = np.searchsorted(values.quantile(QUANTILES), values)
        kinds.append((2 * (pd.factorize(values)[0] + 1) + lost).astype("int32"))
    shares = [np.divide(1, n := np.bincount(kind), where=n > 0, out=n * 0.0) for kind in kinds]
    for _ in days:
        weights = sum(s[kind] / s[kind].sum() for s, kind in zip(shares, kinds, strict=True))
        made = np.bincount(first, weights, len(days))
        still_open = (made - np.bincount(last + 1, weights, len(days) + 1)[:-1]).cumsum()
        best = int((worth * (still_open / still_open.max() + made / made.max() + 1e-9)).argmax())
        yield days[best]
        worth[best] = 0
        for share, kind in zip(shares, kinds, strict=True):
            share[kind[(first <= best) & (best <= last)]] *= 0.01
