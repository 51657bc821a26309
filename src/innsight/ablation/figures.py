"""The waterfall from the hurried score to the honest one, and what single columns add."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from innsight.ablation.report import column_lines, ladder_lines, verdict
from innsight.ablation.results import Ablation, Importance
from innsight.base.figures import GREY, LINE, bars, drawing, shortened
from innsight.base.results import Line

CHANCE = 0.5
MOST_CHANGED, MOST_SHUFFLED = 16, 20  # columns
TOP, BETWEEN, FOOT = 0.55, 0.95, 0.75  # inches


def _panel(figure: Figure, top: float, lines: list[Line], label: str, floor: float = 0) -> Axes:
    """Draw `lines` as bars, from `top` inches down the figure."""
    tall, height = LINE * len(lines), figure.get_figheight()
    axes = figure.add_axes((0.31, 1 - (top + tall) / height, 0.48, tall / height), xlabel=label)
    bars(axes, lines, floor)
    return axes


def ablation_figure(ablation: Ablation) -> Figure:
    ladder, columns, rows = list(ladder_lines(ablation)), column_lines(ablation), ablation.rows
    largest = sorted(columns, key=lambda line: -abs(line.estimate.value))[:MOST_CHANGED]
    shown = [line for line in columns if line in largest]
    height = TOP + LINE * (len(ladder) + len(shown)) + BETWEEN * bool(shown) + FOOT
    sampled = f", on a sample of {rows.studied:,} rows" * (rows.studied < rows.table)
    label = f"Test AUC of {ablation.model}{sampled} (0.5 is chance; 95% intervals)"
    ends = [(line.start or 0) + line.estimate.value for line in ladder]
    floor = min(CHANCE, min(ends) - 0.02)
    with drawing(verdict(ablation), ablation.provenance, 10, height) as figure:
        axes = _panel(figure, TOP, ladder, label, floor)
        for at, end in enumerate(ends[:-1]):
            axes.plot([end, end], [at + 0.31, at + 0.69], color=GREY, lw=0.8)
        axes.set_xlim(floor, 1.005)
        if shown:
            label = "Change in test AUC (95% paired intervals)"
            axes = _panel(figure, TOP + LINE * len(ladder) + BETWEEN, shown, label)
            axes.axvline(0, color=GREY, lw=0.8)
            some = f": the {len(shown)} largest of {len(columns)}" * (len(shown) < len(columns))
            axes.set_title(f"The honest model, with one column changed{some}")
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
    with drawing(title, importance.provenance, 10, TOP + LINE * len(lines) + FOOT) as figure:
        _panel(figure, TOP, lines, label).axvline(0, color=GREY, lw=0.8)
        return figure
