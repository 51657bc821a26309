"""Every booking's life in whole days, from which the books of any past day can be rebuilt.

A booking is on the books on a day if it was made by that day and not cancelled before it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError
from innsight.overbooking.parties import party_keys
from innsight.study.added.columns import added_in
from innsight.study.boundary import admitted
from innsight.study.keys import key_groups, row_keys
from innsight.study.settings import Boundary
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.roles import stands

GRACE = 2  # days after a night on which its outcome is read, as no-shows are often entered late
NEVER = 10**6  # the day of cancelling, for a booking that has not
YEAR = 365
MOST_UNDATED = 0.1  # a larger share of the cancellations cannot all be no-shows
BUSY_NIGHTS = (14, 90)  # fewer never make a property busy; so many do, if it closes for a season
MOST_SEGMENTS = 100
ROLES = {
    ("arrival",): "the day of arrival (roles.arrival)",
    ("booked", "lead_time"): "the day of booking (roles.booked or roles.lead_time)",
    ("cancelled_on",): "the day of cancelling (roles.cancelled_on)",
}


def day_number(dates: Any) -> Any:
    """Return days since 1970. NaT becomes the least integer."""
    return np.asarray(dates, "datetime64[D]").astype("int64")


def day_date(numbers: Any) -> Any:
    return np.asarray(numbers, "int64").astype("datetime64[D]")


@dataclass(frozen=True)
class Books:
    """One entry for each booking, by day of arrival and then in an order set by its values."""

    position: np.ndarray  # among the bookings given, and in `features`
    property: np.ndarray  # a position in `properties`
    segment: np.ndarray | None
    block: np.ndarray  # shared by neighbours that are equal in all that was known at booking
    party: np.ndarray  # shared by those that stand or fall together: one block, or several
    booked: np.ndarray
    arrival: np.ndarray
    cancelled: np.ndarray
    nights: np.ndarray
    rooms: np.ndarray
    price: np.ndarray  # NaN where it is not known
    columns: list[str]  # of the file, behind the features
    features: pd.DataFrame
    properties: pd.Index
    description: Description
    ended: int  # the last night whose outcome is known

    def arrived(self, day: int) -> int:
        """Return how many entries were due before `day`. They come first."""
        return int(np.searchsorted(self.arrival, day))

    def on_books(self, entries: np.ndarray, day: np.ndarray | int) -> np.ndarray:
        return np.asarray((self.booked[entries] <= day) & (self.cancelled[entries] >= day))

    def has_nights(self) -> bool:
        """Return whether the lengths of stays are known. Otherwise `nights` is 1 throughout."""
        return bool(self.description.roles.inputs("nights", "departure"))

    def scope(self) -> str:
        """Return the scope that decides a night."""
        return "stays" if self.has_nights() else "arrivals"

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with its `property` as a name and its `night` as a date."""
        places = pd.Categorical.from_codes(table["property"], self.properties)
        return table.assign(property=places, night=day_date(table["night"]))

    def busy(self, day: int, min_rooms: float) -> np.ndarray:
        """Return which properties had `min_rooms` due on half their nights of the past year.

        Rooms booked on the day do not count, as they were never there to be forecast.
        """
        past = np.arange(self.arrived(day - YEAR), self.arrived(day))
        past = past[self.booked[past] < self.arrival[past]]
        cell = self.property[past] * YEAR + (day - 1 - self.arrival[past])
        daily = pd.Series(self.rooms[past]).groupby(cell).sum()
        place, age = np.divmod(daily.index.to_numpy(), YEAR)
        open_for = np.zeros(len(self.properties))
        np.maximum.at(open_for, place, age + 1)
        full = np.bincount(place, daily >= min_rooms, len(self.properties))
        return np.asarray(full >= (open_for / 2).clip(*BUSY_NIGHTS))


def require_dates(description: Description) -> None:
    """Raise NotApplicableError unless the books of a past day can be rebuilt."""
    if missing := [text for roles, text in ROLES.items() if not description.roles.inputs(*roles)]:
        raise NotApplicableError(
            f"The description lacks {' and '.join(missing)}, so nothing tells which bookings "
            "were on the books on a given day."
        )


def has_cancelled(bookings: pd.DataFrame) -> pd.Series:
    """Return which bookings have. One whose arrival is still to come may have only the date."""
    return (bookings[schema.OUTCOME] == 1) | bookings[schema.CANCELLED_ON].notna()


def last_recorded(bookings: pd.DataFrame) -> pd.Timestamp:
    """Return the last day on which a booking was made or cancelled."""
    return pd.Series([bookings[name].max() for name in (schema.BOOKED, schema.CANCELLED_ON)]).max()


def last_decided(bookings: pd.DataFrame) -> pd.Timestamp:
    """Return the last day of arrival that the table has seen through."""
    decided = bookings[schema.ARRIVAL][bookings[schema.OUTCOME].notna()].max()
    return pd.Series([decided, last_recorded(bookings)]).min()


def segment_grouping(description: Description) -> str | None:
    """Return the grouping named "segment", or else the first, among those known at booking."""
    names = [
        name
        for name, group in description.roles.groups.items()
        if description.columns[group.column].timing == "booking"
        and group.column != description.roles.property
    ]
    return "segment" if "segment" in names else next(iter(names), None)


def books_of(
    bookings: pd.DataFrame, description: Description, dropped: tuple[str, ...] = ()
) -> Books:
    """Return the books of all `bookings`, copies and open ones too, but no waiting list.

    Its features come from the booking-time columns, less the `dropped` ones, and any added ones.
    A cancellation without a date is a no-show, and a booking without one was made on arrival.
    """
    from innsight.study.features import RawRows  # and scikit-learn, which the backtest does without

    require_dates(description)
    lost = has_cancelled(bookings)
    if (undated := (lost & bookings[schema.CANCELLED_ON].isna()).sum()) > MOST_UNDATED * lost.sum():
        raise NotApplicableError(
            f"{undated:,} of {lost.sum():,} cancellations have no date, too many to be no-shows. "
            "Export the day of cancelling for each."
        )
    columns = admitted(description, Boundary(drop=dropped))
    arrival, booked, ended = (
        day_number(bookings[name].fillna(bookings[schema.ARRIVAL]))
        for name in (schema.ARRIVAL, schema.BOOKED, schema.CANCELLED_ON)
    )
    booked, cancelled = np.minimum(booked, arrival), np.where(lost, ended, NEVER)
    nights = bookings.get(schema.NIGHTS, pd.Series(1, bookings.index)).fillna(1).clip(0, YEAR)
    stay = [
        n for n in (schema.PROPERTY, schema.BOOKED, schema.NIGHTS, schema.BLOCK_ID) if n in bookings
    ]
    keys = row_keys(bookings, [*columns, *stay, schema.ARRIVAL])
    categories = [name for name in columns if description.columns[name].kind == "category"]
    parties = party_keys(bookings, categories, keys, bookings.get(schema.BLOCK_ID))
    order = np.lexsort((cancelled, keys, arrival))
    order = order[~stands(bookings, schema.WAITING)[order]]
    arrival, booked, cancelled = arrival[order], booked[order], cancelled[order]
    block, party = (key_groups(each[order])[0] for each in (keys, parties))
    del ended, keys, parties  # before the features, which take most memory
    places = bookings[schema.PROPERTY].astype("category")
    if places.isna().any():
        places = places.cat.add_categories("").fillna("")
    grouping = segment_grouping(description)
    segments = bookings[schema.group_column(grouping)].cat.codes if grouping else None
    if segments is not None and segments.max() >= MOST_SEGMENTS:
        segments = None
    return Books(
        position=order,
        property=places.cat.codes.to_numpy("int64")[order],
        segment=None if segments is None else segments.to_numpy("int64")[order] + 1,
        block=block,
        party=party,
        booked=booked,
        arrival=arrival,
        cancelled=cancelled,
        nights=nights.to_numpy("int64")[order],
        rooms=bookings[schema.ROOMS].round().to_numpy("float64")[order],
        price=np.asarray(bookings.get(schema.PRICE, np.full(len(bookings), np.nan)))[order],
        columns=columns,
        features=RawRows(
            description.model_dump_json(), columns, added=added_in(bookings, description)
        ).fit_transform(bookings),
        properties=places.cat.categories,
        description=description,
        ended=int(day_number(last_decided(bookings).to_datetime64())),
    )
