"""The evidence against each flagged column, beside what an honest column would show."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import betaincinv

from innsight.base.figures import BLUE, GREY, ORANGE, drawing, in_percent, name_rows
from innsight.base.sections import Drawing
from innsight.study.results import AuditResult

MOST_ROWS = 12  # in a panel

Numbers = dict[str, dict[str, Any]]  # of one finding on each column
Panel = tuple[Callable[[Axes, Numbers], None], Numbers]


def _with(audit: AuditResult, key: str) -> Numbers:
    """Return, by column, the numbers of its weightiest finding, if `key` is among them."""
    rows = [
        (name, finding.numbers)
        for name, column in audit.columns.items()
        for finding in column.evidence[:1]
        if key in finding.numbers
    ]
    return dict(rows[:MOST_ROWS])


def _beside(axes: Axes, counts: list[tuple[int, float, int]], names: tuple[str, str]) -> None:
    """Draw each observed count with its 95% interval, and its benchmark, as shares of rows."""
    seen, benchmark, rows = np.array(counts, float).T
    low = np.nan_to_num(betaincinv(seen, rows - seen + 1, 0.025))
    high = np.nan_to_num(betaincinv(seen + 1, rows - seen, 0.975), nan=1)
    at = np.arange(len(counts))
    axes.hlines(at, low, high, color=BLUE)
    axes.plot(seen / rows, at, "o", color=BLUE, ms=5, label=names[0])
    axes.plot(benchmark / rows, at, "D", color=ORANGE, mfc="white", mew=1.5, label=names[1])
    in_percent(axes.xaxis)


def _disguises(axes: Axes, rows: Numbers) -> None:
    counts = [(n["mistakes"], n["blind_mistakes"], n["rows"]) for n in rows.values()]
    _beside(axes, counts, ("a rule on the column", "a blind guess"))
    axes.set_title("It gives the outcome away")
    axes.set_xlabel("Share of rows guessed wrong (95% interval)")


def _shortfalls(axes: Axes, rows: Numbers) -> None:
    counts = [(n["observed"], n["expected"], n["rows"]) for n in rows.values()]
    _beside(axes, counts, ("observed", "what other columns predict"))
    axes.set_title("Some of its values make an outcome too rare")
    axes.set_xlabel("Share of the rows with those values that have that outcome (95% interval)")


def _growth(axes: Axes, rows: Numbers) -> None:
    values, margins = ([n[key] for n in rows.values()] for key in ("correlation", "margin"))
    axes.errorbar(values, range(len(rows)), xerr=margins, fmt="o", color=BLUE, ms=5)
    axes.axvline(0, color=GREY, ls=":")
    axes.set_title("It grows while a booking lives: a column fixed at booking would be near 0")
    axes.set_xlabel("Correlation with the share of the lead time that a cancelled booking lived")


def audit_drawing(audit: AuditResult) -> Drawing | None:
    """Return the figure, or None where no finding has anything to draw."""
    drawn = {"mistakes": _disguises, "expected": _shortfalls, "correlation": _growth}
    panels: list[Panel] = [
        (draw, rows) for key, draw in drawn.items() if (rows := _with(audit, key))
    ]
    return Drawing(_figure, audit, panels) if panels else None


def _figure(audit: AuditResult, panels: list[Panel]) -> Figure:
    count = len(audit.flagged)
    verb = "bears" if count == 1 else "bear"
    title = f"{count} of {len(audit.columns):,} columns {verb} signs of being written after booking"
    with drawing(title, audit.provenance, across=3) as figure:
        for draw, rows in panels:
            axes = figure.panel(0.22 * len(rows) + 0.3)
            draw(axes, rows)
            name_rows(axes, list(rows))
            axes.set_xlim(left=-0.04 * axes.get_xlim()[1])
            axes.locator_params("x", nbins=4)
        return figure
