"""Each group's calibration, and its share of the decisions and the mistakes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from innsight.entry.desk.wording import DECISIONS
from innsight.entry.figures.style import (
    BLUE,
    GREY,
    drawing,
    in_percent,
    not_applicable,
    png,
    shortened,
)

LETTER = 0.075  # inches


def _title(found: dict[str, Any]) -> str:
    missed = [
        (grouping["gaps"]["missed"]["gap"]["value"], name, grouping["gaps"]["missed"])
        for name, grouping in found["groupings"].items()
        if "missed" in grouping["gaps"]
    ]
    if not any(size for size, _, _ in missed):
        return "No two large groups differ in their share of missed cancellations"
    _, name, gap = max(missed, key=lambda each: each[0])
    shares = {group["group"]: group["missed"] for group in found["groupings"][name]["groups"]}
    most, least = gap["most"], gap["least"]
    return (
        f"The rule misses {shares[most]:.0%} of cancellations in {shortened(name, 16)} "
        f'"{shortened(most, 20)}", and {shares[least]:.0%} in "{shortened(least, 20)}"'
    )


def groups_figure(found: dict[str, Any]) -> bytes:
    if found["not_applicable"]:
        return not_applicable("The comparison of groups", found["not_applicable"], found["about"])
    lines, place = [], 0.0
    for name, grouping in found["groupings"].items():
        for group in grouping["groups"]:
            label = (
                f"{shortened(name, 14)}: {shortened(group['group'], 20)} ({group['bookings']:,})"
            )
            lines.append(group | {"label": label, "place": (place := place - 1)})
        place -= 0.6
    table, height = pd.DataFrame(lines), 1.4 - 0.24 * place
    panels = {"calibration_error": "Predicted less observed", **DECISIONS[found["action"]]}
    left = max(1.5, 0.2 + LETTER * table["label"].str.len().max())
    width = left + 8.4
    with drawing(_title(found), found["about"], width, height) as figure:
        margins = {
            "left": left / width,
            "right": 0.98,
            "top": 1 - 0.7 / height,
            "bottom": 0.7 / height,
        }
        grid = figure.subplots(1, len(panels), gridspec_kw=margins)
        for axes, (name, heading) in zip(grid, panels.items(), strict=True):
            value, low, high = (
                np.asarray(table[name + end], float) for end in ("", "_low", "_high")
            )
            axes.hlines(
                table["place"], 0, 1, "#ececec", lw=0.8, transform=axes.get_yaxis_transform()
            )
            axes.axvline(0, color=GREY, ls=":")
            axes.hlines(table["place"], low, high, color=BLUE)
            axes.plot(value, table["place"], "o", color=BLUE, ms=4)
            axes.set_title(heading, size=9)
            axes.set(xlabel="Share (95% interval)", ylim=(place, 0), yticks=[])
            axes.xaxis.set_major_locator(MaxNLocator(4))
            in_percent(axes.xaxis)
        grid[0].set_yticks(table["place"], table["label"])
        grid[0].text(-0.05, 1.02, "Group (test bookings)", ha="right", transform=grid[0].transAxes)
        return png(figure)
