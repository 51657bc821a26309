import numpy as np
import pandas as pd

from innsight.study.splits import matured
from innsight.table import schema

TODAY = pd.Timestamp("2017-03-01")


def test_a_finished_history_has_matured(bookings, description):
    assert matured(bookings, description).mean() > 0.995


def test_days_of_which_mostly_cancellations_are_known_have_not(bookings, description):
    rows = bookings[bookings[schema.BOOKED] <= TODAY].copy()
    rows.loc[rows["reservation_status_date"] > TODAY, schema.OUTCOME] = np.nan
    rows.loc[rows[schema.ARRIVAL].idxmin(), schema.OUTCOME] = np.nan  # never closed
    mature, arrival = matured(rows, description), rows[schema.ARRIVAL]
    decided = rows[schema.OUTCOME].notna()
    assert (decided & (arrival >= TODAY)).sum() > 100
    assert not mature[arrival >= TODAY - pd.Timedelta(days=1)].any()
    assert (mature == decided)[arrival < TODAY - pd.Timedelta(days=30)].all()
