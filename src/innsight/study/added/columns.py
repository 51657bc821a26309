"""Running a feature on the bookings, and checking what it returns."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from innsight.errors import UserError, quoted
from innsight.study.added import own
from innsight.study.keys import row_keys
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.values import FEW, as_categories

ALWAYS = (schema.ROW, schema.ARRIVAL, schema.BOOKED, schema.OUTCOME, schema.CANCELLED_ON)


class Maker(Protocol):
    """What computes a feature from the bookings, as a Series or DataFrame on their index."""

    @property
    def name(self) -> str: ...

    def __call__(self, bookings: pd.DataFrame, /) -> Any: ...


@dataclass(frozen=True)
class OwnFunction:
    name: str
    function: own.Function

    def __call__(self, bookings: pd.DataFrame) -> Any:
        given = bookings.copy(deep=False)  # pandas copies whatever is written to
        try:
            values = self.function(given)
        except Exception as error:
            lacks = isinstance(error, KeyError | AttributeError)
            columns = f". The bookings have the columns {quoted(bookings)}." * lacks
            codes = f". A category that under {FEW} bookings share comes as an opaque code."
            codes *= isinstance(error, ValueError) and bool(re.search("str|#", str(error)))
            raise UserError(f"{own.failure(self.name, error)}{columns}{codes}") from error
        if not given.equals(bookings):
            raise UserError(
                f"The feature {self.name} changes the bookings that it is given. Start it with "
                "`bookings = bookings.copy()`, and return only the new values."
            )
        return values


def timing_of(name: str, description: Description) -> str:
    """Return "booking", "late" or "outcome": a column is as late as its latest source."""
    sources, described = description.sources_of(name), description.columns
    timings = {described[source].timing for source in sources if source in described}
    if "outcome" in timings or description.roles.outcome.column in sources:
        return "outcome"
    return "late" if timings - {"booking"} and name not in ALWAYS else "booking"


def hidden_ids(names: Collection[str], description: Description) -> list[str]:
    """Return the columns of which a model keeps only opaque codes."""
    ids = {*description.roles.inputs("booking_id", "guest_id")}
    ids |= {name for name, column in description.columns.items() if column.kind == "id"}
    return [name for name in names if name in ids]


def added_in(bookings: pd.DataFrame, description: Description) -> list[str]:
    """Return the added columns of some bookings, which are neither described nor roles."""
    described = description.needed()
    return [name for name in bookings if not name.startswith("@") and name not in described]


def as_given(bookings: pd.DataFrame, description: Description) -> pd.DataFrame:
    """Return the bookings as a maker gets them. A guest has the same number in every file."""
    others = [*added_in(bookings, description), schema.GUEST_KEY, schema.FILE]
    given = bookings.drop(columns=others, errors="ignore").reset_index(drop=True)
    given.attrs = {}
    if schema.GUEST_KEY in bookings:
        given[schema.GUEST] = bookings[schema.GUEST_KEY].to_numpy()
    return given


def shuffled_days(bookings: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the bookings with those made on one day in a drawn order, and where each came from.

    An export is often sorted by status, so a booking's place among its day's would tell its
    outcome, and no rebuilt day would show that. Adding rows leaves the others' draws as they are.
    """
    order = np.arange(len(bookings))
    if schema.BOOKED not in bookings:
        return bookings, order
    day = bookings[schema.BOOKED].to_numpy().view("int64")
    order[np.argsort(day, kind="stable")] = np.lexsort((pd.util.hash_array(order), day))
    shuffled = bookings.take(order).set_axis(bookings.index)
    return shuffled.assign(**{schema.ROW: bookings[schema.ROW]}), order


def in_file_order(values: pd.DataFrame, order: np.ndarray) -> pd.DataFrame:
    """Return the values of bookings that `shuffled_days` gave, in the order that it got."""
    return values.take(np.argsort(order)).set_axis(values.index)


def recomputed(maker: Maker, bookings: pd.DataFrame) -> pd.DataFrame:
    """Return the maker's values as training has them. Only an own function can see an order."""
    if not isinstance(maker, OwnFunction):
        return computed(maker, bookings)
    shuffled, order = shuffled_days(bookings)
    return in_file_order(computed(maker, shuffled), order)


def computed(maker: Maker, bookings: pd.DataFrame) -> pd.DataFrame:
    """Return the maker's values as numbers and categories, or say what is wrong with them."""
    values, subject = maker(bookings), f"The feature {maker.name}"
    if not isinstance(values, pd.Series | pd.DataFrame):
        raise UserError(
            f"{subject} returns {type(values).__name__}, not a Series or DataFrame. Return "
            "pandas.Series(values, index=bookings.index)."
        )
    if not values.index.equals(bookings.index):
        index = values.index
        if (
            len(index) != len(bookings)
            or not index.is_unique
            or not bookings.index.isin(index).all()
        ):
            raise UserError(
                f"{subject} returns {len(index):,} rows that are not on the index of the "
                f"{len(bookings):,} bookings. Give one value for each, as groupby().transform() "
                "and .reindex(bookings.index) do."
            )
        values = values.reindex(bookings.index)
    if isinstance(values, pd.Series):
        is_named = maker.name == "lambda" and values.name and values.name not in bookings
        values = values.to_frame(values.name if is_named else maker.name.rpartition(".")[2])
    names = values.columns.to_flat_index().map(str)
    if names.has_duplicates or names.empty:
        raise UserError(f"{subject} must return at least one column, each with its own name.")
    typed = {name: _typed(values.iloc[:, at], subject) for at, name in enumerate(names)}
    return pd.DataFrame(typed, copy=False)


def _typed(column: pd.Series, subject: str) -> pd.Series:
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    kind = pd.api.types.infer_dtype(column.cat.categories if is_category else column.dropna())
    if kind in ("string", "interval"):
        return as_categories(column if is_category else column.astype("str"))
    if kind.startswith("timedelta"):
        return pd.to_timedelta(column) / pd.Timedelta(days=1)
    if kind in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
        numbers = column.astype(object) if is_category else column
        values = numbers.to_numpy("float64", na_value=np.nan)
        return pd.Series(np.where(np.isinf(values), np.nan, values), column.index)
    raise UserError(
        f"{subject} returns {kind} values. Return numbers, booleans or text: of a date, for "
        'example, the days from it to bookings["@arrival"].'
    )


def differing(before: pd.DataFrame, after: pd.DataFrame) -> np.ndarray:
    """Return which cells of `before` differ in `after` by more than rounding explains."""
    cells = np.ones(before.shape, bool)
    for at, (name, column) in enumerate(before.items()):
        other = after.get(name, pd.Series(0.0, after.index))  # a dummy of a value not yet seen
        if "category" in (column.dtype, other.dtype):
            keys = (row_keys(as_categories(c).to_frame("c"), ["c"]) for c in (column, other))
            cells[:, at] = np.not_equal(*keys)
        else:
            distances = (column - column.median()).abs() if column.count() else column
            spread = np.nan_to_num(distances[distances > 0].median())
            # Single precision may round, but not by as much as tells the values apart.
            rounding = np.fmin(3e-7 * column.abs(), 1e-2 * np.fmax(distances, spread))
            allowed = np.nan_to_num(rounding + 1e-6 * spread) + 1e-12
            cells[:, at] = ~np.isclose(column, other, 1e-12, allowed, equal_nan=True)
    return cells
