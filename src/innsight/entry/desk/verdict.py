"""What `review` prints. It is of a later table than the study's, so the report leaves it out."""

from typing import Any

from innsight.entry.desk.wording import verdict_line
from innsight.entry.intervals import interval, number
from innsight.entry.report.section import Section, Table

LEFT_OUT = {
    "not_found": "are not in it",
    "undecided": "have no matured outcome yet",
    "learnt_from": "lie within what the model learnt from",
}


def _bookings(found: dict[str, Any], later: str) -> list[str | Table]:
    counts = found["counts"]
    left = [f"{counts[key]:,} {words}" for key, words in LEFT_OUT.items() if counts[key]]
    parts: list[str | Table] = [
        f"{counts['saved']:,} saved predictions were held against {later}"
        + (f": {', '.join(left)}." if left else ".")
    ]
    if not found["rows"]:
        return parts
    rows = [
        ["AUC", interval(found["roc_auc"], ".3f")],
        ["AUC in the evaluation", number(found["expected_roc_auc"], ".3f")],
        ["Log loss", interval(found["log_loss"], ".3f")],
        ["Predicted", f"{found['predicted']:.1%}"],
        ["Observed", f"{found['observed']:.1%}"],
        ["Predicted less observed", interval(found["error"], "+.1%")],
    ]
    parts.append(Table(f"On {found['rows']:,} bookings", ["Measure", "Value (95% interval)"], rows))
    if not found["dated"]:
        parts.append("Without arrival dates, only the study's own table shows which rows are old.")
    if found["absent_cancellations"]:
        parts.append(
            f"{found['absent_cancellations']:,} cancellations of the same dates were never scored, "
            "as happens with an export of open bookings. The rest must look overestimated and rank "
            "differently, so neither counts against the model. Score bookings as they are made."
        )
    return parts


def review_section(found: dict[str, Any]) -> Section:
    evidence: list[str | Table] = []
    if found["bookings"]:
        evidence += _bookings(found["bookings"], found["later"])
    if found["nights"]:
        header = ["Scope", "Nights", "Fell through", "Mean error", "Bias", "Within the interval"]
        rows = [
            [
                scope,
                f"{nights['nights']:,}",
                f"{nights['actual']:.1f}",
                interval(nights["absolute_error"], ".1f"),
                interval(nights["bias"], "+.1f"),
                interval(nights["coverage"], ".0%"),
            ]
            for scope, nights in found["nights"].items()
        ]
        evidence.append(Table("Nightly forecasts, in rooms (95% intervals)", header, rows))
    if found.get("nights_not_seen"):
        evidence.append(
            f"{found['later']} cannot settle {found['nights_not_seen']:,} forecasts yet."
        )
    remedy = " Run the study on the later export (data=PATH)." if found["faults"] else ""
    return Section("In hindsight", [f"{verdict_line(found)}.{remedy}"], evidence)
