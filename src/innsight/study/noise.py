"""Whether a gain is more than noise, given that the bookings of one day move together."""

import numpy as np
import pandas as pd

from innsight.study.dedupe import TWIN
from innsight.table import schema

ERRORS_TO_CLEAR = 2.0


def clusters(bookings: pd.DataFrame) -> np.ndarray:
    """Return a number for each row's day of arrival or, without dates, for its twins."""
    if schema.ARRIVAL in bookings:
        return np.asarray(bookings[schema.ARRIVAL], "datetime64[D]").astype("int64")
    return np.asarray(bookings[TWIN], "int64")


def standard_error(gains: np.ndarray, cluster: np.ndarray) -> float:
    """Return the standard error of the sum of `gains`, taking whole clusters as the units."""
    totals = np.bincount(pd.factorize(cluster)[0], gains - gains.mean())
    if len(totals) < 2:
        return np.inf
    return float(np.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1)))


def beats_noise(gains: np.ndarray, cluster: np.ndarray) -> bool:
    """Return whether the sum of `gains` is more than two standard errors above zero."""
    return bool(gains.sum() > ERRORS_TO_CLEAR * standard_error(gains, cluster))
