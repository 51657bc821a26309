"""The books' stays as one plain table, and how each night filled with them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.overbooking.books import GRACE, YEAR, Books

WEEK = 7
NEARLY_FULL = 0.98
DAYS = ("booked", "arrival", "cancelled")


def stays_of(books: Books, busy: np.ndarray, since: int) -> pd.DataFrame:
    """Return the bookings at `busy` properties that leave after `since`, by their books entry.

    It has DAYS, `departure`, `rooms`, `price` and `place`, which counts the busy properties.
    """
    departure = books.arrival + books.nights
    entries = np.flatnonzero(busy[books.property] & (departure > since) & (books.nights > 0))
    columns = {
        **{name: getattr(books, name)[entries].astype("int32") for name in DAYS},
        "departure": departure[entries].astype("int32"),
        **{name: getattr(books, name)[entries].astype("float32") for name in ("rooms", "price")},
        "place": (busy.cumsum() - 1)[books.property[entries]].astype("int32"),
    }
    return pd.DataFrame(columns, entries, copy=False)


def nightly_totals(
    stays: pd.DataFrame, values: np.ndarray, nights: range, places: int
) -> np.ndarray:
    """Add up `values` over each one's stay, by night and property."""
    totals = np.zeros((len(nights) + 1, places))
    for end, sign in (("arrival", 1.0), ("departure", -1.0)):
        night = (stays[end].to_numpy() - nights.start).clip(0, len(nights))
        np.add.at(totals.ravel(), night * places + stays["place"].to_numpy(), sign * values)
    return totals[:-1].cumsum(axis=0).round(6)


@dataclass(frozen=True)
class BookingCurves:
    """Rooms by night, property and the days ahead at whose end they are counted.

    `made` and `held` are known on the day that they count, and `kept` GRACE days after the night.
    """

    first: int  # the first night
    made: np.ndarray  # booked by then, cancelled or not
    held: np.ndarray  # on the books then
    kept: np.ndarray  # on the books then, and slept in

    def occupancy(self) -> np.ndarray:
        return self.kept[..., 0]

    def peak(self) -> np.ndarray:
        """Return the highest occupancy in the year up to each night."""
        return np.asarray(pd.DataFrame(self.occupancy()).rolling(YEAR, 1).max())

    def sells_out(self) -> np.ndarray:
        """Return whether that peak was reached often enough to be taken for the capacity."""
        busy_night = pd.DataFrame(self.occupancy()).rolling(YEAR, YEAR // 4).quantile(0.95)
        return np.asarray(busy_night >= NEARLY_FULL * self.peak())

    def usual_pickup(
        self, nights: np.ndarray, horizon: np.ndarray | int, weeks: int, gap: int | None = None
    ) -> np.ndarray:
        """Return the rooms slept in that were booked under `horizon` days ahead, by property.

        It is the mean of the last `weeks` of each night's weekday that are known so far ahead, or
        that lie `gap` days back.
        """
        earlier = self.same_weekdays(nights, horizon + GRACE if gap is None else gap, weeks)
        return np.asarray((self.kept[earlier, :, 0] - self.kept[earlier, :, horizon]).mean(axis=0))

    def same_weekdays(self, nights: np.ndarray, gap: np.ndarray | int, weeks: int) -> np.ndarray:
        """Return `weeks` rows of positions: the latest such weekdays `gap` or more days before.

        The first week on record stands in for those before it.
        """
        at = nights - self.first
        return np.asarray(np.maximum(at - WEEK * (-(-gap // WEEK) + np.c_[:weeks]), at % WEEK))


def booking_curves(stays: pd.DataFrame, nights: range, places: int, farthest: int) -> BookingCurves:
    """Return the curves of `nights`, from 0 to `farthest` days ahead."""
    width = farthest + 2  # column 0 takes what never counts
    made, gone, kept = np.zeros((3, len(nights), places, width), "float32")
    booked, cancelled, rooms, place = (
        stays[name].to_numpy() for name in ("booked", "cancelled", "rooms", "place")
    )
    first = stays["arrival"].to_numpy().clip(nights.start)
    count = stays["departure"].to_numpy().clip(max=nights.stop) - first
    at = np.arange(len(stays))
    for offset in range(count.max(initial=0)):
        at = at[count[at] > offset]
        night = first[at] + offset
        row = ((night - nights.start).astype("int64") * places + place[at]) * width
        lead, notice = (night - booked[at] + 1).clip(0, width - 1), night - cancelled[at]
        np.add.at(made.ravel(), row + lead, rooms[at])
        np.add.at(gone.ravel(), row + notice.clip(0, lead), rooms[at])
        np.add.at(kept.ravel(), row + lead, rooms[at] * (notice <= -GRACE))
    made, gone, kept = (steps[..., :0:-1].cumsum(axis=2)[..., ::-1] for steps in (made, gone, kept))
    return BookingCurves(nights.start, made, made - gone, kept)
