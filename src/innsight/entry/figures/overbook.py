"""The coming nights: what is on the books, what will fall through, and what to sell again."""

from typing import Any

import pandas as pd

from innsight.entry.figures.backtest import date_axis
from innsight.entry.figures.style import BLUE, INK, ORANGE, PALE, drawing, png, shortened

MOST_PROPERTIES = 4
HALF_A_DAY = pd.Timedelta(hours=12)


def overbook_figure(nights: pd.DataFrame, origin: dict[str, Any]) -> bytes:
    """Draw one scope's nights, for the properties with the most rooms on the books."""
    places = nights.groupby("property")["on_books"].sum().nlargest(MOST_PROPERTIES).index
    most = nights.loc[nights["overbook"].idxmax()]
    title = (
        f"Rooms to sell beyond capacity peak at {most['overbook']:,}, on {most['night']:%d %B %Y} "
        f"at {shortened(most['property'], 30)}"
        if most["overbook"]
        else "No coming night is worth overbooking at these costs"
    )
    height = 1.3 + 2.4 * len(places)
    with drawing(title, origin, 10, height) as figure:
        margins = {"left": 0.065, "right": 0.98, "top": 1 - 1.05 / height, "bottom": 0.7 / height}
        rows = figure.subplots(
            len(places),
            2,
            squeeze=False,
            width_ratios=(2, 3),
            gridspec_kw=margins | {"hspace": 0.45},
        )
        for place, (booked, lost) in zip(places, rows, strict=True):
            own = nights[nights["property"] == place]
            night, steps = own["night"], {"drawstyle": "steps-mid"}
            edges = [night.iloc[0] - HALF_A_DAY, *(night + HALF_A_DAY)]
            booked.stairs(own["on_books"], edges, fill=True, color="#bababa", label="on the books")
            if "capacity" in own and own["capacity"].notna().any():
                booked.axhline(own["capacity"].max(), color=INK, ls="--", lw=1, label="capacity")
            booked.set(
                title=f"{shortened(place, 24)}: {most['scope']} on the books", ylabel="Rooms"
            )
            lost.fill_between(
                night, own["low"], own["high"], step="mid", color=PALE, label="90% interval"
            )
            lost.plot(night, own["forecast"], color=BLUE, label="expected to fall through", **steps)
            lost.plot(
                night,
                own["overbook"],
                "o",
                color=ORANGE,
                mec=INK,
                mew=0.5,
                ms=4,
                label="extra rooms to sell",
            )
            lost.set(
                title="What will fall through, and what to sell again",
                ylabel="Rooms",
                ylim=(0, None),
            )
            date_axis(booked, night, 5)
            date_axis(lost, night, 9)
        drawn = [axes.get_legend_handles_labels() for axes in rows.flat]
        keys = {
            label: key for keys, labels in drawn for key, label in zip(keys, labels, strict=True)
        }
        corner = (0, 1 - 0.35 / height)
        figure.legend(keys.values(), keys, loc="upper left", bbox_to_anchor=corner, ncols=5)
        return png(figure)
