"""Labelled bars with their intervals, a line each."""

from matplotlib.axes import Axes

from innsight.entry.figures.style import BLUE, INK, ORANGE
from innsight.entry.intervals import Line

LINE = 0.3  # inches


def shortened(label: str, letters: int) -> str:
    """Return a label that fits, keeping both its ends."""
    tail = letters // 3
    return label if len(label) <= letters else f"{label[: letters - tail - 1]}…{label[-tail:]}"


def bars(axes: Axes, lines: list[Line], floor: float = 0.0) -> None:
    """Draw scores as bars from `floor`, and changes as bars from their start."""
    for at, line in enumerate(lines):
        start, estimate = line.start or 0.0, line.estimate
        if line.start is None:
            axes.barh(at, estimate["value"] - floor, 0.62, floor, color=BLUE, alpha=0.75)
        else:
            axes.barh(at, estimate["value"], 0.62, start, color=ORANGE, alpha=0.75)
        if estimate["low"] is not None:
            ends = [start + estimate["low"], start + estimate["high"]]
            axes.plot(ends, [at, at], "|-", color=INK, lw=1)
        weight = "bold" if line.start is None else "normal"
        beside = axes.get_yaxis_transform()
        for across, side, text in (
            (-0.015, "right", shortened(line.label, 42)),
            (1.02, "left", line.text),
        ):
            axes.text(across, at, text, ha=side, va="center", weight=weight, transform=beside)
    axes.set(ylim=(len(lines) - 0.5, -0.5), yticks=[])
    axes.use_sticky_edges = False
    axes.locator_params("x", nbins=6)
