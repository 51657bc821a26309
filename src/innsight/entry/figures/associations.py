"""Cancel rates by each column's values, and heat maps of correlations."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from innsight.entry.figures.style import BLUE, EDGE, GREY, INK, ORANGE, drawing, png, shortened
from innsight.study.exploring import CANCELLED

MOST_PANELS, ACROSS = 32, 4
WRITTEN = {"lifetime": " (grows later)", "check_in": " (at check-in)", "outcome": " (outcome)"}
DIVERGING = LinearSegmentedColormap.from_list("diverging", [ORANGE, "white", BLUE])
LEAST_SHOWN = 0.1  # weaker correlations get a colour and no number


def rates_figure(rates: pd.DataFrame, tests: pd.DataFrame, origin: dict[str, Any]) -> bytes:
    early = tests[tests["timing"] == "booking"]
    title = "Cancel rate by each column"
    if len(early):
        strongest = shortened(early["column"].iloc[0], 36)
        title = f"Of what is known at booking, {strongest} goes most with cancelling"
    shown = tests.sort_values("timing", key=lambda t: t != "booking", kind="stable")[:MOST_PANELS]
    lines = -(-len(shown) // ACROSS)
    height = 1.2 + 2.15 * lines
    with drawing(title, origin, 12, height) as figure:
        margins = {"left": 0.105, "right": 0.98, "top": 1 - 1.05 / height, "bottom": 0.6 / height}
        grid = figure.add_gridspec(lines, ACROSS, wspace=0.75, hspace=0.36, **margins)
        for at, test in enumerate(shown.itertuples()):
            axes, table = figure.add_subplot(grid[at]), rates[rates["column"] == test.column]
            places, colour = np.arange(len(table)), ORANGE if test.timing in WRITTEN else BLUE
            axes.axvline(table["cancelled"].sum() / table["rows"].sum(), color=GREY, ls=":")
            axes.hlines(places, table["low"], table["high"], color=colour)
            axes.plot(table["rate"], places, "o", color=colour, ms=3.5, clip_on=False)
            for place, value in enumerate(table["value"]):  # ticks draw slowly
                axes.text(-0.04, place, shortened(value, 19), size=7.5, ha="right", va="center")
            axes.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5), yticks=[])
            axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
            late = WRITTEN.get(test.timing, "")
            axes.set_title(shortened(test.column, 40 - len(late)) + late, size=9, x=-0.55)
        some = f" These are {len(shown)} of {len(tests)} columns." * (len(shown) < len(tests))
        note = "Share of bookings that cancelled, with 95% intervals. Dotted: the overall rate."
        figure.text(EDGE / 12, 1 - 0.55 / height, note + some)
        return png(figure)


def _heat_map(axes: Axes, pairs: pd.DataFrame) -> None:
    names = pairs["first"].unique()
    matrix = pairs["r"].to_numpy("float64").reshape(len(names), len(names))
    below = np.where(np.tri(len(names), k=-1, dtype=bool), matrix, np.nan)[1:, :-1]
    axes.imshow(below, DIVERGING, vmin=-1, vmax=1, aspect="auto")
    for row, column in np.argwhere(np.abs(below) >= LEAST_SHOWN):
        r = below[row, column]
        words, colour = f"{r:.2f}".replace("0.", "."), "white" if r > 0.6 else INK
        axes.text(column, row, words, ha="center", va="center", size=6.5, color=colour)
    labels = [f"{shortened(name, 26)}  {number:2}" for number, name in enumerate(names, 1)]
    axes.set_yticks(range(len(names) - 1), labels[1:], size=7.5)
    axes.set_xticks(range(len(names) - 1), map(str, range(1, len(names))), size=7.5)
    axes.set_xlabel(f"Columns by number; 1 is {shortened(names[0], 40)}", size=8)


def correlations_figure(correlations: pd.DataFrame, origin: dict[str, Any]) -> bytes:
    outcome = correlations.query("among == 'all' and method == 'pearson' and first != second")
    outcome = outcome[outcome["first"] == CANCELLED].dropna()
    if outcome.empty:
        with drawing("No column of numbers varies, so none is correlated", origin, 7, 1) as figure:
            return png(figure)
    top = outcome.loc[outcome["r"].abs().idxmax()]
    title = (
        f"Of the numbers, {shortened(top['second'], 36)} correlates most with cancelling "
        f"(Pearson's r {top['r']:.2f})"
    )
    maps = [g for g in correlations.groupby(["among", "method"]) if len(g[1]) > 1]
    height = 1 + len(maps) // 2 * (1.2 + 0.19 * len(outcome))
    with drawing(title, origin, 12, height) as figure:
        margins = {"left": 0.165, "right": 0.99, "top": 1 - 0.75 / height, "bottom": 0.75 / height}
        gap = 0.9 / (0.19 * len(outcome) + 0.5)
        grid = figure.add_gridspec(len(maps) // 2, 2, wspace=0.5, hspace=gap, **margins)
        for at, ((among, method), pairs) in enumerate(maps):
            axes = figure.add_subplot(grid[at])
            _heat_map(axes, pairs)
            axes.set_title(f"{method.title()}, {among} bookings (blank within ±{LEAST_SHOWN})")
        return png(figure)
