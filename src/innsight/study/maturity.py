"""Which outcomes can be learnt from, or judged by, without bias."""

import numpy as np
import pandas as pd

from innsight.table import schema
from innsight.table.description import Description
from innsight.table.outcome import export_day, still_to_come

MOST_OPEN = 0.05  # share of a day's arrivals that may still be in the house
LONGEST_STAY = pd.Timedelta(days=30)  # a booking that is open for longer was merely never closed


def matured(bookings: pd.DataFrame, description: Description) -> np.ndarray:
    """Return which rows have an outcome, on a day of arrival that is over.

    Of arrivals after the export or after the last stay, and of days whose guests are still in the
    house, mostly the cancellations are known. Counting those would inflate every rate.
    """
    outcome = bookings[schema.OUTCOME]
    known = outcome.notna().to_numpy()
    if schema.ARRIVAL not in bookings:
        return np.asarray(known)
    arrival = bookings[schema.ARRIVAL]
    if exported := export_day(bookings, description):
        known = known & ~still_to_come(bookings, exported.day)
    stays = arrival[known & (outcome == 0)]
    crowded = outcome.isna().groupby(arrival).transform("mean") > MOST_OPEN
    recent = arrival > max(stays.max() - LONGEST_STAY, stays.median())
    return np.asarray(known & (arrival <= stays.max()) & ~(crowded & recent))
