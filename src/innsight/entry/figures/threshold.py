"""What each threshold flags, and what it costs."""

from typing import Any

import pandas as pd

from innsight.entry.desk.wording import ACTING
from innsight.entry.figures.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    drawing,
    in_percent,
    key_above,
    png,
)

SHARES = {
    "flagged": ("bookings acted on", GREY, ":"),
    "precision": ("of those, the ones that cancel (precision)", BLUE, "-"),
    "recall": ("cancellations caught (recall)", ORANGE, "--"),
}


def threshold_figure(found: dict[str, Any], curve: pd.DataFrame) -> bytes:
    cost, chosen = found["test"]["cost"], found["threshold"]
    start = "each booking's break-even" if found["by_booking"] else f"a risk of {chosen:.0%}"
    acting, never = ACTING[found["costs"]["action"]], f"never acting costs {cost['never']:.2f}"
    title = (
        f"{acting} from {start} up costs {cost['chosen']:.2f} a booking; {never}"
        if chosen < 1 or found["by_booking"]
        else f"{acting} does not pay at these costs; {never} a booking"
    )
    with drawing(title, found["about"], 9, 4.5) as figure:
        margins = {"left": 0.075, "right": 0.97, "top": 0.74, "bottom": 0.16, "wspace": 0.26}
        costs, shares = figure.subplots(1, 2, gridspec_kw=margins)
        costs.plot(curve["threshold"], curve["cost"], color=BLUE, label="test bookings")
        costs.axhline(cost["never"], ls=":", color=GREY, label="never acting")
        if "one_value" in cost:
            costs.axhline(cost["one_value"], ls="--", lw=1, color=INK, label="one-value rule")
        hollow: dict[str, Any] = {"color": ORANGE, "mfc": "none", "mew": 1.5, "ms": 9}
        costs.plot(found["theory"], cost["theory"], "D", **hollow, label="break-even")
        costs.plot(chosen, cost["chosen"], "o", color=INK, ms=3, label="chosen (95% interval)")
        ends = [cost["never"] - found["test"]["saving"][end] for end in ("low", "high")]
        costs.vlines(chosen, *ends, color=INK, lw=1)
        costs.set_ylim(0, 2 * max(cost["never"], cost["chosen"]))
        costs.set_ylabel("Cost a booking, in the unit of the costs")
        key_above(costs, 2)
        for name, (label, colour, line) in SHARES.items():
            shares.plot(curve["threshold"], curve[name], color=colour, ls=line, label=label)
        shares.axvline(chosen, color=INK, lw=0.8)
        shares.set(ylim=(0, 1.01), ylabel="Share, with copies counted")
        key_above(shares, 1)
        for axes in (costs, shares):
            axes.set(xlim=(0, 1), xlabel="Threshold: probability of cancelling")
        in_percent(costs.xaxis, shares.xaxis, shares.yaxis)
        return png(figure)
