"""Labelled bars with their intervals, a line each."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from innsight.entry.figures.style import BLUE, INK, ORANGE, shortened
from innsight.entry.intervals import Line

LINE = 0.3  # inches
HATCHED: dict[str, Any] = {"color": ORANGE, "hatch": "//", "edgecolor": "white"}


def bars(
    axes: Axes, lines: list[Line], floor: float = 0.0, leaky: Sequence[bool] = (), letters: int = 42
) -> None:
    """Draw scores as bars from `floor`, and changes as bars from their start.

    Leaky scores are hatched. Among changes, scores are in bold.
    """
    changes = any(line.start is not None for line in lines)
    for at, line in enumerate(lines):
        start, estimate = line.start or 0.0, line.estimate
        if line.start is not None:
            axes.barh(at, estimate["value"], 0.62, start, color=ORANGE, alpha=0.75)
        elif estimate["value"] is not None:
            look = HATCHED if leaky and leaky[at] else {"color": BLUE}
            axes.barh(at, estimate["value"] - floor, 0.62, floor, alpha=0.75, **look)
        if estimate["low"] is not None:
            ends = [start + estimate["low"], start + estimate["high"]]
            axes.plot(ends, [at, at], "|-", color=INK, lw=1)
        weight = "bold" if changes and line.start is None else "normal"
        beside = axes.get_yaxis_transform()
        for across, side, text in (
            (-0.015, "right", shortened(line.label, letters)),
            (1.02, "left", line.text),
        ):
            axes.text(across, at, text, ha=side, va="center", weight=weight, transform=beside)
    axes.set(ylim=(len(lines) - 0.5, -0.5), yticks=[])
    axes.use_sticky_edges = False
    axes.locator_params("x", nbins=6)
