"""The replay: error and cost at each horizon, and one property's nights as they turned out."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from innsight.entry.backtest_words import RULES, days, usual_horizon, verdict, widest_scope
from innsight.entry.figures.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    drawing,
    in_thousands,
    key_above,
    not_applicable,
    png,
    shortened,
)

MARKS = {
    "never": (GREY, "x"),
    "overall_rate": (GREY, "^"),
    "horizon_rate": (ORANGE, "s"),
    "segment_rate": (INK, "D"),
    "forecast": (BLUE, "o"),
}
SUBJECT = "The overbooking backtest"


def date_axis(axes: Axes, nights: pd.Series, most_ticks: int) -> None:
    """Mark some of these consecutive nights: if they are many, whole weeks apart."""
    step = 1 if len(nights) <= most_ticks else 7 * math.ceil(len(nights) / (7 * most_ticks))
    axes.set_xticks(nights.iloc[::step], nights.iloc[::step].dt.strftime("%d %b"))


def backtest_figure(found: dict[str, Any]) -> bytes:
    if not found["applicable"]:
        return not_applicable(SUBJECT, found["reason"], found["about"])
    scope = widest_scope(found)
    with drawing(verdict(found), found["about"], 9, 4.2) as figure:
        margins = {"left": 0.075, "right": 0.98, "top": 0.76, "bottom": 0.17, "wspace": 0.24}
        errors, costs = figure.subplots(1, 2, gridspec_kw=margins)
        _by_horizon(errors, found["scores"]["arrivals"], "mae")
        _by_horizon(costs, found["scores"][scope], "cost")
        errors.set(
            title="Error in forecasting lost arrivals", ylabel="Rooms off a night (95% interval)"
        )
        costs.set(
            title=f"Cost of walks and empty rooms, counting {scope}",
            ylabel="Cost a sold-out night (95% interval)",
        )
        in_thousands(costs.yaxis)
        handles = costs.get_legend_handles_labels()
        figure.legend(*handles, loc="upper left", bbox_to_anchor=(0, 0.92), ncols=5, borderpad=0.3)
        return png(figure)


def _by_horizon(axes: Axes, horizons: dict[str, Any], measure: str) -> None:
    for place, (rule, (colour, marker)) in enumerate(MARKS.items()):
        estimates = [scores[measure].get(rule) for scores in horizons.values()]
        if None not in estimates:
            value, low, high = np.array([list(e.values()) for e in estimates], "float64").T
            at = np.arange(len(horizons)) + (place - 2) * 0.13
            axes.vlines(at, low, high, color=colour, lw=1)
            fill = colour if rule == "forecast" else "none"  # so that short intervals show
            axes.plot(at, value, marker, color=colour, mfc=fill, ms=4.5, label=RULES[rule])
    axes.set_xticks(range(len(horizons)), list(horizons))
    axes.set(xlabel="Days before the night", ylim=(0, None))


def nights_figure(found: dict[str, Any], nightly: pd.DataFrame) -> bytes:
    """Draw the property with the most rooms on the books."""
    if not found["applicable"]:
        return not_applicable(SUBJECT, found["reason"], found["about"])
    scope, horizon = widest_scope(found), usual_horizon(found)
    nights = nightly[(nightly["scope"] == scope) & (nightly["horizon"] == int(horizon))]
    place = nights.groupby("property")["on_books"].sum().idxmax()
    nights = nights[nights["property"] == place]
    inside, night = nights["actual"].between(nights["low"], nights["high"]), nights["night"]
    title = (
        f"{days(horizon)} ahead, the 90% interval held {inside.mean():.0%} of nights "
        f"at {shortened(place, 24)}"
    )
    with drawing(title, found["about"], 9, 3.8) as figure:
        axes = figure.add_axes((0.075, 0.19, 0.895, 0.61))
        axes.fill_between(night, nights["low"], nights["high"], color=PALE, label="90% interval")
        axes.plot(night, nights["forecast"], color=BLUE, lw=1, label="forecast")
        axes.plot(night[inside], nights["actual"][inside], ".", color=INK, ms=3, label="actual")
        axes.plot(
            night[~inside],
            nights["actual"][~inside],
            "x",
            color=ORANGE,
            label="actual, outside the interval",
        )
        axes.set(
            xlabel=f"Night, from {night.min():%d %B %Y}",
            ylabel=f"{scope.title()} that fall through, rooms",
            ylim=(0, None),
        )
        key_above(axes, 4)
        date_axis(axes, night, 12)
        return png(figure)
