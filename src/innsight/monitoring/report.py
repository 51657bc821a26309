"""A review in words and as a figure. It is of a later table, so the study's report leaves it out."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from innsight.base.figures import BLUE, GREY, drawing, in_percent, png
from innsight.base.legacy import interval
from innsight.base.results import number
from innsight.base.sections import Section, Table


def verdict_line(review: Mapping[str, Any]) -> str:
    return {
        "refit": f"Refit: {', and '.join(review['faults'])}",
        "keep": "Keep the model: nothing has clearly slipped",
        "wait": "Too early to tell: too few outcomes are known",
    }[review["verdict"]]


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


MOST_NIGHTS = 400


def _ranking(bookings: dict[str, Any]) -> str:
    now = number(bookings["roc_auc"]["value"], ".3f")
    then = number(bookings["expected_roc_auc"], ".3f")
    return f"Bookings, by tenth\nAUC {now}; in the evaluation, {then}"


def review_figure(found: dict[str, Any], nights: pd.DataFrame | None) -> bytes:
    tenths = pd.DataFrame((found["bookings"] or {}).get("deciles"), dtype=float)
    scopes = [] if nights is None else list(nights.groupby("scope"))
    panels = len(scopes) + (not tenths.empty)
    with drawing(verdict_line(found), found["about"], 10, 4.2 if panels else 1) as figure:
        figure.subplots_adjust(left=0.08, right=0.98, top=0.78, bottom=0.17, wspace=0.25)
        grid = [figure.add_subplot(1, panels, at + 1) for at in range(panels)]
        for axes in grid:
            axes.axline((0, 0), slope=1, ls=":", color=GREY)
        if panels:
            figure.text(0.98, 0.02, "Dotted: exactly right", ha="right")
        if not tenths.empty:
            axes = grid.pop(0)
            axes.vlines(tenths["predicted"], tenths["low"], tenths["high"], color=BLUE)
            axes.plot(tenths["predicted"], tenths["observed"], "o-", color=BLUE, ms=3, lw=1)
            axes.set(xlim=(0, 1), ylim=(0, 1), title=_ranking(found["bookings"]))
            in_percent(axes.xaxis, axes.yaxis)
            axes.set(xlabel="Predicted probability", ylabel="Share that cancelled (95% interval)")
        for axes, (scope, table) in zip(grid, scopes, strict=True):
            shown = table[:: -(-len(table) // MOST_NIGHTS)]
            axes.vlines(shown["actual"], shown["low"], shown["high"], color=BLUE, alpha=0.25)
            axes.plot(shown["actual"], shown["forecast"], "o", color=BLUE, ms=3)
            held = table["actual"].between(table["low"], table["high"]).mean()
            axes.set_title(f"Nights, counting {scope}\n{held:.0%} within their interval")
            axes.set_xlabel("Rooms that fell through")
            axes.set_ylabel("Rooms forecast (90% interval)")
        return png(figure)
