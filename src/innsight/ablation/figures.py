"""The waterfall from the hurried score to the honest one, and what single columns add."""

from typing import Any

from matplotlib.axes import Axes

from innsight.ablation.report import column_lines, ladder_lines, verdict
from innsight.base.figures import GREY, LINE, bars, drawing, png, shortened
from innsight.base.results import Line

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


IMPORTANCE_MOST_COLUMNS = 20
IMPORTANCE_TOP, IMPORTANCE_FOOT = 0.55, 0.75  # inches


def importance_figure(found: dict[str, Any]) -> bytes:
    columns = found["columns"]
    lines = [Line(c["column"], c["roc_auc_lost"], 0.0) for c in columns[:IMPORTANCE_MOST_COLUMNS]]
    first, height = lines[0], IMPORTANCE_TOP + LINE * len(lines) + IMPORTANCE_FOOT
    title = (
        f"The model leans most on {shortened(first.label, 36)}: shuffling it costs "
        f"{first.estimate['value']:.3f} of AUC"
        if (first.estimate["low"] or 0) > 0
        else "The model leans clearly on no single column"
    )
    with drawing(title, found["about"], 10, height) as figure:
        axes = figure.add_axes((0.31, IMPORTANCE_FOOT / height, 0.48, LINE * len(lines) / height))
        bars(axes, lines)
        axes.axvline(0, color=GREY, lw=0.8)
        some = f", the first {len(lines)} of {len(columns)} columns" * (len(lines) < len(columns))
        axes.set_xlabel(f"Validation AUC lost by shuffling{some} (95% paired intervals)")
        return png(figure)
