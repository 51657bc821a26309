import numpy as np
import pandas as pd
import pytest

from innsight.study.audit import audit
from innsight.table.description import Description
from innsight.table.simulate import simulate


@pytest.fixture
def dated(table, rng):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 731, len(table)), "D")
    return table.assign(day=days, x=rng.random(len(table)) < 0.2)


def audited(frame, **more):
    kinds = dict.fromkeys("abcde", "number") | {"x": "category", "day": "date"}
    description = Description(
        name="dated",
        test_from="2021-01-01",
        roles={"outcome": {"column": "y", "cancelled": ["1"]}, "arrival": "day"},
        columns={name: {"kind": kind, "timing": "booking"} for name, kind in kinds.items()},
        **more,
    )
    return audit(frame, description=description)


def test_a_steady_table_has_no_finding(dated):
    result = audited(dated)
    assert not result.table and not any(column.evidence for column in result.columns.values())


def test_an_effect_that_flips_is_noted_and_one_that_fades_is_not(dated, rng):
    def with_rates(first, second):
        rate = np.where(dated["day"].dt.year == 2020, first, second)
        y = dated["y"].mask(dated["x"], (rng.random(len(dated)) < rate) * 1)
        return audited(dated.assign(y=y)).columns["x"].evidence

    (finding,) = with_rates(0.8, 0.1)
    rates = finding.numbers["rates_and_others"]
    assert finding.code == "effect-flips"
    assert [rates["2020"][0], rates["2021"][0]] == pytest.approx([0.8, 0.1], abs=0.05)
    assert with_rates(0.8, 0.45) == []


def test_drift_names_the_column_that_moved(dated):
    (finding,) = audited(dated.assign(a=dated["a"] + (dated["day"].dt.year == 2021))).table
    assert finding.code == "drift"
    assert finding.numbers["columns"] == {"a": pytest.approx(0.38, abs=0.04)}


def test_future_arrivals_that_are_all_cancelled_are_noted_and_blame_no_column(dated):
    future = dated["day"] >= "2021-06-01"
    result = audited(dated[~future | (dated["y"] == 1)])
    (finding,) = (f for f in result.table if f.code == "unknown-outcomes")
    assert finding.numbers["after_the_last_stay"] == dated["y"][future].sum()
    assert result.columns["day"].verdict == "clear"


def test_arrivals_after_the_export_are_left_out(dated):
    result = audited(dated, exported="2021-06-01")
    (finding,) = result.table
    assert finding.numbers["undecided"] == (dated["day"] > "2021-06-01").sum()
    assert result.rows["decided"] == len(dated) - finding.numbers["undecided"]


def growing(table, description):
    columns = audit(table, description=description).columns
    return {name for name, column in columns.items() if column.timing == "lifetime"}


def test_counts_that_grow_are_found_and_noise_is_not(simulation, description):
    assert growing(simulation.table, description) == {
        "booking_changes",
        "total_of_special_requests",
    }
    assert growing(simulate(8000, 1, late_signal=0).table, description) == set()


def test_a_flag_or_a_note_that_comes_with_time_is_found(simulation, description):
    asked = simulation.table["total_of_special_requests"] > 0
    table = simulation.table.assign(flag=np.where(asked, "Y", "N"), note=np.where(asked, "x", ""))
    assert {"flag", "note"} <= growing(table, description)


def test_without_the_date_of_cancelling_it_is_not_checked(simulation, description):
    roles = description.roles.model_copy(update={"cancelled_on": None})
    result = audit(simulation.table, description=description.model_copy(update={"roles": roles}))
    assert "cancellation" in result.not_checked["grows-with-life"]
