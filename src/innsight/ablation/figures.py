"""The waterfall from the hurried score to the honest one, and what single columns add."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from innsight.ablation.report import column_lines, ladder_lines, verdict
from innsight.ablation.results import Ablation, Importance
from innsight.base.figures import GREY, bars, drawing
from innsight.base.lettering import shortened
from innsight.base.results import Line

CHANCE = 0.5
MOST_CHANGED, MOST_SHUFFLED = 16, 20  # columns


def _mark_zero(axes: Axes, lines: list[Line]) -> None:
    """Mark it beside each bar. One line would run through their names."""
    rows = np.arange(len(lines))
    axes.vlines(0 * rows, rows - 0.2, rows + 0.2, color=GREY, lw=0.8)


def ablation_figure(ablation: Ablation) -> Figure:
    ladder, columns, rows = list(ladder_lines(ablation)), column_lines(ablation), ablation.rows
    largest = sorted(columns, key=lambda line: -abs(line.estimate.value))[:MOST_CHANGED]
    shown = [line for line in columns if line in largest]
    sampled = f", on a sample of {rows.studied:,} rows" * (rows.studied < rows.table)
    label = f"Test AUC of {ablation.model}{sampled} (0.5 is chance; 95% intervals)"
    ends = [(line.start or 0) + line.estimate.value for line in ladder]
    floor = min(CHANCE, min(ends) - 0.02)
    with drawing(verdict(ablation), ablation.provenance) as figure:
        axes = bars(figure, ladder, floor)
        axes.set(title="One trap fewer at each step", xlabel=label, xlim=(floor, 1.005))
        if shown:
            axes = bars(figure, shown)
            axes.set_xlabel("Change in test AUC (95% paired intervals)")
            _mark_zero(axes, shown)
            some = f": the {len(shown)} largest of {len(columns)}" * (len(shown) < len(columns))
            axes.set_title(f"One column put back or taken out{some}")
        return figure


def importance_figure(importance: Importance) -> Figure:
    columns, first = importance.columns, importance.columns[0]
    lines = [Line(column.column, column.roc_auc_lost, 0.0) for column in columns[:MOST_SHUFFLED]]
    title = (
        f"The model leans most on {shortened(first.column, 36)}: shuffling it costs "
        f"{first.roc_auc_lost.value:.3f} of AUC"
        if first.roc_auc_lost.low > 0
        else "The model leans clearly on no single column"
    )
    some = f", the first {len(lines)} of {len(columns)} columns" * (len(lines) < len(columns))
    label = f"Validation AUC lost by shuffling{some} (95% paired intervals)"
    with drawing(title, importance.provenance) as figure:
        axes = bars(figure, lines)
        axes.set_xlabel(label)
        _mark_zero(axes, lines)
        return figure
