"""The estimators that scikit-learn lacks in the form needed here."""

from collections.abc import Sequence
from typing import Any, Self

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.covariance import ShrunkCovariance
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier

from innsight.study.encoding import categories_of

# On smaller tables LightGBM's threads spend more time waiting for each other than they save.
ROWS_FOR_THREADS = 300_000
MANY_VALUES = 16
# On fewer rows, boosting at the configured rate fits noise and gives overconfident probabilities.
ROWS_FOR_FULL_RATE = 20_000


def both_sides(cancels: np.ndarray) -> np.ndarray:
    """Return scikit-learn's two columns of probabilities."""
    return np.column_stack([1 - cancels, cancels])


def threads_for(rows: int) -> int:
    """Return LightGBM's `num_threads`: one, or OpenMP's own limit."""
    return 1 if rows < ROWS_FOR_THREADS else 0


def _values_in_a_split(codes: pd.DataFrame) -> int:
    """Return how many categories one split may set apart.

    Each many-valued column offers more sets that fit by chance, so each beyond two halves
    LightGBM's default of 32.
    """
    many = sum(int(codes[name].max() > MANY_VALUES) for name in categories_of(codes))
    return max(2, 32 >> max(0, many - 2))


def _in_place(codes: pd.DataFrame) -> pa.Table:
    """Return the columns for LightGBM to read where they lie. As one matrix they give the same
    trees, but twelve million rows take 1.5 GB more."""
    columns = (c.to_numpy("uint8" if c.dtype == "uint8" else "float32") for _, c in codes.items())
    return pa.table({f"Column_{at}": values for at, values in enumerate(columns)})


class Trees(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """LightGBM on `Codes`. The result does not depend on the number of threads.

    The chance of cancelling never falls as a column in `rising` grows.
    """

    def __init__(self, parameters: dict[str, Any], rising: list[str], seed: int = 0) -> None:
        self.parameters = parameters
        self.rising = rising
        self.seed = seed

    def _parameters_for(self, rows: int) -> dict[str, Any]:
        return self.parameters

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        parameters = {
            "objective": "binary",
            "monotone_constraints": [int(name in self.rising) for name in X],
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": threads_for(len(X)),
            "max_cat_threshold": _values_in_a_split(X),
            "subsample_freq": 1,  # at LightGBM's 0, `subsample` does nothing
            "verbosity": -1,
            **self._parameters_for(len(X)),
        }
        rounds = parameters.pop("n_estimators", 100)
        categories = [X.columns.get_loc(name) for name in categories_of(X)]
        data = lightgbm.Dataset(
            _in_place(X), y, weight=sample_weight, categorical_feature=categories
        )
        self.booster_ = lightgbm.train(parameters, data, rounds)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return both_sides(self._predicted(X, leaves=False))

    def leaves(self, X: pd.DataFrame) -> np.ndarray:
        """Return the leaf that each row reaches in each tree."""
        return self._predicted(X, leaves=True).reshape(len(X), -1)

    def _predicted(self, X: pd.DataFrame, leaves: bool) -> np.ndarray:
        # The number of threads is one global of LightGBM's, so calls side by side must agree on it.
        rows = X.to_numpy("float32")
        return np.asarray(self.booster_.predict(rows, pred_leaf=leaves, num_threads=1))


class Boosting(Trees):
    """Boosted `Trees`, which learn more gently on a small table."""

    def __init__(self, rising: Sequence[str] = (), seed: int = 0, **parameters: Any) -> None:
        super().__init__(parameters, list(rising), seed)

    def _parameters_for(self, rows: int) -> dict[str, Any]:
        gentler = min(1.0, rows / ROWS_FOR_FULL_RATE) ** (1 / 3)
        rate = self.parameters.get("learning_rate", 0.1)
        return self.parameters | {"learning_rate": rate * gentler}


class Forest(Trees):
    """A random forest of `Trees`, none of them held to rise."""

    def __init__(self, engine: str = "lightgbm", seed: int = 0, **parameters: Any) -> None:
        super().__init__({"boosting": "rf", "objective": "regression", **parameters}, [], seed)
        self.engine = engine


def neighbours(**parameters: Any) -> KNeighborsClassifier:
    """Return a classifier that builds no search tree, whose saved bytes differ from fit to fit."""
    return KNeighborsClassifier(algorithm="brute", **parameters)


class LinearProbability(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares on the outcome. `decision_function` is its prediction before clipping."""

    def __init__(self, alpha: float = 1e-3) -> None:
        self.alpha = alpha  # just enough ridge to settle collinear dummies

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.line_ = Ridge(self.alpha).fit(X, y, sample_weight)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.line_.predict(X))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return both_sides(self.decision_function(X).clip(0, 1))


class Mahalanobis(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The distance discriminant: the nearer class, each measured by its own covariance.

    Shrinkage and a pseudo-inverse keep a singular covariance usable. The score passes one half
    where the two distances are equal, and is a probability only once calibrated.
    """

    def __init__(self, shrinkage: float = 0.05) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.spreads_ = [
            ShrunkCovariance(shrinkage=self.shrinkage).fit(X[y == side]) for side in (0, 1)
        ]
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        squared = []
        for spread in self.spreads_:  # sklearn's own `mahalanobis` goes row by row
            centred = X - spread.location_
            squared.append(((centred @ spread.precision_) * centred).sum(axis=1).clip(0))
        return both_sides(expit(np.sqrt(squared[0]) - np.sqrt(squared[1])))
