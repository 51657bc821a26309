"""The probability from which to act, chosen on validation rows and priced on test rows.

Every total counts the rows that dedupe dropped: twins are real rooms.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from innsight.base.results import as_columns
from innsight.decisions.results import (
    Candidate,
    Choice,
    Confusion,
    Decision,
    OneValueRule,
    Rule,
    Side,
    Trial,
    Variant,
)
from innsight.desk.pricing import NEVER, afforded, require_group_values, stakes
from innsight.study.bootstrap import Bootstrap, Estimate
from innsight.study.dedupe import COPIES
from innsight.study.noise import beats_noise, clusters, standard_error
from innsight.study.settings import Costs
from innsight.table import schema

GRID = np.arange(1, 100) / 100
RATIOS = {"resell": (0.5, 1, 1.5, 2, 3, 5, 10), "call": (1.5, 2, 3, 5, 10, 20)}
BUDGETS = (1, 2, 5, 10, 20)
MOST_VALUES = 12  # of a number that is not continuous

Cutoff = float | np.ndarray  # one for all rows, or one for each


@dataclass(frozen=True)
class Payoffs:
    """What each predicted row costs if acted on, and if left alone."""

    p: np.ndarray
    y: np.ndarray
    copies: np.ndarray
    acted: np.ndarray
    left: np.ndarray
    cluster: np.ndarray
    break_even: np.ndarray
    allowed: np.ndarray  # the share of a row's copies that the budget reaches

    def acts(self, threshold: Cutoff) -> np.ndarray:
        """Return the share of each row's copies that is acted on."""
        return np.asarray((self.p >= threshold) * self.allowed)

    def paid(self, threshold: Cutoff) -> np.ndarray:
        """Return what each row and its copies cost, acting from `threshold` up."""
        acts = self.acts(threshold)
        return np.asarray(acts * self.acted + (1 - acts) * self.left)

    def costs(self, threshold: Cutoff) -> np.ndarray:
        """Return each row's share of the cost a booking."""
        return np.asarray(self.paid(threshold) / self.copies.sum())

    def saving(self, threshold: Cutoff, bootstrap: Bootstrap) -> Estimate:
        """Return how much less a booking costs than with never acting."""
        return bootstrap.total(self.left - self.paid(threshold)) / bootstrap.total(self.copies)

    def curve(self) -> pd.DataFrame:
        """Return flagged share, precision, recall and cost a booking along the grid."""
        step = np.searchsorted(GRID, self.p, side="right")

        def flagged(values: np.ndarray) -> np.ndarray:
            return np.bincount(step, values * self.allowed, len(GRID) + 1)[::-1].cumsum()[::-1][1:]

        acted, caught = flagged(self.copies), flagged(self.copies * self.y)
        return pd.DataFrame(
            {
                "threshold": GRID,
                "flagged": acted / self.copies.sum(),
                "precision": caught / np.where(acted > 0, acted, np.nan),
                "recall": caught / (self.copies * self.y).sum(),
                "cost": (self.left.sum() + flagged(self.acted - self.left)) / self.copies.sum(),
            }
        )

    def confusion(self, threshold: Cutoff) -> Confusion:
        acted = self.copies * self.acts(threshold)
        cells = np.bincount(2 * self.y, self.copies - acted, 4)
        cells += np.bincount(2 * self.y + 1, acted, 4)
        return Confusion(**dict(zip(Confusion.model_fields, map(round, cells), strict=True)))


def rows_of(
    predictions: pd.DataFrame, bookings: pd.DataFrame, columns: list[str] | None = None
) -> pd.DataFrame:
    """Return these columns, or else the roles, of the booking behind each prediction."""
    roles = [name for name in bookings if name.startswith("@")]
    return bookings[roles if columns is None else columns].take(
        np.searchsorted(bookings[schema.ROW], predictions["row"])
    )


def payoffs(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> Payoffs:
    """Return the payoffs of `predictions` at these costs."""
    rows = rows_of(predictions, bookings)
    p, y = predictions["p"].to_numpy(), predictions["y"].to_numpy("int64")
    copies, at_stake = rows[COPIES].to_numpy(), stakes(rows, costs)
    acted = np.where(y, at_stake.timely, at_stake.needless) * copies
    allowed = afforded(rows, at_stake.gain(p), copies, costs)
    left = at_stake.missed * y * copies
    return Payoffs(p, y, copies, acted, left, clusters(rows), at_stake.break_even, allowed)


def choice(validation: Payoffs) -> Choice:
    """Return the break-even rule, unless a rival beats it by more than noise, and all three.

    Where the costs give bookings different break-even points, the rule `theory` gives each its
    own, and the threshold reported is their median.
    """
    rules: dict[Rule, Cutoff] = {
        "theory": validation.break_even,
        "never": NEVER,
        "cheapest": float(GRID[validation.curve()["cost"].argmin()]),
    }
    by_theory = validation.costs(rules["theory"])
    candidates = {}
    for rule, threshold in rules.items():
        gains = by_theory - validation.costs(threshold)
        candidates[rule] = Candidate(
            threshold=np.median(threshold),
            cost=validation.costs(threshold).sum(),
            gain=gains.sum(),
            standard_error=standard_error(gains, validation.cluster),
            beats_theory=beats_noise(gains, validation.cluster),
        )
    better = [rule for rule in rules if candidates[rule].beats_theory]
    best = min(better, key=lambda rule: round(candidates[rule].cost, 9)) if better else "theory"
    return Choice(
        threshold=candidates[best].threshold,
        theory=candidates["theory"].threshold,
        rule=best,
        by_booking=bool(np.ptp(rules[best]) > 0),
        validation=candidates,
    )


def applied(chosen: Choice | None, break_even: np.ndarray) -> Cutoff:
    """Return what a `choice`, or the lack of one, means for bookings with these break-evens."""
    return chosen.threshold if chosen and chosen.rule != "theory" else break_even


def payoffs_by_part(
    predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs
) -> list[Payoffs]:
    """Return the payoffs of the validation rows and of the test rows."""
    parts = (predictions[predictions["part"] == part] for part in ("validation", "test"))
    return [payoffs(part, bookings, costs) for part in parts]


def decision(
    predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs
) -> tuple[Decision, pd.DataFrame]:
    """Return the chosen threshold with its evidence and test costs, and the test rows' curve.

    Its rival is the rule on one value that saves most on the validation rows. That sees the columns
    that the model sees, and keeps to any budget on the test rows.
    """
    require_group_values(bookings, costs)
    validation, test = payoffs_by_part(predictions, bookings, costs)
    chosen, one_value = choice(validation), None
    threshold = applied(chosen, test.break_even)
    cutoffs: list[Cutoff] = [NEVER, 0.5, test.break_even, threshold]
    paid = dict(zip(("never", "half", "theory", "chosen"), map(test.costs, cutoffs), strict=True))

    earlier, later = (predictions[predictions["part"] == part] for part in ("validation", "test"))
    columns = rows_of(earlier, bookings, [name for name in bookings if not name.startswith("@")])
    if best := _best_value(columns, validation.left - validation.acted, validation.cluster):
        name, value, side = best
        acts = np.asarray(_meets(rows_of(later, bookings, [name])[name], value, side), float)
        paid["one_value"] = payoffs(later.assign(p=acts), bookings, costs).costs(0.5)
        beaten = beats_noise(paid["one_value"] - paid["chosen"], test.cluster)
        one_value = OneValueRule(
            column=name, value=_as_spelt(value), side=side, clearly_beaten=beaten
        )
    trial = Trial(
        bookings=int(test.copies.sum()),
        confusion=test.confusion(threshold),
        cost={rule: each.sum() for rule, each in paid.items()},
        saving=test.saving(threshold, Bootstrap(test.cluster)).interval(),
    )
    return Decision(**dict(chosen), test=trial, one_value=one_value), test.curve()


def _meets(cells: pd.Series, value: Any, side: Side) -> pd.Series:
    if side:
        return (cells >= value if side == "or more" else cells <= value).fillna(False)
    return cells.isna() if pd.isna(value) else cells.isin([value])


def _gains_by_value(
    column: pd.Series, gain: np.ndarray, later: np.ndarray
) -> Iterator[tuple[Any, Side, np.ndarray]]:
    """Yield the column's values, and what each gains in the earlier and in the later half.

    An exact value of a continuous number means nothing, so there it is the end of a range.
    """
    codes, values = pd.factorize(column, use_na_sentinel=False)
    halves = np.bincount(2 * codes + later, gain, 2 * len(values)).reshape(-1, 2)
    dates = is_datetime64_any_dtype(column)
    if len(values) < 2:
        return
    if not dates and (len(values) <= MOST_VALUES or not is_numeric_dtype(column)):
        yield values, None, halves
        return
    if (empty := np.asarray(values.isna())).any():
        yield values[empty], None, halves[empty]
    if not dates:  # of which none comes again
        rising = np.flatnonzero(~empty)[values[~empty].argsort()]
        yield values[rising[:-1]], "or less", halves[rising[:-1]].cumsum(axis=0)
        yield values[rising[:0:-1]], "or more", halves[rising[:0:-1]].cumsum(axis=0)


def _best_value(
    columns: pd.DataFrame, gain: np.ndarray, day: np.ndarray
) -> tuple[str, Any, Side] | None:
    """Return the column and the value, perhaps empty, whose rows have the greatest total `gain`.

    The value must gain in both the earlier and the later half of the days, and must not be the
    column's only one. Otherwise a month, a year or a single block would win, and never recur. Nor
    does a date, though one day's bookings may arrive in both halves.
    """
    later = day > np.median(day)
    best, greatest = None, 0.0
    for name, column in columns.items():
        for values, side, halves in _gains_by_value(column, gain, later):
            totals = halves.sum(axis=1) * (halves > 0).all(axis=1)
            if totals.max() > greatest:
                best, greatest = (str(name), values[totals.argmax()], side), totals.max()
    return best


def _as_spelt(value: Any) -> str | None:
    """Return the value as a file would spell it, or None for an empty cell."""
    return None if pd.isna(value) else f"{value:.12g}" if isinstance(value, float) else str(value)


def ratio(costs: Costs) -> float:
    """Return a walk's cost in empty rooms, or a catch's worth in calls."""
    return costs.walk / costs.empty if costs.action == "resell" else costs.catch / costs.call


def _variant(
    predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs, **varied: Any
) -> Variant:
    validation, test = payoffs_by_part(predictions, bookings, costs)
    chosen = choice(validation)
    threshold = applied(chosen, test.break_even)
    acted = test.copies * test.acts(threshold)
    saving = test.saving(threshold, Bootstrap(test.cluster)).interval()
    caught = (acted * test.y).sum()
    varied |= as_columns({"saving": saving})
    return Variant(
        threshold=chosen.threshold,
        by_booking=chosen.by_booking,
        theory=chosen.theory,
        flagged=acted.sum() / test.copies.sum(),
        precision=caught / acted.sum() if acted.any() else np.nan,
        recall=caught / (test.copies * test.y).sum(),
        **varied,
    )


def by_ratio(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> list[Variant]:
    """Return the threshold chosen on validation rows, and its test saving, as `ratio` varies."""
    varied, fixed = ("walk", costs.empty) if costs.action == "resell" else ("catch", costs.call)
    tried = {at: costs.model_copy(update={varied: at * fixed}) for at in RATIOS[costs.action]}
    tried[ratio(costs)] = costs
    return [_variant(predictions, bookings, tried[at], ratio=at) for at in sorted(tried)]


def by_budget(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> list[Variant]:
    """Return the same for confirmation calls, as the most calls a day varies."""
    budgets = sorted({*BUDGETS, costs.budget or 1})
    tried = {n: costs.model_copy(update={"action": "call", "budget": n}) for n in budgets}
    return [_variant(predictions, bookings, tried[n], budget=n) for n in budgets]
