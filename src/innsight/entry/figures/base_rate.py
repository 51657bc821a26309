"""The cancel rate month by month, beside the mean probability."""

from typing import Any

import pandas as pd
from matplotlib.ticker import PercentFormatter

from innsight.entry.figures.style import BLUE, ORANGE, drawing, png

MOST_TICKS = 9


def base_rate_figure(found: dict[str, Any]) -> bytes:
    if found["not_applicable"]:
        with drawing(f"Not applicable: {found['not_applicable']}", found["about"], 9, 1) as figure:
            return png(figure)
    table, test = pd.DataFrame(found["months"]).set_index("month").astype(float), found["test"]
    title = (
        f"Monthly cancel rates run from {table['observed'].min():.0%} to "
        f"{table['observed'].max():.0%}; the test rows' is {test['observed']:.1%}, "
        f"predicted {test['predicted']:.1%}"
    )
    with drawing(title, found["about"], 9, 3.8) as figure:
        axes = figure.subplots(gridspec_kw={"left": 0.085, "right": 0.97, "bottom": 0.19})
        at = range(len(table))
        axes.vlines(at, table["low"], table["high"], color=BLUE, lw=1)
        axes.plot(at, table["observed"], "o-", color=BLUE, ms=3, label="observed (95% interval)")
        axes.plot(at, table["predicted"], "D--", color=ORANGE, ms=4, label="predicted, test rows")
        step = -(-len(table) // MOST_TICKS)
        axes.set_xticks(at[::step], table.index[::step])
        axes.set(xlabel="Month of arrival", ylabel="Share of kept rows cancelled", ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.legend(loc="lower right")
        return png(figure)
