"""The stages that replay the nightly forecast, and price its limits beside the baselines."""

from functools import partial
from typing import Any

import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.legacy import about, labelled, made_from, stamped
from innsight.base.processes import cores
from innsight.errors import NotApplicableError
from innsight.overbooking.backtest import ASSUMPTIONS, NIGHTLY, backtested, by_rule
from innsight.overbooking.books import Ledger, day_date, day_number, ledger_of, segment_grouping
from innsight.overbooking.figures import backtest_figure, nights_figure
from innsight.overbooking.replay import replayed
from innsight.overbooking.stages import OverbookingConfig
from innsight.study.audit.running import require_no_leak
from innsight.study.splits import Chronological
from innsight.table import schema


def run_forecast(config: OverbookingConfig, results: Results) -> None:
    origin = about(config)
    try:
        forecasts, facts = _forecasts(config, results["data/bookings.parquet"])
    except NotApplicableError as reason:
        forecasts, facts = pd.DataFrame(), {"applicable": False, "reason": str(reason)}
    results["data/forecasts.parquet"] = stamped(forecasts, origin)
    results["metrics/forecast.json"] = {
        "about": origin,
        "made_from": made_from(config, "dataset"),
        **facts,
    }


def gate(bookings: pd.DataFrame, ledger: Ledger, day: int) -> None:
    """Refuse a forecast whose columns leak among the arrivals before `day`.

    A study's own gate is not enough: it has seen other rows, or has not run at all.
    """
    past = (day_number(bookings[schema.ARRIVAL]) < day) & bookings[schema.OUTCOME].notna()
    require_no_leak(bookings, ledger.description, ledger.columns, past.to_numpy())


def _forecasts(
    config: OverbookingConfig, bookings: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, Any]]:
    ledger, split = ledger_of(bookings, config.dataset, config.boundary.drop), config.split
    past = bookings.loc[bookings[schema.OUTCOME].notna(), [schema.ARRIVAL]]
    in_time = Chronological(split.cutoff or config.dataset.test_from, split.test_share)
    start = int(day_number(in_time.first_test_day(past)))
    replay = replayed(ledger, start, config.books, config.seed, cores())
    gate(bookings, ledger, start)
    tested = replay.forecasts.loc[replay.forecasts["tested"], "night"]
    held = bookings[schema.PROPERTY].nunique(dropna=False)
    return replay.forecasts, {
        "applicable": True,
        "tested": [f"{night:%Y-%m-%d}" for night in (tested.min(), tested.max())],
        "refits": day_date(replay.refits).astype("str"),
        "properties": {"forecast": replay.busy.sum(), "too_small": held - replay.busy.sum()},
        "segment": None if ledger.segment is None else segment_grouping(config.dataset),
    }


def run_backtest(config: OverbookingConfig, results: Results) -> None:
    replay, costs = results["metrics/forecast.json"], config.costs
    nightly = pd.DataFrame(columns=NIGHTLY)
    scores: dict[str, dict[int, Any]] = {}
    if replay["applicable"]:
        nightly, scores = backtested(results["data/forecasts.parquet"], costs, config.walk_cap)
    results["data/nightly.parquet"] = stamped(nightly, replay["about"])
    results["metrics/backtest.json"] = replay | {
        "costs": costs.model_dump(include={"walk", "empty", "basis"}),
        "walk_cap": config.walk_cap,
        "assumptions": ASSUMPTIONS,
        "scores": scores,
    }
    found = results["metrics/backtest.json"]
    results["metrics/backtest.csv"] = labelled(by_rule(scores), replay["about"])
    results["metrics/backtest.png"] = partial(backtest_figure, found)
    results["metrics/nightly.png"] = partial(nights_figure, found, nightly)
