"""The figures of the backtest, and of the coming nights."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from innsight.base.figures import BLUE, GREY, INK, ORANGE, PALE, drawing, in_percent, not_applicable
from innsight.base.lettering import shortened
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
MOST_PROPERTIES, MOST_TICKS = 4, 5
FEW_NIGHTS = 45  # are not worth a panel of their own
HALF_A_DAY = pd.Timedelta(hours=12)


def _date_axis(axes: Axes, nights: pd.Series) -> None:
    """Mark some of these consecutive nights: if they are many, whole weeks apart."""
    step = 1 if len(nights) <= MOST_TICKS else 7 * math.ceil(len(nights) / (7 * MOST_TICKS))
    axes.set_xticks(nights.iloc[::step], nights.iloc[::step].dt.strftime("%d %b"))


def backtest_figure(backtest: Backtest) -> Figure:
    if not backtest.applicable:
        return not_applicable(SUBJECT, backtest.reason, backtest.provenance)
    sizes = backtest.selling.sizes if backtest.selling else {}
    with drawing(verdict(backtest), backtest.provenance) as figure:
        costs, errors = figure.panel(), figure.panel()
        _by_horizon(errors, {ahead: own.mae for ahead, own in backtest.scores["arrivals"].items()})
        _by_horizon(
            costs,
            {n: {r: own.share_of_never for r, own in rules.items()} for n, rules in sizes.items()},
        )
        errors.set_title("Error in forecasting lost arrivals")
        errors.set(xlabel="Days before the night", ylabel="Rooms off a night (95% interval)")
        errors.set_ylim(0, None)
        costs.set_title("Cost of walks and empty rooms")
        costs.set(xlabel="Rooms, in percent of the peak", ylabel="Against never overbooking")
        in_percent(costs.yaxis)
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
    inside = nights["actual"].between(nights["low"], nights["high"])
    title = (
        f"{in_days(horizon)} ahead, the 90% interval held {inside.mean():.0%} of nights "
        f"at {shortened(place, 24)}"
    )
    with drawing(title, backtest.provenance) as figure:
        half, most = -(-len(nights) // 2), nights[["high", "actual"]].to_numpy().max()
        for rows in (slice(half), slice(half, None)) if half > FEW_NIGHTS else [slice(None)]:
            axes = figure.panel(ylabel=f"{scope.title()} that fall through, rooms")
            _past_nights(axes, nights[rows], inside[rows])
            axes.set_ylim(0, 1.05 * max(most, 1))
        return figure


def _past_nights(axes: Axes, nights: pd.DataFrame, inside: pd.Series) -> None:
    night, actual = nights["night"], nights["actual"]
    axes.fill_between(night, nights["low"], nights["high"], color=PALE, label="90% interval")
    axes.plot(night, nights["forecast"], color=BLUE, lw=1, label="forecast")
    axes.plot(night[inside], actual[inside], ".", color=INK, ms=3, label="actual")
    missed = "actual, outside the interval"
    axes.plot(night[~inside], actual[~inside], "x", color=ORANGE, ms=5, label=missed)
    axes.set_xlabel(f"Night, from {night.min():%d %B %Y}")
    _date_axis(axes, night)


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
    with drawing(title, provenance) as figure:
        for place in places:
            _coming_nights(
                figure.panel(1.8), figure.panel(1.8), nights[nights["property"] == place]
            )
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
    lost.plot(night, own["overbook"], "o", color=ORANGE, mec=INK, mew=0.4, ms=3, label=extra)
    lost.set(title="What will fall through, and what to sell again", ylabel="Rooms", ylim=(0, None))
    _date_axis(booked, night)
    _date_axis(lost, night)
