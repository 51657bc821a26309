"""What a threshold must beat: acting on one value of one column, with no model at all."""

from typing import Any

import numpy as np
import pandas as pd


def best_value(columns: pd.DataFrame, gain: np.ndarray, day: np.ndarray) -> tuple[str, Any] | None:
    """Return the column and the value, perhaps empty, whose rows have the greatest total `gain`.

    The value must gain in both the earlier and the later half of the days, and must not be the
    column's only one. Otherwise a month, a year or a single block would win, and never recur.
    """
    later = day > np.median(day)
    best, greatest = None, 0.0
    for name, column in columns.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        halves = np.bincount(2 * codes + later, gain, 2 * len(values)).reshape(-1, 2)
        totals = halves.sum(axis=1) * (halves > 0).all(axis=1)
        if len(values) > 1 and totals.max() > greatest:
            best, greatest = (str(name), values[totals.argmax()]), totals.max()
    return best


def holds(column: pd.Series, value: Any) -> np.ndarray:
    """Return which rows have this value."""
    return np.asarray(column.isna() if pd.isna(value) else column.isin([value]))


def value_text(value: Any) -> str | None:
    """Return the value as a file would spell it, or None for an empty cell."""
    return None if pd.isna(value) else f"{value:.12g}" if isinstance(value, float) else str(value)
