"""The figures of the backtest, and of the coming nights."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from innsight.base.figures import (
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
from innsight.overbooking.report import RULES, days, usual_horizon, verdict, widest_scope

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


MOST_PROPERTIES = 4
HALF_A_DAY = pd.Timedelta(hours=12)


def overbook_figure(nights: pd.DataFrame, origin: dict[str, Any]) -> bytes:
    """Draw one scope's nights, for the properties with the most rooms on the books."""
    places = nights.groupby("property")["on_books"].sum().nlargest(MOST_PROPERTIES).index
    most = nights.loc[nights["overbook"].idxmax()]
    title = (
        f"Rooms to sell beyond capacity peak at {most['overbook']:,}, on {most['night']:%d %B %Y} "
        f"at {shortened(most['property'], 30)}"
        if most["overbook"]
        else "No coming night is worth overbooking at these costs"
    )
    height = 1.3 + 2.4 * len(places)
    with drawing(title, origin, 10, height) as figure:
        margins = {"left": 0.065, "right": 0.98, "top": 1 - 1.05 / height, "bottom": 0.7 / height}
        rows = figure.subplots(
            len(places),
            2,
            squeeze=False,
            width_ratios=(2, 3),
            gridspec_kw=margins | {"hspace": 0.45},
        )
        for place, (booked, lost) in zip(places, rows, strict=True):
            own = nights[nights["property"] == place]
            night, steps = own["night"], {"drawstyle": "steps-mid"}
            edges = [night.iloc[0] - HALF_A_DAY, *(night + HALF_A_DAY)]
            booked.stairs(own["on_books"], edges, fill=True, color="#bababa", label="on the books")
            if "capacity" in own and own["capacity"].notna().any():
                booked.axhline(own["capacity"].max(), color=INK, ls="--", lw=1, label="capacity")
            booked.set(
                title=f"{shortened(place, 24)}: {most['scope']} on the books", ylabel="Rooms"
            )
            lost.fill_between(
                night, own["low"], own["high"], step="mid", color=PALE, label="90% interval"
            )
            lost.plot(night, own["forecast"], color=BLUE, label="expected to fall through", **steps)
            lost.plot(
                night,
                own["overbook"],
                "o",
                color=ORANGE,
                mec=INK,
                mew=0.5,
                ms=4,
                label="extra rooms to sell",
            )
            lost.set(
                title="What will fall through, and what to sell again",
                ylabel="Rooms",
                ylim=(0, None),
            )
            date_axis(booked, night, 5)
            date_axis(lost, night, 9)
        drawn = [axes.get_legend_handles_labels() for axes in rows.flat]
        keys = {
            label: key for keys, labels in drawn for key, label in zip(keys, labels, strict=True)
        }
        corner = (0, 1 - 0.35 / height)
        figure.legend(keys.values(), keys, loc="upper left", bbox_to_anchor=corner, ncols=5)
        return png(figure)
