"""Turn the nightly forecasts into overbooking limits, and price them beside the baselines."""

from functools import partial
from typing import Any

import pandas as pd

from innsight.entry.about import labelled, stamped
from innsight.entry.config import Config
from innsight.entry.figures.backtest import backtest_figure, nights_figure
from innsight.entry.results import Results
from innsight.study.books.backtest import ASSUMPTIONS, NIGHTLY, backtested, by_rule


def run(config: Config, results: Results) -> None:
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
