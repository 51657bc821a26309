"""Sell rooms to past requests, in the order in which they came, under several rules at once.

A request is accepted if each night of its stay has room under that morning's limit. An accepted
booking leaves the books at the end of its real day of cancelling.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from innsight.overbooking.books import YEAR, Books, day_number
from innsight.overbooking.limits import Blocks, demand_curves, morning_limits, with_leaders
from innsight.overbooking.stages import FARTHEST
from innsight.overbooking.stays import stays_of

MOST_PROPERTIES, MOST_REQUESTS = 50, 120_000  # that are replayed; the requests are a year's

Kind = Literal["forecast", "never", "percentage", "horizon_rate", "foresight"]


@dataclass(frozen=True)
class Rule:
    """`share` is of the capacity for a percentage, and else of the rooms expected to fall through.

    With foresight, a booking that will cancel takes no room.
    """

    kind: Kind
    share: float = 0.0


@dataclass(frozen=True)
class Market:
    """All that a replay reads. No cost has entered it, so new costs refit nothing."""

    requests: pd.DataFrame  # from `requests_of`
    chances: pd.DataFrame  # the `block_chances` of each refit
    seed: int = 0  # shuffles the requests of a day

    @classmethod
    def of(cls, requests: pd.DataFrame, refits: Mapping[int, pd.DataFrame], seed: int) -> Self:
        tables = [refits[day] for day in sorted(refits)] or [pd.DataFrame(columns=["refit"])]
        return cls(requests, pd.concat(tables, ignore_index=True), seed)

    def blocks(self, stop: int) -> dict[int, Blocks]:
        """Return each refit's blocks that are due before `stop`."""
        due = self.chances["leader"].isin(self.requests.index[self.requests["arrival"] < stop])
        places = len(self.requests["property"].cat.categories)
        refits = self.chances[due].groupby("refit")
        return {int(day): Blocks.of(chances, self.requests, places) for day, chances in refits}


def requests_of(books: Books, busy: np.ndarray, day: int) -> pd.DataFrame:
    """Return the stays to replay around `day`, each with its `leader` and its `property`.

    They are those of the largest properties. If one alone is huge, they are those of every nth pair
    of dates, which keeps blocks whole, and are not `whole`.
    """
    past = slice(books.arrived(day - YEAR), books.arrived(day))
    sizes = np.bincount(books.property[past], minlength=len(busy)) * busy
    order = np.argsort(-sizes, kind="stable")[:MOST_PROPERTIES]
    order = order[: max(int((sizes[order].cumsum() <= MOST_REQUESTS).sum()), 1)]
    largest = busy & np.isin(np.arange(len(busy)), order)
    stays = stays_of(books, largest, day - 3 * YEAR)
    step = max(-(-sizes[largest].sum() // MOST_REQUESTS), 1)
    dates = stays["booked"].to_numpy("int64") * 2**20 + stays["arrival"].to_numpy()
    stays = with_leaders(stays[pd.util.hash_array(dates) % np.uint64(step) == 0], books.party)
    names = pd.Categorical.from_codes(stays["place"], books.properties[largest].astype("str"))
    return stays.assign(property=names, whole=step == 1)


def real_limits(
    market: Market, rows: pd.DataFrame, nights: range, share: float, risk: float
) -> np.ndarray:
    """Return the limit of each row's `property` and `night`, from the real books at its `horizon`.

    It is 0 on a morning before `nights`, and NaN at a property that is not replayed whole.
    """
    stays, horizon = market.requests, rows["horizon"].to_numpy()
    names, refits = stays["property"].cat.categories, market.blocks(nights.stop)
    reach, place = int(horizon.max()) + 1, names.get_indexer(rows["property"].astype("str"))
    curves = demand_curves(stays, nights, len(names), reach)
    limits = np.zeros((len(nights) + 1, reach, len(names)))
    arrival, booked, cancelled, rooms, leader = (
        stays[name].to_numpy() for name in ("arrival", "booked", "cancelled", "rooms", "leader")
    )
    for day in nights if share and refits else ():
        blocks = refits[max((refit for refit in refits if refit <= day), default=min(refits))]
        ahead = range(day, min(day + reach, nights.stop))
        due = np.arange(*np.searchsorted(arrival, [day, ahead.stop]))
        due = due[(booked[due] <= day) & (cancelled[due] >= day)]
        held, block = np.unique(np.searchsorted(blocks.leader, leader[due]), return_inverse=True)
        sizes = np.bincount(block, rooms[due])[:, None]
        morning = morning_limits(blocks, held, sizes, ahead, curves, np.r_[share], risk)
        limits[day - nights.start + 1, : len(ahead)] = morning[..., 0]
    made = (day_number(rows["night"]) - horizon - nights.start + 1).clip(0)
    return np.where((place >= 0) & stays["whole"].all(), limits[made, horizon, place], np.nan)


class Sales:
    """One imagined hotel for each rule and property, which sells `nights` day by day.

    Limits apply from the first night's morning on, and are 0 before it. `capacity` is by property
    and rule. A booking that has not cancelled before `known_by` is taken to stay.
    """

    def __init__(
        self,
        market: Market,
        nights: range,
        rules: Sequence[Rule],
        capacity: np.ndarray,
        risk: float,
        known_by: int,
    ) -> None:
        self.nights, self.capacity, self.risk, self.places = nights, capacity, risk, len(capacity)
        self.kinds = np.array([rule.kind for rule in rules])
        self.shares = np.array([rule.share for rule in rules])
        self.day = nights.start - YEAR  # what was booked earlier is requested on this day

        stays = market.requests[market.requests["arrival"] < nights.stop]
        self.curves = demand_curves(stays, nights, self.places, min(len(nights), FARTHEST))
        self.refits = market.blocks(nights.stop)
        stays = stays[
            (stays["departure"] > nights.start)
            & (stays["cancelled"] >= stays["booked"].clip(self.day))
        ]
        shuffled = np.random.default_rng(market.seed).random(len(stays))
        self.requests = stays = stays.iloc[np.lexsort((shuffled, stays["booked"]))]
        self.booked, self.rooms = stays["booked"].to_numpy("int64"), stays["rooms"].to_numpy()
        cancelled = stays["cancelled"].to_numpy("int64")
        self.comes, self.by_cancelling = cancelled >= known_by, np.argsort(cancelled)
        self.cancelled = cancelled[self.by_cancelling]
        first = stays["arrival"].to_numpy("int64").clip(nights.start)
        self.count = stays["departure"].to_numpy().clip(max=nights.stop) - first
        self.first_cell = (first - nights.start) * self.places + stays["place"].to_numpy()
        self.block, leaders = pd.factorize(stays["leader"])
        self.rows = {day: leaders.get_indexer(b.leader) for day, b in self.refits.items()}

        self.answered = 0
        self.sold = np.zeros((len(stays), len(rules)), "float32")  # rooms, for each request
        self.held = np.zeros((len(leaders) + 1, len(rules)), "float32")  # the last row stays 0
        self.free = np.tile(capacity, (len(nights), 1)).astype("float32")  # by night and property

    def limits(self) -> np.ndarray:
        """Return this morning's limits, by night from today on, property and rule."""
        day = self.day
        nights = range(day, min(self.nights.stop, day + FARTHEST))
        limits = np.zeros((len(nights), *self.capacity.shape), "float32")
        limits += np.round(self.capacity * self.shares * (self.kinds == "percentage"))
        refit = max((refit for refit in self.refits if refit <= day), default=None)
        if refit is None:
            return limits
        blocks = self.refits[refit]
        first, stop = np.searchsorted(blocks.arrival, [day, nights.stop])
        rooms = self.held[self.rows[refit][first:stop]]
        held = np.flatnonzero(rooms @ np.ones(len(self.kinds), "float32"))
        held, rooms = first + held, rooms[held]
        if (ours := self.kinds == "forecast").any():
            limits[..., ours] = morning_limits(
                blocks, held, rooms[:, ours], nights, self.curves, self.shares[ours], self.risk
            )
        if (rated := self.kinds == "horizon_rate").any():
            falling = rooms[:, rated] * blocks.chance("horizon_rate", held, day)
            limits[..., rated] = np.round(
                blocks.nightly(held, falling, nights) * self.shares[rated]
            )
        return limits

    def sell_until(self, stop: int) -> None:
        """Answer the requests, and take the cancellations, of each day before `stop`."""
        while self.day < stop:
            room, passed = self.free, self.day - self.nights.start
            if passed >= 0:
                limits, room = self.limits().reshape(-1, len(self.kinds)), room.copy()
                room[passed * self.places :][: len(limits)] += limits
            requests = np.arange(self.answered, np.searchsorted(self.booked, self.day, "right"))
            self.answered += len(requests)
            if len(requests):
                self.sold[requests] = self._accepted(requests, room)
                self._enter(requests, 1)
            first, last = np.searchsorted(self.cancelled, [self.day, self.day + 1])
            if last > first:
                self._enter(self.by_cancelling[first:last], -1)
            self.day += 1

    def excess(self) -> np.ndarray:
        """Sell to the end, and return the guests beyond capacity by night, property and rule.

        It is below zero where rooms stay empty.
        """
        self.sell_until(self.nights.stop)
        guests = np.flatnonzero(self.comes)
        request, cell = self._nights(guests)
        totals = [
            np.bincount(cell, rooms[request], len(self.free)) for rooms in self.sold[guests].T
        ]
        return np.asarray(np.column_stack(totals).reshape(-1, *self.capacity.shape) - self.capacity)

    def _nights(self, requests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a position in `requests`, and a row of `free`, for each night that they ask."""
        count = self.count[requests]
        request = np.arange(len(requests)).repeat(count)
        offset = np.arange(len(request)) - (count.cumsum() - count)[request]
        return request, self.first_cell[requests][request] + offset * self.places

    def _enter(self, requests: np.ndarray, sign: int) -> None:
        request, cell = self._nights(requests)
        rooms, rules = sign * self.sold[requests], np.arange(len(self.kinds))
        changes = (self.free, cell, -rooms[request]), (self.held, self.block[requests], rooms)
        for table, rows, change in changes:  # flat positions take NumPy's fast path
            np.add.at(table.ravel(), (rows[:, None] * len(rules) + rules).ravel(), change.ravel())

    def _accepted(self, requests: np.ndarray, room: np.ndarray) -> np.ndarray:
        """Return the rooms sold to each of a day's requests, as if they were answered in turn.

        Each answer depends only on earlier ones, so answering all from the last round's answers
        settles on that result, in a few rounds.
        """
        takes_room = self.comes[requests, None] | (self.kinds != "foresight")
        sold = asked = self.rooms[requests, None] * takes_room
        request, cell = self._nights(requests)
        order = np.argsort(cell, kind="stable")
        request, cell = request[order], cell[order]
        queue, spare = np.searchsorted(cell, cell), room[cell] - asked[request]
        while True:
            taken = sold[request]
            before = taken.cumsum(axis=0) - taken
            short, rule = np.nonzero(before - before[queue] > spare)
            earlier, sold = sold, asked.copy()
            sold[request[short], rule] = 0
            if np.array_equal(sold, earlier):
                return np.asarray(sold)
