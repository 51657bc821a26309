"""The cancel rate month by month, beside the mean probability."""

from typing import Any

import pandas as pd

from innsight.entry.figures.style import (
    BLUE,
    ORANGE,
    drawing,
    in_percent,
    key_above,
    not_applicable,
    png,
)

MOST_TICKS = 9


def base_rate_figure(found: dict[str, Any]) -> bytes:
    if found["not_applicable"]:
        return not_applicable("Drift by month", found["not_applicable"], found["about"])
    table, test = pd.DataFrame(found["months"]).set_index("month").astype(float), found["test"]
    title = (
        f"From {table['observed'].min():.0%} to {table['observed'].max():.0%} cancel in a month; "
        f"in the test, {test['observed']:.1%} against {test['predicted']:.1%} predicted"
    )
    with drawing(title, found["about"], 9, 3.8) as figure:
        axes = figure.subplots(
            gridspec_kw={"left": 0.085, "right": 0.97, "top": 0.8, "bottom": 0.19}
        )
        at = range(len(table))
        axes.vlines(at, table["low"], table["high"], color=BLUE, lw=1)
        axes.plot(at, table["observed"], "o-", color=BLUE, ms=3, label="observed (95% interval)")
        axes.plot(at, table["predicted"], "D--", color=ORANGE, ms=4, label="predicted, test rows")
        step = -(-len(table) // MOST_TICKS)
        axes.set_xticks(at[::step], table.index[::step])
        axes.set(xlabel="Month of arrival", ylabel="Share that cancelled", ylim=(0, None))
        in_percent(axes.yaxis)
        key_above(axes, 2)
        return png(figure)
