"""The AUC that the model loses when each column is shuffled."""

from typing import Any

from innsight.entry.figures.bars import LINE, bars
from innsight.entry.figures.style import GREY, drawing, png, shortened
from innsight.entry.intervals import Line

MOST_COLUMNS = 20
TOP, FOOT = 0.55, 0.75  # inches


def importance_figure(found: dict[str, Any]) -> bytes:
    columns = found["columns"]
    lines = [Line(c["column"], c["roc_auc_lost"], 0.0) for c in columns[:MOST_COLUMNS]]
    first, height = lines[0], TOP + LINE * len(lines) + FOOT
    title = (
        f"The model leans most on {shortened(first.label, 36)}: shuffling it costs "
        f"{first.estimate['value']:.3f} of AUC"
        if (first.estimate["low"] or 0) > 0
        else "The model leans clearly on no single column"
    )
    with drawing(title, found["about"], 10, height) as figure:
        axes = figure.add_axes((0.31, FOOT / height, 0.48, LINE * len(lines) / height))
        bars(axes, lines)
        axes.axvline(0, color=GREY, lw=0.8)
        some = f", the first {len(lines)} of {len(columns)} columns" * (len(lines) < len(columns))
        axes.set_xlabel(f"Validation AUC lost by shuffling{some} (95% paired intervals)")
        return png(figure)
