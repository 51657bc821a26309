"""The bookings by outcome and date, cancel rates by each column, and correlations."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from innsight.base.figures import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    drawing,
    in_thousands,
    name_rows,
    number_columns,
)
from innsight.base.lettering import SMALL, fitted, shortened
from innsight.base.results import Provenance
from innsight.base.wording import Wording
from innsight.explore.statistics import CANCELLED

COLOURS = {"stayed": BLUE, "cancelled": ORANGE, "open": "#d0d0d0"}
WRITTEN = {"lifetime": " (grows later)", "check_in": " (at check-in)", "outcome": " (outcome)"}
DIVERGING = LinearSegmentedColormap.from_list("diverging", [ORANGE, "white", BLUE])
MOST_TICKS, MOST_PANELS, ACROSS = 7, 32, 3
LEAST_SHOWN = 0.1  # weaker correlations get a colour and no number


def _outcomes(axes: Axes, table: pd.DataFrame, wording: Wording) -> None:
    counts = {outcome: int(table[outcome].sum()) for outcome in COLOURS if table[outcome].any()}
    names = [*map(wording.phrase, counts)]
    drawn = axes.bar(names, list(counts.values()), 0.6, color=[COLOURS[o] for o in counts])
    axes.bar_label(drawn, [f"{count:,}" for count in counts.values()])
    axes.margins(y=0.1)
    axes.set(title="Outcomes", ylabel="Bookings")


def _lead_times(axes: Axes, table: pd.DataFrame) -> None:
    edges = table["value"].to_numpy("float64")
    for outcome, line in (("stayed", "-"), ("cancelled", "--")):
        density = table[outcome] / max(table[outcome].sum(), 1) / edges[1] * 100
        axes.stairs(density[:-1], edges, color=COLOURS[outcome], ls=line, lw=1.6, label=outcome)
    axes.set(title="Lead time", xlabel="Days booked ahead", ylabel="Density, % of bookings a day")


def _prices(axes: Axes, table: pd.DataFrame) -> None:
    years = table["value"].astype(str)
    axes.vlines(years, table["p5"], table["p95"], color=GREY)
    axes.bar(years, table["q3"] - table["q1"], 0.4, table["q1"], color=BLUE, alpha=0.4)
    axes.plot(years, table["median"], "D", color=INK, ms=4)
    axes.set(xlim=(-0.75, len(years) - 0.25), ylim=(min(0, table["p5"].min()), None))
    axes.set_xticks(np.arange(0, len(years), 1 + len(years) // MOST_TICKS))
    axes.set(
        title="Price: median, quartiles, 5% and 95%",
        xlabel="Year of arrival",
        ylabel="A room a night, file's currency",
    )


def _arrivals(axes: Axes, table: pd.DataFrame, by: str) -> None:
    edges, below = np.arange(len(table) + 1) - 0.5, np.zeros(len(table))
    for outcome, colour in COLOURS.items():
        if table[outcome].any():
            above = below + table[outcome].to_numpy()
            axes.stairs(above, edges, baseline=below, fill=True, color=colour, label=outcome)
            below = above
    ticks = np.arange(0, len(table), 1 + (len(table) - 1) // (4 if by == "month" else MOST_TICKS))
    axes.set_xticks(ticks, table["value"].iloc[ticks])
    axes.set(title=f"Arrivals by {by}", ylabel="Bookings", ylim=(0, 1.05 * below.max()))


def profiles_figure(profiles: dict[str, pd.DataFrame], provenance: Provenance) -> Figure:
    stayed, cancelled = (int(profiles["outcomes"][o].sum()) for o in ("stayed", "cancelled"))
    decided = stayed + cancelled
    title = f"{cancelled / decided:.1%} of {decided:,} bookings with a known outcome cancelled"
    outcomes = partial(_outcomes, wording=provenance.wording)
    special: dict[str, Callable[[Axes, pd.DataFrame], None]] = {
        "outcomes": outcomes,
        "lead time": _lead_times,
        "price": _prices,
    }
    names = sorted(profiles, key=lambda name: name not in special)
    with drawing(title, provenance, ACROSS) as figure:
        for name in names:
            axes = figure.panel(2)
            if name in special:
                special[name](axes, profiles[name])
            else:
                _arrivals(axes, profiles[name], name)
            in_thousands(axes.yaxis)
        return figure


def rates_figure(rates: pd.DataFrame, tests: pd.DataFrame, provenance: Provenance) -> Figure:
    early = tests[tests["timing"] == "booking"]
    title = "Cancel rate by each column"
    if len(early):
        strongest = shortened(early["column"].iloc[0], 36)
        title = f"Of what is known at booking, {strongest} goes most with cancelling"
    shown = tests.sort_values("timing", key=lambda t: t != "booking", kind="stable")[:MOST_PANELS]
    some = f" These are {len(shown)} of {len(tests)} columns." * (len(shown) < len(tests))
    note = f"Share of bookings that cancelled, with 95% intervals. Dotted: the overall rate.{some}"
    with drawing(title, provenance, ACROSS, note) as figure:
        for test in shown.itertuples():
            table = rates[rates["column"] == test.column]
            axes = figure.panel(0.15 * (len(table) + 1))
            places, colour = np.arange(len(table)), ORANGE if test.timing in WRITTEN else BLUE
            axes.axvline(table["cancelled"].sum() / table["rows"].sum(), color=GREY, ls=":")
            axes.hlines(places, table["low"], table["high"], color=colour)
            axes.plot(table["rate"], places, "o", color=colour, ms=3.5, clip_on=False)
            name_rows(axes, list(table["value"]), inches=1.3)
            axes.set_xlim(0, 1)
            axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
            late = WRITTEN.get(test.timing, "")
            axes.set_title(fitted(test.column, 2.5 if late else 3.6) + late)
        return figure


def _heat_map(axes: Axes, pairs: pd.DataFrame) -> None:
    names = pairs["first"].unique()
    matrix = pairs["r"].to_numpy("float64").reshape(len(names), len(names))
    below = np.where(np.tri(len(names), k=-1, dtype=bool), matrix, np.nan)[1:, :-1]
    axes.imshow(below, DIVERGING, vmin=-1, vmax=1, aspect="auto")
    for row, column in np.argwhere(np.abs(below) >= LEAST_SHOWN):
        r = below[row, column]
        text, colour = f"{10 * r:.0f}", "white" if r > 0.6 else INK
        axes.text(column, row, text, ha="center", va="center", size=SMALL, color=colour)
    name_rows(axes, [f"{fitted(name, 1.15, SMALL)} ({at})" for at, name in enumerate(names[1:], 2)])
    number_columns(axes, len(names) - 1)
    axes.set_xlabel(f"Columns by number; 1 is {shortened(names[0], 40)}")


def correlations_figure(correlations: pd.DataFrame, provenance: Provenance) -> Figure:
    outcome = correlations.query("among == 'all' and method == 'pearson' and first != second")
    outcome = outcome[outcome["first"] == CANCELLED].dropna()
    if outcome.empty:
        title = "No column of numbers varies, so none is correlated"
        with drawing(title, provenance) as figure:
            return figure
    named = {CANCELLED: provenance.wording.phrase(CANCELLED)}
    correlations = correlations.replace({"first": named})
    top = outcome.loc[outcome["r"].abs().idxmax()]
    title = (
        f"Of the numbers, {shortened(top['second'], 36)} correlates most with cancelling "
        f"(Pearson's r {top['r']:.2f})"
    )
    maps = [g for g in correlations.groupby(["among", "method"]) if len(g[1]) > 1]
    note = f"Figures are tenths: -3 stands for r = -0.3. Within ±{LEAST_SHOWN}, a cell has none."
    with drawing(title, provenance, note=note) as figure:
        for (among, method), pairs in maps:
            axes = figure.panel(0.3 + 0.15 * len(outcome))
            _heat_map(axes, pairs)
            axes.set_title(f"{method.title()}, {among} bookings")
        return figure
