"""Choose how boldly to overbook, by selling the months before to a smaller hotel.

A history hides the requests that its hotel refused, so only below its occupancy is there demand
to turn away. Nothing here reads a night, or a cancellation, that was not known on the day.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.desk.pricing import room_costs
from innsight.overbooking.books import GRACE
from innsight.overbooking.limits import tolerated_risk
from innsight.overbooking.selling import Kind, Market, Rule, Sales
from innsight.overbooking.stages import FARTHEST
from innsight.overbooking.stays import NEARLY_FULL, booking_curves, nightly_totals
from innsight.study.settings import Costs

BOLDEST = 0.3  # plus the tolerated risk, is the largest share that the forecast may try
STEPS = (0.6, 0.8, 0.9, 1.0)  # of that share
BASELINES = [
    *(Rule("percentage", share) for share in (0.005, 0.01, 0.02, 0.04)),
    *(Rule("horizon_rate", share) for share in (0.15, 0.3, 0.45, 0.7)),
]
SIZE, BUSY_NIGHT = 0.9, 0.75  # the imagined hotel has this share of this quantile of occupancy
SETTLING = 30  # nights that are not priced, as they were mostly sold before any limit applied
SPELL = 14  # nights that count as one observation, since one block's stay spoils several
LEAST_SPELLS = 3
SHARED_NIGHTS = 50  # a property with so many full nights takes half its rate of walks from the rest
WALKS = 1 / 3  # of the tolerated risk, is the most of its full nights on which a share may walk


@dataclass(frozen=True)
class Practice:
    """What the months before taught."""

    shares: dict[Kind, float]  # 0 is never overbooking
    nights: int  # priced at each property; 0 if the history is too short
    properties: pd.Index  # those replayed
    # The share of full nights that were oversold from a horizon's morning on, by property and
    # horizon. The last row is for all properties.
    later_walks: np.ndarray

    def later_walk(self, nights: pd.DataFrame) -> np.ndarray:
        """Return the chance that following the advice from now on oversells a night that fills."""
        place = self.properties.get_indexer(nights["property"].astype("str"))
        return np.asarray(self.later_walks[place, nights["horizon"].to_numpy()])


def full_from(capacity: np.ndarray) -> np.ndarray:
    """Return the occupancy from which a night counts as full."""
    return np.asarray(np.ceil(NEARLY_FULL * capacity) - 1)


def occupancy_of(requests: pd.DataFrame, nights: range, known_by: int) -> np.ndarray:
    """Return the rooms that the real hotels filled, by night and property."""
    rooms = requests["rooms"] * (requests["cancelled"] >= known_by)
    places = len(requests["property"].cat.categories)
    return nightly_totals(requests, rooms.to_numpy(), nights, places)


def night_costs(sales: Sales, excess: np.ndarray, costs: Costs) -> np.ndarray:
    """Return what `excess` costs. A night's price is the mean of its requests."""
    price, rooms = (sales.requests[name].fillna(0).to_numpy() for name in ("price", "rooms"))
    value, priced = (
        nightly_totals(sales.requests, rooms * weight, sales.nights, sales.places)
        for weight in (price.clip(0), price > 0)
    )
    walk, empty = room_costs(costs, (value / priced.clip(1) * (priced > 0))[..., None])
    return np.asarray(np.where(excess > 0, walk * excess, empty * -excess))


def practise(
    market: Market, nights: range, costs: Costs, cap: float | None, baselines: Sequence[Rule] = ()
) -> Practice:
    """Return the best share for the forecast, and for each kind among `baselines`.

    It is GRACE days after the last of `nights`. A baseline takes its cheapest share. The forecast
    takes the cheapest that beats never overbooking by a standard error and keeps within WALKS:
    near the cheapest share of all, walks grow fast and the saving hardly at all.
    """
    risk, priced, day = tolerated_risk(costs, cap), nights[SETTLING:], nights.stop + GRACE - 1
    rules = [Rule("never"), *(Rule("forecast", min(BOLDEST + risk, 1) * s) for s in STEPS)]
    rules, names = [*rules, *baselines], market.requests["property"].cat.categories
    no_walks = np.zeros((len(names) + 1, FARTHEST + 1))
    if len(priced) < LEAST_SPELLS * SPELL:
        return Practice({rule.kind: 0.0 for rule in rules[1:]}, 0, names, no_walks)
    occupancy = occupancy_of(market.requests, priced, day)
    capacity = np.ceil(SIZE * np.quantile(occupancy, BUSY_NIGHT, axis=0)).clip(1)[:, None]
    sales = Sales(market, nights, rules, np.tile(capacity, len(rules)), risk, day)
    excess = sales.excess()
    cost, excess = night_costs(sales, excess, costs)[SETTLING:].sum(axis=1), excess[SETTLING:]

    spells = np.array_split(cost[:, :1] - cost, len(priced) // SPELL)
    savings = np.array([spell.sum(axis=0) for spell in spells])
    saving, error = savings.sum(axis=0), savings.std(axis=0, ddof=1) * np.sqrt(len(spells))
    full = (capacity + excess >= full_from(capacity)).sum(axis=0)
    trusted = (saving > error) & ((excess > 0).sum(axis=(0, 1)) <= WALKS * risk * full.sum(axis=0))
    merit = np.where(trusted | (sales.kinds != "forecast"), saving, 0)
    best = {rule.kind: int(np.argmax(merit * (sales.kinds == rule.kind))) for rule in rules[1:]}
    shares = {kind: round(rules[at].share, 3) for kind, at in best.items()}
    if not (ours := best["forecast"]):
        return Practice(shares, len(priced), names, no_walks)

    guests = sales.requests[(sales.sold[:, ours] > 0) & sales.comes]
    sold = booking_curves(guests, priced, sales.places, FARTHEST + 1).made
    oversold = (sold > capacity).sum(axis=0)
    later = oversold[:, :1] - oversold[:, 1:]
    # Half a walk is added, since none seen does not mean that none can happen.
    shared = (later.sum(axis=0) + 0.5) / (full[:, ours].sum() + 1)
    own = (later + SHARED_NIGHTS * shared) / (full[:, [ours]] + SHARED_NIGHTS)
    return Practice(shares, len(priced), names, np.vstack([own, shared]))
