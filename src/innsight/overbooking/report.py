"""How a backtest and the coming nights are shown: in sentences, tables and figures."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from innsight.base import figures
from innsight.base.artifacts import Results
from innsight.base.figures import BLUE, GREY, INK, ORANGE, PALE, drawing, not_applicable, shortened
from innsight.base.results import Interval, Provenance
from innsight.base.sections import Picture, Section, Table
from innsight.overbooking.results import Backtest, HorizonScores, Stakes
from innsight.overbooking.stages import BACKTEST, BACKTEST_FIGURE, NIGHTLY_FIGURE
from innsight.study.settings import Costs

RULES = {
    "forecast": "the forecast",
    "never": "never overbooking",
    "overall_rate": "the overall rate",
    "horizon_rate": "the rate at that horizon",
    "segment_rate": "the rate by segment",
}
MARKS = {
    "never": (GREY, "x"),
    "overall_rate": (GREY, "^"),
    "horizon_rate": (ORANGE, "s"),
    "segment_rate": (INK, "D"),
    "forecast": (BLUE, "o"),
}
SUBJECT = "The overbooking backtest"
TITLE = "How many rooms to sell again"
MOST_PROPERTIES = 4
HALF_A_DAY = pd.Timedelta(hours=12)


def _days(count: int) -> str:
    return f"{count} day" + "s" * (count != 1)


def verdict(backtest: Backtest) -> str:
    """Return how the limits compare with the best baseline, and whether that may be noise."""
    scope, horizon = backtest.headline()
    scores = backtest.scores[scope][horizon]
    saving, best = scores.saving, RULES[scores.best_baseline]
    if not saving.value or not math.isfinite(saving.value):
        return f"{_days(horizon)} ahead, the forecast's limits save nothing on {best}"
    gap = f"{abs(saving.value):.0%} {'less' if saving.value > 0 else 'more'}"
    noise = "" if saving.low > 0 or saving.high < 0 else " (within noise)"
    return f"{_days(horizon)} ahead, the forecast's limits cost {gap}{noise} than {best}"


def stakes(costs: Costs | Stakes, cap: float | None) -> str:
    """Return the costs, and any cap, that the limits follow."""
    unit = "% of the night's mean price" if costs.basis == "price" else ""
    return f"A walk costs {costs.walk:g}{unit} and an empty room {costs.empty:g}{unit}." + (
        f" The chance of walking anyone on a night is capped at {100 * cap:g}%." if cap else ""
    )


def _findings(backtest: Backtest) -> list[str]:
    scope, horizon = backtest.headline()
    money, rooms = backtest.scores[scope][horizon], backtest.scores["arrivals"][horizon]
    never = f" Never overbooking costs {money.cost['never'].value:,.0f}."
    never *= money.best_baseline != "never"
    return [
        f"{verdict(backtest)}, the best baseline: {money.cost['forecast'].value:,.0f} against "
        f"{money.cost[money.best_baseline].value:,.0f} on a sold-out night.{never} "
        f"The limits walk someone on {money.nights_with_a_walk.value:.0%} of nights.",
        f"{_days(horizon)} ahead, the forecast of a night's lost arrivals is off by "
        f"{rooms.mae['forecast'].value:.2f} rooms on average, against "
        f"{rooms.mae['horizon_rate'].value:.2f} for {RULES['horizon_rate']}. Its 90% interval "
        f"holds {rooms.coverage.value:.0%} of nights.",
        "All this counts every room, on the nights from {} to {}.".format(*backtest.tested),
    ]


def backtest_section(results: Results) -> Section:
    backtest = results[BACKTEST]
    if not backtest.applicable:
        return Section(TITLE, (), [f"{SUBJECT} is not applicable. {backtest.reason}"])
    (first, last), places = backtest.tested, backtest.properties
    others = f" ({places.too_small:,} more had too few bookings)" if places.too_small else ""
    evidence: list[str | Table | Picture] = [
        f"Nights from {first} to {last} were replayed, at {places.forecast:,} "
        f"{'property' if places.forecast == 1 else 'properties'}{others}. "
        f"{stakes(backtest.costs, backtest.walk_cap)} Each forecast used only what was known on "
        f"its day, and the model was fitted {len(backtest.refits)} times as the days passed. The "
        "baselines' rates were renewed on the same days. Each baseline resells the share of its "
        "forecast that cost least before the test period. Brackets hold 95% intervals, from "
        "resampling fortnights.",
        Picture(results[BACKTEST_FIGURE], f"Errors and costs. {verdict(backtest)}."),
        *(costs_table(scope, horizons) for scope, horizons in backtest.scores.items()),
        "Arrivals are the rooms due to check in on a night, and stays are all rooms booked for "
        "it. The saving is the forecast's on the best baseline. Foreseen is the share of "
        "nights on which the forecast expected its limits to walk someone.",
        Picture(results[NIGHTLY_FIGURE], "One property's forecasts and outcomes."),
        errors_table(backtest.scores),
        "Against the horizon's rate is the forecast's mean error over that baseline's: under "
        "1, the forecast is closer.",
        "Assumptions. " + " ".join(backtest.assumptions),
    ]
    return Section(TITLE, _findings(backtest), evidence)


def _table(caption: str, rows: list[dict[str, str]]) -> Table:
    return Table(caption, list(rows[0]), [list(row.values()) for row in rows])


def costs_table(scope: str, horizons: dict[int, HorizonScores]) -> Table:
    headers = {rule: name.removeprefix("the ").capitalize() for rule, name in RULES.items()}
    rows = [
        {
            "Ahead": _days(horizon),
            **{headers[rule]: f"{cost.value:,.0f}" for rule, cost in scores.cost.items()},
            "Saving on the best": f"{scores.saving:.0%}",
            "Nights with a walk": f"{scores.nights_with_a_walk.value:.0%}",
            "Foreseen": f"{scores.walk_chance:.0%}",
        }
        for horizon, scores in horizons.items()
    ]
    return _table(f"Cost of a sold-out night at one property, counting its {scope}", rows)


def errors_table(scopes: dict[str, dict[int, HorizonScores]]) -> Table:
    rows = [
        {
            "Counting": scope,
            "Ahead": _days(horizon),
            "Fell through": f"{scores.actual:.1f}",
            "Forecast": f"{scores.forecast:.1f}",
            "Mean error": f"{scores.mae['forecast']:.2f}",
            "Against the horizon's rate": f"{scores.mae_ratio:.2f}",
            "In the 90% interval": f"{scores.coverage:.0%}",
        }
        for scope, horizons in scopes.items()
        for horizon, scores in horizons.items()
    ]
    return _table("Rooms a night at one property", rows)


def _date_axis(axes: Axes, nights: pd.Series, most_ticks: int) -> None:
    """Mark some of these consecutive nights: if they are many, whole weeks apart."""
    step = 1 if len(nights) <= most_ticks else 7 * math.ceil(len(nights) / (7 * most_ticks))
    axes.set_xticks(nights.iloc[::step], nights.iloc[::step].dt.strftime("%d %b"))


def backtest_figure(backtest: Backtest) -> Figure:
    if not backtest.applicable:
        return not_applicable(SUBJECT, backtest.reason, backtest.provenance)
    scope, _ = backtest.headline()
    with drawing(verdict(backtest), backtest.provenance, 9, 4.2) as figure:
        margins = {"left": 0.075, "right": 0.98, "top": 0.76, "bottom": 0.17, "wspace": 0.24}
        errors, costs = figure.subplots(1, 2, gridspec_kw=margins)
        _by_horizon(errors, {ahead: own.mae for ahead, own in backtest.scores["arrivals"].items()})
        _by_horizon(costs, {ahead: own.cost for ahead, own in backtest.scores[scope].items()})
        errors.set_title("Error in forecasting lost arrivals")
        errors.set_ylabel("Rooms off a night (95% interval)")
        costs.set_title(f"Cost of walks and empty rooms, counting {scope}")
        costs.set_ylabel("Cost a sold-out night (95% interval)")
        figures.in_thousands(costs.yaxis)
        handles = costs.get_legend_handles_labels()
        figure.legend(*handles, loc="upper left", bbox_to_anchor=(0, 0.92), ncols=5, borderpad=0.3)
        return figure


def _by_horizon(axes: Axes, horizons: dict[int, dict[str, Interval]]) -> None:
    for place, (rule, (colour, marker)) in enumerate(MARKS.items()):
        if estimates := [rules[rule] for rules in horizons.values() if rule in rules]:
            value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
            at = np.arange(len(horizons)) + (place - 2) * 0.13
            axes.vlines(at, low, high, color=colour, lw=1)
            fill = colour if rule == "forecast" else "none"  # so that short intervals show
            axes.plot(at, value, marker, color=colour, mfc=fill, ms=4.5, label=RULES[rule])
    axes.set_xticks(range(len(horizons)), list(map(str, horizons)))
    axes.set(xlabel="Days before the night", ylim=(0, None))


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
        f"{_days(horizon)} ahead, the 90% interval held {inside.mean():.0%} of nights "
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
