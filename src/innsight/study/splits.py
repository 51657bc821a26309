"""Which rows fit, which choose settings, and which test.

The splitters follow scikit-learn's protocol, with a frame of bookings as `X`. Those that follow
time train only on past arrivals: of later arrivals, only the cancellations would be known.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError, UserError
from innsight.study.dedupe import COPIES, TWIN
from innsight.study.settings import Dedupe, Split
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.outcome import export_day, labelled, still_to_come

Sides = Iterator[tuple[np.ndarray, np.ndarray]]


def _dates(bookings: pd.DataFrame, column: str, role: str) -> np.ndarray:
    if column not in bookings:
        raise NotApplicableError(
            f"A split by time needs {role} in the description. Add it, or choose split=grouped, "
            "which cannot show how a model ages and so tends to flatter it."
        )
    return np.asarray(bookings[column], "datetime64[D]")


def _day_at(bookings: pd.DataFrame, share: float | np.ndarray) -> Any:
    """Return the arrival day at this quantile. Copies count, so dedupe does not move it."""
    days = _dates(bookings, schema.ARRIVAL, "roles.arrival").astype("int64")
    weights = bookings[COPIES].to_numpy() if COPIES in bookings else None
    total = np.bincount(days - days.min(), weights).cumsum()
    return (days.min() + np.searchsorted(total, share * total[-1])).astype("datetime64[D]")


@dataclass(frozen=True)
class Chronological:
    """Train on arrivals before the cutoff and test on the rest.

    With several `folds` the test period is cut into as many windows of about equal size, and
    each is tested after training on all arrivals before it.
    """

    cutoff: date | None = None
    test_share: float = 0.25
    folds: int = 1

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.folds

    def first_test_day(self, X: pd.DataFrame) -> np.datetime64:
        return np.datetime64(self.cutoff or _day_at(X, 1 - self.test_share), "D")

    def split(self, X: pd.DataFrame, y: Any = None, groups: Any = None) -> Sides:
        arrival, first = _dates(X, schema.ARRIVAL, "roles.arrival"), self.first_test_day(X)
        starts = [first]
        if self.folds > 1 and (arrival >= first).any():
            starts += list(_day_at(X[arrival >= first], np.arange(1, self.folds) / self.folds))
        for start, end in zip(starts, [*starts[1:], arrival.max() + 1], strict=True):
            window = (arrival >= start) & (arrival < end)
            yield np.flatnonzero(arrival < start), np.flatnonzero(window)


@dataclass(frozen=True)
class AsOf(Chronological):
    """Train on what had arrived before the cutoff, and test on bookings made from then on."""

    def split(self, X: pd.DataFrame, y: Any = None, groups: Any = None) -> Sides:
        booked = _dates(X, schema.BOOKED, "roles.booked or roles.lead_time")
        first = self.first_test_day(X)
        for train, test in super().split(X):
            yield train, test[booked[test] >= first]


@dataclass(frozen=True)
class Shuffled:
    """Test on a random share of the rows, or of the groups that the columns `together` link.

    Single rows are scikit-learn's own draw. A group's side follows from its first row's place in
    the file, so it stays whatever becomes of other groups.
    """

    test_share: float = 0.3
    seed: int = 0
    stratify: bool = False
    together: tuple[str, ...] = ()
    depth: int = 0  # a draw among another's training rows needs lots of its own

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 1

    def split(self, X: pd.DataFrame, y: Any = None, groups: Any = None) -> Sides:
        from sklearn.model_selection import train_test_split

        if groups is None:
            groups = linked(X, [name for name in self.together if name in X])
        groups, _ = pd.factorize(np.asarray(groups))
        first = np.flatnonzero(~pd.Index(groups).duplicated())
        labels = np.asarray(X[schema.OUTCOME] if y is None else y)[first] if self.stratify else None
        if self.together:
            places = X[schema.ROW].to_numpy()[first] if schema.ROW in X else first
            tested = (self._lots(places, labels) < self.test_share)[groups]
            yield np.flatnonzero(~tested), np.flatnonzero(tested)
            return
        try:
            sides = train_test_split(
                np.arange(len(first)),
                test_size=self.test_share,
                random_state=self.seed,
                stratify=labels,
            )
        except ValueError as error:
            raise UserError(f"Too few bookings to split: {error}") from None
        order = np.argsort(np.concatenate(sides))[groups]  # the draw's order, as sklearn gives it
        rows = np.argsort(order, kind="stable")
        trained = int((order < len(sides[0])).sum())
        yield rows[:trained], rows[trained:]

    def _lots(self, places: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
        """Return a number from 0 to 1 for each place in the file, evenly spread within a label."""
        lots = np.random.default_rng([self.seed, self.depth]).random(places.max() + 1)[places]
        if labels is None:
            return np.asarray(lots)
        return np.asarray(pd.Series(lots).groupby(labels).rank(pct=True))


def linked(bookings: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Return a number shared by rows that any chain of equal values links. Below 0 links none."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(bookings))
    if not columns:
        return rows
    firsts = []
    for name in columns:
        _, first, group = np.unique(bookings[name], return_index=True, return_inverse=True)
        firsts.append(np.where(bookings[name] < 0, rows, first[group]))
    ends = (np.tile(rows, len(columns)), np.concatenate(firsts))
    graph = coo_array((np.ones(len(ends[0]), bool), ends), shape=(len(rows), len(rows)))
    return np.asarray(connected_components(graph, directed=False)[1])


def splitter(
    split: Split, dedupe: Dedupe, test_from: date | None = None, seed: int = 0
) -> Chronological | Shuffled:
    """Return the splitter that the settings name."""
    if split.name == "as_of":
        return AsOf(split.cutoff or test_from, split.test_share)
    if split.in_time:
        return Chronological(split.cutoff or test_from, split.test_share, split.folds)
    twins = (TWIN,) if dedupe.name == "group" else ()
    together = (TWIN, schema.GUEST) if split.name == "grouped" else twins
    return Shuffled(split.test_share, seed, split.name == "stratified", together)


def held_out(
    training: pd.DataFrame, outer: Chronological | Shuffled, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training rows that fit and those that validate, divided as `outer` divides."""
    if isinstance(outer, Shuffled):
        return next(replace(outer, test_share=share, depth=outer.depth + 1).split(training))
    return next(replace(outer, test_share=share, cutoff=None, folds=1).split(training))


def parts(
    bookings: pd.DataFrame, outer: Chronological | Shuffled, validation_share: float
) -> pd.DataFrame:
    """Return a column for each fold that names each row's part.

    `fit` and `validation` rows lie before the test part and are divided in the same manner.
    `train` marks the other rows before it, and an empty cell a row that the fold does not use.
    """
    needed = [schema.ROW, schema.OUTCOME, schema.ARRIVAL, schema.BOOKED, schema.GUEST, COPIES, TWIN]
    slim = bookings[[name for name in needed if name in bookings]]
    folds = {}
    for fold, (train, test) in enumerate(outer.split(slim)):
        _require_both_outcomes(slim, "test", test, outer)
        _require_both_outcomes(slim, "training", train, outer)
        codes = np.full(len(slim), -1, "int8")
        codes[train], codes[test] = 2, 3
        if fold == 0:
            fit, validation = (
                train[side] for side in held_out(slim.take(train), outer, validation_share)
            )
            _require_both_outcomes(slim, "fitting", fit, outer)
            _require_both_outcomes(slim, "validation", validation, outer)
            codes[fit], codes[validation] = 0, 1
        folds[f"fold {fold}"] = pd.Categorical.from_codes(
            codes, ["fit", "validation", "train", "test"]
        )
    return pd.DataFrame(folds)


def before_test(part: pd.Series) -> np.ndarray:
    """Return which rows of one fold a model, a setting or a check may learn from."""
    return np.asarray(part.isin(["fit", "validation", "train"]))


def straddling(bookings: pd.DataFrame, part: pd.Series) -> int:
    """Return how many test rows have a twin before the test part."""
    twins = bookings[TWIN].to_numpy()
    return int(np.isin(twins[part == "test"], twins[before_test(part)]).sum())


def _require_both_outcomes(
    bookings: pd.DataFrame, name: str, rows: np.ndarray, outer: Chronological | Shuffled
) -> None:
    cancelled = int(bookings[schema.OUTCOME].to_numpy()[rows].sum())
    if 0 < cancelled < len(rows):
        return
    holds = f"has {len(rows):,} bookings, {cancelled:,} cancelled" if len(rows) else "is empty"
    if isinstance(outer, Shuffled):
        raise UserError(f"The {name} part {holds}. A study needs more bookings of both outcomes.")
    arrival = bookings[schema.ARRIVAL]
    raise UserError(
        f"The {name} period {holds}, and a study needs both outcomes in it. Arrivals run from "
        f"{arrival.min():%Y-%m-%d} to {arrival.max():%Y-%m-%d} and testing starts on "
        f"{outer.first_test_day(bookings)}. Set split.cutoff to another day in that range."
    )


def matured(bookings: pd.DataFrame, description: Description) -> np.ndarray:
    """Return which rows have an outcome, on a day of arrival that is over.

    Of arrivals after the export or after the last stay, and of days whose guests are still in the
    house, mostly the cancellations are known. Counting those would inflate every rate.
    """
    outcome = bookings[schema.OUTCOME]
    known = labelled(bookings)
    if schema.ARRIVAL not in bookings:
        return np.asarray(known)
    arrival = bookings[schema.ARRIVAL]
    if exported := export_day(bookings, description):
        known = known & ~still_to_come(bookings, exported.day)
    return np.asarray(known & (arrival <= arrival[known & (outcome == 0)].max()))
