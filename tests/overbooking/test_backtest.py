from pathlib import Path

import pandas as pd
import pytest

from innsight import Study
from innsight.base.artifacts import Results
from innsight.overbooking import stages
from innsight.overbooking.report import TITLE, backtest_section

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
    assert "Every resold room finds a buyer" in done.stdout
    assert backtest.tested[0] == "2017-01-01"
    assert set(nightly["property"]) == {"Simulated City", "Simulated Resort"}
    assert nightly.groupby(["scope", "horizon", "property"])["night"].nunique().nunique() == 1
    assert not Path("data/bookings.parquet").exists()

    for settings in ({"costs": {"walk": 900}}, {"walk_cap": 0.1}):
        results = Results(Path())
        stages.backtest.run(Study(**settings).config, results)
        wary = results[stages.NIGHTLY]
        assert wary[FIXED].to_dict() == nightly[FIXED].to_dict()
        assert wary["walk_chance"].max() <= 0.1 < nightly["walk_chance"].max()
    assert "capped at 10%" in backtest_section(results).evidence[0]


def test_a_study_reports_its_backtest_only_once_it_has_one_and_writes_nothing(simulation):
    books = {"horizons": [30], "refit_days": 200}
    study = Study(dataset="portugal", data=simulation.table, model="logistic", books=books)
    assert TITLE not in study.report()
    backtest = study.backtest()
    assert TITLE in study.report()
    assert f"{backtest.scores['stays'][30].saving:.0%}" in str(backtest)
    assert backtest.plot().texts[0].get_text().startswith("30 days ahead, the forecast's limits")
    assert not list(Path().iterdir())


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
    assert stays[7].cost["never"].value == pytest.approx(616, abs=1)
    for horizon, scores in stays.items():
        assert scores.saved["never"].low > 0
        assert (scores.saving.high if horizon == 1 else scores.saving.value) > 0
        assert scores.nights_with_a_walk.value == pytest.approx(scores.walk_chance, abs=0.05)
