"""An ablation's results as the lines that its figure, report section and command all show."""

from typing import Any

from innsight.entry.intervals import Line

ABLATION = "metrics/ablation.json"
TOTALS = {
    "random": "Shuffled split",
    "grouped": "Grouped split",
    "chronological": "Honest: tested on later arrivals",
    "as_of": "Strict: tested on later bookings",
}
STEPS = {"early bookings": "bookings made before the cutoff"}


def cells_of(found: dict[str, Any], *kinds: str) -> list[dict[str, Any]]:
    return [cell for cell in found["cells"] if cell["kind"] in kinds]


def honest_rung(found: dict[str, Any]) -> dict[str, Any] | None:
    """Return the first rung that is not shuffled row by row, if it could be studied."""
    rungs = cells_of(found, "rung")
    return next((c for c in rungs if c["settings"]["split"]["name"] != "random"), None)


def ladder_lines(found: dict[str, Any]) -> list[Line]:
    """Return the hurried score, each step down from it, and the scores that the steps reach."""
    lines, rungs = [], cells_of(found, "rung")
    for rung in rungs:
        auc, split = rung["test"]["roc_auc"], rung["settings"]["split"]["name"]
        if "change" in rung:
            start = auc["value"] - rung["change"]["roc_auc"]["value"]
            steps = {STEPS.get(rung["subject"], rung["subject"]): rung["change"]}
            if rung["subject"] == "copies" and found["copies"]:
                effects = ("memorised twins", "changed population")
                steps = {f"copies: {effect}": found["copies"][effect] for effect in effects}
            for trap, change in steps.items():
                lines.append(Line(f"less {trap}", change["roc_auc"], start))
                start += change["roc_auc"]["value"]
        if not rung["subject"]:
            lines.append(Line("Hurried: all columns, all rows, shuffled", auc))
        elif "change" not in rung or split != "random" or rung is rungs[-1]:
            lines.append(Line(TOTALS[split] + (f", {rung['name']}" * (split == "random")), auc))
    return lines


def column_lines(found: dict[str, Any]) -> list[Line]:
    """Return each column's change, the largest gain first."""
    cells = [cell for cell in cells_of(found, "put back", "taken out") if "change" in cell]
    lines = [Line(cell["name"], cell["change"]["roc_auc"], 0.0) for cell in cells]
    return sorted(lines, key=lambda line: -line.estimate["value"])


def verdict(found: dict[str, Any]) -> str:
    """Return the finding in a line."""
    top, honest = cells_of(found, "rung")[0], honest_rung(found)
    claimed = top["test"]["roc_auc"]["value"]
    if honest is None or honest is top:
        return f"Only part of the ladder could be measured; it starts at AUC {claimed:.3f}"
    in_time = honest["settings"]["split"]["name"] != "grouped"
    return (
        f"A hurried study scores AUC {claimed:.3f}; "
        + ("an honest one" if in_time else "one without late columns, copies or split twins")
        + f", {honest['test']['roc_auc']['value']:.3f}"
    )
