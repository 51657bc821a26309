"""The replay: error and cost at each horizon, and one property's nights as they turned out."""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd

from innsight.entry.backtest_words import RULES, days, usual_horizon, verdict, widest_scope
from innsight.entry.figures.style import BLUE, GREY, INK, ORANGE, drawing, png

MARKS = {
    "never": (GREY, "x"),
    "overall_rate": (GREY, "^"),
    "horizon_rate": (ORANGE, "s"),
    "segment_rate": (INK, "D"),
    "forecast": (BLUE, "o"),
}
PALE = "#c5d6e6"


def date_axis(axes: Any, nights: pd.Series, most_ticks: int) -> None:
    """Mark some of these consecutive nights: if they are many, whole weeks apart."""
    step = 1 if len(nights) <= most_ticks else 7 * math.ceil(len(nights) / (7 * most_ticks))
    axes.set_xticks(nights.iloc[::step], nights.iloc[::step].dt.strftime("%d %b"))


def _not_applicable(found: dict[str, Any]) -> bytes:
    with drawing("The overbooking backtest is not applicable", found["about"], 9, 1.4) as figure:
        figure.text(0.013, 0.65, textwrap.fill(found["reason"], 130), va="top")
        return png(figure)


def backtest_figure(found: dict[str, Any]) -> bytes:
    if not found["applicable"]:
        return _not_applicable(found)
    scope = widest_scope(found)
    with drawing(verdict(found), found["about"], 9, 4.2) as figure:
        margins = {"left": 0.075, "right": 0.98, "top": 0.77, "bottom": 0.17, "wspace": 0.24}
        errors, costs = figure.subplots(1, 2, gridspec_kw=margins)
        _by_horizon(errors, found["scores"]["arrivals"], "mae")
        _by_horizon(costs, found["scores"][scope], "cost")
        errors.set(title="Lost arrivals, with 95% intervals", ylabel="Mean absolute error, rooms")
        costs.set(title=f"Limits for {scope}", ylabel="Money lost on a sold-out night")
        handles = costs.get_legend_handles_labels()
        figure.legend(*handles, loc="upper left", bbox_to_anchor=(0, 0.92), ncols=5, borderpad=0.3)
        return png(figure)


def _by_horizon(axes: Any, horizons: dict[str, Any], measure: str) -> None:
    for place, (rule, (colour, marker)) in enumerate(MARKS.items()):
        estimates = [scores[measure].get(rule) for scores in horizons.values()]
        if None not in estimates:
            value, low, high = np.array([list(e.values()) for e in estimates], "float64").T
            at = np.arange(len(horizons)) + (place - 2) * 0.13
            axes.vlines(at, low, high, color=colour, lw=1)
            size = 7 if rule == "forecast" else 4.5
            axes.plot(at, value, marker, color=colour, ms=size, label=RULES[rule])
    axes.set_xticks(range(len(horizons)), list(horizons))
    axes.set(xlabel="Days before the night", ylim=(0, None))


def nights_figure(found: dict[str, Any], nightly: pd.DataFrame) -> bytes:
    """Draw the property with the most rooms on the books."""
    if not found["applicable"]:
        return _not_applicable(found)
    scope, horizon = widest_scope(found), usual_horizon(found)
    nights = nightly[(nightly["scope"] == scope) & (nightly["horizon"] == int(horizon))]
    place = nights.groupby("property")["on_books"].sum().idxmax()
    nights = nights[nights["property"] == place]
    inside, night = nights["actual"].between(nights["low"], nights["high"]), nights["night"]
    title = f"{days(horizon)} ahead, the 90% interval held {inside.mean():.0%} of nights"
    with drawing(title, found["about"], 9, 3.8) as figure:
        axes = figure.add_axes((0.075, 0.16, 0.895, 0.66))
        axes.fill_between(night, nights["low"], nights["high"], color=PALE, label="90% interval")
        axes.plot(night, nights["forecast"], color=BLUE, lw=1, label="forecast")
        axes.plot(night[inside], nights["actual"][inside], ".", color=INK, ms=3, label="actual")
        axes.plot(night[~inside], nights["actual"][~inside], "x", color=ORANGE, label="outside")
        axes.set(
            title=f"{place[:24]}, {scope} from {night.min():%Y}",
            ylabel="Rooms that fall through",
            ylim=(0, None),
        )
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=4)
        date_axis(axes, night, 12)
        return png(figure)
