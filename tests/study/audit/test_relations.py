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
