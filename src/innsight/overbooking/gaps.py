"""What an export lacks, judged by how the books stood on the same weekday over the past year.

Rooms that were booked together count once here, so that a group which comes or goes proves nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import pdtr

from innsight.overbooking.books import YEAR, Books, day_date, day_number
from innsight.overbooking.today import IN_EXPORT, Today
from innsight.table import schema
from innsight.table.values import identities

FORTNIGHT = 14
FEW, NEXT_TO_NONE = 0.2, 0.05  # of the usual count; a slow week has more
UNLIKELY = 1e-3
LEAST_SHARE = 0.02  # that a channel or kind of room has always had, for its absence to count
MOST_KINDS = 30
NEAR_CAPACITY = 0.75
MOST_CHANGED = 0.2  # of the history's open bookings, which may since have been moved or deleted


@dataclass(frozen=True)
class Gap:
    """Nights of a property on which more rooms may be sold than the books show."""

    property: int  # a position in the books' properties
    reason: str  # with the remedy
    first: int = 0  # in days from the morning
    until: int | None = None


@dataclass(frozen=True)
class _Parties:
    """One property's entries of the books, by day of arrival."""

    entry: np.ndarray
    arrival: np.ndarray
    booked: np.ndarray
    cancelled: np.ndarray
    nights: np.ndarray

    @classmethod
    def of(cls, books: Books, entries: np.ndarray) -> "_Parties":
        columns = (books.arrival, books.booked, books.cancelled, books.nights)
        table = pd.DataFrame({at: column[entries] for at, column in enumerate(columns)}, entries)
        table = table.drop_duplicates()
        return cls(table.index.to_numpy(), *(table[at].to_numpy() for at in table))

    def held(self, day: int, first: int, until: int) -> np.ndarray:
        """Return those on the books on `day` that arrive from `first` until `until` days later."""
        rows = np.arange(*np.searchsorted(self.arrival, [day + first, day + until]))
        return rows[(self.booked[rows] <= day) & (self.cancelled[rows] >= day)]

    def due(self, day: int, days: int) -> np.ndarray:
        """Return the count for each of the next days of arrival."""
        return np.bincount(self.arrival[self.held(day, 0, days)] - day, minlength=days)

    def made(self, day: int, days: int) -> np.ndarray:
        """Return how many of the next `days`' arrivals were booked 1, 2, ... days ago."""
        age = day - self.booked[self.held(day, 0, days)]
        return np.bincount(age, minlength=FORTNIGHT + 1)[1 : FORTNIGHT + 1]

    def arrived(self, day: int, days: int, staying: bool = True) -> np.ndarray:
        """Return how many arrived 1, 2, ... days ago and, if `staying`, have yet to leave."""
        rows = self.held(day, -days, 0)
        age = day - self.arrival[rows]
        return np.bincount(age[self.nights[rows] > age] if staying else age, minlength=days + 1)[1:]


def gaps(books: Books, today: Today, forecasts: pd.DataFrame, sizes: np.ndarray) -> list[Gap]:
    """Return the gaps of the properties in `forecasts`. `sizes` has each one's rooms, or NaN."""
    exported = today.bookings[IN_EXPORT].to_numpy()[books.position] >= 0
    longest = max(int(np.quantile(books.nights, 0.99)), 1)
    day, ended = today.day, today.history_ended
    by_property = pd.Series(books.property).groupby(books.property).indices
    places = today.awaited[schema.PROPERTY].astype("category").cat
    awaited_at = pd.Index(identities(books.properties)).get_indexer(identities(places.categories))
    awaited_at, nights = np.append(awaited_at, -1)[places.codes], forecasts["horizon"].max() + 1
    kinds, all_gaps = _kinds(books), []
    for place in map(int, forecasts["property"].cat.codes.unique()):
        entries = by_property[place]
        parties, export = (_Parties.of(books, e) for e in (entries, entries[exported[entries]]))
        in_history = ended is not None and not exported[entries].all()
        unseen = day - 1 - ended if ended is not None else longest
        mornings = np.arange(day - 7, parties.arrival[0], -7)
        mornings = mornings[mornings <= day - unseen * in_history][: YEAR // 7]
        if not len(mornings):
            all_gaps.append(Gap(place, "The history is too short to tell if the file is complete."))
            continue
        morning = _Morning(place, day, parties, export, mornings)
        if (reach := morning.reach(nights + FORTNIGHT)) < nights:
            reason = "The file has next to no arrivals then. Export all bookings to come."
            all_gaps.append(Gap(place, reason, first=reach))
        all_gaps += [
            *morning.missing_sales(reach),
            *morning.missing_guests(longest, unseen),
            *morning.missing_kinds(kinds),
            *morning.missing_bookings(today.awaited[awaited_at == place], min(reach, nights)),
            *_far_from_full(books, entries, place, day, sizes[place]),
        ]
    return all_gaps


def whole_house(forecasts: pd.DataFrame, gaps: list[Gap]) -> np.ndarray:
    """Return which rows of `forecasts` count every room that is sold."""
    place, horizon = forecasts["property"].cat.codes.to_numpy(), forecasts["horizon"].to_numpy()
    known = np.ones((place.max() + 1, horizon.max() + 1), bool)
    for gap in gaps:
        known[gap.property, gap.first : gap.until] = False
    return np.asarray((forecasts["scope"] == "stays") & known[place, horizon])


def _kinds(books: Books) -> dict[str, tuple[np.ndarray, pd.Index]]:
    """Return each entry's code, and the values, of the columns that an export may be cut by."""
    dating = books.description.roles.inputs("arrival", "property")
    return {
        name: (column.cat.codes.to_numpy()[books.position], column.cat.categories)
        for name, column in books.features.items()
        if column.dtype == "category" and name not in dating
        if len(column.cat.categories) <= MOST_KINDS
    }


def _shortest(counts: np.ndarray, usual: np.ndarray, share: float = FEW) -> int | None:
    """Return which count is least likely, among those far below the usual beyond chance."""
    chance = np.where(counts < share * usual, pdtr(counts, usual), 1)
    return int(chance.argmin()) if len(chance) and chance.min() < UNLIKELY else None


def _tails(counts: np.ndarray) -> np.ndarray:
    return counts[::-1].cumsum()[::-1]


@dataclass(frozen=True)
class _Morning:
    """One property's books on a day, beside those of earlier `mornings`."""

    place: int
    day: int
    parties: _Parties
    export: _Parties
    mornings: np.ndarray

    @cached_property
    def fortnight(self) -> tuple[int, np.ndarray]:
        """Return the arrivals of the next fortnight, now and on each of the mornings."""
        before = [self.parties.due(morning, FORTNIGHT).sum() for morning in self.mornings]
        return int(self.export.due(self.day, FORTNIGHT).sum()), np.array(before)

    def usual(self, counts: list[np.ndarray]) -> np.ndarray:
        """Return the mornings' mean, lowered in a season with fewer bookings to come."""
        now, before = self.fortnight
        return np.asarray(np.mean(counts, axis=0) * min(1, (now + 1) / (before.mean() + 1)))

    def reach(self, days: int) -> int:
        """Return how many of the next `days` come before the export's arrivals break off."""
        usual = self.usual([self.parties.due(m, days) for m in self.mornings])
        cut = _shortest(_tails(self.export.due(self.day, days)), _tails(usual), NEXT_TO_NONE)
        return days if cut is None else cut

    def missing_sales(self, reach: int) -> Iterator[Gap]:
        """Yield a gap if the export lacks the bookings of the last two days or more."""
        usual = self.usual([self.parties.made(m, reach) for m in self.mornings]).cumsum()[1:]
        made = self.export.made(self.day, reach).cumsum()[1:]
        if (at := _shortest(made, usual)) is not None:
            yield Gap(
                self.place,
                f"This seems to be an old export: about {usual[at]:,.0f} bookings would usually "
                f"have been made since {day_date(self.day - at - 2)}, and it has {made[at]:,}. "
                "Export it again.",
            )

    def missing_guests(self, longest: int, unseen: int) -> Iterator[Gap]:
        """Yield a gap if guests in the house are missing. The history lacks `unseen` past days."""
        unseen = max(min(unseen, longest), 0)
        usual, usual_arrivals = (
            self.usual([self.parties.arrived(m, longest, staying) for m in self.mornings])
            for staying in (True, False)
        )
        # Guests who have left again show as well that the export reaches back to their day.
        arrivals = self.export.arrived(self.day, longest, staying=False)[:unseen]
        earlier, usual_earlier = _tails(arrivals), _tails(usual[:unseen])
        # A whole day's arrivals with none before them are where the export was cut.
        whole = arrivals >= usual_arrivals[:unseen] / 2
        cut = whole[:-1] & (earlier < FEW * usual_earlier)[1:] & (usual_earlier[1:] >= 1)
        shown = self.export.arrived(self.day, longest)[:unseen].sum()
        staying = self.parties.arrived(self.day, longest).sum()
        counts, expected = np.append(earlier, staying), np.append(usual_earlier, usual.sum())
        if (
            cut.any()
            or shown < FEW * usual[:unseen].sum()
            or _shortest(counts, expected) is not None
        ):
            yield Gap(
                self.place,
                "Guests already in the house are missing from the file and the history. Export "
                f"every booking that arrives from {day_date(self.day - longest)} on.",
                until=longest - 1,
            )

    def missing_kinds(self, kinds: dict[str, tuple[np.ndarray, pd.Index]]) -> Iterator[Gap]:
        """Yield a gap if the export has none of a channel or kind that the books always had."""
        coming = self.export.entry[self.export.held(self.day, 0, YEAR)]
        before = [self.parties.entry[self.parties.held(m, 0, 4 * FORTNIGHT)] for m in self.mornings]
        for name, (codes, values) in kinds.items():
            counts, *earlier = (
                np.bincount(codes[entries] + 1, minlength=len(values) + 1)[1:]
                for entries in (coming, *before)
            )
            shares = [each / each.sum() for each in earlier if each.any()]
            least = np.quantile(shares or [np.zeros(len(values))], 0.1, axis=0)
            usual = np.where(least >= LEAST_SHARE, least * counts.sum(), 0)
            if (kind := _shortest(counts, usual, NEXT_TO_NONE)) is not None:
                yield Gap(
                    self.place,
                    f'The file has {counts[kind]:,} bookings to come with "{values[kind]}" under '
                    f'"{name}", where at least {usual[kind]:,.0f} are usual. '
                    "Export the whole house.",
                )
                return

    def missing_bookings(self, awaited: pd.DataFrame, reach: int) -> Iterator[Gap]:
        """Yield a gap if the export has far fewer bookings than ever, or than are `awaited`."""
        now, before = self.fortnight
        counts, usual = [now], [before.min() / 2]
        if count := (day_number(awaited[schema.ARRIVAL]) < self.day + reach).sum():
            since = int(day_number(awaited[schema.BOOKED]).max())
            passed = self.day - since
            counts.append(len(self.export.held(since, passed, passed + reach)))
            usual.append(count * self._lasting(passed, reach))
        if (at := _shortest(np.array(counts), np.array(usual), 1 - MOST_CHANGED)) is not None:
            yield Gap(
                self.place,
                f"The file has {counts[at]:,} bookings to come where the history expects at least "
                f"{usual[at]:,.0f}. Export the whole house.",
            )

    def _lasting(self, days: int, reach: int) -> float:
        """Return the least share of the coming bookings to outlast the `days` before a morning."""
        held = ((m, self.parties.held(m - days, days, days + reach)) for m in self.mornings)
        shares = [(self.parties.cancelled[rows] >= m).mean() for m, rows in held if len(rows)]
        return float(min(shares, default=0))


def _far_from_full(
    books: Books, entries: np.ndarray, place: int, day: int, capacity: float
) -> Iterator[Gap]:
    entries = entries[books.on_books(entries, day)]
    first = books.arrival[entries] - books.arrival[entries[0]]
    rooms = books.rooms[entries]
    moves = np.bincount(np.append(first, first + books.nights[entries]), np.append(rooms, -rooms))
    if (fullest := moves.cumsum().max()) < NEAR_CAPACITY * capacity:
        yield Gap(
            place,
            f"The fullest night on record has {fullest:,.0f} of {capacity:,.0f} rooms, so these "
            "bookings do not seem to be the whole house. Export every channel, or give as "
            "--capacity the rooms that these may fill.",
        )
