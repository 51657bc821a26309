"""Two made-up hotels in the Portugal table's schema, with the truth kept aside.

Bookings come in parties. A party is one room or a block of identical ones, and cancels as one.
"""

import calendar
from dataclasses import dataclass

import numpy as np
import pandas as pd

FIRST_DAY = np.datetime64("2015-07-01")
DAYS = 793  # arrivals run to 31 August 2017
NO_SHOW = 0.04  # share of cancellations that fall on the day of arrival
HASTE = 0.7  # the others have come by share s of the lead time with probability s ** HASTE

SEGMENTS = ["Online TA", "Offline TA/TO", "Direct", "Corporate", "Groups"]
ROOM_TYPES = list("ABCDE")


@dataclass(frozen=True)
class Simulation:
    table: pd.DataFrame  # the raw rows
    probability: np.ndarray  # each row's true chance of cancelling, at booking
    party: np.ndarray  # rows with one number share their outcome

    def still_cancels(self, days_left: int | np.ndarray) -> np.ndarray:
        """Return each row's true chance of cancelling, if on the books that long before arrival."""
        lead = self.table["lead_time"].to_numpy()
        lived = np.clip(lead - days_left, 0, None) / np.maximum(lead, 1)
        to_come = self.probability * (1 - (1 - NO_SHOW) * lived**HASTE)
        return np.asarray(to_come / (to_come + 1 - self.probability))


def simulate(rows: int, seed: int = 0, *, late_signal: float = 1.0) -> Simulation:
    """Return exactly `rows` bookings, the same for the same seed.

    `late_signal` is the share of parties whose late columns depend on how the booking ended.
    At 0 those columns are noise, and only the status and its date leak.
    """
    rng = np.random.default_rng(seed)
    segment = rng.choice(len(SEGMENTS), rows, p=[0.55, 0.17, 0.17, 0.08, 0.03])
    blocked = rng.random(rows) < np.array([0.04, 0.1, 0.02, 0.05, 0.8])[segment]
    size = np.where(blocked, 1 + rng.geometric(np.where(segment == 4, 0.14, 0.6)), 1)
    party = np.repeat(np.arange(rows), size)[:rows]
    columns, arrival, probability = _booked(rng, segment[: party[-1] + 1])
    cancelled = rng.random(len(arrival)) < probability
    columns |= _written_later(rng, columns, arrival, cancelled, late_signal)
    table = pd.DataFrame(columns, copy=False).take(party).reset_index(drop=True)
    return Simulation(table, probability[party], party)


def _named(codes: np.ndarray, names: list[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes.astype("int16"), names)


def _booked(
    rng: np.random.Generator, segment: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """Return each party's booking-time columns, day of arrival and chance of cancelling."""
    n = len(segment)
    summer = np.cos(2 * np.pi * (np.arange(DAYS) - 30) / 365.25)
    day = rng.choice(DAYS, n, p=(2.5 + summer) / (2.5 + summer).sum())
    arrival = pd.DatetimeIndex(FIRST_DAY + day)
    city = (rng.random(n) < 0.62).astype(int)
    mean_lead = np.array([75, 100, 40, 16, 150])[segment] * (1 + 0.25 * summer[day])
    lead = np.minimum(rng.gamma(1.1, mean_lead / 1.1), 600).astype(int)
    nights = 1 + rng.poisson(np.where(city, 1.8, 3.2))
    weekend = np.minimum(rng.binomial(nights, 2 / 7), 2 * (nights // 7 + 1))
    adults = rng.choice([1, 2, 3], n, p=[0.2, 0.72, 0.08])
    children = rng.binomial(2, 0.05, n)
    room = rng.choice(5, n, p=[0.62, 0.05, 0.05, 0.2, 0.08])
    overpriced = rng.normal(0, 0.2, n)
    rate = (80 + 15 * city + 12 * room + 10 * adults) * (1 + 0.3 * summer[day]) * np.exp(overpriced)
    repeated = rng.random(n) < np.where(segment == 3, 0.3, 0.02)
    earlier = rng.binomial(2, 0.015, n)
    prepaid = rng.random(n) < np.array([0.15, 0.1, 0.1, 0.02, 0.2])[segment]
    agent = np.where(np.isin(segment, [2, 3]), -1, np.minimum(rng.zipf(1.5, n), 60) - 1)
    customer = rng.choice(3, n, p=[0.78, 0.17, 0.05])
    log_odds = (
        np.array([-0.55, -1.35, -1.5, -1.6, -0.5])[segment]
        + 0.5 * (np.log1p(lead) - 3.7)
        + 0.3 * city
        + 1.6 * overpriced * (segment == 0)
        + 0.06 * (nights - 3)
        - 1.1 * repeated
        + 1.0 * earlier
        - 0.9 * prepaid
        - 0.4 * (customer == 1)
        + np.append(rng.normal(0, 0.35, 60), 0)[agent]
        + 0.15 * summer[day]
        + 0.35 * (day / DAYS - 0.5)  # drift
        + rng.normal(0, 0.15, (2, DAYS))[city, day]  # a shock that a hotel's day shares
    )
    columns = {
        "hotel": _named(city, ["Simulated Resort", "Simulated City"]),
        "lead_time": lead,
        "arrival_date_year": arrival.year.to_numpy(),
        "arrival_date_month": _named(arrival.month.to_numpy() - 1, calendar.month_name[1:]),
        "arrival_date_week_number": arrival.isocalendar().week.to_numpy("int64"),
        "arrival_date_day_of_month": arrival.day.to_numpy(),
        "stays_in_weekend_nights": weekend,
        "stays_in_week_nights": nights - weekend,
        "adults": adults,
        "children": children,
        "babies": rng.binomial(1, 0.01, n),
        "meal": _named(rng.choice(3, n, p=[0.76, 0.13, 0.11]), ["BB", "HB", "SC"]),
        "market_segment": _named(segment, SEGMENTS),
        "distribution_channel": _named(
            np.array([0, 0, 1, 2, 0])[segment], ["TA/TO", "Direct", "Corporate"]
        ),
        "is_repeated_guest": repeated.astype(int),
        "previous_cancellations": earlier,
        "previous_bookings_not_canceled": repeated * rng.geometric(0.4, n),
        "reserved_room_type": _named(room, ROOM_TYPES),
        "deposit_type": _named(prepaid, ["No Deposit", "Non Refund"]),
        "agent": _named(agent, [str(number) for number in range(1, 61)]),
        "company": _named(
            np.where(segment == 3, rng.integers(0, 25, n), -1), [str(c) for c in range(1, 26)]
        ),
        "customer_type": _named(customer, ["Transient", "Transient-Party", "Contract"]),
        "adr": rate.round(2),
    }
    return columns, FIRST_DAY + day, 1 / (1 + np.exp(-log_odds))


def _written_later(
    rng: np.random.Generator,
    booked: dict[str, np.ndarray],
    arrival: np.ndarray,
    cancelled: np.ndarray,
    late_signal: float,
) -> dict[str, np.ndarray]:
    """Return the outcome, and the columns that fill while a booking lives or at check-in."""
    n, lead = len(arrival), booked["lead_time"]
    no_show = cancelled & (rng.random(n) < NO_SHOW)
    lived = np.where(cancelled & ~no_show, rng.random(n) ** (1 / HASTE), 1.0)
    nights = booked["stays_in_weekend_nights"] + booked["stays_in_week_nights"]
    ended = arrival + np.where(cancelled, np.floor(lived * lead).astype(int) - lead, nights)
    telling = rng.random(n) < late_signal
    grown = np.where(telling, lived, 1.0)
    checked_in = ~(cancelled & telling)
    reserved = pd.Categorical(booked["reserved_room_type"]).codes
    moved = rng.random(n) < np.where(checked_in, 0.18, 0.04 * grown)
    country = rng.choice(6, n, p=[0.3, 0.18, 0.16, 0.14, 0.12, 0.1])
    return {
        "is_canceled": cancelled.astype(int),
        # Until a passport is seen, the system often holds the hotel's own country.
        "country": _named(
            np.where(~checked_in & (rng.random(n) < 0.3), 0, country),
            ["PRT", "GBR", "FRA", "ESP", "DEU", "ITA"],
        ),
        "assigned_room_type": _named((reserved + moved * rng.integers(1, 5, n)) % 5, ROOM_TYPES),
        "booking_changes": rng.poisson(0.3 * grown),
        "days_in_waiting_list": ((rng.random(n) < 0.02) * rng.random(n) * lead * grown).astype(int),
        "required_car_parking_spaces": (checked_in & (rng.random(n) < 0.1)).astype(int),
        "total_of_special_requests": rng.poisson(0.8 * grown),
        "reservation_status": _named(
            cancelled.astype(int) + no_show, ["Check-Out", "Canceled", "No-Show"]
        ),
        "reservation_status_date": ended.astype("datetime64[s]"),
    }
