"""The books of a day, added up by property and night, beside the baselines' rates."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from innsight.overbooking.books import GRACE, NEVER, Books, day_date
from innsight.overbooking.policy import Shortfall
from innsight.overbooking.stages import FARTHEST

if TYPE_CHECKING:
    from innsight.overbooking.model import BooksModel

RATES = ("overall_rate", "horizon_rate", "segment_rate")  # the baselines that forecast
PRIOR_ROOMS = 20  # a group this small is taken half at its own rate and half at the wider one


@dataclass(frozen=True)
class Rates:
    """Each property's rate overall, by days left, and by days left and segment."""

    books: Books
    overall: np.ndarray
    by_horizon: np.ndarray  # properties by days left
    segments: pd.Index  # the pairs of property and segment seen
    by_segment: np.ndarray

    def chances(self, entries: np.ndarray, days_left: np.ndarray) -> dict[str, np.ndarray]:
        """Return each baseline's chance. A table without segments has no rate by segment."""
        place = self.books.property[entries]
        chances = [self.overall[place], self.by_horizon[place, days_left]]
        if self.books.segment is not None:
            pair = self.segments.get_indexer(_pairs(self.books, entries))
            chances.append(np.where(pair < 0, chances[1], self.by_segment[pair, days_left]))
        return dict(zip(RATES, chances, strict=False))


def rates(books: Books, day: int, farthest: int) -> Rates:
    """Return the rates among all bookings due before `day`, as they stood that morning."""
    past, places = slice(books.arrived(day)), len(books.properties)
    place, rooms, arrival = books.property[past], books.rooms[past], books.arrival[past]
    lost = rooms * (books.cancelled[past] < day)
    # A booking is on the books from its lead time down to the notice with which it cancelled.
    enters = (arrival - books.booked[past] + 1).clip(0, farthest + 1)
    leaves = (arrival - books.cancelled[past]).clip(0, enters)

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
    pair, pairs = pd.factorize(_pairs(books, past))
    by_segment = shrunk(by_days_left(pair, len(pairs)), by_horizon[pairs % places])
    overall = shrunk(whole, lost.sum() / rooms.sum())
    return Rates(books, overall, by_horizon, pd.Index(pairs), by_segment)


def _pairs(books: Books, entries: np.ndarray | slice) -> np.ndarray:
    segment = 0 if books.segment is None else books.segment[entries]
    return np.asarray(segment * len(books.properties) + books.property[entries])


def scopes(books: Books, entries: np.ndarray, night: np.ndarray) -> dict[str, np.ndarray]:
    """Return which entries count among that night's arrivals and, given lengths, its stays."""
    counted = {"arrivals": night == books.arrival[entries]}
    if books.has_nights():
        counted["stays"] = books.nights[entries] > 0
    return counted


@dataclass(frozen=True)
class Window:
    """Consecutive nights at some properties, and the day on which each night is looked at."""

    first: int
    seen_on: np.ndarray
    busy: np.ndarray  # which properties

    def rooms(self, books: Books) -> tuple[np.ndarray, np.ndarray]:
        """Return an entry and a night for each night that a booking on the books would spend.

        They come by entry. A booking of no nights has its day of arrival.
        """
        end = self.first + len(self.seen_on)
        entries = np.arange(books.arrived(self.first - books.nights.max()), books.arrived(end))
        entries = entries[self.busy[books.property[entries]]]
        arrival = books.arrival[entries]
        start = np.maximum(arrival, self.first)
        count = (np.minimum(arrival + books.nights[entries].clip(1), end) - start).clip(0)
        night = np.repeat(start - count.cumsum() + count, count) + np.arange(count.sum())
        entries = np.repeat(entries, count)
        held = books.on_books(entries, self.seen_on[night - self.first])
        return entries[held], night[held]


def tallied(model: "BooksModel", window: Window, rates: Rates | None = None) -> pd.DataFrame:
    """Return a row for each scope, night and property, before any allowance for drift or shocks.

    `actual` counts the rooms that did fall through, and `recorded` those of them that were on
    record GRACE days after the night. Guests already in the house are on the books, and certain.
    """
    books, nights, places = model.books, len(window.seen_on), np.flatnonzero(window.busy)
    entries, night = window.rooms(books)
    place = (window.busy.cumsum() - 1)[books.property[entries]]
    cell, cells = (night - window.first) * len(places) + place, nights * len(places)

    block, _ = pd.factorize(books.block[entries] * nights + night - window.first)
    first = np.flatnonzero(np.diff(np.maximum.accumulate(block), prepend=-1))
    size = np.bincount(block, books.rooms[entries])
    lost, recorded = (
        np.bincount(block, books.rooms[entries] * (books.cancelled[entries] < by))
        for by in (NEVER, night + GRACE)
    )
    entries, night, cell = entries[first], night[first], cell[first]
    days_left = books.arrival[entries] - window.seen_on[night - window.first]
    due = days_left >= 0
    chance = np.zeros(len(entries))
    chance[due] = model.chance(entries[due], days_left[due])
    others = rates.chances(entries, days_left.clip(0)) if rates else {}

    counted = scopes(books, entries, night)
    price = np.nan_to_num(books.price[entries])
    party, _ = pd.factorize(books.party[entries] * nights + night - window.first)
    party_cell = np.zeros(party.max(initial=-1) + 1, "int64")
    party_cell[party] = cell
    tables: list[pd.DataFrame] = []
    for held in counted.values():
        open_ = held & due
        totals = {
            "on_books": size * held,
            "actual": lost * held,
            "recorded": recorded * held,
            **{name: size * rate * open_ for name, rate in others.items()},
        }
        rooms, falling = (np.bincount(party, size * open_ * weight) for weight in (1, chance))
        some, priced = rooms > 0, size * chance * held * (price > 0)
        shortfall = Shortfall.of(party_cell[some], rooms[some], falling[some] / rooms[some], cells)
        with np.errstate(invalid="ignore"):
            mean_price = np.bincount(cell, priced * price, cells) / np.bincount(cell, priced, cells)
        columns = {
            "property": np.tile(places, nights),
            "night": np.repeat(window.first + np.arange(nights), len(places)),
            "horizon": np.repeat(window.first + np.arange(nights) - window.seen_on, len(places)),
            "scope": pd.Categorical.from_codes(np.full(cells, len(tables)), list(counted)),
            **{name: np.bincount(cell, values, cells) for name, values in totals.items()},
            "price": np.nan_to_num(mean_price) if price.any() else mean_price,  # of what falls
            **shortfall.columns(),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def fell_through(books: Books, day: int) -> pd.DataFrame:
    """Return the `actual` rooms lost from the books of `day`, by `property`, `night` and `scope`.

    It has the nights from that day on that the books have seen through, each with every property.
    """
    nights, places = min(max(books.ended + 1 - day, 0), FARTHEST), len(books.properties)
    entries, night = Window(day, np.full(nights, day), np.ones(places, bool)).rooms(books)
    cell = books.property[entries] * nights + night - day
    lost = books.rooms[entries] * (books.cancelled[entries] < NEVER)
    counted = scopes(books, entries, night)
    actual = [np.bincount(cell, lost * held, places * nights) for held in counted.values()]
    cells = pd.MultiIndex.from_product(
        [list(counted), books.properties, day_date(day + np.arange(nights))],
        names=["scope", "property", "night"],
    )
    return pd.DataFrame({"actual": np.concatenate(actual).astype("int64")}, cells).reset_index()
