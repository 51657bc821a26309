"""The threshold, what it saves, and how both move with the costs."""

from typing import Any

from innsight.entry.desk.wording import RATIO, costs_line
from innsight.entry.intervals import interval, number
from innsight.entry.report.section import Picture, Section, Table
from innsight.entry.results import Results
from innsight.entry.summary import one_value_rule, threshold_line

THRESHOLD, COSTS = "metrics/threshold.json", "metrics/costs.json"
READS = (THRESHOLD, "metrics/threshold.png", COSTS, "metrics/costs.png")
RULES = {"never": "Never act", "half": "From 0.5", "theory": "From break-even", "chosen": "Chosen"}


def _threshold(line: dict[str, Any]) -> str:
    if line["by_booking"]:
        return f"own, median {line['threshold']:.2f}"
    return f"{line['threshold']:.2f}" if line["threshold"] < 1 else "never"


def _table(caption: str, key: str, heading: str, lines: list[dict[str, Any]]) -> Table:
    shares = ("flagged", "precision", "recall")
    return Table(
        caption,
        [heading, "Threshold", "Acted on", "Of those, cancel", "Caught", "Saving a booking"],
        [
            [
                f"{line[key]:.3g}",
                _threshold(line),
                *(number(line[share], ".1%") for share in shares),
                interval(line, ".2f", "saving"),
            ]
            for line in lines
        ],
    )


def section(results: Results) -> Section | None:
    if THRESHOLD not in results:
        return None
    found = results[THRESHOLD]
    test, counts = found["test"], found["test"]["confusion"]
    rules = dict(RULES)
    if found.get("one_value"):
        rules["one_value"] = f"One value: {one_value_rule(found)}"
    evidence: list[str | Table | Picture] = [
        f"Here {costs_line(found['costs'])}. Of {test['bookings']:,} test bookings, copies "
        f"included, the rule acts on {counts['true_positive']:,} that cancel and "
        f"{counts['false_positive']:,} that come, and misses {counts['false_negative']:,}. It "
        f"saves {interval(test['saving'], '.2f')} a booking against never acting (95% interval).",
        "These savings rank rules. Most cancellations come early enough for the room to be sold "
        "again anyway, so only the backtest speaks of money.",
        Table(
            "Each rule on the test rows",
            ["Rule", "Cost a booking"],
            [[rules[rule], f"{cost:.2f}"] for rule, cost in test["cost"].items()],
        ),
        Picture(results["metrics/threshold.png"], "Cost, precision and recall by threshold"),
    ]
    if COSTS in results:
        moved = results[COSTS]
        evidence += [
            Picture(results["metrics/costs.png"], "The threshold and the saving by cost ratio"),
            _table("If the costs were other", "ratio", RATIO[moved["action"]], moved["by_ratio"]),
        ]
        if moved["by_budget"]:
            caption = f"Calls on a budget, where {costs_line(_calling(found['costs']))}"
            evidence.append(_table(caption, "budget", "Most calls a day", moved["by_budget"]))
    findings = [threshold_line(results), *filter(None, [found["caution"]])]
    return Section("Threshold and costs", findings, evidence)


def _calling(costs: dict[str, Any]) -> dict[str, Any]:
    return costs | {"action": "call", "budget": None}
