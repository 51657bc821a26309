"""A backtest's findings in plain sentences, for the terminal, the figures and the report."""

from typing import Any

from innsight.base.artifacts import Results
from innsight.base.legacy import interval
from innsight.base.sections import Picture, Section, Table

RULES = {
    "forecast": "the forecast",
    "never": "never overbooking",
    "overall_rate": "the overall rate",
    "horizon_rate": "the rate at that horizon",
    "segment_rate": "the rate by segment",
}
USUAL_HORIZON = 30


def widest_scope(found: dict[str, Any]) -> str:
    """Return the scope that decides a night: its stays, where their lengths are known."""
    return "stays" if "stays" in found["scores"] else "arrivals"


def usual_horizon(found: dict[str, Any]) -> str:
    return str(min(found["scores"]["arrivals"], key=lambda days: abs(int(days) - USUAL_HORIZON)))


def days(count: str | int) -> str:
    return f"{count} day" + ("" if int(count) == 1 else "s")


def verdict(found: dict[str, Any]) -> str:
    """Return how the limits compare with the best baseline, and whether that may be noise."""
    horizon = usual_horizon(found)
    scores = found["scores"][widest_scope(found)][horizon]
    saving, best = scores["saving"], RULES[scores["best_baseline"]]
    if not saving["value"]:
        return f"{days(horizon)} ahead, the forecast's limits save nothing on {best}"
    gap = f"{abs(saving['value']):.0%} {'less' if saving['value'] > 0 else 'more'}"
    noise = " (within noise)" * (saving["low"] is None or saving["low"] <= 0 <= saving["high"])
    return f"{days(horizon)} ahead, the forecast's limits cost {gap}{noise} than {best}"


def findings(found: dict[str, Any]) -> list[str]:
    if not found["applicable"]:
        return [f"The overbooking backtest is not applicable. {found['reason']}"]
    horizon, scope = usual_horizon(found), widest_scope(found)
    money, rooms = found["scores"][scope][horizon], found["scores"]["arrivals"][horizon]
    cost, error = money["cost"], rooms["mae"]
    never = f" Never overbooking costs {cost['never']['value']:,.0f}."
    never *= money["best_baseline"] != "never"
    return [
        f"{verdict(found)}, the best baseline: {cost['forecast']['value']:,.0f} against "
        f"{cost[money['best_baseline']]['value']:,.0f} on a sold-out night.{never} "
        f"The limits walk someone on {money['nights_with_a_walk']['value']:.0%} of nights.",
        f"{days(horizon)} ahead, the forecast of a night's lost arrivals is off by "
        f"{error['forecast']['value']:.2f} rooms on average, against "
        f"{error['horizon_rate']['value']:.2f} for {RULES['horizon_rate']}. Its 90% interval "
        f"holds {rooms['coverage']['value']:.0%} of nights.",
    ]


def stakes(costs: dict[str, Any], cap: float | None) -> str:
    """Return the costs, and any cap, that the limits follow."""
    unit = "% of the night's mean price" if costs["basis"] == "price" else ""
    return f"A walk costs {costs['walk']:g}{unit} and an empty room {costs['empty']:g}{unit}." + (
        f" The chance of walking anyone on a night is capped at {100 * cap:g}%." if cap else ""
    )


def setting(found: dict[str, Any]) -> str:
    """Return what was replayed, and at which costs."""
    places = found["properties"]
    return (
        "Nights from {} to {} were replayed, ".format(*found["tested"])
        + f"at {places['forecast']:,} propert{'y' if places['forecast'] == 1 else 'ies'}"
        + (f" ({places['too_small']:,} more had too few bookings)" if places["too_small"] else "")
        + f". {stakes(found['costs'], found['walk_cap'])}"
    )


BACKTEST_READS = ("metrics/backtest.json", "metrics/backtest.png", "metrics/nightly.png")
TITLE = "How many rooms to sell again"


def backtest_section(results: Results) -> Section | None:
    if not all(name in results for name in BACKTEST_READS):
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
