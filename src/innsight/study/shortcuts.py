"""Ways to reach the same fit with less work."""

from typing import Any

import numpy as np
import pandas as pd

from innsight.study.keys import key_groups, row_keys

WORTH_MERGING = 0.8  # at most this share of the rows is distinct


def equal_rows_as_one(
    codes: pd.DataFrame, y: np.ndarray, weights: np.ndarray | None
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
    """Return each distinct row once, with the weight of all its equals, if that saves much.

    A loss that sums over rows is unchanged.
    """
    group, first = key_groups(row_keys(codes, list(codes)) + y.astype("uint64"))
    if len(first) > WORTH_MERGING * len(y):
        return codes, y, weights
    return codes.take(first), y[first], np.bincount(group, weights).astype("float64")


def start_near_the_optimum(
    logistic: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None
) -> None:
    """Fit a tenth of the rows first, which saves half of Newton's dear steps on all of them."""
    if np.bincount(y[::10], minlength=2).min() >= 200:
        logistic.set_params(warm_start=True)
        logistic.fit(X[::10], y[::10], None if weights is None else weights[::10])
