"""What was predicted against what happened."""

from typing import Any

import pandas as pd

from innsight.entry.desk.wording import verdict_line
from innsight.entry.figures.style import BLUE, GREY, drawing, in_percent, png
from innsight.entry.intervals import number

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
