"""The evidence against each flagged column, beside what an honest column would show."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import betaincinv

from innsight.base.figures import BLUE, GREY, ORANGE, drawing, in_percent, shortened
from innsight.base.sections import Drawing
from innsight.study.results import AuditResult

MOST_ROWS = 12  # in a panel

Numbers = dict[str, dict[str, Any]]  # of one finding on each column
Panel = tuple[Callable[[Axes, Numbers], None], Numbers]


def _with(audit: AuditResult, key: str) -> Numbers:
    """Return, by column, the numbers of its weightiest finding, if `key` is among them."""
    rows = [
        (shortened(name, 30), finding.numbers)
        for name, column in audit.columns.items()
        for finding in column.evidence[:1]
        if key in finding.numbers
    ]
    return dict(rows[:MOST_ROWS])


def _beside(axes: Axes, counts: list[tuple[int, float, int]]) -> None:
    """Draw each observed count with its 95% interval, and its benchmark, as shares of rows."""
    for at, (seen, benchmark, rows) in enumerate(counts):
        low = betaincinv(seen, rows - seen + 1, 0.025) if seen else 0
        high = betaincinv(seen + 1, rows - seen, 0.975)
        axes.plot([low, high], [at, at], color=BLUE)
        axes.plot(seen / rows, at, "o", color=BLUE, ms=5)
        axes.plot(benchmark / rows, at, "D", color=ORANGE, mfc="white", mew=1.5)
    in_percent(axes.xaxis)


def _disguises(axes: Axes, rows: Numbers) -> None:
    _beside(axes, [(n["mistakes"], n["blind_mistakes"], n["rows"]) for n in rows.values()])
    axes.set_title(
        "It gives the outcome away: ● a rule on the column, ◇ always guessing one outcome"
    )
    axes.set_xlabel("Share of rows guessed wrong (95% interval)")


def _shortfalls(axes: Axes, rows: Numbers) -> None:
    _beside(axes, [(n["observed"], n["expected"], n["rows"]) for n in rows.values()])
    axes.set_title(
        "Some of its values make an outcome too rare: ● observed, ◇ other columns predict"
    )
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
    heights = [0.3 * (len(rows) + 1) for _, rows in panels]
    height = sum(heights) + 0.85 * len(panels) + 0.7
    with drawing(title, audit.provenance, 9, height) as figure:
        top = height - 0.75
        for (draw, rows), tall in zip(panels, heights, strict=True):
            axes = figure.add_axes((0.27, (top - tall) / height, 0.7, tall / height))
            draw(axes, rows)
            axes.set_yticks(range(len(rows)), list(rows))
            axes.set_ylim(len(rows) - 0.4, -0.6)
            axes.set_xlim(left=-0.02 * axes.get_xlim()[1])
            top -= tall + 0.85
        return figure
