"""What a forecast's own past errors say of drift, and of the shocks that a night's rooms share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.study.books.nights import GRACE
from innsight.study.books.shortfall import Shortfall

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
class Corrections:
    """For one scope and horizon. Row n is what the first n nights taught."""

    drift: np.ndarray  # by property
    shock: np.ndarray
    corrected: Shortfall  # each night's, by what was known on the day of its forecast


def faded(drift: np.ndarray, days: np.ndarray | int) -> np.ndarray:
    """Return what is expected to remain of `drift` so many days on."""
    return np.asarray(drift * 0.5 ** (days / DRIFT_FADES))


def corrections(series: pd.DataFrame) -> Corrections:
    """Learn from `tallied` rows of one scope and horizon, in order of night and then property."""
    raw, recorded = Shortfall.from_columns(series), series["recorded"].to_numpy()
    shape, horizon = (series["night"].nunique(), -1), int(series["horizon"].iloc[0])
    known = (np.arange(shape[0]) - horizon - GRACE + 1).clip(0)

    excess = _running((recorded - raw.expected()).reshape(shape), DRIFT_HALF_LIFE)
    sway = _running(raw.whole_sway().reshape(shape), DRIFT_HALF_LIFE)
    shared = excess.sum(axis=1, keepdims=True) / (sway.sum(axis=1, keepdims=True) + NO_DRIFT)
    drift = ((excess + SHARED_DRIFT * shared) / (sway + SHARED_DRIFT)).clip(*DRIFT_RANGE)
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
