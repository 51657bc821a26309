"""How a backtest and the coming nights are shown: in sentences, tables and figures."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from innsight.base import figures
from innsight.base.artifacts import Results
from innsight.base.figures import BLUE, GREY, INK, ORANGE, PALE, drawing, not_applicable, shortened
from innsight.base.results import Interval, Provenance, plain
from innsight.base.runs import Family, Record, provenance_tags
from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import fingerprint
from innsight.overbooking.results import Backtest, HorizonScores, Selling, Stakes
from innsight.overbooking.stages import (
    BACKTEST,
    BACKTEST_FIGURE,
    BACKTEST_TABLE,
    NIGHTLY_FIGURE,
    OverbookingConfig,
)
from innsight.study.settings import Costs

RULES = {
    "forecast": "the forecast",
    "never": "never overbooking",
    "percentage": "a fixed percentage",
    "overall_rate": "the overall rate",
    "horizon_rate": "the rate at that horizon",
    "segment_rate": "the rate by segment",
    "foresight": "perfect foresight",
}
MARKS = {
    "never": (GREY, "x"),
    "overall_rate": (GREY, "^"),
    "horizon_rate": (ORANGE, "s"),
    "segment_rate": (INK, "D"),
    "percentage": (INK, "v"),
    "foresight": (GREY, "*"),
    "forecast": (BLUE, "o"),
}
SUBJECT = "The overbooking backtest"
TITLE = "How many rooms to sell again"
MOST_PROPERTIES = 4
HALF_A_DAY = pd.Timedelta(hours=12)


def _days(count: int) -> str:
    return f"{count} day" + "s" * (count != 1)


def verdict(backtest: Backtest) -> str:
    """Return how the advice compares with never overbooking, and whether that may be noise."""
    if not backtest.selling:
        return "No rooms were sold in this backtest: run `innsight backtest` again"
    if not backtest.selling.shares["forecast"]:
        return "The advice is never to overbook, as no rule was shown to beat that"
    size, rules = min(backtest.selling.sizes.items())
    share, where = rules["forecast"].share_of_never, f"At {size}% of peak rooms"
    if not math.isfinite(share.value) or share.value == 1:
        return f"{where}, the advice saves nothing on never overbooking"
    gap = f"{abs(1 - share.value):.0%} {'less' if share.value < 1 else 'more'}"
    noise = "" if share.low > 1 or share.high < 1 else " (within noise)"
    return f"{where}, the advice costs {gap}{noise} than never overbooking"


def chosen_rule(share: float, nights: int) -> str:
    """Return what selling the earlier `nights` chose."""
    if not nights:
        return "The history is too short to try a rule on, so no night is overbooked."
    tried = f"In a replay of {nights:,} earlier nights"
    if not share:
        return f"{tried}, no rule safely beat never overbooking, so no night is overbooked."
    return (
        f"{tried}, it paid to sell again up to {share:.0%} of the rooms expected to fall through."
    )


def stakes(costs: Costs | Stakes, cap: float | None) -> str:
    """Return the costs, and any cap, that the limits follow."""
    unit = "% of the night's mean price" if costs.basis == "price" else ""
    return f"A walk costs {costs.walk:g}{unit} and an empty room {costs.empty:g}{unit}." + (
        f" The chance of walking anyone on a night is capped at {100 * cap:g}%." if cap else ""
    )


def _findings(backtest: Backtest) -> list[str]:
    scope, horizon = backtest.headline()
    rooms, slept = backtest.scores["arrivals"][horizon], backtest.scores[scope][horizon].occupancy
    findings = [f"{verdict(backtest)}."]
    if backtest.selling and slept:
        size, rules = min(backtest.selling.sizes.items())
        largest, roomy = max(backtest.selling.sizes.items())
        simple = min(("percentage", "horizon_rate"), key=lambda rule: rules[rule].cost.value)
        findings = [
            f"{verdict(backtest)}. Followed daily, with rooms for {size}% of the peak occupancy, "
            f"it costs {rules['forecast'].cost.value:,.0f} a night, and walks someone on "
            f"{rules['forecast'].nights_with_a_walk:.0%} of nights. Never overbooking costs "
            f"{rules['never'].cost.value:,.0f}, and {RULES[simple]} "
            f"{rules[simple].cost.value:,.0f}. At {largest}% the advice costs "
            f"{roomy['forecast'].cost.value:,.0f}, against {roomy['never'].cost.value:,.0f}.",
            f"{_days(horizon)} ahead, the occupancy forecast is off by {slept.mae.value:.1f} rooms "
            f"on average, against {slept.pickup_mae.value:.1f} for capped additive pickup. Its 90% "
            f"interval holds {slept.coverage.value:.0%} of nights.",
        ]
    return [
        *findings,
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
        "baselines' rates were renewed on the same days. Brackets hold 95% intervals, from "
        "resampling fortnights.",
        Picture(results[BACKTEST_FIGURE], f"Errors and costs. {verdict(backtest)}."),
        *(_selling(backtest, backtest.selling) if backtest.selling else ()),
        Picture(results[NIGHTLY_FIGURE], "One property's forecasts and outcomes."),
        errors_table(backtest.scores),
        "Arrivals are the rooms due to check in on a night, and stays are all rooms booked for it. "
        "Against the horizon's rate is the forecast's mean error over that baseline's: under "
        "1, the forecast is closer.",
        "Assumptions. " + " ".join(backtest.assumptions),
    ]
    return Section(TITLE, _findings(backtest), evidence)


def _table(caption: str, rows: list[dict[str, str]]) -> Table:
    return Table(caption, list(rows[0]), [list(row.values()) for row in rows])


def _selling(backtest: Backtest, selling: Selling) -> list[str | Table]:
    costs = [
        {
            "Rooms, of the peak": f"{size}%",
            "Rule": RULES[rule].removeprefix("the ").capitalize(),
            "Cost": f"{own.cost.value:,.0f}",
            "Against never overbooking": f"{own.share_of_never:.2f}" if rule != "never" else "1",
            "Nights with a walk": f"{own.nights_with_a_walk:.0%}",
        }
        for size, rules in selling.sizes.items()
        for rule, own in rules.items()
    ]
    errors = [
        {
            "Ahead": _days(horizon),
            "Mean error": f"{slept.mae:.1f}",
            "Capped pickup's": f"{slept.pickup_mae.value:.1f}",
            "Against it": f"{slept.mae_ratio:.2f}",
            "In the 90% interval": f"{slept.coverage:.0%}",
        }
        for horizon, scores in backtest.scores[backtest.headline()[0]].items()
        if (slept := scores.occupancy)
    ]
    return [
        _table("Cost of a night at one property, when a rule is followed every morning", costs),
        "The real requests were answered in order, and cancelled rooms went back on sale. Each "
        "rule was tuned before the test period, whose first month is not priced. "
        + chosen_rule(selling.shares["forecast"], selling.practised_nights),
        _table("Occupancy of one property, in rooms", errors),
    ]


def backtest_runs(config: OverbookingConfig, results: Results) -> list[Family]:
    """Return the backtest as a run of its own."""
    backtest = results[BACKTEST]
    if not backtest.selling:
        return []
    metrics: dict[str, float] = {}
    for size, rules in backtest.selling.sizes.items():
        metrics |= {f"cost_{rule}_{size}": own.cost.value for rule, own in rules.items()}
        metrics[f"share_of_never_{size}"] = rules["forecast"].share_of_never.value
        metrics[f"nights_with_a_walk_{size}"] = rules["forecast"].nights_with_a_walk
    for horizon, own in backtest.scores[backtest.headline()[0]].items():
        metrics[f"fall_through_mae_{horizon}"] = own.mae["forecast"].value
        if own.occupancy:
            metrics[f"occupancy_mae_{horizon}"] = own.occupancy.mae.value
    params = {f"costs.{name}": str(value) for name, value in backtest.costs}
    params |= {"dataset": backtest.provenance.dataset, "walk_cap": str(backtest.walk_cap)}
    tags = {"kind": "backtest", "mlflow.note.content": verdict(backtest)}
    run = Record(
        fingerprint(["backtest", plain(backtest)]),
        f"backtest {backtest.provenance.dataset}",
        params=params,
        metrics=metrics,
        tags=provenance_tags(backtest.provenance) | tags,
        artifacts=(BACKTEST, BACKTEST_TABLE, BACKTEST_FIGURE, NIGHTLY_FIGURE),
        results=results,
    )
    return [(run, None)]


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
