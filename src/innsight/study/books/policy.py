"""How many rooms to sell beyond capacity: the newsvendor's rule, with a cap on walking guests."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from innsight.study.books.shortfall import Shortfall
from innsight.study.cost_settings import Costs
from innsight.study.pricing import room_costs

LEVEL = 0.9
TIE = 1e-12  # so that rounding does not decide between two limits of equal cost


@dataclass(frozen=True)
class RoomCosts:
    """What a room costs on each night, when its guest is walked and when it stays empty."""

    walk: np.ndarray
    empty: np.ndarray

    @classmethod
    def of(cls, nights: pd.DataFrame, costs: Costs) -> Self:
        """Return the costs of `nights`, which may follow each one's mean `price`."""
        walk, empty = room_costs(costs, nights["price"].to_numpy())
        return cls(np.full(len(nights), walk, "float64"), np.full(len(nights), empty, "float64"))

    def break_even(self) -> np.ndarray:
        """Return the chance of walking a guest at which one more sale stops paying."""
        return np.asarray(self.empty / (self.empty + self.walk))

    def cost(self, resold: np.ndarray, actual: np.ndarray) -> np.ndarray:
        over = resold - actual
        return np.asarray(np.where(over > 0, self.walk * over, self.empty * -over))


def limits(shortfall: Shortfall, costs: RoomCosts, cap: float | None = None) -> pd.DataFrame:
    """Return `forecast`, `low`, `high`, `overbook` and `walk_chance` for each night.

    `overbook` has the least expected cost among the limits whose chance of walking anyone is
    within `cap`. The interval, ends included, holds at least LEVEL of the distribution.
    """
    counts = np.zeros((3, len(shortfall.mean)), "int64")
    walk_chance, tail = np.zeros(len(shortfall.mean)), (1 - LEVEL) / 2
    worth = costs.break_even() - TIE
    risk = worth if cap is None else np.minimum(worth, cap + TIE)
    for nights, mass in shortfall.distributions():
        at_most = mass.cumsum(axis=1)
        below, safe = at_most < tail, at_most < risk[nights, None]
        # Rooms are whole, so the lower tail is under its share. The upper one takes the rest.
        within = at_most - (at_most * below).max(axis=1, keepdims=True) < LEVEL
        counts[:, nights] = below.sum(axis=1), within.sum(axis=1), safe.sum(axis=1)
        walk_chance[nights] = (at_most * safe).max(axis=1)
    found = dict(zip(("low", "high", "overbook"), counts, strict=True))
    return pd.DataFrame({"forecast": shortfall.expected(), **found, "walk_chance": walk_chance})


def best_share(forecast: np.ndarray, actual: np.ndarray, costs: RoomCosts) -> float:
    """Return the share of a forecast whose resale would have cost least on these nights.

    It is a baseline's safety margin, and 0 is never overbooking.
    """
    some = np.flatnonzero(forecast > 0)
    if not len(some):
        return 0.0
    some = some[np.argsort(actual[some] / forecast[some], kind="stable")]
    # Each night's cost falls with the share until the rooms resold pass the actual, then rises.
    rise = (forecast * (costs.walk + costs.empty))[some].cumsum()
    turn = some[np.searchsorted(rise, (forecast * costs.empty)[some].sum())]
    return float(actual[turn] / forecast[turn])
