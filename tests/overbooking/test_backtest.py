import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from innsight import Study
from innsight.base.artifacts import Results
from innsight.overbooking import stages
from innsight.overbooking.backtest import widened
from innsight.overbooking.books import NEVER, day_number
from innsight.overbooking.report import TITLE, backtest_runs, backtest_section, verdict
from innsight.overbooking.selling import Market, Rule, Sales
from innsight.study.bootstrap import Bootstrap
from innsight.table import schema
from innsight.table.ingest import ingest
from innsight.table.simulate import simulate

pytestmark = pytest.mark.slow

QUICK = ("books.horizons=[7,30]", "books.refit_days=200")
FIXED = ["property", "night", "horizon", "scope", "on_books", "forecast", "low", "high", "actual"]


def outputs():
    assert all(Path(output).is_file() for output in stages.backtest.outputs)
    nightly = pd.read_parquet("data/nightly.parquet")
    assert list(nightly)[:10] == [*FIXED, "overbook"]
    return Results(Path())[stages.BACKTEST], nightly


def test_the_command_writes_every_night_and_new_costs_need_only_its_forecasts(innsight, export):
    done = innsight("backtest", "dataset=portugal", f"data={export}", "books.min_rooms=2", *QUICK)
    backtest, nightly = outputs()
    assert done.returncode == 0
    assert "A history hides the requests" in done.stdout
    assert backtest.tested[0] == "2017-01-01"
    assert set(nightly["property"]) == {"Simulated City", "Simulated Resort"}
    assert nightly.groupby(["scope", "horizon", "property"])["night"].nunique().nunique() == 1
    assert not Path("data/bookings.parquet").exists()

    for settings in ({"costs": {"walk": 900}}, {"walk_cap": 0.1}):
        results = Results(Path())
        stages.backtest.run(Study(**settings).config, results)
        wary = results[stages.NIGHTLY]
        assert wary[FIXED].to_dict() == nightly[FIXED].to_dict()
        assert wary["walk_chance"].max() <= 0.1
        assert (wary["overbook"] <= nightly["overbook"]).all()
    assert "capped at 10%" in backtest_section(results).evidence[0]


def test_a_study_reports_its_backtest_only_once_it_has_one_and_writes_nothing(simulation):
    books = {"horizons": [30], "refit_days": 200}
    study = Study(dataset="portugal", data=simulation.table, model="logistic", books=books)
    assert TITLE not in study.report()
    backtest = study.backtest()
    assert TITLE in study.report()
    assert f"{backtest.selling.sizes[80]['forecast'].share_of_never:.2f}" in str(backtest)
    assert backtest.plot().layout.title == verdict(backtest)
    assert not list(Path().iterdir())


def test_a_backtest_is_a_run_and_one_that_sold_no_rooms_still_shows(simulation):
    study = Study(
        dataset="portugal", data=simulation.table, books={"horizons": [30], "refit_days": 200}
    )
    results = Results(study.save(stages.forecast, stages.backtest))
    ((run, _),) = backtest_runs(study.config, results)
    assert run.metrics["cost_never_80"] == study.backtest().selling.sizes[80]["never"].cost.value

    stored = json.loads(Path(stages.BACKTEST).read_text())
    del stored["selling"], stored["start"], stored["seed"]
    for scope in stored["scores"].values():
        scope["30"] |= {"occupancy": None, "best_baseline": "never"}
    Path(stages.BACKTEST).write_text(json.dumps(stored))
    assert "run `innsight backtest` again" in backtest_section(Results(Path())).findings[0]


@pytest.mark.parametrize("spells", [3, 5, 15])
def test_intervals_of_a_few_fortnights_hold_the_truth_as_often_as_they_say(spells):
    rng, bootstrap = np.random.default_rng(0), Bootstrap(np.arange(spells))
    intervals = [widened(bootstrap.mean(rng.normal(10, 1, spells)), spells) for _ in range(200)]
    assert 0.9 <= np.mean([each.low <= 10 <= each.high for each in intervals]) <= 0.99


def test_a_mornings_limits_are_those_of_overbook_on_that_mornings_export():
    table, day = simulate(15_000, seed=3).table, pd.Timestamp("2017-06-15")
    books = {"horizons": [0, 1, 7, 30, 60], "refit_days": 200}
    study = Study(
        data=table,
        dataset="portugal",
        model="logistic",
        books=books,
        split={"cutoff": day.date()},
        costs={"walk": 60},
    )
    nightly = Results(study.save(stages.forecast, stages.backtest))[stages.NIGHTLY]
    dated = ingest(table, study.config.dataset).bookings
    undecided = table["reservation_status_date"] >= day
    export = table.assign(is_canceled=table["is_canceled"].mask(undecided, 0))
    export["reservation_status"] = table["reservation_status"].mask(undecided, "Check-Out")
    export = export[dated[schema.BOOKED] <= day]
    sheet = study.overbook(export, day.date(), history=export).nights
    both = sheet.merge(nightly, on=["property", "night", "horizon", "scope"])
    assert len(both) == 20
    assert both["overbook_x"].max() > 1
    assert both["overbook_x"].tolist() == both["overbook_y"].tolist()
    assert both["walk_chance_x"].tolist() == pytest.approx(both["walk_chance_y"].tolist(), abs=0.03)


def test_a_leak_described_as_known_at_booking_stops_it_unless_it_is_dropped(innsight):
    column = "required_car_parking_spaces"
    misdescribed = f"dataset.columns.{column}.timing=booking"
    done = innsight("backtest", misdescribed, *QUICK)
    assert done.returncode == 2
    assert column in done.stderr

    assert innsight("backtest", *QUICK).returncode == 0
    _, honest = outputs()
    assert innsight("backtest", misdescribed, f"boundary.drop=[{column}]", *QUICK).returncode == 0
    assert outputs()[1].equals(honest)


@pytest.mark.real
@pytest.mark.parametrize(
    ("dataset", "reason"), [("reservations", "roles.cancelled_on"), ("agoda", "half of its nights")]
)
def test_a_table_that_cannot_be_replayed_is_not_applicable(innsight, real_data, dataset, reason):
    done = innsight("backtest", f"dataset={dataset}")
    backtest, nightly = outputs()
    assert (done.returncode, backtest.applicable, len(nightly)) == (0, False, 0)
    assert reason in backtest.reason
    assert "not applicable" in done.stdout


@pytest.mark.real
def test_portugal(innsight, real_data):
    innsight("backtest", "dataset=portugal")
    backtest, nightly = outputs()
    arrivals, stays = backtest.scores["arrivals"], backtest.scores["stays"]
    assert len(nightly) == 2 * 243 * 5 * 2
    for horizon, error in ((1, 16.4), (7, 13.6), (30, 8.5)):
        scores = arrivals[horizon]
        assert scores.mae["overall_rate"].value == pytest.approx(error, abs=0.1)
        assert scores.mae_ratio.high < 1
        assert 0.87 <= scores.coverage.value <= 0.96
    assert arrivals[7].mae_ratio.value <= 0.8
    assert stays[7].occupancy.mae_ratio.value <= 0.9
    assert stays[30].occupancy.mae_ratio.value <= 0.75
    assert all(0.85 <= scores.occupancy.coverage.value <= 0.96 for scores in stays.values())
    for rules in backtest.selling.sizes.values():
        assert rules["forecast"].share_of_never.high < 1
        assert max(rules["forecast"].walks_by_property.values()) <= 0.12

    # Two hotels of 180 and 150 rooms, which follow each rule from 15 January.
    results, first = Results(Path()), int(day_number("2017-01-15"))
    market = Market(results[stages.REQUESTS].set_index("entry"), results[stages.CHANCES])
    rules = [Rule("never"), *(Rule(*chosen) for chosen in backtest.selling.shares.items())]
    rooms = [
        {"City Hotel": 180, "Resort Hotel": 150}[n]
        for n in market.requests["property"].cat.categories
    ]
    sales = Sales(market, range(first, first + 228), rules, np.tile(np.c_[rooms], 4), 0.25, NEVER)
    excess = sales.excess()[30:]
    never, ours, *simple = np.maximum(300 * excess, -100 * excess).mean(axis=0).sum(axis=0)
    assert never == pytest.approx(720 + 576, rel=0.03)
    assert ours < min(0.87 * never, *simple)
    assert (excess[..., 1] > 0).mean(axis=0).max() <= 0.12


@pytest.mark.parametrize("word", ["costs.budget=5", "costs.group_walk=450", "costs.catch=9"])
def test_a_cost_that_the_backtest_does_not_count_is_refused(innsight, word):
    done = innsight("backtest", word)
    assert done.returncode == 2
    assert f"{word.partition('=')[0]} would have no effect" in done.stderr


def test_the_backtest_loads_no_learning_library(shell, tmp_path):
    learning = "{'sklearn', 'lightgbm'}"
    code = f"import sys, innsight.overbooking.running; print({learning} & set(sys.modules))"
    assert shell(tmp_path, sys.executable, "-c", code).stdout.strip() == "set()"
