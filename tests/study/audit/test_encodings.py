import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from innsight.table.description import Description

LEAK, SUSPECT = ("leak", "encoded-outcome"), ("suspect", "encoded-outcome")


@pytest.mark.parametrize(
    "written",
    [
        lambda ones, rows: ones / rows,
        lambda ones, rows: (100 - 100 * ones / rows).round(),
        lambda ones, rows: (ones + 10) / (rows + 30),
    ],
)
def test_a_groups_mean_outcome_is_a_leak_in_any_unit(table, rng, flags, written):
    groups = table["y"].groupby(rng.integers(0, 50, len(table)))
    table["x"] = written(groups.transform("sum"), groups.transform("size"))
    assert flags(table) == {"x": LEAK}
    assert flags(table.head(3000)) == {"x": LEAK}  # as the gate sees it


def test_a_true_probability_scatters_as_chance_does(table, rng, flags):
    rate = expit(rng.normal(-0.7, 0.5, 50)).round(3)[rng.integers(0, 50, len(table))]
    assert flags(table.assign(x=rate, y=(rng.random(len(table)) < rate) * 1)) == {}


def test_groups_balanced_by_design_are_no_encoding(table, flags):
    assert flags(table.assign(x=table.index // 40, y=table.index % 2)) == {}


@pytest.fixture
def dated(table, rng):
    booked = pd.Timestamp("2021") + pd.to_timedelta(rng.integers(0, 700, len(table)), "D")
    arrival = booked + pd.to_timedelta(rng.integers(1, 90, len(table)), "D")
    agent = rng.choice(list("pqrstu"), len(table))
    return table.assign(booked=booked, arrival=arrival, agent=agent).sort_values("booked")


KINDS = dict.fromkeys("abcdex", "number") | {
    "agent": "category",
    "booked": "date",
    "arrival": "date",
}
DATED = Description(
    name="dated",
    roles={
        "outcome": {"column": "y", "cancelled": ["1"]},
        "arrival": "arrival",
        "booked": "booked",
    },
    columns={name: {"kind": kind, "timing": "booking"} for name, kind in KINDS.items()},
)


@pytest.mark.parametrize(
    "rolled",
    [
        lambda t: t["y"].rolling(40).mean(),
        lambda t: t["y"].rolling(41, center=True).mean(),
        lambda t: t.groupby("agent")["y"].transform(lambda y: y.shift().expanding().mean()),
    ],
)
def test_a_rolling_mean_of_outcomes_not_yet_known_is_suspect(dated, flags, rolled):
    assert flags(dated.assign(x=rolled(dated)).sample(frac=1, random_state=0), DATED) == {
        "x": SUSPECT
    }


def test_a_rolling_mean_in_the_order_of_the_file_needs_no_roles(table, flags):
    assert flags(table.assign(x=table["y"].shift().rolling(30).mean())) == {"x": SUSPECT}


def test_a_rolling_mean_of_arrivals_before_the_booking_is_clear(dated, flags):
    daily = dated.groupby("arrival")["y"].mean().asfreq("D")
    past = daily.rolling(30, min_periods=1).mean().shift()
    assert flags(dated.assign(x=dated["booked"].map(past)), DATED) == {}


@pytest.mark.parametrize("period", [7, 365])
def test_an_occupancy_that_shares_a_season_with_the_outcome_is_clear(dated, rng, flags, period):
    angle = 2 * np.pi * (dated["arrival"] - pd.Timestamp("2021")).dt.days / period
    y = rng.random(len(dated)) < 0.35 + 0.2 * np.cos(angle)
    assert flags(dated.assign(x=0.6 + 0.3 * np.sin(angle), y=y * 1), DATED) == {}


def test_a_groups_mean_is_found_in_a_table_of_which_a_sample_is_examined(
    table, rng, flags, monkeypatch
):
    monkeypatch.setattr("innsight.study.audit.sample.MOST_ROWS", 600)
    table["x"] = table["y"].groupby(rng.integers(0, 20, len(table))).transform("mean")
    assert flags(table) == {"x": LEAK}
