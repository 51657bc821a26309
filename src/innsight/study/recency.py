"""Weights that let a model follow drift."""

import numpy as np
import pandas as pd

from innsight.table import schema

MOST_HALVINGS = 3


def recency_weights(
    bookings: pd.DataFrame, rows: np.ndarray, half_life: float | None
) -> np.ndarray | None:
    """Return weights for `rows`, with mean 1, that halve every `half_life` days of arrival.

    A long history stretches the half-life, so that its first year still teaches the seasons.
    """
    if half_life is None or schema.ARRIVAL not in bookings:
        return None
    arrival = bookings[schema.ARRIVAL].to_numpy()[rows]
    age = (arrival.max() - arrival) / np.timedelta64(1, "D")
    weights = 0.5 ** (age / max(half_life, age.max() / MOST_HALVINGS))
    return np.asarray(weights / weights.mean())
