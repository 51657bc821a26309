"""Every model family as one kind of scikit-learn pipeline: raw rows in, probabilities out."""

from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from lightgbm.basic import LightGBMError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from innsight.errors import UserError
from innsight.study.calibration import Calibration
from innsight.study.encoding import Codes, Dummies
from innsight.study.estimators import LinearProbability, Mahalanobis, Trees, both_sides
from innsight.study.features import RawRows
from innsight.study.settings import Features, Model
from innsight.table import schema
from innsight.table.description import DateParts, Description

if TYPE_CHECKING:
    from innsight.study.recipe import CancellationClassifier

ON_DUMMIES = {
    "forest": RandomForestClassifier,
    "logistic": LogisticRegression,
    "linear": LinearProbability,
    "lda": LinearDiscriminantAnalysis,
    "qda": QuadraticDiscriminantAnalysis,
    "mahalanobis": Mahalanobis,
    "naive_bayes": GaussianNB,
    # On a narrow table it would build a tree, whose saved bytes differ from one fit to the next.
    "knn": partial(KNeighborsClassifier, algorithm="brute"),
}
# On fewer rows, boosting at the configured rate fits noise and gives overconfident probabilities.
ROWS_FOR_FULL_RATE = 20_000
ROWS_AT_ONCE = 100_000
MOST_HALVINGS = 3


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A family's estimator on `Codes`, with its calibration. It never gives exactly 0 or 1."""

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

    def _parts(self, rows: int) -> tuple[Dummies | None, Any]:
        parameters = dict(self.parameters)
        engine = parameters.pop("engine", None)
        if self.family == "baseline":
            return None, DummyClassifier()
        if self.family == "lightgbm":
            gentler = min(1.0, rows / ROWS_FOR_FULL_RATE) ** (1 / 3)
            parameters["learning_rate"] = parameters.get("learning_rate", 0.1) * gentler
            return None, Trees(parameters, self.rising, self.seed)
        if engine == "lightgbm":
            forest = {"boosting": "rf", "objective": "regression"}
            return None, Trees(forest | parameters, [], self.seed)
        estimator = ON_DUMMIES[self.family]()
        if "random_state" in estimator.get_params():
            parameters["random_state"] = self.seed
        return Dummies(self.fill), estimator.set_params(**parameters)

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: np.ndarray | None = None) -> Self:
        y = np.asarray(y, "int8")
        if self.max_rows and len(X) > self.max_rows:
            rows = np.sort(np.random.default_rng(self.seed).choice(len(X), self.max_rows, False))
            X, y = X.take(rows), y[rows]
            sample_weight = None if sample_weight is None else sample_weight[rows]
        try:
            self.dummies_, self.estimator_ = self._parts(len(X))
            weighted = has_fit_parameter(self.estimator_, "sample_weight")
            if len(X) < self.parameters.get("n_neighbors", 0):
                raise ValueError(f"n_neighbors is more than the {len(X):,} rows that it is given")
            if self.dummies_:
                self.dummies_.fit(X)
            inputs = self.inputs(X)
            self.estimator_.fit(inputs, y, **({"sample_weight": sample_weight} if weighted else {}))
        except (ValueError, TypeError, LightGBMError) as error:
            raise UserError(
                f"model={self.family} cannot be fitted with these settings: {str(error).strip()}"
            ) from None
        self.classes_ = np.array([0, 1])
        self.calibration_ = Calibration()
        return self

    def inputs(self, X: pd.DataFrame) -> Any:
        """Return `Codes` in the form that the estimator takes."""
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


def encoder(description: Description, columns: list[str], features: Features) -> Pipeline:
    """Return the unfitted steps from raw rows to `Codes`, which all families share."""
    arrival = description.roles.arrival
    parts = description.roles.inputs("arrival") if isinstance(arrival, DateParts) else []
    return Pipeline(
        [
            ("rows", RawRows(description.model_dump_json(), columns, features.derived)),
            ("codes", Codes(features.min_count, features.calendar, parts)),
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
    from innsight.study.recipe import CancellationClassifier  # which is built on this module

    settings = {"max_rows": model.max_rows, **dict(features), **model.parameters, **recipe}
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
