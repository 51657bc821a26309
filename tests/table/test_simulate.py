import numpy as np
import pandas as pd
import pytest

from innsight.table.simulate import simulate


@pytest.fixture(scope="module")
def large():
    return simulate(100_000, seed=2)


def test_a_seed_fixes_the_table_at_any_size(description):
    table = simulate(333, 5).table
    assert len(table) == 333
    assert table.equals(simulate(333, 5).table)
    assert not table.equals(simulate(333, 6).table)
    assert set(table) == {*description.columns, "is_canceled"}


def test_outcomes_follow_the_true_probability(large):
    first = ~pd.Series(large.party).duplicated()
    truth, y = pd.Series(large.probability)[first], large.table["is_canceled"][first]
    gaps = (y - truth).groupby(pd.qcut(truth, 5)).mean()
    assert gaps.abs().max() < 0.012


def test_blocks_cancel_together_and_rates_drift(large):
    table = large.table
    assert table.groupby(large.party)["is_canceled"].nunique().max() == 1
    assert np.bincount(large.party).max() > 20
    july = table["arrival_date_month"] == "July"
    by_year = pd.Series(large.probability)[july].groupby(table["arrival_date_year"]).mean()
    assert by_year.is_monotonic_increasing


def test_late_columns_leak_unless_told_not_to(large):
    def parked_and_cancelled(table):
        return table.query("required_car_parking_spaces > 0")["is_canceled"].mean()

    assert parked_and_cancelled(large.table) == 0
    assert parked_and_cancelled(simulate(20_000, late_signal=0).table) > 0.25
    assert (large.table["reservation_status"] == "No-Show").any()
