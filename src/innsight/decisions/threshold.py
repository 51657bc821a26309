"""The probability from which to act, chosen on validation rows and priced on test rows.

Every total counts the rows that dedupe dropped: twins are real rooms.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from innsight.decisions.pricing import NEVER, afforded, require_group_values, stakes
from innsight.study.bootstrap import Bootstrap, Estimate
from innsight.study.dedupe import COPIES
from innsight.study.noise import beats_noise, clusters, standard_error
from innsight.study.settings import Costs
from innsight.table import schema

GRID = np.arange(1, 100) / 100

Threshold = float | np.ndarray  # one for all rows, or one for each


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

    def acts(self, threshold: Threshold) -> np.ndarray:
        """Return the share of each row's copies that is acted on."""
        return np.asarray((self.p >= threshold) * self.allowed)

    def paid(self, threshold: Threshold) -> np.ndarray:
        """Return what each row and its copies cost, acting from `threshold` up."""
        acts = self.acts(threshold)
        return np.asarray(acts * self.acted + (1 - acts) * self.left)

    def costs(self, threshold: Threshold) -> np.ndarray:
        """Return each row's share of the cost a booking."""
        return np.asarray(self.paid(threshold) / self.copies.sum())

    def saving(self, threshold: Threshold, bootstrap: Bootstrap) -> Estimate:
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

    def confusion(self, threshold: Threshold) -> dict[str, int]:
        acted = self.copies * self.acts(threshold)
        cells = np.bincount(2 * self.y, self.copies - acted, 4)
        cells += np.bincount(2 * self.y + 1, acted, 4)
        names = ("true_negative", "false_positive", "false_negative", "true_positive")
        return dict(zip(names, cells.round().astype(int).tolist(), strict=True))


def rows_of(
    predictions: pd.DataFrame, bookings: pd.DataFrame, columns: list[str] | None = None
) -> pd.DataFrame:
    """Return these columns, or else the roles, of the booking behind each prediction."""
    roles = [name for name in bookings if name.startswith("@")]
    return bookings[roles if columns is None else columns].take(
        np.searchsorted(bookings[schema.ROW], predictions["row"])
    )


def ledger(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> Payoffs:
    """Return the ledger of `predictions`."""
    rows = rows_of(predictions, bookings)
    p, y = predictions["p"].to_numpy(), predictions["y"].to_numpy("int64")
    copies, at_stake = rows[COPIES].to_numpy(), stakes(rows, costs)
    acted = np.where(y, at_stake.timely, at_stake.needless) * copies
    allowed = afforded(rows, at_stake.gain(p), copies, costs)
    left = at_stake.missed * y * copies
    return Payoffs(p, y, copies, acted, left, clusters(rows), at_stake.break_even, allowed)


def choice(validation: Payoffs) -> dict[str, Any]:
    """Return the break-even rule, unless a rival beats it by more than noise, and all three.

    Where the costs give bookings different break-even points, the rule `theory` gives each its
    own, and the threshold reported is their median.
    """
    rules: dict[str, Threshold] = {
        "theory": validation.break_even,
        "never": NEVER,
        "cheapest": float(GRID[validation.curve()["cost"].argmin()]),
    }
    by_theory = validation.costs(rules["theory"])
    candidates = {}
    for rule, threshold in rules.items():
        gains = by_theory - validation.costs(threshold)
        candidates[rule] = {
            "threshold": float(np.median(threshold)),
            "cost": float(validation.costs(threshold).sum()),
            "gain": float(gains.sum()),
            "standard_error": standard_error(gains, validation.cluster),
            "beats_theory": beats_noise(gains, validation.cluster),
        }
    better = [rule for rule in rules if candidates[rule]["beats_theory"]]
    best = min(better, key=lambda rule: round(candidates[rule]["cost"], 9), default="theory")
    return {
        "threshold": candidates[best]["threshold"],
        "theory": candidates["theory"]["threshold"],
        "rule": best,
        "by_booking": bool(np.ptp(rules[best]) > 0),
        "validation": candidates,
    }


def applied(chosen: dict[str, Any], break_even: np.ndarray) -> Threshold:
    """Return what a `choice` means for bookings with these break-even points."""
    return break_even if chosen["rule"] == "theory" else float(chosen["threshold"])


def ledgers(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> list[Payoffs]:
    """Return the ledgers of the validation rows and of the test rows."""
    parts = (predictions[predictions["part"] == part] for part in ("validation", "test"))
    return [ledger(part, bookings, costs) for part in parts]


def _one_value_rule(
    predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs, validation: Payoffs
) -> tuple[dict[str, Any], np.ndarray] | None:
    """Return the rule on one value that saves most on the validation rows, and its test costs.

    It sees the columns that the model sees, and keeps to any budget on the test rows.
    """
    earlier, later = (predictions[predictions["part"] == part] for part in ("validation", "test"))
    columns = rows_of(earlier, bookings, [name for name in bookings if not name.startswith("@")])
    best = best_value(columns, validation.left - validation.acted, validation.cluster)
    if best is None:
        return None
    name, value = best
    acts = holds(rows_of(later, bookings, [name])[name], value)
    by_rule = ledger(later.assign(p=acts.astype(float)), bookings, costs)
    return {"column": name, "value": value_text(value)}, by_rule.costs(0.5)


def decision(
    predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return the chosen threshold with its evidence and test costs, and the test rows' curve."""
    require_group_values(bookings, costs)
    validation, test = ledgers(predictions, bookings, costs)
    chosen = choice(validation)
    threshold = applied(chosen, test.break_even)
    rules: dict[str, Threshold] = {
        "never": NEVER,
        "half": 0.5,
        "theory": test.break_even,
        "chosen": threshold,
    }
    chosen["test"] = {
        "bookings": int(test.copies.sum()),
        "confusion": test.confusion(threshold),
        "cost": {rule: float(test.costs(at).sum()) for rule, at in rules.items()},
        "saving": test.saving(threshold, Bootstrap(test.cluster)).summary(),
    }
    chosen["one_value"] = None
    if baseline := _one_value_rule(predictions, bookings, costs, validation):
        rule, by_rule = baseline
        chosen["test"]["cost"]["one_value"] = float(by_rule.sum())
        lead = by_rule - test.costs(threshold)
        chosen["one_value"] = rule | {"clearly_beaten": beats_noise(lead, test.cluster)}
    return chosen, test.curve()


def best_value(columns: pd.DataFrame, gain: np.ndarray, day: np.ndarray) -> tuple[str, Any] | None:
    """Return the column and the value, perhaps empty, whose rows have the greatest total `gain`.

    The value must gain in both the earlier and the later half of the days, and must not be the
    column's only one. Otherwise a month, a year or a single block would win, and never recur.
    """
    later = day > np.median(day)
    best, greatest = None, 0.0
    for name, column in columns.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        halves = np.bincount(2 * codes + later, gain, 2 * len(values)).reshape(-1, 2)
        totals = halves.sum(axis=1) * (halves > 0).all(axis=1)
        if len(values) > 1 and totals.max() > greatest:
            best, greatest = (str(name), values[totals.argmax()]), totals.max()
    return best


def holds(column: pd.Series, value: Any) -> np.ndarray:
    """Return which rows have this value."""
    return np.asarray(column.isna() if pd.isna(value) else column.isin([value]))


def value_text(value: Any) -> str | None:
    """Return the value as a file would spell it, or None for an empty cell."""
    return None if pd.isna(value) else f"{value:.12g}" if isinstance(value, float) else str(value)


RATIOS = {"resell": (0.5, 1, 1.5, 2, 3, 5, 10), "call": (1.5, 2, 3, 5, 10, 20)}
BUDGETS = (1, 2, 5, 10, 20)


def ratio(costs: Costs) -> float:
    """Return a walk's cost in empty rooms, or a catch's worth in calls."""
    return costs.walk / costs.empty if costs.action == "resell" else costs.catch / costs.call


def _outcome(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> dict[str, float]:
    validation, test = ledgers(predictions, bookings, costs)
    chosen = choice(validation)
    threshold = applied(chosen, test.break_even)
    acted = test.copies * test.acts(threshold)
    saving = test.saving(threshold, Bootstrap(test.cluster)).summary()
    caught = (acted * test.y).sum()
    return {
        "threshold": chosen["threshold"],
        "by_booking": chosen["by_booking"],
        "theory": chosen["theory"],
        "flagged": acted.sum() / test.copies.sum(),
        "precision": caught / acted.sum() if acted.any() else float("nan"),
        "recall": caught / (test.copies * test.y).sum(),
        "saving": saving["value"],
        "saving_low": saving["low"],
        "saving_high": saving["high"],
    }


def by_ratio(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> pd.DataFrame:
    """Return the threshold chosen on validation rows, and its test saving, as `ratio` varies."""
    varied, fixed = ("walk", costs.empty) if costs.action == "resell" else ("catch", costs.call)
    tried = {at: costs.model_copy(update={varied: at * fixed}) for at in RATIOS[costs.action]}
    tried[ratio(costs)] = costs
    return pd.DataFrame(
        {"ratio": at, **_outcome(predictions, bookings, tried[at])} for at in sorted(tried)
    )


def by_budget(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> pd.DataFrame:
    """Return the same for confirmation calls, as the most calls a day varies."""
    calling = costs.model_copy(update={"action": "call"})
    tried = {n: calling.model_copy(update={"budget": n}) for n in {*BUDGETS, costs.budget or 1}}
    return pd.DataFrame(
        {"budget": n, **_outcome(predictions, bookings, tried[n])} for n in sorted(tried)
    )
