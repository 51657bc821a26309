"""The figures of the backtest, and of the coming nights."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from innsight.base import figures
from innsight.base.figures import BLUE, GREY, INK, ORANGE, PALE, drawing, not_applicable, shortened
from innsight.base.results import Interval, Provenance
from innsight.overbooking.report import RULES, SUBJECT, in_days, verdict
from innsight.overbooking.results import Backtest

MARKS = {
    "never": (GREY, "x"),
    "overall_rate": (GREY, "^"),
    "horizon_rate": (ORANGE, "s"),
    "segment_rate": (INK, "D"),
    "percentage": (INK, "v"),
    "foresight": (GREY, "*"),
    "forecast": (BLUE, "o"),
}
MOST_PROPERTIES = 4
HALF_A_DAY = pd.Timedelta(hours=12)


def _date_axis(axes: Axes, nights: pd.Series, most_ticks: int) -> None:
    """Mark some of these consecutive nights: if they are many, whole weeks apart."""
    step = 1 if len(nights) <= most_ticks else 7 * math.ceil(len(nights) / (7 * most_ticks))
    axes.set_xticks(nights.iloc[::step], nights.iloc[::step].dt.strftime("%d %b"))


def backtest_figure(backtest: Backtest) -> Figure:
    if not backtest.applicable:
        return not_applicable(SUBJECT, backtest.reason, backtest.provenance)
    sizes = backtest.selling.sizes if backtest.selling else {}
    with drawing(verdict(backtest), backtest.provenance, 9, 4.2) as figure:
        margins = {"left": 0.075, "right": 0.98, "top": 0.72, "bottom": 0.17, "wspace": 0.24}
        errors, costs = figure.subplots(1, 2, gridspec_kw=margins)
        _by_horizon(errors, {ahead: own.mae for ahead, own in backtest.scores["arrivals"].items()})
        _by_horizon(
            costs,
            {n: {r: own.share_of_never for r, own in rules.items()} for n, rules in sizes.items()},
        )
        errors.set_title("Error in forecasting lost arrivals")
        errors.set(xlabel="Days before the night", ylabel="Rooms off a night (95% interval)")
        errors.set_ylim(0, None)
        costs.set_title("Cost of walks and empty rooms")
        costs.set(xlabel="Rooms, in percent of the peak", ylabel="Share of never overbooking's")
        drawn = (key for axes in (costs, errors) for key in axes.get_legend_handles_labels()[0])
        keys = {str(key.get_label()): key for key in drawn}
        corner = (0, 0.93)
        figure.legend(keys.values(), keys, loc="upper left", bbox_to_anchor=corner, ncols=4)
        return figure


def _by_horizon(axes: Axes, horizons: dict[int, dict[str, Interval]]) -> None:
    for place, (rule, (colour, marker)) in enumerate(MARKS.items()):
        if estimates := [rules[rule] for rules in horizons.values() if rule in rules]:
            value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
            at = np.arange(len(horizons)) + (place - 3) * 0.11
            axes.vlines(at, low, high, color=colour, lw=1)
            fill = colour if rule == "forecast" else "none"  # so that short intervals show
            axes.plot(at, value, marker, color=colour, mfc=fill, ms=4.5, label=RULES[rule])
    axes.set_xticks(range(len(horizons)), list(map(str, horizons)))


def nights_figure(backtest: Backtest, nightly: pd.DataFrame) -> Figure:
    """Draw the property with the most rooms on the books."""
    if not backtest.applicable:
        return not_applicable(SUBJECT, backtest.reason, backtest.provenance)
    scope, horizon = backtest.headline()
    nights = nightly[(nightly["scope"] == scope) & (nightly["horizon"] == horizon)]
    place = nights.groupby("property")["on_books"].sum().idxmax()
    nights = nights[nights["property"] == place]
    night, actual = nights["night"], nights["actual"]
    inside = actual.between(nights["low"], nights["high"])
    title = (
        f"{in_days(horizon)} ahead, the 90% interval held {inside.mean():.0%} of nights "
        f"at {shortened(place, 24)}"
    )
    with drawing(title, backtest.provenance, 9, 3.8) as figure:
        axes = figure.add_axes((0.075, 0.19, 0.895, 0.61))
        axes.fill_between(night, nights["low"], nights["high"], color=PALE, label="90% interval")
        axes.plot(night, nights["forecast"], color=BLUE, lw=1, label="forecast")
        axes.plot(night[inside], actual[inside], ".", color=INK, ms=3, label="actual")
        missed = "actual, outside the interval"
        axes.plot(night[~inside], actual[~inside], "x", color=ORANGE, label=missed)
        axes.set_xlabel(f"Night, from {night.min():%d %B %Y}")
        axes.set(ylabel=f"{scope.title()} that fall through, rooms", ylim=(0, None))
        figures.key_above(axes, 4)
        _date_axis(axes, night, 12)
        return figure


def overbook_figure(nights: pd.DataFrame, provenance: Provenance) -> Figure:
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
    with drawing(title, provenance, 10, height) as figure:
        margins = {"left": 0.065, "right": 0.98, "top": 1 - 1.05 / height, "bottom": 0.7 / height}
        figure.subplots_adjust(hspace=0.45, **margins)
        rows = figure.subplots(len(places), 2, squeeze=False, width_ratios=(2, 3))
        for place, (booked, lost) in zip(places, rows, strict=True):
            _coming_nights(booked, lost, nights[nights["property"] == place])
        drawn = (key for axes in rows.flat for key in axes.get_legend_handles_labels()[0])
        keys = {str(key.get_label()): key for key in drawn}
        corner = (0, 1 - 0.35 / height)
        figure.legend(keys.values(), keys, loc="upper left", bbox_to_anchor=corner, ncols=5)
        return figure


def _coming_nights(booked: Axes, lost: Axes, own: pd.DataFrame) -> None:
    night, first = own["night"], own.iloc[0]
    edges = [first["night"] - HALF_A_DAY, *(night + HALF_A_DAY)]
    booked.stairs(own["on_books"], edges, fill=True, color="#bababa", label="on the books")
    if "capacity" in own and own["capacity"].notna().any():
        booked.axhline(own["capacity"].max(), color=INK, ls="--", lw=1, label="capacity")
    title = f"{shortened(first['property'], 24)}: {first['scope']} on the books"
    booked.set(title=title, ylabel="Rooms")
    lost.fill_between(night, own["low"], own["high"], step="mid", color=PALE, label="90% interval")
    lost.step(night, own["forecast"], where="mid", color=BLUE, label="expected to fall through")
    extra = "extra rooms to sell"
    lost.plot(night, own["overbook"], "o", color=ORANGE, mec=INK, mew=0.5, ms=4, label=extra)
    lost.set(title="What will fall through, and what to sell again", ylabel="Rooms", ylim=(0, None))
    _date_axis(booked, night, 5)
    _date_axis(lost, night, 9)
