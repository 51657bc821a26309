"""How decisions are put into words, alike in figures, the report and the terminal."""

from collections.abc import Mapping
from typing import Any

DECISIONS = {
    "resell": {
        "resold": "Resold",
        "walked": "Walked, of those who come",
        "missed": "Missed, of cancellations",
    },
    "call": {
        "resold": "Called",
        "walked": "Called, of those who come",
        "missed": "Missed, of cancellations",
    },
}
ACTING = {"resell": "Reselling", "call": "Calling"}
RATIO = {"resell": "Cost of a walk, in empty rooms", "call": "Worth of a catch, in calls"}


def costs_line(costs: Mapping[str, Any]) -> str:
    """Return the costs that the action depends on."""
    unit = "% of the stay's value" if costs["basis"] == "price" else ""
    if costs["action"] == "call":
        most = f", at most {costs['budget']} calls for a day's arrivals" if costs["budget"] else ""
        return f"a call costs {costs['call']:g} and a catch is worth {costs['catch']:g}{unit}{most}"
    line = f"a walk costs {costs['walk']:g}{unit} and an empty room {costs['empty']:g}{unit[:1]}"
    if costs["group"]:
        whom = f"{costs['group']} is {' or '.join(costs['group_values'])}"
        line += f" (a walk {costs['group_walk']:g}{unit[:1]} where {whom})"
    return line


def verdict_line(review: Mapping[str, Any]) -> str:
    return {
        "refit": f"Refit: {', and '.join(review['faults'])}",
        "keep": "Keep the model: nothing has clearly slipped",
        "wait": "Too early to tell: too few outcomes are known",
    }[review["verdict"]]
