"""The figures of the threshold, its costs, the groups and the monthly cancel rate."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from innsight.base import figures as style
from innsight.base.figures import BLUE, GREY, INK, ORANGE, drawing, in_percent, name_rows
from innsight.base.lettering import SMALL, fitted, shortened
from innsight.decisions.report import ACTING, DECISIONS, RATIO
from innsight.decisions.results import BaseRate, Groups, Sensitivity, Threshold

SHARES = {
    "flagged": ("bookings acted on", GREY, ":"),
    "precision": ("of those, the ones that cancel (precision)", BLUE, "-"),
    "recall": ("cancellations caught (recall)", ORANGE, "--"),
}
ROW = 0.19  # inches, of a group
MOST_TICKS = 5


def threshold_figure(decision: Threshold, curve: pd.DataFrame) -> Figure:
    cost, chosen = decision.test.cost, decision.threshold
    start = "each booking's break-even" if decision.by_booking else f"a risk of {chosen:.0%}"
    acting, never = ACTING[decision.costs.action], f"never acting costs {cost['never']:.2f}"
    title = (
        f"{acting} from {start} up costs {cost['chosen']:.2f} a booking; {never}"
        if chosen < 1 or decision.by_booking
        else f"{acting} does not pay at these costs; {never} a booking"
    )
    with drawing(title, decision.provenance) as figure:
        costs, shares = figure.panel(), figure.panel()
        costs.plot(curve["threshold"], curve["cost"], color=BLUE, label="the model")
        costs.axhline(cost["never"], ls=":", color=GREY, label="never acting")
        if "one_value" in cost:
            costs.axhline(cost["one_value"], ls="--", lw=1, color=INK, label="one-value rule")
        hollow: dict[str, Any] = {"color": ORANGE, "mfc": "none", "mew": 1.5, "ms": 9}
        costs.plot(decision.theory, cost["theory"], "D", **hollow, label="break-even")
        costs.plot(chosen, cost["chosen"], "o", color=INK, ms=3, label="chosen (95% interval)")
        saving = decision.test.saving
        costs.vlines(chosen, cost["never"] - saving.low, cost["never"] - saving.high, INK, lw=1)
        costs.set_ylim(0, 2 * max(cost["never"], cost["chosen"]))
        costs.set_ylabel("Cost a booking")
        for name, (label, colour, line) in SHARES.items():
            shares.plot(curve["threshold"], curve[name], color=colour, ls=line, label=label)
        shares.axvline(chosen, color=INK, lw=0.8)
        shares.set(ylim=(0, 1.01), ylabel="Share, with copies counted")
        for axes in (costs, shares):
            axes.set(xlim=(0, 1), xlabel="Threshold: probability of cancelling")
        in_percent(costs.xaxis, shares.xaxis, shares.yaxis)
        return figure


def sensitivity_figure(sensitivity: Sensitivity) -> Figure:
    table = pd.DataFrame(map(dict, sensitivity.by_ratio), dtype=float)
    title = (
        f"{ACTING[sensitivity.action]} clearly beats never acting at "
        f"{(table['saving_low'] > 0).sum()} of the {len(table)} cost ratios tried"
    )
    with drawing(title, sensitivity.provenance) as figure:
        threshold, saving = figure.panel(), figure.panel()
        at = table["ratio"]
        threshold.plot(at, table["theory"], "--", color=ORANGE, label="break-even")
        threshold.plot(at, table["threshold"], "o", color=BLUE, label="chosen on validation rows")
        threshold.set(ylim=(0, 1.03), ylabel="Threshold: risk of cancelling")
        saving.vlines(at, table["saving_low"], table["saving_high"], color=BLUE)
        saving.plot(at, table["saving"], "o-", color=BLUE, lw=1, ms=4)
        saving.axhline(0, color=GREY, lw=0.8)
        saving.set_ylabel("Saving a booking (95% interval)")
        for axes in (threshold, saving):
            axes.axvline(sensitivity.ratio, color=GREY, ls=":", label="your costs")
            axes.set(xscale="log", xlabel=RATIO[sensitivity.action])
            axes.set_xticks(at, [f"{ratio:.3g}" for ratio in at])
            axes.minorticks_off()
        in_percent(threshold.yaxis)
        return figure


def _title(compared: Groups) -> str:
    missed = [
        (grouping.gaps["missed"].gap.value, name, grouping.gaps["missed"])
        for name, grouping in compared.groupings.items()
        if "missed" in grouping.gaps
    ]
    if not any(size for size, _, _ in missed):
        return "No two large groups differ in their share of missed cancellations"
    _, name, gap = max(missed, key=lambda each: each[0])
    shares = {group.group: group.missed for group in compared.groupings[name].groups}
    most, least = gap.most, gap.least
    return (
        f"The rule misses {shares[most]:.0%} of cancellations in {shortened(name, 16)} "
        f'"{shortened(most, 20)}", and {shares[least]:.0%} in "{shortened(least, 20)}"'
    )


def groups_figure(compared: Groups) -> Figure:
    if compared.not_applicable:
        return style.not_applicable(
            "The comparison of groups", compared.not_applicable, compared.provenance
        )
    names: list[str] = []
    places: list[float] = []
    headings = []
    for name, grouping in compared.groupings.items():
        start = places[-1] + 1.4 if places else 0
        headings.append(len(names))
        names += [
            name,
            *(f"{fitted(g.group, 1.05, SMALL)} ({g.bookings:,})" for g in grouping.groups),
        ]
        places += [start + at for at in range(len(grouping.groups) + 1)]
    groups = [dict(group) for each in compared.groupings.values() for group in each.groups]
    table, rows = pd.DataFrame(groups), np.delete(places, headings)
    measures = {"calibration_error": "Predicted less observed", **DECISIONS[compared.action]}
    note = "Shares with 95% intervals. In brackets: the group's test bookings."
    with drawing(_title(compared), compared.provenance, note=note) as figure:
        pairs = [figure.split_panel(2, ROW * (places[-1] + 1)) for _ in range(2)]
        for first, second in pairs:
            named = name_rows(first, names, places)
            for at in headings:
                named[at].set(weight="bold", text=fitted(names[at], 1, SMALL))
            second.set(yticks=[], ylim=first.get_ylim())
        for axes, (name, heading) in zip(figure.axes, measures.items(), strict=True):
            value, low, high = (
                np.asarray(table[name + end], float) for end in ("", "_low", "_high")
            )
            axes.hlines(rows, 0, 1, "#ececec", lw=0.8, transform=axes.get_yaxis_transform())
            axes.axvline(0, color=GREY, ls=":")
            axes.hlines(rows, low, high, color=BLUE)
            axes.plot(value, rows, "o", color=BLUE, ms=3.5)
            axes.set_title(heading)
            axes.spines["left"].set_visible(False)
            axes.locator_params("x", nbins=2)
            axes.tick_params("x", labelsize=SMALL)
            in_percent(axes.xaxis)
        return figure


def base_rate_figure(rates: BaseRate) -> Figure:
    if rates.not_applicable:
        return style.not_applicable("Drift by month", rates.not_applicable, rates.provenance)
    table, test = pd.DataFrame(map(dict, rates.months)).set_index("month").astype(float), rates.test
    title = (
        f"From {table['observed'].min():.0%} to {table['observed'].max():.0%} cancel in a month; "
        f"in the test, {test.observed:.1%} against {test.predicted:.1%} predicted"
    )
    with drawing(title, rates.provenance) as figure:
        axes = figure.panel()
        at = range(len(table))
        axes.vlines(at, table["low"], table["high"], color=BLUE, lw=1)
        axes.plot(at, table["observed"], "o-", color=BLUE, ms=3, label="observed (95% interval)")
        axes.plot(at, table["predicted"], "D--", color=ORANGE, ms=4, label="predicted, test rows")
        step = -(-len(table) // MOST_TICKS)
        axes.set_xticks(at[::step], table.index[::step])
        axes.set(xlabel="Month of arrival", ylabel="Share that cancelled", ylim=(0, None))
        in_percent(axes.yaxis)
        return figure
