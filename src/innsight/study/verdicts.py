"""Whether one model beats another, beyond the noise of the rows and of the seeds.

The rows' noise treats two fitted models as fixed. Yet another seed gives another model, whose
accidents recur on every day that is tested, so no number of rows averages them away.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from innsight.base.results import Interval, Verdict
from innsight.study.bootstrap import LEVEL, SCORES
from innsight.study.noise import standard_error
from innsight.study.scores import Ranking, log_losses, pr_auc_of, roc_auc_of

HIGHER_IS_BETTER = ("roc_auc", "pr_auc")
DECIDING = "roc_auc"
# Between seeds, scores move about as if the two fits had been compared on this many rows at the
# least. benchmarks/verdicts.py measures how often seeds then get a winner.
ROWS_OF_A_FIT = 1000


def contributions(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Return, for each of SCORES, a value for each row whose mean is the score.

    A row's departure from that mean is its influence: how the score moves with the row's weight.
    """
    y, ranking = np.asarray(y, "float64"), Ranking(y, p)
    level, (hits, misses) = ranking.level, (counts := ranking.counts())
    auc, average_precision, flagged = (
        roc_auc_of(counts),
        pr_auc_of(counts),
        np.add(*counts).cumsum(),
    )
    precision = hits.cumsum() / flagged
    gained, lost = ((hits * part / flagged)[::-1].cumsum()[::-1] for part in (1, precision))
    below = 1 - (misses.cumsum() - misses / 2) / misses.sum()
    above = (hits.cumsum() - hits / 2) / hits.sum()
    on_auc = np.where(y, (below[level] - auc) / y.mean(), (above[level] - auc) / (1 - y.mean()))
    on_precision = (y * (precision + gained - average_precision)[level] - lost[level]) / y.mean()
    return np.array(
        [auc + on_auc, average_precision + on_precision, log_losses(y, p), (y - p) ** 2]
    )


def luck(gains: np.ndarray) -> np.ndarray:
    """Return how far another seed may move each score's gain, from one pair of fits.

    `gains` is the difference of their `contributions`. All their disagreement is taken for a
    possible accident, so fits that differ by design get a generous allowance.
    """
    return np.asarray(gains.std(axis=-1) / np.sqrt(ROWS_OF_A_FIT))


def _reach(freedom: float = np.inf) -> float:
    """Return how many standard errors an interval reaches to either side."""
    return float(stdtrit(freedom, (1 + LEVEL) / 2))


def widened(change: Interval, by_seed: float) -> Interval:
    """Return an interval over the rows alone, with a seed's standard deviation added."""
    ends = np.array([change.low, change.high]) - change.value
    down, up = np.hypot(ends, _reach() * by_seed)
    return Interval(value=change.value, low=change.value - down, high=change.value + up)


def changes(gains: Sequence[np.ndarray], cluster: np.ndarray) -> dict[str, Interval]:
    """Return each score's change with a 95% interval, from the gains under one seed or several."""
    by_row, seeds = np.mean(gains, axis=0), len(gains)
    by_seed = luck(by_row)
    if seeds > 1:  # their own spread, enlarged for being measured on so few
        spread = np.mean(gains, axis=-1).std(axis=0, ddof=1)
        by_seed = spread / np.sqrt(seeds) * _reach(seeds - 1) / _reach()
    intervals, reach = {}, _reach(len(np.unique(cluster)) - 1)
    for score, each, deviation in zip(SCORES, by_row, by_seed, strict=True):
        value, margin = each.mean(), reach * standard_error(each, cluster) / len(each)
        over_rows = Interval(value=value, low=value - margin, high=value + margin)
        intervals[score] = widened(over_rows, deviation)
    return intervals


def verdict(change: Interval, score: str = DECIDING) -> Verdict:
    """Return what a change in `score` amounts to. Within noise, it is the same."""
    if not (change.low > 0 or change.high < 0):
        return "same"
    return "better" if (change.low > 0) == (score in HIGHER_IS_BETTER) else "worse"
