import numpy as np
import pandas as pd
import pytest

from innsight.study.encoding import DAY_OF_YEAR, EMPTY, FIRST_LEVEL, OTHER, Codes, Dummies
from innsight.table.schema import ARRIVAL, LEAD, NIGHTS


def categories(*values):
    return pd.DataFrame({"c": pd.Categorical(values)})


def test_codes_pool_rare_and_unseen_values_and_ignore_spelling():
    codes = Codes(min_count=2).fit(categories("x", "x", "y", "y", "y", "rare"))
    coded = codes.transform(categories("Y", "x", "rare", "new", None))["c"].tolist()
    assert coded == [FIRST_LEVEL, FIRST_LEVEL + 1, OTHER, OTHER, EMPTY]


@pytest.mark.parametrize(("days", "seasons"), [(500, False), (800, True)])
def test_the_calendar_waits_for_two_years(days, seasons):
    arrival = pd.Series(pd.date_range("2020-01-01", periods=days).repeat(4))
    rows = pd.DataFrame(
        {
            ARRIVAL: arrival,
            "week": arrival.dt.isocalendar().week.astype(float),
            "weekend": arrival.dt.day_of_week // 5,
            "price": np.arange(len(arrival)),
        }
    )
    kept = set(Codes().fit_transform(rows))
    assert kept == {"weekend", "price"} | ({"week", DAY_OF_YEAR} if seasons else set())


def test_a_date_that_only_repeats_the_lead_time_or_nights_is_left_out():
    rows = {"booked": [3, 9.0], "at": [2.5, 8.1], "left": [-1, -2.0], LEAD: [3, 9], NIGHTS: [1, 2]}
    assert list(Codes().fit_transform(pd.DataFrame(rows))) == ["at", LEAD, NIGHTS]


def test_dummies_fill_and_scale_by_the_fitted_rows():
    fitted = Dummies().fit(pd.DataFrame({"n": [1, 3, np.nan], "c": np.uint8([2, 3, 2])}))
    coded = fitted.transform(pd.DataFrame({"n": [np.nan, 3], "c": np.uint8([3, OTHER])}))
    assert coded == pytest.approx(np.array([[0, 0, 1], [1.5**0.5, 0, 0]]))
