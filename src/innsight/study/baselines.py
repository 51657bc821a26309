"""What a model must beat: the cancel rate by the values of its best single column."""

import numpy as np
import pandas as pd

from innsight.study.encoding import categories_of
from innsight.study.scores import Ranking

BINS = 20
PRIOR_ROWS = 20  # pulls the rate of a small bin toward the overall rate
MOST_ROWS = 25_000  # enough to choose a column


def rate_by(codes: pd.DataFrame, name: str, y: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Return for every row the cancel rate, among `train`, of its category or its twentieth."""
    values = codes[name].to_numpy()
    if name not in categories_of(codes):
        seen = np.sort(values[train])
        edges = np.unique(seen[np.linspace(0, len(seen) - 1, BINS + 1).astype(int)])
        values = np.where(np.isnan(values), BINS + 2, np.searchsorted(edges, values))
    size = int(values.max()) + 1
    cancelled = np.bincount(values[train], y[train], size) + PRIOR_ROWS * y[train].mean()
    return np.asarray((cancelled / (np.bincount(values[train], None, size) + PRIOR_ROWS))[values])


def best_column(codes: pd.DataFrame, y: np.ndarray, fit: np.ndarray, validation: np.ndarray) -> str:
    """Return the column whose rates, learnt on `fit`, rank the `validation` rows best."""
    fit, validation = (rows[:: 1 + len(rows) // MOST_ROWS] for rows in (fit, validation))
    rows = np.concatenate([fit, validation])
    codes, y, train = codes.take(rows), y[rows], np.arange(len(fit))

    def auc(name: str) -> float:
        return Ranking(y[len(fit) :], rate_by(codes, name, y, train)[len(fit) :]).roc_auc()

    return str(max(codes, key=auc))
