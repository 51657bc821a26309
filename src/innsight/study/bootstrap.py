"""Intervals and paired differences, from resampling whole clusters.

The rooms of a block cancel together and a day's bookings share its weather, so resampling single
rows would give intervals that are too narrow. `noise.clusters` gives the usual units.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.base.results import Interval
from innsight.study.dedupe import deduped
from innsight.study.noise import clusters
from innsight.study.scores import Counts, Ranking, log_losses, pr_auc_of, roc_auc_of
from innsight.study.settings import Dedupe
from innsight.table import schema
from innsight.table.description import Description

LEVEL = 0.95
RESAMPLES = 200
SCORES = ("roc_auc", "pr_auc", "log_loss", "brier")

Rows = np.ndarray | slice  # positions or a mask
ALL = slice(None)


def units(decided: pd.DataFrame, description: Description) -> tuple[np.ndarray, str]:
    """Return the clusters of ingested bookings whose outcome is known, and what to call them."""
    if schema.ARRIVAL in decided:
        return clusters(decided), "days of arrival"
    return clusters(deduped(decided, description, Dedupe(name="keep"))), "sets of twins"


@dataclass(frozen=True)
class Estimate:
    """A statistic and its value in each resample. Two of one `Bootstrap` subtract in pairs."""

    value: float
    draws: np.ndarray

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        with np.errstate(divide="ignore", invalid="ignore"):
            return Estimate(float(np.divide(self.value, other.value)), self.draws / other.draws)

    def interval(self) -> Interval:
        """Return the value and its 95% percentile interval.

        The ends are NaN where the statistic is undefined in over half of the resamples.
        """
        draws, tail = self.draws[np.isfinite(self.draws)], (1 - LEVEL) / 2
        if 2 * len(draws) < len(self.draws):
            return Interval(value=self.value, low=np.nan, high=np.nan)
        # Of numpy's methods, this one keeps the level with few resamples.
        low, high = np.quantile(draws, [tail, 1 - tail], method="weibull").tolist()
        return Interval(value=self.value, low=low, high=high)

    def summary(self) -> dict[str, float]:
        """Return `value`, `low` and `high`, as for a row of a table."""
        return dict(self.interval())


class Bootstrap:
    """The same resamples of whole clusters, for any number of statistics.

    `cluster` has a label for each row. Where a method takes `rows`, its other arrays hold just
    those rows, so statistics of different or overlapping rows are paired too.
    """

    def __init__(self, cluster: np.ndarray, resamples: int = RESAMPLES, seed: int = 0) -> None:
        self.cluster, labels = pd.factorize(cluster, sort=True, use_na_sentinel=False)
        self.size, self.resamples, self.seed = len(labels), resamples, seed

    def _counts(self) -> Iterator[np.ndarray]:
        """Yield how often each cluster is taken: first once each, then in each resample."""
        rng = np.random.default_rng(self.seed)
        yield np.ones(self.size)
        for _ in range(self.resamples):
            drawn = rng.integers(self.size, size=self.size)
            # One cluster says nothing of the spread between clusters.
            yield np.bincount(drawn, minlength=self.size) * (1.0 if self.size > 1 else np.nan)

    def _estimate(self, statistic: Callable[[np.ndarray], float]) -> Estimate:
        value, *draws = map(statistic, self._counts())
        return Estimate(float(value), np.array(draws))

    def of(self, statistic: Callable[[np.ndarray], float], rows: Rows = ALL) -> Estimate:
        """Return any statistic that takes a weight for each row."""
        cluster = self.cluster[rows]
        return self._estimate(lambda counts: statistic(counts[cluster]))

    def total(self, values: np.ndarray, rows: Rows = ALL) -> Estimate:
        """Return the sum of `values`. Divide two totals for a rate."""
        totals = np.bincount(self.cluster[rows], values, self.size)
        return self._estimate(lambda counts: float((counts * totals).sum()))

    def mean(self, values: np.ndarray, rows: Rows = ALL) -> Estimate:
        return self.total(values, rows) / self.total(np.ones(len(values)), rows)

    def _ranked(
        self, y: np.ndarray, p: np.ndarray, rows: Rows, *scores: Callable[[Counts], float]
    ) -> list[Estimate]:
        """Return scores of the ranking. In its order, a resample reads memory from end to end."""
        order = np.argsort(-p)
        ranking, cluster = Ranking(y[order], p[order]), self.cluster[rows][order]
        resampled = (ranking.counts(counts[cluster]) for counts in self._counts())
        values = np.array([[score(counts) for score in scores] for counts in resampled])
        return [Estimate(float(each[0]), each[1:]) for each in values.T]

    def roc_auc(self, y: np.ndarray, p: np.ndarray, rows: Rows = ALL) -> Estimate:
        return self._ranked(np.asarray(y), np.asarray(p), rows, roc_auc_of)[0]

    def scores(self, y: np.ndarray, p: np.ndarray, rows: Rows = ALL) -> dict[str, Estimate]:
        """Return each of SCORES."""
        y, p = np.asarray(y, "float64"), np.asarray(p, "float64")
        ranked = self._ranked(y, p, rows, roc_auc_of, pr_auc_of)
        losses = (self.mean(loss, rows) for loss in (log_losses(y, p), (y - p) ** 2))
        return dict(zip(SCORES, (*ranked, *losses), strict=True))
