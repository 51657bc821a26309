"""The stage that prices the forecast's limits beside the baselines. It imports no learner."""

import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.sections import Drawing
from innsight.overbooking import stages
from innsight.overbooking.backtest import ASSUMPTIONS, NIGHTLY, backtested, by_rule
from innsight.overbooking.books import day_number
from innsight.overbooking.figures import backtest_figure, nights_figure
from innsight.overbooking.results import Backtest, HorizonScores, Stakes
from innsight.overbooking.selling import Market


def run_backtest(config: stages.OverbookingConfig, results: Results) -> None:
    replay, costs = results[stages.REPLAY], config.costs
    nightly, selling = pd.DataFrame(columns=NIGHTLY), None
    scores: dict[str, dict[int, HorizonScores]] = {}
    if replay.applicable:
        requests, start = results[stages.REQUESTS].set_index("entry"), int(day_number(replay.start))
        market = Market(requests, results[stages.CHANCES], replay.seed)
        forecasts = results[stages.FORECASTS]
        nightly, scores, selling = backtested(forecasts, market, start, costs, config.walk_cap)
    results[stages.BACKTEST] = backtest = Backtest(
        **replay.model_dump(exclude_unset=True),
        costs=Stakes(walk=costs.walk, empty=costs.empty, basis=costs.basis),
        walk_cap=config.walk_cap,
        assumptions=ASSUMPTIONS,
        scores=scores,
        selling=selling,
    )
    results[stages.NIGHTLY] = replay.provenance.stamp(nightly)
    results[stages.BACKTEST_TABLE] = replay.provenance.label(by_rule(selling))
    results[stages.BACKTEST_FIGURE] = Drawing(backtest_figure, backtest)
    results[stages.NIGHTLY_FIGURE] = Drawing(nights_figure, backtest, nightly)
