"""Which bookings cancelled, which stayed, and which are not decided yet."""

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table.description import Outcome
from innsight.table.values import among, as_categories


def outcomes(cells: pd.Series, outcome: Outcome) -> np.ndarray:
    """Return 1 for cancelled, 0 for stayed and NaN for open or empty.

    A value that the description does not list counts as stayed only if it is the sole such value.
    """
    values = as_categories(cells)
    if outcome.filled:
        return np.asarray(values.notna(), "float64")
    cancelled = among(values, outcome.cancelled)
    unknown = among(values, outcome.open) | values.isna().to_numpy()
    unlisted = ~(cancelled | unknown | among(values, outcome.stayed))
    counts = values[unlisted].value_counts().loc[lambda n: n > 0]
    if len(counts) > (0 if outcome.stayed else 1):
        row = int((values == counts.index[-1]).to_numpy().argmax())
        raise UserError(
            f'column "{outcome.column}" has "{counts.index[-1]}" in row {row + 1}, which the '
            "description does not list. Add it under roles.outcome as cancelled, stayed or open."
        )
    return np.where(unknown, np.nan, cancelled)
