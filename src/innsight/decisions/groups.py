"""Who bears the model's mistakes: scores and decisions for each group of a described grouping.

Rates count every copy, as costs do. AUC counts each kept row once, as the headline score does.
"""

from dataclasses import dataclass
from math import hypot

import numpy as np
import pandas as pd

from innsight.base.results import Interval, as_columns
from innsight.decisions.results import Gap
from innsight.decisions.threshold import Cutoff, Payoffs, payoffs, rows_of
from innsight.study.bootstrap import Bootstrap, Estimate
from innsight.study.rates import rates_by
from innsight.study.settings import Costs
from innsight.table import schema

MOST_GROUPS = 12
LEAST_FOR_A_GAP = 100  # bookings in a group
EMPTY, OTHERS = "(empty)", "(all others)"
DECISIONS = ("resold", "walked", "missed")


def members(predictions: pd.DataFrame, bookings: pd.DataFrame, name: str) -> dict[str, np.ndarray]:
    """Return each group's positions in `predictions`, largest first. A long tail is pooled."""
    values = rows_of(predictions, bookings)[schema.group_column(name)]
    codes, labels = values.cat.codes.to_numpy("int64") + 1, [EMPTY, *values.cat.categories]
    sizes = np.bincount(codes)
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    if len(largest) <= MOST_GROUPS:
        return {labels[code]: np.flatnonzero(codes == code) for code in largest}
    named = largest[: MOST_GROUPS - 1]
    groups = {labels[code]: np.flatnonzero(codes == code) for code in named}
    return groups | {OTHERS: np.flatnonzero(~np.isin(codes, named))}


@dataclass(frozen=True)
class Share:
    """A resampled share, and how far below and above it the truth may lie unseen by resampling.

    A share of none or of all is the same in every resample, so it takes Wilson's margin instead.
    In a difference the margins add in squares, after Newcombe.
    """

    resampled: Estimate
    below: float = 0.0
    above: float = 0.0

    def __sub__(self, other: "Share") -> "Share":
        margins = hypot(self.below, other.above), hypot(self.above, other.below)
        return Share(self.resampled - other.resampled, *margins)

    def interval(self) -> Interval:
        ends = self.resampled.interval()
        low = ends.value - hypot(ends.low - ends.value, self.below) if self.below else ends.low
        high = ends.value + hypot(ends.high - ends.value, self.above) if self.above else ends.high
        return Interval(value=ends.value, low=low, high=high)


@dataclass(frozen=True)
class Ruling:
    """A model's decisions on the test rows. Those that share a `bootstrap` compare in pairs."""

    test: Payoffs
    threshold: Cutoff
    bootstrap: Bootstrap

    def _share(self, events: np.ndarray, among: np.ndarray, rows: np.ndarray) -> Share:
        """Return the mean of `events`, with each of `rows` counted `among` times."""
        mean = self.bootstrap.total(among * events, rows) / self.bootstrap.total(among, rows)
        if mean.value not in (0, 1):
            return Share(mean)
        cluster = np.repeat(self.bootstrap.cluster[rows], among.astype("int64"))
        wilson = rates_by(np.zeros_like(cluster), np.full(len(cluster), mean.value), cluster)
        return Share(mean, mean.value - wilson["low"][0], wilson["high"][0] - mean.value)

    def share(self, decision: str, rows: np.ndarray) -> Share:
        """Return the share resold of all, walked of those who come, or missed of cancellations."""
        acts, y = self.test.acts(self.threshold)[rows], self.test.y[rows]
        among = self.test.copies[rows] * {"resold": 1, "walked": 1 - y, "missed": y}[decision]
        return self._share(1 - acts if decision == "missed" else acts, among, rows)

    def table(self, groups: dict[str, np.ndarray]) -> pd.DataFrame:
        """Return a row for each group, and for each measure NAME, NAME_low and NAME_high."""
        lines, total, paid = [], self.bootstrap.total, self.test.paid(self.threshold)
        for label, rows in groups.items():
            copies, y, p = self.test.copies[rows], self.test.y[rows], self.test.p[rows]
            size = total(copies, rows)
            observed = self._share(y, copies, rows)
            predicted = Share(total(copies * p, rows) / size)
            measures: dict[str, Share | Estimate] = {
                "cancel_rate": observed,
                "roc_auc": self.bootstrap.roc_auc(y, p, rows),
                "mean_predicted": predicted,
                "calibration_error": predicted - observed,
                **{decision: self.share(decision, rows) for decision in DECISIONS},
                "cost": total(paid[rows], rows) / size,
            }
            columns = as_columns({name: each.interval() for name, each in measures.items()})
            lines.append({"group": label, "bookings": int(copies.sum()), **columns})
        return pd.DataFrame(lines)


def by_group(
    predictions: pd.DataFrame, bookings: pd.DataFrame, grouping: str, threshold: float, costs: Costs
) -> pd.DataFrame:
    """Return `Ruling.table` of these predictions, acting from `threshold` up."""
    test = payoffs(predictions, bookings, costs)
    ruling = Ruling(test, threshold, Bootstrap(test.cluster))
    return ruling.table(members(predictions, bookings, grouping))


def gaps(
    table: pd.DataFrame, groups: dict[str, np.ndarray], ruling: Ruling, blind: Ruling | None
) -> dict[str, Gap]:
    """Return, for each decision, the gap between the groups with its highest and lowest share.

    `blind` is the model without the grouping's column: its gap is between the same two groups.
    """
    large = table[table["bookings"] >= LEAST_FOR_A_GAP].set_index("group")
    widest = {}
    for decision in DECISIONS:
        order = large[decision].dropna().sort_values(kind="stable").index
        if len(order) < 2:
            continue
        most, least = groups[order[-1]], groups[order[0]]
        gap = ruling.share(decision, most) - ruling.share(decision, least)
        shares = {"gap": gap}
        if blind:
            without = blind.share(decision, most) - blind.share(decision, least)
            shares |= {"without": without, "change": without - gap}
        intervals = {name: share.interval() for name, share in shares.items()}
        widest[decision] = Gap(most=order[-1], least=order[0], **intervals)
    return widest


def added_cost(ruling: Ruling, blind: Ruling) -> Interval:
    """Return how much more a booking costs under `blind`."""
    saved = (each.test.saving(each.threshold, each.bootstrap) for each in (ruling, blind))
    return (next(saved) - next(saved)).interval()
