"""Any classifier as one kind of scikit-learn pipeline: raw rows in, probabilities out."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline

from innsight.errors import UserError
from innsight.study.calibration import Calibration
from innsight.study.encoding import FIRST_LEVEL, MOST_LEVELS, Codes, Dummies, categories_of
from innsight.study.estimators import both_sides
from innsight.study.features import RawRows
from innsight.study.logistic import fit_by_newton
from innsight.study.parameters import encoding_of, estimator_of, shipped_choice
from innsight.study.settings import Features, Model
from innsight.study.targets import weight_argument
from innsight.table import schema
from innsight.table.description import DateParts, Description

if TYPE_CHECKING:
    from innsight.study.recipe import CancellationClassifier

ROWS_AT_ONCE = 100_000
MOST_HALVINGS = 3


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A family's estimator on `Codes`, with its calibration. It never gives exactly 0 or 1."""

    native_ = False  # whether the estimator takes pandas's categories

    def __init__(
        self,
        family: str,
        parameters: dict[str, Any],
        rising: list[str],
        fill: str = "median",
        max_rows: int | None = None,
        seed: int = 0,
    ) -> None:
        self.family = family
        self.parameters = parameters
        self.rising = rising
        self.fill = fill
        self.max_rows = max_rows
        self.seed = seed

    def _estimator(self) -> Any:
        """Return the unfitted estimator. `seed` is added to each `random_state` in it."""
        estimator = estimator_of(self.family, self.parameters)
        values = estimator.get_params()
        shared = {
            name: (value or 0) + self.seed
            for name, value in values.items()
            if name.rpartition("__")[2] == "random_state"
        }
        if encoding_of(self.family, self.parameters) == "codes":
            shared |= {n: getattr(self, n) for n in ("rising", "fill", "seed") if n in values}
        return estimator.set_params(**shared)

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: np.ndarray | None = None) -> Self:
        y = np.asarray(y, "int8")
        if self.max_rows and len(X) > self.max_rows:
            rows = np.sort(np.random.default_rng(self.seed).choice(len(X), self.max_rows, False))
            X, y = X.take(rows), y[rows]
            sample_weight = None if sample_weight is None else sample_weight[rows]
        self.estimator_, encoding = self._estimator(), encoding_of(self.family, self.parameters)
        self.dummies_ = Dummies(self.fill).fit(X) if encoding == "one_hot" else None
        self.native_ = encoding == "native"
        self.typical_ = np.array([_typical(X[name]) for name in X])
        keyword = weight_argument(self.estimator_)
        weights = {keyword: sample_weight} if keyword and sample_weight is not None else {}
        try:
            dummies = shipped_choice(self.family, self.parameters) == "logistic" and self.dummies_
            if not (dummies and fit_by_newton(self.estimator_, dummies, X, y, sample_weight)):
                self.estimator_.fit(self.inputs(X), y, **weights)
            if encoding != "codes":  # some refuse their settings only now
                self.uncalibrated(X[:1])
        except (UserError, MemoryError):
            raise
        except Exception as error:  # each library has its own kinds
            raise UserError(
                f"model={self.family} cannot be fitted with these settings: {str(error).strip()}"
            ) from None
        self.classes_ = np.array([0, 1])
        self.calibration_ = Calibration()
        return self

    def inputs(self, X: pd.DataFrame) -> Any:
        """Return `Codes` in the form that the estimator takes."""
        if self.native_:
            levels = range(FIRST_LEVEL + MOST_LEVELS)
            categories = {n: pd.Categorical.from_codes(X[n], levels) for n in categories_of(X)}
            # XGBoost and LightGBM refuse these marks in a name.
            return X.assign(**categories).rename(columns=lambda n: re.sub(r'[][<{}":,]', "_", n))
        return self.dummies_.transform(X) if self.dummies_ else X

    def uncalibrated(self, X: pd.DataFrame) -> np.ndarray:
        """Return the estimator's own probability of cancelling."""
        scores = np.empty(len(X))
        for start in range(0, len(X), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            scores[rows] = self.estimator_.predict_proba(self.inputs(X.iloc[rows]))[:, 1]
        return scores

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return both_sides(self.calibration_(self.uncalibrated(X)))

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.predict_proba(X)[:, 1] >= 0.5, "int64")


def _typical(codes: pd.Series) -> float:
    """Return a number's mean, or the commonest category."""
    return FIRST_LEVEL if codes.dtype == "uint8" else float(codes.mean())


class Blend(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The mean of several models' probabilities. Each of `members` is a model's settings."""

    def __init__(
        self,
        members: list[dict[str, Any]],
        weights: list[float] | None = None,
        rising: Sequence[str] = (),
        fill: str = "median",
        seed: int = 0,
    ) -> None:
        self.members, self.weights = members, weights
        self.rising, self.fill, self.seed = rising, fill, seed

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.members_ = [
            Classifier(m.name, m.parameters, list(self.rising), self.fill, m.max_rows, self.seed)
            for m in map(Model.model_validate, self.members)
        ]
        for member in self.members_:
            member.fit(X, y, sample_weight)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        each = [member.uncalibrated(X) for member in self.members_]
        return both_sides(np.average(each, axis=0, weights=self.weights))


def encoder(
    description: Description,
    columns: list[str],
    features: Features,
    added: Sequence[str] = (),
    kit: bytes = b"",
) -> Pipeline:
    """Return the unfitted steps from raw rows to `Codes`, which all families share."""
    arrival = description.roles.arrival
    parts = description.roles.inputs("arrival") if isinstance(arrival, DateParts) else []
    rows = RawRows(description.model_dump_json(), columns, features.derived)
    if added:
        rows.set_params(added=list(added), kit=kit)
    return Pipeline(
        [
            ("rows", rows),
            ("codes", Codes(features.min_count, features.calendar, parts, list(added))),
        ]
    )


def classifier(description: Description, model: Model, features: Features, seed: int) -> Classifier:
    """Return the unfitted last step. A longer lead time leaves more time to cancel, never less."""
    rising = [*description.roles.inputs("lead_time"), schema.LEAD]
    return Classifier(model.name, model.parameters, rising, features.fill, model.max_rows, seed)


def pipeline(
    description: Description,
    columns: list[str],
    model: Model,
    features: Features,
    seed: int = 0,
    **recipe: Any,
) -> "CancellationClassifier":
    """Return a study's unfitted model of the admitted `columns`, for any scikit-learn code.

    `recipe` takes the estimator's other parameters, such as `half_life` and `calibration`.
    """
    from innsight.study.recipe import CancellationClassifier, apart  # built on this module

    settings = {
        "max_rows": model.max_rows,
        **features.model_dump(exclude={"own"}),
        **apart(model.parameters),
        **recipe,
    }
    return CancellationClassifier(description, columns, model.name, seed=seed, **settings)


def recency_weights(
    bookings: pd.DataFrame, rows: np.ndarray, half_life: float | None
) -> np.ndarray | None:
    """Return weights for `rows`, with mean 1, that halve every `half_life` days of arrival.

    A long history stretches the half-life, so that its first year still teaches the seasons.
    """
    if half_life is None or schema.ARRIVAL not in bookings:
        return None
    arrival = bookings[schema.ARRIVAL].to_numpy()[rows]
    age = (arrival.max() - arrival) / np.timedelta64(1, "D")
    weights = 0.5 ** (age / max(half_life, age.max() / MOST_HALVINGS))
    return np.asarray(weights / weights.mean())
