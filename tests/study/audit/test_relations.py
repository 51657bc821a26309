import numpy as np
import pandas as pd
import pytest

CODE = "telling-relation"


@pytest.mark.parametrize("order", [["first", "second"], ["second", "first"]])
def test_a_changed_copy_is_blamed_and_its_original_is_not(table, rng, flags, order):
    first = rng.choice(4, len(table), p=[0.6, 0.2, 0.1, 0.1])
    moved = rng.random(len(table)) < np.where(table["y"], 0.04, 0.25)
    rooms = pd.DataFrame({"first": first, "second": first + moved}).map("ABCDE".__getitem__)
    assert flags(table.join(rooms[order])) == {"second": ("suspect", CODE)}


def test_a_copy_changed_without_regard_to_the_outcome_is_clear(table, rng, flags):
    first = rng.integers(0, 9, len(table))
    assert flags(table.assign(first=first, second=first + (rng.random(len(table)) < 0.2))) == {}


@pytest.fixture
def dated(table, rng):
    def days(low, high):
        return pd.to_timedelta(rng.integers(low, high, len(table)), "D")

    start = pd.Timestamp("2020-01-01") + days(0, 900)
    end = start + days(1, 5)
    return table.assign(
        start=start, end=end, changed=end.where(table["y"] == 0, start - days(1, 9))
    )


def test_the_date_that_crosses_several_others_is_the_leak(dated, flags):
    assert flags(dated) == {"changed": ("leak", CODE)}


def test_two_dates_alone_are_both_suspect(dated, flags):
    assert flags(dated.drop(columns="end")) == dict.fromkeys(
        ["start", "changed"], ("suspect", CODE)
    )


def test_a_date_is_compared_with_a_year_month_and_day(dated, flags):
    day = dated["start"].dt
    parts = dated.drop(columns=["start", "end"]).assign(p=day.day, q=day.month_name(), r=day.year)
    assert flags(parts) == {"changed": ("leak", CODE)}


def test_an_amount_paid_in_full_only_by_those_who_stay(table, rng, flags):
    due = rng.integers(100, 2000, len(table))
    paid = due - table["y"] * rng.integers(1, 30, len(table))
    assert flags(table.assign(due=due, paid=paid)) == dict.fromkeys(
        ["due", "paid"], ("suspect", CODE)
    )


def test_a_date_that_crosses_the_others_only_mostly_is_suspect(dated, rng, flags):
    y = dated["y"] ^ (rng.random(len(dated)) < 0.15)
    assert flags(dated.assign(y=y)) == {"changed": ("suspect", CODE)}


@pytest.mark.parametrize("kept", [(0.1, 0.5), (0.6, 0.8)])
def test_the_quoted_price_is_not_blamed_for_the_late_amounts_made_from_it(table, rng, flags, kept):
    quoted = rng.integers(100, 2000, len(table))
    settled = quoted * np.where(table["y"], rng.uniform(*kept, len(table)), 1)
    late = {"settled": settled, "gross": 1.07 * settled, "fee": 0.03 * settled}
    assert set(flags(table.assign(quoted=quoted, **late))) == set(late)


def test_a_tax_on_a_reduced_price_is_found_by_its_ratio(table, rng, flags):
    quoted = rng.lognormal(6, 0.6, len(table))
    tax = 0.1 * quoted * np.where(table["y"], rng.uniform(0.7, 0.9, len(table)), 1)
    assert flags(table.assign(quoted=quoted, tax=tax)) == {"tax": ("suspect", CODE)}


def test_a_count_is_no_changed_copy_of_the_flag_that_it_is_above_zero(table, rng, flags):
    stays = rng.geometric(np.where(table["y"], 0.9, 0.55)) * (rng.random(len(table)) < 0.4)
    assert flags(table.assign(stays=stays, returning=(stays > 0) * 1)) == {}
