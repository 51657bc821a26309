import numpy as np
import pytest
from scipy import stats

from innsight.explore.statistics import (
    CANCELLED,
    LEAD_TIME,
    correlations,
    profiles,
    summary,
    with_lead_time,
)
from innsight.table import schema


def test_correlations_are_scipys(bookings):
    r = correlations(bookings, ["lead_time", "adr"]).set_index(
        ["among", "method", "first", "second"]
    )["r"]
    y = bookings[schema.OUTCOME]
    expected = stats.pearsonr(bookings["lead_time"], y).statistic
    assert r["all", "pearson", "lead_time", CANCELLED] == pytest.approx(expected)
    expected = stats.spearmanr(bookings["lead_time"][y == 1], bookings["adr"][y == 1]).statistic
    assert r["cancelled", "spearman", "adr", "lead_time"] == pytest.approx(expected)


def test_every_profile_counts_every_booking_and_keeps_open_ones_apart(bookings):
    outcome = bookings[schema.OUTCOME].where(np.arange(len(bookings)) >= 100)
    tables = profiles(bookings.assign(**{schema.OUTCOME: outcome}))
    prices = tables.pop("price").set_index("value")
    assert len(tables) == 5
    for table in tables.values():
        totals = table[["stayed", "cancelled", "open"]].sum().tolist()
        assert totals == [(outcome == 0).sum(), (outcome == 1).sum(), 100]
    assert tables["month"]["value"].iloc[[0, -1]].tolist() == ["2015-07", "2017-08"]
    in_2016 = bookings.loc[bookings["arrival_date_year"] == 2016, "adr"]
    assert prices.loc[2016, "median"] == pytest.approx(in_2016.median())


def test_a_lead_time_without_a_column_of_its_own_is_explored_too(bookings, description):
    assert LEAD_TIME not in with_lead_time(bookings, description)[0]
    roles = description.roles.model_copy(update={"lead_time": None})
    tables = summary(*with_lead_time(bookings, description.model_copy(update={"roles": roles})))
    assert tables.set_index("column").loc[LEAD_TIME, "median"] == bookings["lead_time"].median()
