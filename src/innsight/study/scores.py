"""How well probabilities match outcomes.

Ranking scores come from one sort, so that a bootstrap can reweight the rows without sorting
again. The tests hold them to scikit-learn's.
"""

import numpy as np
import pandas as pd

from innsight.study.results import Metrics

CURVE_POINTS = 200

Counts = tuple[np.ndarray, np.ndarray]  # the cancelled and the stayed rows at each falling `p`


def roc_auc_of(counts: Counts) -> float:
    cancelled, stayed = counts
    pairs = cancelled.sum() * stayed.sum()
    ordered = (stayed * (cancelled.cumsum() - cancelled / 2)).sum()
    return float(ordered / pairs) if pairs else np.nan


def pr_auc_of(counts: Counts) -> float:
    cancelled, stayed = counts
    precision = cancelled.cumsum() / np.maximum((cancelled + stayed).cumsum(), 1e-12)
    return float((cancelled * precision).sum() / cancelled.sum()) if cancelled.any() else np.nan


class Ranking:
    """Rows in falling order of `p`, with ties taken together."""

    def __init__(self, y: np.ndarray, p: np.ndarray) -> None:
        negated, self.level = np.unique(-np.asarray(p), return_inverse=True)
        self.thresholds = -negated
        self.y = np.asarray(y, "float64")

    def counts(self, weights: np.ndarray | None = None) -> Counts:
        cancelled = np.bincount(self.level, self.y if weights is None else self.y * weights)
        return cancelled, np.bincount(self.level, weights) - cancelled

    def roc_auc(self) -> float:
        return roc_auc_of(self.counts())

    def curve(self) -> pd.DataFrame:
        """Return recall, precision and false-alarm rate at up to 200 evenly spread thresholds."""
        caught, alarms = (count.cumsum() for count in self.counts())
        flagged = caught + alarms
        at = np.unique(np.searchsorted(flagged, np.linspace(0, flagged[-1], CURVE_POINTS + 1)[1:]))
        return pd.DataFrame(
            {
                "threshold": self.thresholds[at],
                "recall": caught[at] / caught[-1],
                "precision": caught[at] / flagged[at],
                "false_alarm_rate": alarms[at] / alarms[-1],
            }
        )


def log_losses(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Return each row's log loss."""
    return np.asarray(-np.log(np.where(y == 1, p, 1 - p)))


def scores(y: np.ndarray, p: np.ndarray) -> Metrics:
    """Return the scores that every result reports, with accuracy beside the majority's."""
    y, p = np.asarray(y, "float64"), np.asarray(p, "float64")
    counts, observed = Ranking(y, p).counts(), float(y.mean())
    return Metrics(
        roc_auc=roc_auc_of(counts),
        pr_auc=pr_auc_of(counts),
        log_loss=log_losses(y, p).mean(),
        brier=((y - p) ** 2).mean(),
        accuracy=((p >= 0.5) == y).mean(),
        majority_accuracy=max(observed, 1 - observed),
        mean_predicted=p.mean(),
        observed=observed,
    )
