"""The chance that a booking on the books fails to arrive, given its age and the days left.

This is a landmark survival model: each past booking is shown as it stood on some days before
its arrival, if it was still on the books then, and one set of trees learns them all. Its recent
errors then tell how far cancelling has drifted, and how large the shocks are that rooms share.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.overbooking.books import GRACE, Books
from innsight.overbooking.policy import Shortfall
from innsight.study.encoding import Codes
from innsight.study.estimators import Trees
from innsight.study.models import encoder
from innsight.study.settings import Features

# A few large blocks decide a night, and greedy trees learn those of the past by heart.
TREES = {
    "n_estimators": 120,
    "learning_rate": 0.1,
    "num_leaves": 15,
    "extra_trees": True,
    "min_child_samples": 50,
    "colsample_bytree": 0.3,
    "reg_lambda": 1,
    "max_bin": 63,
    "cat_smooth": 100,
    "cat_l2": 100,
    "max_cat_threshold": 8,
}
HALF_LIFE = 730  # days after which an arrival counts half
BLOCK_POWER = 0.75  # a block of n rooms counts as n ** this: it is one decision, with n at stake
STAYS_DRAWN = 0.25  # stays are plentiful, so fewer are drawn and each weighs more
MOST_DRAWS, DRAWS_A_BOOKING = 150_000, 4
SPAN = 120  # the most days left that are drawn, unless forecasts reach further
MIN_COUNT = 30  # rarer categories are pooled
SUREST = 1e-4
GOLDEN = (5**0.5 - 1) / 2
CLOCKS = ["@days left", "@day of booking, from today", "@share of the wait left"]

DRIFT_HALF_LIFE = 14  # nights after which an error counts half
DRIFT_FADES = 10  # days ahead at which half of today's drift is expected to remain
DRIFT_RANGE = (-0.9, 1.0)  # within it, `drifted` chances stay chances
NO_DRIFT, SHARED_DRIFT = 30, 200  # rooms of evidence for no drift, and for the other properties'
SHOCK_HALF_LIFE = 90
SHOCKS = np.array([0.0, 0.1, 0.2, 0.3, 0.45, 0.65, 0.9])
UNTAUGHT_SHOCK = 0.3
SHOCK_PRIOR = -(((SHOCKS - UNTAUGHT_SHOCK) / 0.25) ** 2) / 2  # its logarithm
SURPRISE = 1e-4  # the least likelihood, so that one lost block does not widen every night


@dataclass(frozen=True)
class BooksModel:
    """A booking's chance never rises as its arrival nears, and is never exactly 0 or 1."""

    books: Books
    codes: Codes
    trees: Trees
    far: "tuple[int, BooksModel] | None" = None  # the model for more days left than so many

    def chance(self, entries: np.ndarray, days_left: np.ndarray) -> np.ndarray:
        """Return the chance of failing, for entries on the books so many days before arrival."""
        if not len(entries):
            return np.zeros(0)
        chances = self.trees.predict_proba(self.inputs(entries, days_left))[:, 1]
        if self.far:
            beyond = days_left > self.far[0]
            chances[beyond] = self.far[1].chance(entries[beyond], days_left[beyond])
        return chances.clip(SUREST, 1 - SUREST)

    def inputs(self, entries: np.ndarray, days_left: np.ndarray) -> pd.DataFrame:
        return _inputs(self.books, self.codes, entries, days_left)


def fitted(books: Books, day: int, farthest: int, seed: int) -> BooksModel:
    """Return the model of the bookings due before `day`, as their outcomes stood that morning.

    Later arrivals stay out even if cancelled, since only their cancellations would be known.
    """
    past = slice(books.arrived(day))
    failed, rooms, block = books.cancelled[past] < day, books.rooms[past], books.block[past]
    share = rooms * np.bincount(block, rooms)[block] ** (BLOCK_POWER - 1)
    share *= 0.5 ** ((day - books.arrival[past]) / HALF_LIFE) * np.where(failed, 1, STAYS_DRAWN)
    # Even steps through the bookings and through the days left vary less than random draws.
    steps = np.arange(min(MOST_DRAWS, DRAWS_A_BOOKING * len(share)))
    start, phase = np.random.default_rng(seed).random(2)
    total = share.cumsum()
    entries = np.searchsorted(total, (steps + start) / len(steps) * total[-1])
    reach = max(SPAN, farthest + 1) / 2 + 1
    days_left = (2 * reach ** ((phase + steps * GOLDEN) % 1) - 2).astype("int64")
    seen = books.on_books(entries, books.arrival[entries] - days_left)
    entries, days_left = entries[seen], days_left[seen]

    codes = encoder(books.description, [], Features(min_count=MIN_COUNT))["codes"]
    codes.fit(books.features.take(books.position[np.unique(entries)]))
    weights = np.where(failed[entries], 1, 1 / STAYS_DRAWN)
    trees = Trees(TREES, CLOCKS, seed).fit(
        _inputs(books, codes, entries, days_left), failed[entries], weights / weights.mean()
    )
    return BooksModel(books, codes, trees)


def _inputs(books: Books, codes: Codes, entries: np.ndarray, days_left: np.ndarray) -> pd.DataFrame:
    lead = books.arrival[entries] - books.booked[entries]
    clocks = np.array([days_left, days_left - lead, (days_left + 1) / (lead + 1)], "float32")
    coded = codes.transform(books.features.take(books.position[entries]))
    return coded.assign(**dict(zip(CLOCKS, clocks, strict=True)))


@dataclass(frozen=True)
class Corrections:
    """For one scope and horizon. Row n is what the first n nights taught."""

    drift: np.ndarray  # by property
    shock: np.ndarray
    corrected: Shortfall  # each night's, by what was known on the day of its forecast


def faded(drift: np.ndarray, days: np.ndarray | int) -> np.ndarray:
    """Return what is expected to remain of `drift` so many days on."""
    return np.asarray(drift * 0.5 ** (days / DRIFT_FADES))


def drifts(series: pd.DataFrame) -> np.ndarray:
    """Return the `drift` of `corrections` alone."""
    raw, shape = Shortfall.from_columns(series), (series["night"].nunique(), -1)
    excess = (series["recorded"].to_numpy() - raw.expected()).reshape(shape)
    excess, sway = (_running(x, DRIFT_HALF_LIFE) for x in (excess, raw.whole_sway().reshape(shape)))
    shared = excess.sum(axis=1, keepdims=True) / (sway.sum(axis=1, keepdims=True) + NO_DRIFT)
    return np.asarray((excess + SHARED_DRIFT * shared) / (sway + SHARED_DRIFT)).clip(*DRIFT_RANGE)


def corrections(series: pd.DataFrame) -> Corrections:
    """Learn from `tallied` rows of one scope and horizon, in order of night and then property."""
    raw, recorded = Shortfall.from_columns(series), series["recorded"].to_numpy()
    shape, horizon = (series["night"].nunique(), -1), int(series["horizon"].iloc[0])
    known = (np.arange(shape[0]) - horizon - GRACE + 1).clip(0)
    drift = drifts(series)
    applied = faded(drift[known], horizon).ravel()

    fits = [np.log(raw.adjusted(applied, s).chance(np.equal, recorded) + SURPRISE) for s in SHOCKS]
    nightly = np.column_stack([fit.reshape(shape).sum(axis=1) for fit in fits])
    evidence = _running(nightly, SHOCK_HALF_LIFE) + SHOCK_PRIOR
    belief = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    shock = np.sqrt(belief @ SHOCKS**2 / belief.sum(axis=1))
    return Corrections(drift, shock, raw.adjusted(applied, np.repeat(shock[known], drift.shape[1])))


def _running(values: np.ndarray, half_life: float) -> np.ndarray:
    """Return the sum of the first n rows for each n from 0, with older rows counting less."""
    totals = np.zeros((len(values) + 1, values.shape[1]))
    for night, value in enumerate(values):
        totals[night + 1] = totals[night] * 0.5 ** (1 / half_life) + value
    return totals
