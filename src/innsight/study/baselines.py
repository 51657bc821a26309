"""What a model must beat: the cancel rate by the values of its best single column."""

import numpy as np
import pandas as pd

from innsight.study.encoding import categories_of
from innsight.study.scores import roc_auc_of

BINS = 20
PRIOR_ROWS = 20  # pulls the rate of a small bin toward the overall rate


def _binned_rates(
    codes: pd.DataFrame, name: str, y: np.ndarray, train: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's category or twentieth, and the cancel rate of each among `train`."""
    bins = codes[name].to_numpy()
    if name not in categories_of(codes):
        seen = np.sort(bins[train])
        edges = np.unique(seen[np.linspace(0, len(seen) - 1, BINS + 1).astype(int)])
        below = np.zeros(len(bins), "uint8")
        for edge in edges:  # several times as fast as `searchsorted` among so few
            below += bins > edge
        bins = np.where(np.isnan(bins), np.uint8(BINS + 2), below)
    size, trained, outcomes = int(bins.max()) + 1, bins[train], y[train]
    cancelled = np.bincount(trained, outcomes, size) + PRIOR_ROWS * outcomes.mean()
    return bins, cancelled / (np.bincount(trained, None, size) + PRIOR_ROWS)


def rate_by(codes: pd.DataFrame, name: str, y: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Return for every row the cancel rate, among `train`, of its category or its twentieth."""
    bins, rates = _binned_rates(codes, name, y, train)
    return np.asarray(rates[bins])


def best_column(codes: pd.DataFrame, y: np.ndarray, fit: np.ndarray, validation: np.ndarray) -> str:
    """Return the column whose rates, learnt on `fit`, rank the `validation` rows best."""
    outcomes = y[validation]

    def auc(name: str) -> float:
        bins, rates = _binned_rates(codes, name, y, fit)
        rank = np.unique(-rates, return_inverse=True)[1][bins[validation]]
        cancelled = np.bincount(rank, outcomes)
        return roc_auc_of((cancelled, np.bincount(rank) - cancelled))

    return str(max(codes, key=auc))
