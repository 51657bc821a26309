"""One morning's limits. `innsight overbook` and the backtest both take theirs from here.

A limit is not the only decision about its night. Later demand refills much of what falls through,
and each later morning may sell more, but no room can be taken back. So a limit is a share of the
rooms expected to fall through, and never more than would pay if it were the last decision.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from innsight.overbooking.books import GRACE
from innsight.overbooking.nights import Rates
from innsight.overbooking.stages import FARTHEST
from innsight.overbooking.stays import WEEK, BookingCurves, booking_curves, stays_of
from innsight.study.settings import Costs

if TYPE_CHECKING:
    from innsight.overbooking.model import BooksModel

KNOTS = np.array([0, 5, 30, 120, FARTHEST])  # days left at which the model is asked
REFILLED = 0.2  # what a room that later demand could refill counts for less
MARGIN = 0.75  # of the last decision's safety margin, which is held back from that share
DEMAND_WEEKS = 6
DEMAND_DAYS = WEEK * DEMAND_WEEKS + GRACE + 1  # how far back a morning looks for it


def tolerated_risk(costs: Costs, cap: float | None) -> float:
    """Return the chance of a walk at which one more sale stops paying, or a lower `cap`."""
    break_even = costs.empty / (costs.empty + costs.walk)
    return break_even if cap is None else min(break_even, max(cap, 1e-9))


def with_leaders(stays: pd.DataFrame, party: np.ndarray) -> pd.DataFrame:
    """Add `leader`: the first entry with the same dates in the same `party`."""
    alike = [party[stays.index], stays["booked"], stays["arrival"], stays["departure"]]
    return stays.assign(
        leader=stays.index.to_series().groupby(alike, sort=False).transform("first")
    )


def block_chances(
    model: "BooksModel", stays: pd.DataFrame, days: range, rates: Rates | None = None
) -> pd.DataFrame:
    """Return a row for each block that is due and on the books on one of `days`.

    It has the `refit` day, the block's `leader`, and its chance of failing at each knot that those
    days need: `forecast_N` by the model, and `horizon_rate_N` by the `rates`. A knot beyond the
    block's lead time stands for that lead time.
    """
    due = stays["arrival"].between(days.start, days.stop + FARTHEST) & (stays["booked"] < days.stop)
    last_held = stays[due].groupby("leader")["cancelled"].max().loc[lambda day: day >= days.start]
    leader, books = last_held.index.to_numpy(), model.books
    booked, arrival = books.booked[leader], books.arrival[leader]
    most = _knot_below(arrival - np.maximum(booked, days.start)) + 1
    least = _knot_below(arrival - np.minimum(last_held.to_numpy(), days.stop - 1))
    knots = np.arange(len(KNOTS))
    block, knot = np.nonzero((least[:, None] <= knots) & (knots <= most[:, None]))
    days_left = np.minimum(KNOTS[knot], (arrival - booked)[block])
    chances = {"forecast": model.chance(leader[block], days_left)}
    if rates:
        chances["horizon_rate"] = rates.by_horizon[books.property[leader[block]], days_left]
    columns = {"refit": np.full(len(leader), days.start), "leader": leader}
    for name, values in chances.items():
        table = np.full((len(KNOTS), len(leader)), np.nan, "float32")
        table[knot, block] = values
        columns |= {f"{name}_{days}": row for days, row in zip(KNOTS, table, strict=True)}
    return pd.DataFrame(columns)


def _knot_below(days_left: np.ndarray) -> np.ndarray:
    return np.asarray(np.searchsorted(KNOTS[1:-1], days_left))


@dataclass(frozen=True)
class Blocks:
    """One refit's `block_chances` as arrays, by day of arrival."""

    places: int
    leader: np.ndarray
    place: np.ndarray
    booked: np.ndarray
    arrival: np.ndarray
    departure: np.ndarray
    chances: dict[str, np.ndarray]  # blocks by KNOTS

    @classmethod
    def of(cls, chances: pd.DataFrame, stays: pd.DataFrame, places: int) -> Self:
        leaders = stays[["place", "booked", "arrival", "departure"]].loc[chances["leader"]]
        tables = {
            n: chances.filter(like=n).to_numpy("float64") for n in ("forecast", "horizon_rate")
        }
        place, booked, arrival, departure = leaders.to_numpy("int64").T.copy()
        return cls(places, leaders.index.to_numpy(), place, booked, arrival, departure, tables)

    def chance(self, name: str, blocks: np.ndarray, day: int) -> np.ndarray:
        """Return a column of the chances that blocks fail, interpolated between two knots."""
        arrival, table = self.arrival[blocks], self.chances[name]
        knot = _knot_below(arrival - day)
        far = np.minimum(KNOTS[knot + 1], arrival - self.booked[blocks])
        way = (arrival - day - KNOTS[knot]) / (far - KNOTS[knot]).clip(1)
        near = table[blocks, knot]
        return np.asarray(near + way * (table[blocks, knot + 1] - near))[:, None]

    def nightly(self, blocks: np.ndarray, values: np.ndarray, nights: range) -> np.ndarray:
        """Add up rows of `values` over the blocks' stays, by night, property and column."""
        ends = np.column_stack([self.arrival[blocks], self.departure[blocks]]) - nights.start
        cells = np.minimum(ends, len(nights)) * self.places + self.place[blocks, None]
        steps = csc_array(
            (np.tile([1.0, -1.0], len(blocks)), cells.ravel(), 2 * np.arange(len(blocks) + 1)),
            ((len(nights) + 1) * self.places, len(blocks)),
        )
        return np.asarray(steps @ values).reshape(len(nights) + 1, self.places, -1)[:-1].cumsum(0)


def morning_limits(
    blocks: Blocks,
    held: np.ndarray,
    rooms: np.ndarray,
    nights: range,
    curves: BookingCurves,
    shares: np.ndarray,
    risk: float,
) -> np.ndarray:
    """Return the rooms to hold beyond capacity, by night, property and share.

    It is the morning of the first night. `held` are the blocks on the books, and `rooms` has
    their rooms, with a column for each of `shares`. No capacity is needed.
    """
    chance = blocks.chance("forecast", held, nights.start)
    falling = rooms * chance
    # Only too few cancellations walk a guest, and a block that will probably come has little
    # to fall short by. So the rooms of a block count with twice their lower semivariance.
    alone = falling * (1 - chance)
    together = alone * (1 + (rooms - 1) * np.minimum(2 * chance, 1))
    totals = blocks.nightly(held, np.hstack([falling, alone, together]), nights)
    expected, *variances = np.split(totals, 3, axis=2)
    room_margin, block_margin = NormalDist().inv_cdf(1 - risk) * np.sqrt(
        np.clip(variances, 0, None)
    )

    ahead = np.arange(len(nights))
    demand = curves.usual_pickup(nights.start + ahead, ahead + 1, DEMAND_WEEKS)[..., None]
    refillable = demand / (demand + expected).clip(1e-9)
    worth = shares * expected * (1 - REFILLED * refillable) - MARGIN * room_margin.clip(0)
    return np.asarray(np.floor(np.minimum(worth, expected - block_margin) + 0.5).clip(0))


def demand_curves(stays: pd.DataFrame, mornings: range, places: int, nights: int) -> BookingCurves:
    """Return the curves from which `mornings` read the demand to come on so many `nights`."""
    return booking_curves(stays, range(mornings.start - DEMAND_DAYS, mornings.stop), places, nights)


def todays_limits(
    model: "BooksModel", busy: np.ndarray, nights: range, share: float, risk: float
) -> np.ndarray:
    """Return `morning_limits` for the books' own books, by night and busy property."""
    books, day, places = model.books, nights.start, int(busy.sum())
    stays = with_leaders(stays_of(books, busy, day - DEMAND_DAYS), books.party)
    stays = stays[stays["arrival"] < nights.stop]
    blocks = Blocks.of(block_chances(model, stays, range(day, day + 1)), stays, places)
    on_books = stays["rooms"] * books.on_books(stays.index.to_numpy(), day)
    rooms = on_books.groupby(stays["leader"]).sum()[blocks.leader].to_numpy()[:, None]
    curves = demand_curves(stays, range(day, day + 1), places, len(nights))
    held = np.arange(len(rooms))
    return morning_limits(blocks, held, rooms, nights, curves, np.array([share]), risk)[..., 0]
