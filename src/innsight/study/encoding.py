"""Typed features as the numbers that an estimator takes. No encoder reads the outcome."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from innsight.study.keys import key_groups, row_keys
from innsight.table import schema
from innsight.table.values import FEW, identities, with_rare_masked

EMPTY, OTHER, FIRST_LEVEL = 0, 1, 2
MOST_LEVELS = 250
MOST_DUMMIES = 24
TWO_YEARS = pd.Timedelta(days=730)
DAY_OF_YEAR = "@day of the year"


class Codes(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn numbers into float32 and categories into uint8 codes, commonest first.

    Rare and unseen categories share one code. With `calendar="auto"`, columns that only place the
    arrival in the calendar are left out until the rows span two years: before each season has
    been seen twice, a model cannot tell it from drift, and carries one year's accidents forward.
    """

    asked_for: list[str] | None = None  # as in the models that were saved without any

    def __init__(
        self,
        min_count: int = 30,
        calendar: str = "auto",
        date_parts: list[str] | None = None,
        asked_for: list[str] | None = None,
    ) -> None:
        self.min_count = min_count
        self.calendar = calendar
        self.date_parts = date_parts
        self.asked_for = asked_for  # the user's own features, which stay whatever they follow

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.columns_ = [n for n in X if n != schema.ARRIVAL and not _repeats_a_role(X, n)]
        self.seasons_ = False
        if self.calendar == "auto" and schema.ARRIVAL in X:
            self.seasons_ = bool(X[schema.ARRIVAL].max() - X[schema.ARRIVAL].min() >= TWO_YEARS)
            if not self.seasons_:
                calendar = {*(self.date_parts or ()), *_set_by_arrival(X, self.columns_)}
                calendar -= set(self.asked_for or ())
                self.columns_ = [c for c in self.columns_ if c not in calendar] or self.columns_
        self.levels_: dict[str, np.ndarray] = {}  # arrays, which skops saves far faster than lists
        for name in X[self.columns_].select_dtypes("category"):
            spellings = (
                with_rare_masked(X[name]) if self.min_count < FEW else X[name]
            ).cat.categories
            counts = np.bincount(
                X[name].cat.codes.astype("int64") + 1, minlength=len(spellings) + 1
            )
            common = np.argsort(-counts[1:], kind="stable")[:MOST_LEVELS]
            self.levels_[name] = np.array(
                spellings[common[counts[1:][common] >= self.min_count]], str
            )
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        codes = {
            name: self._codes(X[name], name) if name in self.levels_ else X[name].astype("float32")
            for name in self.columns_
        }
        if self.seasons_:
            codes[DAY_OF_YEAR] = X[schema.ARRIVAL].dt.day_of_year.astype("float32")
        return pd.DataFrame(codes, index=X.index, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([*self.columns_, *[DAY_OF_YEAR] * self.seasons_], object)

    def _codes(self, column: pd.Series, name: str) -> np.ndarray:
        levels = pd.Index(identities(pd.Index(self.levels_[name], dtype="str")))
        position = levels.get_indexer(identities(column.cat.categories))
        codes = np.append(np.where(position < 0, OTHER, position + FIRST_LEVEL), EMPTY)
        return np.asarray(codes.astype("uint8")[column.cat.codes])

    def level_name(self, name: str, code: int) -> str:
        """Return the category behind a code, in words."""
        return str(["empty", "rare or unseen", *self.levels_[name]][code])


def _repeats_a_role(features: pd.DataFrame, name: str) -> bool:
    """Return whether a number, such as the days from booking, is the lead time or nights again."""
    roles = [role for role in (schema.LEAD, schema.NIGHTS) if role in features]
    if name in roles or features[name].dtype == "category":
        return False
    size = features[name].abs().to_numpy("float32")
    return any(np.array_equal(size, features[role].abs(), equal_nan=True) for role in roles)


def _set_by_arrival(features: pd.DataFrame, columns: list[str]) -> list[str]:
    """Return the columns, such as a week number, that the arrival day alone determines.

    Those with few values, such as a weekday or a holiday flag, recur often enough to stay.
    """
    day, days = pd.factorize(features[schema.ARRIVAL], use_na_sentinel=False)
    if len(features) < 3 * len(days):
        return []
    first = np.flatnonzero(~pd.Index(day).duplicated())
    determined = []
    for name in columns:
        column = features[name]
        values = np.asarray(column.cat.codes if column.dtype == "category" else column)
        if (values == values[first][day]).all() and len(np.unique(values[first])) > 7:
            determined.append(name)
    return determined


def categories_of(codes: pd.DataFrame) -> list[str]:
    """Return the columns of a `Codes` frame that hold categories."""
    return [name for name, dtype in codes.dtypes.items() if dtype == "uint8"]


class Dummies(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn `Codes` into a dense matrix: filled, standardised numbers, then one-hot categories.

    It writes straight into one array, several times faster than a ColumnTransformer.
    """

    def __init__(self, fill: str = "median") -> None:
        self.fill = fill

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        categories = categories_of(X)
        self.numbers_ = [name for name in X if name not in categories]
        self.codes_ = {n: np.flatnonzero(np.bincount(self._pooled(X[n]))) for n in categories}
        self.scales_ = {}
        for name in self.numbers_:
            present = X[name].dropna()
            fill = float(present.median()) if self.fill == "median" and len(present) else 0.0
            filled = X[name].fillna(fill).to_numpy("float64")
            self.scales_[name] = np.array([fill, filled.mean(), filled.std() or 1.0])
        return self

    def dummies(self) -> list[tuple[str, int]]:
        """Return the column and the code of each one-hot column, in order."""
        return [(name, int(code)) for name, codes in self.codes_.items() for code in codes]

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        dense = self._one_hot(X, start=len(self.numbers_))
        dense[:, : len(self.numbers_)] = self.standardised(X)
        return dense

    def standardised(self, X: pd.DataFrame) -> np.ndarray:
        """Return the matrix's columns of numbers."""
        numbers = np.empty((len(X), len(self.numbers_)), order="F")
        for at, (name, (fill, mean, deviation)) in enumerate(self.scales_.items()):
            numbers[:, at] = (X[name].fillna(fill).to_numpy("float64") - mean) / deviation
        return numbers

    def combinations(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return a number for each row's categories, and the one-hot columns of each number."""
        pooled = pd.DataFrame({name: self._pooled(X[name]) for name in self.codes_}, X.index)
        combination, first = key_groups(row_keys(pooled, list(pooled)))
        return combination, self._one_hot(pooled.take(first), start=0)

    def _one_hot(self, X: pd.DataFrame, start: int) -> np.ndarray:
        dense = np.zeros((len(X), start + len(self.dummies())))
        for name, codes in self.codes_.items():
            place = np.full(FIRST_LEVEL + MOST_DUMMIES, -1)
            place[codes] = start + np.arange(len(codes))
            columns = place[self._pooled(X[name])]
            rows = np.flatnonzero(columns >= 0)
            dense[rows, columns[rows]] = 1
            start += len(codes)
        return dense

    @staticmethod
    def _pooled(codes: pd.Series) -> np.ndarray:
        values = codes.to_numpy()
        return np.where(values < FIRST_LEVEL + MOST_DUMMIES, values, np.uint8(OTHER))
