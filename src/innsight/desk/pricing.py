"""What is at stake on each booking, and which bookings a day's budget of calls reaches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError, UserError, suggestion
from innsight.study.keys import row_keys
from innsight.study.settings import Costs
from innsight.table import schema
from innsight.table.values import among

NEVER = 1.0  # no probability reaches it


def theory(costs: Costs) -> float:
    """Return the threshold that is cheapest at flat costs, if the probabilities are right."""
    if costs.action == "call":
        return min(costs.call / costs.catch, NEVER)
    return costs.walk / (costs.walk + costs.empty)


def _scale(costs: Costs, price: Any) -> Any:
    """Return what multiplies a cost for a room at each price. The median stands in for none."""
    if costs.basis != "price":
        return 1.0
    price = np.asarray(price, "float64")
    if (priced := price > 0).all():
        return price / 100
    if not priced.any():
        raise NotApplicableError(
            "costs.basis=price needs a price above zero, and none of these bookings has one. Add "
            "their prices, or set costs.basis=flat."
        )
    return np.where(priced, price, np.median(price[priced])) / 100


def room_costs(costs: Costs, price: Any) -> tuple[Any, Any]:
    """Return the cost of a walk and of an empty room, for one price or an array of them."""
    return costs.walk * _scale(costs, price), costs.empty * _scale(costs, price)


@dataclass(frozen=True)
class Stakes:
    """Each booking's costs. Leaving alone a guest who comes costs nothing."""

    needless: np.ndarray  # of acting on one that stays
    timely: np.ndarray  # of acting on one that cancels
    missed: np.ndarray  # of leaving one that cancels
    break_even: np.ndarray

    def gain(self, p: np.ndarray) -> np.ndarray:
        """Return how much less acting is expected to cost than leaving alone."""
        return np.asarray(p * (self.missed - self.timely) - (1 - p) * self.needless)


def stakes(bookings: pd.DataFrame, costs: Costs) -> Stakes:
    """Return the stakes. At flat costs a resale is priced by the room, a call by the booking."""
    ones, rooms = np.ones(len(bookings)), bookings[schema.ROOMS].to_numpy()
    size = rooms if costs.action == "resell" else ones
    if costs.basis == "price":
        _require(bookings, "costs.basis=price", price=schema.PRICE, nights=schema.NIGHTS)
        nights = bookings[schema.NIGHTS].fillna(1).clip(lower=1).to_numpy()
        size = rooms * nights * _scale(costs, bookings[schema.PRICE])
    if costs.action == "call":
        call, catch = costs.call * ones, costs.catch * size
        return Stakes(call, call, catch, np.minimum(call / catch, NEVER))
    walk = np.where(_in_group(bookings, costs), costs.group_walk or costs.walk, costs.walk)
    return Stakes(walk * size, 0 * ones, costs.empty * size, walk / (walk + costs.empty))


def _in_group(bookings: pd.DataFrame, costs: Costs) -> np.ndarray:
    if costs.group is None:
        return np.zeros(len(bookings), bool)
    if costs.group not in groupings(bookings):
        raise UserError(
            f"costs.group={costs.group}: these bookings have no such grouping."
            f"{suggestion(costs.group, groupings(bookings))} It must be under roles.groups in the "
            "description, and its column in the file."
        )
    return among(bookings[schema.group_column(costs.group)], costs.group_values)


def require_group_values(bookings: pd.DataFrame, costs: Costs) -> None:
    """Refuse a value of `costs.group_values` that a whole history never shows."""
    for value in costs.group_values:
        if not _in_group(bookings, costs.model_copy(update={"group_values": (value,)})).any():
            values = bookings[schema.group_column(str(costs.group))].cat.categories
            raise UserError(
                f'costs.group_values: no booking has {costs.group} "{value}". Its values include '
                f"{', '.join(values[:12])}."
            )


def groupings(bookings: pd.DataFrame) -> list[str]:
    """Return the names of the described groupings that these bookings hold."""
    prefix = schema.group_column("")
    return [name.removeprefix(prefix) for name in bookings if name.startswith(prefix)]


def calls_ahead(bookings: pd.DataFrame, gain: np.ndarray, calls: np.ndarray) -> np.ndarray:
    """Return how many `calls` come before each row's, among its property's arrivals of that day.

    The greatest `gain` goes first, and of equals the earlier row.
    """
    _require(bookings, "costs.budget", arrival=schema.ARRIVAL)
    day, _ = pd.factorize(row_keys(bookings, [schema.PROPERTY, schema.ARRIVAL]))
    order, ahead = np.argsort(-gain, kind="stable"), np.empty(len(gain))
    ahead[order] = pd.Series(calls[order]).groupby(day[order]).cumsum() - calls[order]
    return ahead


def afforded(bookings: pd.DataFrame, gain: np.ndarray, calls: np.ndarray, costs: Costs) -> Any:
    """Return the share of each row's `calls` that the budget allows."""
    if costs.action != "call" or costs.budget is None:
        return np.ones(len(gain))
    return ((costs.budget - calls_ahead(bookings, gain, calls)) / np.maximum(calls, 1)).clip(0, 1)


def _require(bookings: pd.DataFrame, setting: str, **columns: str) -> None:
    for role, column in columns.items():
        if column not in bookings:
            raise NotApplicableError(
                f"{setting} needs roles.{role} in the description, and its columns in the file. "
                "Add them, or take the setting out."
            )
