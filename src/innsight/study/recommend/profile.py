"""The training trips at a glance."""

import numpy as np
import pandas as pd

from innsight.study.recommend.sampling import sampled
from innsight.study.recommend.view import BOOKINGS, CLICKS, MERGED, View

MOST_ROWS = 500_000


def correlations(trips: pd.DataFrame, view: View) -> pd.DataFrame:
    """Return Pearson's r of the shown columns, the merged counts and the cluster.

    Labels count as their codes, which follow the order of numeric labels.
    """
    names = [*view.columns, *MERGED, view.roles.cluster]
    return sampled(trips, MOST_ROWS, 0)[names].corr().round(6)


def distribution(trips: pd.DataFrame, view: View, labels: pd.Index) -> pd.DataFrame:
    """Return `cluster`, `bookings` and `clicks`, the most booked first."""
    cluster = trips[view.roles.cluster].to_numpy()
    bookings, clicks = (np.bincount(cluster, trips[n]).astype("int64") for n in (BOOKINGS, CLICKS))
    table = pd.DataFrame({"cluster": labels, "bookings": bookings, "clicks": clicks})
    return table.sort_values(["bookings", "clicks"], ascending=False, kind="stable")
