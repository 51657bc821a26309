"""What chance alone can produce, given how many things an audit tries."""

import numpy as np
from scipy.special import chdtrc, gammainccinv, ndtri

ALPHA = 0.01  # each check's chance of a false finding in a whole table, shared among its tests


def most_expected(observed: float, tests: int) -> float:
    """Return the largest Poisson mean of which `observed` is still a believable draw."""
    return float(gammainccinv(observed + 1, ALPHA / tests))


def errors_needed(tests: int) -> float:
    """Return how many standard errors from zero an estimate must lie."""
    return float(-ndtri(ALPHA / 2 / max(tests, 1)))


def excess(bins: np.ndarray, y: np.ndarray, p: np.ndarray | float, tests: int) -> float:
    """Return the share of the variance left by the chances `p` that `bins` explain.

    What any binning would explain is taken off, and the share is 0 unless it is beyond chance.
    """
    variance = np.bincount(bins, np.broadcast_to(p * (1 - p), y.shape))
    used = variance > 0
    statistic = (np.bincount(bins, y - p)[used] ** 2 / variance[used]).sum()
    if chdtrc(used.sum(), statistic) > ALPHA / tests:
        return 0.0
    return float((statistic - used.sum()) / len(y))
