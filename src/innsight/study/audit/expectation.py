"""What to expect of a column: from chance, given the tests tried, and from the other columns.

The model is logistic, with one effect for each bin of each column. It refits in milliseconds
without any given column, which trees do not, and the gate need not import a library for it.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, expit, gammainccinv, logit, ndtri

from innsight.study.audit.sample import Sample, encode
from innsight.table import schema

ALPHA = 0.01  # each check's chance of a false finding in a whole table, shared among its tests
MOST_COLUMNS = 20  # the strongest alone; a fit then costs the same however wide the table is
MOST_ROWS = 15_000  # in each half
SWEEPS = 4
PRIOR = 2.0  # precision of a bin's effect, in log odds


def poisson_upper_bound(observed: float, tests: int) -> float:
    """Return the largest Poisson mean of which `observed` is still a believable draw."""
    return float(gammainccinv(observed + 1, ALPHA / tests))


def critical_z(tests: int) -> float:
    """Return how many standard errors from zero an estimate must lie."""
    return float(-ndtri(ALPHA / 2 / max(tests, 1)))


def explained_share(bins: np.ndarray, y: np.ndarray, p: np.ndarray | float, tests: int) -> float:
    """Return the share of the variance left by the chances `p` that `bins` explain.

    What any binning would explain is taken off, and the share is 0 unless it is beyond chance.
    """
    variance = np.bincount(bins, np.broadcast_to(p * (1 - p), y.shape))
    used = variance > 0
    statistic = (np.bincount(bins, y - p)[used] ** 2 / variance[used]).sum()
    if chdtrc(used.sum(), statistic) > ALPHA / tests:
        return 0.0
    return float((statistic - used.sum()) / len(y))


class OutcomeModel:
    """Each half of the parties is predicted from the other, so no row explains itself."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.fitted: dict[tuple[str, ...], np.ndarray] = {}
        self.columns = {n: c for n, c in sample.columns.items() if c.kind != "id"}
        counted = any(c.dating and c.kind == "number" for c in self.columns.values())
        if schema.LEAD in sample.roles and not counted:  # two dates hold it, which bins would miss
            self.columns[schema.LEAD] = encode(schema.LEAD, "number", sample.roles[schema.LEAD])

    @cached_property
    def alone(self) -> dict[str, float]:
        """Return the share of the outcome's variance that each column explains alone."""
        y, rate = self.sample.y, float(self.sample.y.mean())
        return {name: explained_share(c.bins, y, rate, 1) for name, c in self.columns.items()}

    @cached_property
    def ranked(self) -> list[str]:
        """Return the columns that say anything of the outcome alone, strongest first."""
        return sorted((n for n in self.alone if self.alone[n] > 0), key=lambda n: -self.alone[n])

    @cached_property
    def halves(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the rows to fit and the rows to predict, twice."""
        rng, party = np.random.default_rng(0), self.sample.party
        side = rng.permutation(party.max() + 1)[party] % 2 == 0
        rows = np.flatnonzero(side), np.flatnonzero(~side)
        return [(rng.permutation(rows[n])[:MOST_ROWS], rows[1 - n]) for n in (0, 1)]

    def probabilities(self, without: Iterable[str]) -> np.ndarray:
        """Return each row's chance of outcome 1, judged without these columns."""
        excluded = set(without)
        names = tuple(name for name in self.ranked if name not in excluded)[:MOST_COLUMNS]
        if names not in self.fitted:
            bins = [self.columns[name].bins for name in names]
            probabilities = np.empty(len(self.sample.y))
            for fit, rest in self.halves:
                start, effects = _backfit([b[fit] for b in bins], self.sample.y[fit], bins)
                shift = sum(effect[b[rest]] for effect, b in zip(effects, bins, strict=True))
                probabilities[rest] = expit(start + shift)
            self.fitted[names] = probabilities.clip(1e-6, 1 - 1e-6)
        return self.fitted[names]


def _backfit(
    bins: list[np.ndarray], y: np.ndarray, whole: list[np.ndarray]
) -> tuple[float, list[np.ndarray]]:
    """Return the base log odds and each bin's effect, by Newton steps on one column at a time."""
    start = float(logit((y.sum() + 0.5) / (len(y) + 1)))
    odds = np.full(len(y), start)
    effects = [np.zeros(column.max() + 1) for column in whole]
    for _ in range(SWEEPS):
        for column, effect in zip(bins, effects, strict=True):
            p = 1 / (1 + np.exp(-odds))
            slope = np.bincount(column, y - p, len(effect)) - PRIOR * effect
            step = (slope / (np.bincount(column, p * (1 - p), len(effect)) + PRIOR)).clip(-2, 2)
            effect += step
            odds += step[column]
    return start, effects
