"""The probability from which to act, chosen on validation rows and priced on test rows.

Every total counts the rows that dedupe dropped: twins are real rooms.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from innsight.study.cost_settings import Costs
from innsight.study.dedupe import COPIES
from innsight.study.noise import beats_noise, clusters, standard_error
from innsight.table import schema

GRID = np.arange(1, 100) / 100
NEVER = 1.0  # no probability reaches it


def theory(costs: Costs) -> float:
    """Return the threshold that is cheapest if the probabilities are right."""
    if costs.action == "call":
        return min(costs.call / costs.catch, NEVER)
    return costs.walk / (costs.walk + costs.empty)


@dataclass(frozen=True)
class Ledger:
    """What each predicted row costs if acted on, and if left alone."""

    p: np.ndarray
    y: np.ndarray
    copies: np.ndarray
    acted: np.ndarray
    left: np.ndarray
    cluster: np.ndarray

    def costs(self, threshold: float) -> np.ndarray:
        """Return each row's share of the cost a booking, acting from `threshold` up."""
        return np.asarray(np.where(self.p >= threshold, self.acted, self.left) / self.copies.sum())

    def curve(self) -> pd.DataFrame:
        """Return flagged share, precision, recall and cost a booking along the grid."""
        step = np.searchsorted(GRID, self.p, side="right")

        def flagged(values: np.ndarray) -> np.ndarray:
            return np.bincount(step, values, len(GRID) + 1)[::-1].cumsum()[::-1][1:]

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

    def confusion(self, threshold: float) -> dict[str, int]:
        cells = np.bincount(2 * self.y + (self.p >= threshold), self.copies, 4).astype(int)
        names = ("true_negative", "false_positive", "false_negative", "true_positive")
        return dict(zip(names, cells.tolist(), strict=True))


def ledger(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> Ledger:
    """Return the ledger of `predictions`. A resale is priced by the room, a call by the booking."""
    at = np.searchsorted(bookings[schema.ROW], predictions["row"])
    y, copies = predictions["y"].to_numpy("int64"), bookings[COPIES].to_numpy()[at]
    rooms = copies * bookings[schema.ROOMS].to_numpy()[at]
    if costs.action == "call":
        acted, left = costs.call * copies, costs.catch * y * copies
    else:
        acted, left = costs.walk * (1 - y) * rooms, costs.empty * y * rooms
    return Ledger(predictions["p"].to_numpy(), y, copies, acted, left, clusters(bookings)[at])


def choice(validation: Ledger, costs: Costs) -> dict[str, Any]:
    """Return the theory's threshold, unless a rival beats it by more than noise, and all three."""
    curve = validation.curve()
    rules = {
        "theory": theory(costs),
        "never": NEVER,
        "cheapest": float(GRID[curve["cost"].argmin()]),
    }
    by_theory = validation.costs(rules["theory"])
    candidates = {}
    for rule, threshold in rules.items():
        gains = by_theory - validation.costs(threshold)
        candidates[rule] = {
            "threshold": threshold,
            "cost": float(validation.costs(threshold).sum()),
            "gain": float(gains.sum()),
            "standard_error": standard_error(gains, validation.cluster),
            "beats_theory": beats_noise(gains, validation.cluster),
        }
    better = [rule for rule in rules if candidates[rule]["beats_theory"]]
    best = min(better, key=lambda rule: round(candidates[rule]["cost"], 9), default="theory")
    return {
        "threshold": rules[best],
        "theory": rules["theory"],
        "rule": best,
        "validation": candidates,
    }


def decision(
    predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return the chosen threshold with its evidence and test costs, and the test rows' curve."""
    validation, test = (
        ledger(predictions[predictions["part"] == part], bookings, costs)
        for part in ("validation", "test")
    )
    chosen = choice(validation, costs)
    rules = {"never": NEVER, "half": 0.5, "theory": chosen["theory"], "chosen": chosen["threshold"]}
    chosen["test"] = {
        "bookings": int(test.copies.sum()),
        "confusion": test.confusion(chosen["threshold"]),
        "cost": {rule: float(test.costs(at).sum()) for rule, at in rules.items()},
    }
    return chosen, test.curve()
