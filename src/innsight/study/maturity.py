"""Which outcomes can be learnt from, or judged by, without bias."""

import numpy as np
import pandas as pd

from innsight.table import schema

MOST_OPEN = 0.05  # share of a day's arrivals that may still be undecided


def matured(bookings: pd.DataFrame) -> np.ndarray:
    """Return which rows have an outcome, on a day of arrival that is over.

    Of later arrivals only the cancellations are known, and counting them would inflate every
    rate. A day is not over if it lies after the last stay, or after the last booking and
    cancellation in the table, or while over MOST_OPEN of its bookings are open.
    """
    outcome = bookings[schema.OUTCOME]
    if schema.ARRIVAL not in bookings:
        return np.asarray(outcome.notna())
    arrival = bookings[schema.ARRIVAL]
    over = arrival <= arrival[outcome == 0].max()
    if schema.BOOKED in bookings:
        events = [name for name in (schema.BOOKED, schema.CANCELLED_ON) if name in bookings]
        over &= arrival <= bookings[events].max().max()
    still_open = outcome.isna().groupby(arrival).transform("mean")
    return np.asarray(outcome.notna() & over & (still_open <= MOST_OPEN))
