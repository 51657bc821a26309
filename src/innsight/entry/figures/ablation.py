"""The waterfall from the hurried score to the honest one, over what single columns are worth."""

from typing import Any

from matplotlib.axes import Axes

from innsight.entry.figures.bars import LINE, bars
from innsight.entry.figures.style import GREY, drawing, png
from innsight.entry.intervals import Line
from innsight.entry.waterfall import column_lines, ladder_lines, verdict

CHANCE = 0.5
MOST_COLUMNS = 16
TOP, BETWEEN, FOOT = 0.55, 0.95, 0.75  # inches


def ablation_figure(found: dict[str, Any]) -> bytes:
    ladder, columns = ladder_lines(found), column_lines(found)
    largest = sorted(columns, key=lambda line: -abs(line.estimate["value"]))[:MOST_COLUMNS]
    shown = [line for line in columns if line in largest]
    height = TOP + LINE * (len(ladder) + len(shown)) + BETWEEN * bool(shown) + FOOT
    rows = found["rows"]
    sampled = f", on a sample of {rows['studied']:,} rows" * (rows["studied"] < rows["table"])
    with drawing(verdict(found), found["about"], 10, height) as figure:

        def panel(top: float, lines: list[Line]) -> Axes:
            tall = LINE * len(lines)
            return figure.add_axes((0.31, 1 - (top + tall) / height, 0.48, tall / height))

        ends = [(line.start or 0) + line.estimate["value"] for line in ladder]
        floor = min(CHANCE, min(ends) - 0.02)
        axes = panel(TOP, ladder)
        bars(axes, ladder, floor)
        for at, end in enumerate(ends[:-1]):
            axes.plot([end, end], [at + 0.31, at + 0.69], color=GREY, lw=0.8)
        axes.set_xlim(floor, 1.005)
        axes.set_xlabel(f"Test AUC of {found['model']}{sampled} (0.5 is chance; 95% intervals)")
        if shown:
            axes = panel(TOP + LINE * len(ladder) + BETWEEN, shown)
            bars(axes, shown)
            axes.axvline(0, color=GREY, lw=0.8)
            axes.set_xlabel("Change in test AUC (95% paired intervals)")
            some = f": the {len(shown)} largest of {len(columns)}" * (len(shown) < len(columns))
            axes.set_title(f"The honest model, with one column changed{some}")
        return png(figure)
