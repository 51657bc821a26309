"""A backtest's findings in plain sentences, for the terminal, the figures and the report."""

from typing import Any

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
