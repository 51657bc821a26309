"""The threshold and the saving along the cost ratio."""

from typing import Any

import pandas as pd

from innsight.entry.desk.wording import ACTING, RATIO
from innsight.entry.figures.style import BLUE, GREY, ORANGE, drawing, in_percent, key_above, png


def sensitivity_figure(found: dict[str, Any]) -> bytes:
    table = pd.DataFrame(found["by_ratio"], dtype=float)
    title = (
        f"{ACTING[found['action']]} clearly beats never acting at "
        f"{(table['saving_low'] > 0).sum()} of the {len(table)} cost ratios tried"
    )
    with drawing(title, found["about"], 9, 3.8) as figure:
        margins = {"left": 0.085, "right": 0.98, "top": 0.8, "bottom": 0.19, "wspace": 0.24}
        threshold, saving = figure.subplots(1, 2, gridspec_kw=margins)
        at = table["ratio"]
        threshold.plot(at, table["theory"], "--", color=ORANGE, label="break-even")
        threshold.plot(at, table["threshold"], "o", color=BLUE, label="chosen on validation rows")
        threshold.set(ylim=(0, 1.03), ylabel="Threshold: risk of cancelling")
        saving.vlines(at, table["saving_low"], table["saving_high"], color=BLUE)
        saving.plot(at, table["saving"], "o-", color=BLUE, lw=1, ms=4)
        saving.axhline(0, color=GREY, lw=0.8)
        saving.set_ylabel("Saving a booking (95% interval)")
        for axes in (threshold, saving):
            axes.axvline(found["ratio"], color=GREY, ls=":", label="your costs")
            axes.set(xscale="log", xlabel=RATIO[found["action"]])
            axes.set_xticks(at, [f"{ratio:.3g}" for ratio in at])
            axes.minorticks_off()
        in_percent(threshold.yaxis)
        key_above(threshold, 3)
        return png(figure)
