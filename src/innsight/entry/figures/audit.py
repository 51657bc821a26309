"""The evidence against each flagged column, beside what an honest column would show."""

from typing import Any

from scipy.special import betaincinv

from innsight.entry.figures.style import BLUE, GREY, ORANGE, drawing, png

MOST_ROWS = 12  # in a panel


def _with(found: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
    """Return, by column, the numbers of a finding that has `key` among them."""
    rows = [
        (name if len(name) <= 30 else f"{name[:29]}…", finding["numbers"])
        for name, column in found["columns"].items()
        for finding in column["evidence"]
        if key in finding["numbers"]
    ]
    return dict(rows[:MOST_ROWS])


def _shortfalls(axes: Any, rows: dict[str, dict[str, Any]]) -> None:
    for at, numbers in enumerate(rows.values()):
        seen, count = numbers["observed"], numbers["rows"]
        low = betaincinv(seen, count - seen + 1, 0.025) if seen else 0
        high = betaincinv(seen + 1, count - seen, 0.975)
        axes.plot([100 * low, 100 * high], [at, at], color=BLUE, clip_on=False)
        axes.plot(100 * seen / count, at, "o", color=BLUE, ms=5, clip_on=False)
        axes.plot(100 * numbers["expected"] / count, at, "D", color=ORANGE, mfc="white", mew=1.5)
    axes.set_title(
        "An outcome goes missing: ● observed, with 95% interval; ◇ other columns predict"
    )
    axes.set_xlabel("Share of the marked rows that have that outcome, %")


def _growth(axes: Any, rows: dict[str, dict[str, Any]]) -> None:
    values, margins = ([n[key] for n in rows.values()] for key in ("correlation", "margin"))
    axes.errorbar(values, range(len(rows)), xerr=margins, fmt="o", color=BLUE, ms=5)
    axes.axvline(0, color=GREY, ls=":")
    axes.set_title("It grows while a booking lives: a column fixed at booking would be near 0")
    axes.set_xlabel("Correlation with the share of the lead time that a cancelled booking lived")


def audit_figure(found: dict[str, Any]) -> bytes | None:
    """Return the figure, or None where no finding has anything to draw."""
    both = ((_shortfalls, _with(found, "expected")), (_growth, _with(found, "correlation")))
    panels = [(draw, rows) for draw, rows in both if rows]
    if not panels:
        return None
    count = len({name for _, rows in panels for name in rows})
    title = (
        f"{count} of the columns {'bears' if count == 1 else 'bear'} signs of being written late"
    )
    heights = [0.3 * (len(rows) + 1) for _, rows in panels]
    height = sum(heights) + 0.85 * len(panels) + 0.7
    with drawing(title, found["about"], 9, height) as figure:
        top = height - 0.75
        for (draw, rows), tall in zip(panels, heights, strict=True):
            axes = figure.add_axes((0.27, (top - tall) / height, 0.7, tall / height))
            draw(axes, rows)
            axes.set_yticks(range(len(rows)), list(rows))
            axes.set_ylim(len(rows) - 0.4, -0.6)
            axes.set_xlim(left=-0.02 * axes.get_xlim()[1])
            top -= tall + 0.85
        return png(figure)
