"""Each group's calibration, and its share of the decisions and the mistakes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from innsight.entry.desk.wording import DECISIONS
from innsight.entry.figures.style import BLUE, GREY, drawing, png


def _title(found: dict[str, Any]) -> str:
    missed = [
        (grouping["gaps"]["missed"]["gap"]["value"], name, grouping["gaps"]["missed"])
        for name, grouping in found["groupings"].items()
        if "missed" in grouping["gaps"]
    ]
    if not any(size for size, _, _ in missed):
        return "No two large groups differ in their share of missed cancellations"
    size, name, gap = max(missed, key=lambda each: each[0])
    return (
        f"Widest gap in missed cancellations: {size * 100:.0f} points, {name[:16]} "
        f'"{gap["most"][:16]}" against "{gap["least"][:16]}"'
    )


def groups_figure(found: dict[str, Any]) -> bytes:
    if found["not_applicable"]:
        with drawing(f"Not applicable: {found['not_applicable']}", found["about"], 9, 1) as figure:
            return png(figure)
    lines, place = [], 0.0
    for name, grouping in found["groupings"].items():
        for group in grouping["groups"]:
            label = f"{name[:14]}: {group['group'][:20]} ({group['bookings']:,})"
            lines.append(group | {"label": label, "place": (place := place - 1)})
        place -= 0.6
    table, height = pd.DataFrame(lines), 1.4 - 0.24 * place
    panels = {"calibration_error": "Predicted less observed", **DECISIONS[found["action"]]}
    with drawing(_title(found), found["about"], 11, height) as figure:
        margins = {"left": 0.24, "right": 0.98, "top": 1 - 0.7 / height, "bottom": 0.7 / height}
        grid = figure.subplots(1, len(panels), gridspec_kw=margins)
        for axes, (name, heading) in zip(grid, panels.items(), strict=True):
            value, low, high = (
                np.asarray(table[name + end], float) for end in ("", "_low", "_high")
            )
            axes.axvline(0, color=GREY, ls=":")
            axes.hlines(table["place"], low, high, color=BLUE)
            axes.plot(value, table["place"], "o", color=BLUE, ms=4)
            axes.set(title=heading, xlabel="Share (95% interval)", ylim=(place, 0), yticks=[])
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.xaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")
        grid[0].set_yticks(table["place"], table["label"])
        return png(figure)
