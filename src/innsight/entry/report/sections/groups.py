"""Who bears the mistakes."""

from typing import Any

from innsight.entry.desk.wording import DECISIONS
from innsight.entry.intervals import interval
from innsight.entry.report.section import Picture, Section, Table
from innsight.entry.results import Results

GROUPS = "metrics/groups.json"
READS = (GROUPS, "metrics/groups.png")
SCORES = {
    "cancel_rate": ("Cancel rate", ".1%"),
    "roc_auc": ("AUC", ".3f"),
    "calibration_error": ("Predicted less observed", "+.1%"),
}


def _by_group(caption: str, groups: list[Any], measures: dict[str, tuple[str, str]]) -> Table:
    return Table(
        caption,
        ["Group", "Bookings", *(heading for heading, _ in measures.values())],
        [
            [
                group["group"],
                f"{group['bookings']:,}",
                *(interval(group, form, name) for name, (_, form) in measures.items()),
            ]
            for group in groups
        ],
    )


def _points(gap: dict[str, Any]) -> str:
    return interval(gap, ".1%").replace("%", "")


def _gaps(name: str, grouping: dict[str, Any], words: dict[str, str]) -> list[str | Table]:
    column, added = grouping["column"], grouping["added_cost"]
    shown = {"gap": "Gap"} | ({"without": f"Without {column}", "change": "Change"} if added else {})
    rows = [
        [words[decision], gap["most"], gap["least"], *(_points(gap[k]) for k in shown)]
        for decision, gap in grouping["gaps"].items()
    ]
    header = ["Share", "Highest", "Lowest", *shown.values()]
    parts: list[str | Table] = (
        [Table(f"Widest gaps by {name}, in percentage points", header, rows)] if rows else []
    )
    if added:
        parts.append(f"Without {column}, a booking's cost changes by {interval(added, '+.2f')}.")
    elif not grouping["feature"]:
        parts.append(f"{column} is no feature: these gaps arise through other columns.")
    if grouping["timing"] != "booking":
        parts.append(
            f"{column} is written after booking, so the outcome may itself decide the group that a "
            "booking falls in. Read these gaps with that in mind."
        )
    return parts


def _findings(found: dict[str, Any]) -> list[str]:
    clear = [
        (gap["gap"]["value"], name, gap)
        for name, grouping in found["groupings"].items()
        if (gap := grouping["gaps"].get("resold")) and (gap["gap"]["low"] or 0) > 0
    ]
    if not clear:
        return []
    _, name, gap = max(clear, key=lambda each: each[0])
    verb = DECISIONS[found["action"]]["resold"].lower()
    return [
        f"The rule falls unevenly by {name}: of the test bookings, copies included, the share "
        f'{verb} is higher for "{gap["most"]}" than for "{gap["least"]}" by '
        f"{_points(gap['gap'])} percentage points."
    ]


def section(results: Results) -> Section | None:
    if GROUPS not in results:
        return None
    found = results[GROUPS]
    if found["not_applicable"]:
        return Section("By group", [], [f"Not applicable: {found['not_applicable']}."])
    words = DECISIONS[found["action"]]
    decided = {name: (heading, ".1%") for name, heading in words.items()}
    evidence: list[str | Table | Picture] = [
        "Test rows at the chosen threshold, with 95% intervals. A gap lies between the highest and "
        "the lowest of several groups, so it leans wide.",
        Picture(results["metrics/groups.png"], "Calibration and decisions for each group"),
    ]
    for name, grouping in found["groupings"].items():
        evidence += [
            _by_group(f"Scores by {name}", grouping["groups"], SCORES),
            _by_group(f"Decisions by {name}", grouping["groups"], decided),
            *_gaps(name, grouping, words),
        ]
    return Section("By group", _findings(found), evidence)
