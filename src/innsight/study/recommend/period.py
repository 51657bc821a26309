"""Which events are history, and which bookings are to be predicted."""

from datetime import date

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.study.splits import Chronological
from innsight.table import schema
from innsight.table.searches.description import LogRoles


def divided(
    events: pd.DataFrame, roles: LogRoles, cutoff: date | None, test_share: float
) -> tuple[date, np.ndarray, np.ndarray]:
    """Return the cutoff, a mask of the events before it, and one of the bookings from it on.

    Without a cutoff, it is the day from which `test_share` of the events follow.
    """
    times = events[roles.time]
    first = Chronological(cutoff, test_share).first_test_day(times.to_frame(schema.ARRIVAL))
    before = times.to_numpy() < first
    later = ~before & (events[roles.booked].to_numpy() == 1)
    if not (before.any() and later.any()):
        raise UserError(
            f"The cutoff {first} leaves {before.sum():,} events before it and {later.sum():,} "
            f"bookings after it, and both are needed. The log runs from {times.min():%Y-%m-%d} to "
            f"{times.max():%Y-%m-%d}: set cutoff to a day between them."
        )
    return date.fromisoformat(str(first)), before, later
