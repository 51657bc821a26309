"""What each threshold flags, and what it costs."""

from typing import Any

import pandas as pd

from innsight.entry.figures.style import BLUE, GREY, INK, ORANGE, drawing, png


def threshold_figure(found: dict[str, Any], curve: pd.DataFrame) -> bytes:
    cost, chosen = found["test"]["cost"], found["threshold"]
    start = "each booking's break-even" if found["by_booking"] else f"{chosen:.2f}"
    title = (
        f"Acting from {start} costs {cost['chosen']:.2f} a booking; "
        f"never acting costs {cost['never']:.2f}"
        if chosen < 1 or found["by_booking"]
        else f"Acting does not pay at these costs; never acting costs {cost['never']:.2f} a booking"
    )
    with drawing(title, found["about"], 9, 4.2) as figure:
        margins = {"left": 0.075, "right": 0.98, "top": 0.86, "bottom": 0.17, "wspace": 0.22}
        costs, shares = figure.subplots(1, 2, gridspec_kw=margins)
        costs.plot(curve["threshold"], curve["cost"], color=BLUE, label="test rows")
        costs.axhline(cost["never"], ls=":", color=GREY, label="never acting")
        hollow: dict[str, Any] = {"color": ORANGE, "mfc": "none", "mew": 1.5, "ms": 9}
        costs.plot(found["theory"], cost["theory"], "D", **hollow, label="break-even")
        costs.plot(chosen, cost["chosen"], "o", color=INK, ms=4, label="chosen on validation rows")
        ends = [cost["never"] - found["test"]["saving"][end] for end in ("low", "high")]
        costs.vlines(chosen, *ends, color=INK, lw=1, label="95% interval of its saving")
        costs.set_ylim(0, 2 * max(cost["never"], cost["chosen"]))
        costs.set_ylabel("Cost a booking, in the unit of the costs")
        costs.legend(loc="upper right")
        for name, colour, line in (
            ("flagged", GREY, ":"),
            ("precision", BLUE, "-"),
            ("recall", ORANGE, "--"),
        ):
            shares.plot(curve["threshold"], curve[name], color=colour, ls=line, label=name)
        shares.axvline(chosen, color=INK, lw=0.8)
        shares.set(ylim=(0, 1), ylabel="Share of bookings")
        shares.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)
        for axes in (costs, shares):
            axes.set(xlim=(0, 1), xlabel="Threshold: probability of cancelling")
        return png(figure)
