"""The overbooking backtest: the only figures of the report that stand for money."""

from typing import Any

from innsight.entry.backtest_words import RULES, days, findings, setting, verdict
from innsight.entry.intervals import interval
from innsight.entry.report.section import Picture, Section, Table
from innsight.entry.results import Results

READS = ("metrics/backtest.json", "metrics/backtest.png", "metrics/nightly.png")
TITLE = "How many rooms to sell again"


def section(results: Results) -> Section | None:
    if not all(name in results for name in READS):
        return None
    found = results["metrics/backtest.json"]
    if not found["applicable"]:
        return Section(TITLE, (), findings(found))
    method = (
        f"{setting(found)} Each forecast used only what was known on its day, and the model was "
        f"fitted {len(found['refits'])} times as the days passed. The baselines' rates were "
        "renewed on the same days. Each baseline resells the share of its forecast that cost least "
        "before the test period. Brackets hold 95% intervals, from resampling fortnights."
    )
    counted = "All this counts every room, on the nights from {} to {}.".format(*found["tested"])
    return Section(
        TITLE,
        [*findings(found), counted],
        [
            method,
            Picture(results["metrics/backtest.png"], f"Errors and costs. {verdict(found)}."),
            *(costs_table(scope, horizons) for scope, horizons in found["scores"].items()),
            "Arrivals are the rooms due to check in on a night, and stays are all rooms booked for "
            "it. The saving is the forecast's on the best baseline. Foreseen is the share of "
            "nights on which the forecast expected its limits to walk someone.",
            Picture(results["metrics/nightly.png"], "One property's forecasts and outcomes."),
            errors_table(found["scores"]),
            "Against the horizon's rate is the forecast's mean error over that baseline's: under "
            "1, the forecast is closer.",
            "Assumptions. " + " ".join(found["assumptions"]),
        ],
    )


def costs_table(scope: str, horizons: dict[str, Any]) -> Table:
    rules = list(next(iter(horizons.values()))["cost"])
    return Table(
        f"Cost of a sold-out night at one property, counting its {scope}",
        [
            "Ahead",
            *(RULES[rule].removeprefix("the ").capitalize() for rule in rules),
            "Saving on the best",
            "Nights with a walk",
            "Foreseen",
        ],
        [
            [
                days(horizon),
                *(f"{scores['cost'][rule]['value']:,.0f}" for rule in rules),
                interval(scores["saving"], ".0%"),
                f"{scores['nights_with_a_walk']['value']:.0%}",
                f"{scores['walk_chance']:.0%}",
            ]
            for horizon, scores in horizons.items()
        ],
    )


def errors_table(scores: dict[str, dict[str, Any]]) -> Table:
    return Table(
        "Rooms a night at one property",
        [
            "Counting",
            "Ahead",
            "Fell through",
            "Forecast",
            "Mean error",
            "Against the horizon's rate",
            "In the 90% interval",
        ],
        [
            [
                scope,
                days(horizon),
                f"{found['actual']:.1f}",
                f"{found['forecast']:.1f}",
                interval(found["mae"]["forecast"], ".2f"),
                interval(found["mae_ratio"], ".2f"),
                interval(found["coverage"], ".0%"),
            ]
            for scope, horizons in scores.items()
            for horizon, found in horizons.items()
        ],
    )
