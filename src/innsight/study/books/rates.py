"""The baselines: past cancellation rates, as a revenue manager would keep them in a spreadsheet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.study.books.ledger import Ledger
from innsight.study.books.settings import RATES

PRIOR_ROOMS = 20  # a group this small is taken half at its own rate and half at the wider one


@dataclass(frozen=True)
class Rates:
    """Each property's rate overall, by days left, and by days left and segment."""

    ledger: Ledger
    overall: np.ndarray
    by_horizon: np.ndarray  # properties by days left
    segments: pd.Index  # the pairs of property and segment seen
    by_segment: np.ndarray

    def chances(self, entries: np.ndarray, days_left: np.ndarray) -> dict[str, np.ndarray]:
        """Return each baseline's chance. A table without segments has no rate by segment."""
        place = self.ledger.property[entries]
        found = [self.overall[place], self.by_horizon[place, days_left]]
        if self.ledger.segment is not None:
            pair = self.segments.get_indexer(_pairs(self.ledger, entries))
            found.append(np.where(pair < 0, found[1], self.by_segment[pair, days_left]))
        return dict(zip(RATES, found, strict=False))


def rates(ledger: Ledger, day: int, farthest: int) -> Rates:
    """Return the rates among all bookings due before `day`, as they stood that morning."""
    past, places = slice(ledger.arrived(day)), len(ledger.properties)
    place, rooms, arrival = ledger.property[past], ledger.rooms[past], ledger.arrival[past]
    lost = rooms * (ledger.cancelled[past] < day)
    # A booking is on the books from its lead time down to the notice with which it cancelled.
    enters = (arrival - ledger.booked[past] + 1).clip(0, farthest + 1)
    leaves = (arrival - ledger.cancelled[past]).clip(0, enters)

    def by_days_left(group: np.ndarray, groups: int) -> np.ndarray:
        width = farthest + 2
        steps = [
            np.bincount(group * width + leaves, weight, groups * width)
            - np.bincount(group * width + enters, weight, groups * width)
            for weight in (lost, rooms)
        ]
        return np.reshape(steps, (2, groups, width)).cumsum(axis=2)[..., :-1]

    def shrunk(totals: np.ndarray, wider: np.ndarray) -> np.ndarray:
        return np.asarray((totals[0] + PRIOR_ROOMS * wider) / (totals[1] + PRIOR_ROOMS))

    totals = by_days_left(place, places)
    by_horizon = shrunk(totals, totals[0].sum(axis=0) / totals[1].sum(axis=0).clip(1))
    whole = np.array([np.bincount(place, weight, places) for weight in (lost, rooms)])
    pair, pairs = pd.factorize(_pairs(ledger, past))
    by_segment = shrunk(by_days_left(pair, len(pairs)), by_horizon[pairs % places])
    overall = shrunk(whole, lost.sum() / rooms.sum())
    return Rates(ledger, overall, by_horizon, pd.Index(pairs), by_segment)


def _pairs(ledger: Ledger, entries: np.ndarray | slice) -> np.ndarray:
    segment = 0 if ledger.segment is None else ledger.segment[entries]
    return np.asarray(segment * len(ledger.properties) + ledger.property[entries])
