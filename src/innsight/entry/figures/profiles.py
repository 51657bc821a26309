"""The bookings by outcome, lead time and date, and their prices by year."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from innsight.entry.figures.style import BLUE, GREY, INK, ORANGE, drawing, in_thousands, png

COLOURS = {"stayed": BLUE, "cancelled": ORANGE, "open": "#d0d0d0"}
MOST_TICKS = 7


def _outcomes(axes: Axes, table: pd.DataFrame) -> None:
    counts = {outcome: int(table[outcome].sum()) for outcome in COLOURS if table[outcome].any()}
    drawn = axes.bar(list(counts), list(counts.values()), 0.6, color=[COLOURS[o] for o in counts])
    axes.bar_label(drawn, [f"{count:,}" for count in counts.values()])
    axes.margins(y=0.1)
    axes.set(title="Outcomes", ylabel="Bookings")


def _lead_times(axes: Axes, table: pd.DataFrame) -> None:
    edges = table["value"].to_numpy("float64")
    for outcome, line in (("stayed", "-"), ("cancelled", "--")):
        density = table[outcome] / max(table[outcome].sum(), 1) / edges[1] * 100
        axes.stairs(density[:-1], edges, color=COLOURS[outcome], ls=line, lw=1.6, label=outcome)
    axes.legend()
    axes.set(title="Lead time", xlabel="Days booked ahead", ylabel="Density, % of bookings a day")


def _prices(axes: Axes, table: pd.DataFrame) -> None:
    years = table["value"].astype(str)
    axes.vlines(years, table["p5"], table["p95"], color=GREY)
    axes.bar(years, table["q3"] - table["q1"], 0.4, table["q1"], color=BLUE, alpha=0.4)
    axes.plot(years, table["median"], "D", color=INK, ms=4)
    axes.set(xlim=(-0.75, len(years) - 0.25), ylim=(min(0, table["p5"].min()), None))
    axes.set_xticks(np.arange(0, len(years), 1 + len(years) // MOST_TICKS))
    axes.set(
        title="Price: median, quartiles, 5% and 95%",
        xlabel="Year of arrival",
        ylabel="A room a night, file's currency",
    )


def _arrivals(axes: Axes, table: pd.DataFrame, by: str) -> None:
    edges, below = np.arange(len(table) + 1) - 0.5, np.zeros(len(table))
    for outcome, colour in COLOURS.items():
        if table[outcome].any():
            above = below + table[outcome].to_numpy()
            axes.stairs(above, edges, baseline=below, fill=True, color=colour, label=outcome)
            below = above
    ticks = np.arange(0, len(table), 1 + (len(table) - 1) // (4 if by == "month" else MOST_TICKS))
    axes.set_xticks(ticks, table["value"].iloc[ticks])
    axes.legend(loc="upper left", ncols=3, columnspacing=1, handlelength=1)
    axes.set(title=f"Arrivals by {by}", ylabel="Bookings", ylim=(0, 1.2 * below.max()))


def profiles_figure(profiles: dict[str, pd.DataFrame], origin: dict[str, Any]) -> bytes:
    stayed, cancelled = (int(profiles["outcomes"][o].sum()) for o in ("stayed", "cancelled"))
    decided = stayed + cancelled
    title = f"{cancelled / decided:.1%} of {decided:,} bookings with a known outcome cancelled"
    special = {"outcomes": _outcomes, "lead time": _lead_times, "price": _prices}
    names = sorted(profiles, key=lambda name: name not in special)
    lines = -(-len(names) // 3)
    height = 0.9 + 3 * lines
    with drawing(title, origin, 11, height) as figure:
        margins = {"left": 0.085, "right": 0.98, "top": 1 - 0.75 / height, "bottom": 0.7 / height}
        grid = figure.add_gridspec(lines, min(3, len(names)), wspace=0.36, hspace=0.4, **margins)
        for at, name in enumerate(names):
            axes = figure.add_subplot(grid[at])
            if name in special:
                special[name](axes, profiles[name])
            else:
                _arrivals(axes, profiles[name], name)
            in_thousands(axes.yaxis)
        return png(figure)
