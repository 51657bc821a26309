import numpy as np
import pytest

from innsight.overbooking.books import books_of, day_number
from innsight.overbooking.nights import PRIOR_ROOMS, fell_through, rates

ZERO = day_number("2020-01-01")


def test_what_fell_through_counts_every_room_and_night_that_was_on_the_books(written, inn):
    bookings = written(
        {"arrival": 6, "nights": 2, "rooms": 3, "cancelled_on": 5},
        {"arrival": 7, "nights": 0, "cancelled_on": 7},  # a day room
        {"arrival": 6, "cancelled_on": 4},  # gone already
        {"arrival": 7, "booked": 6, "cancelled_on": 7},  # not booked yet
        {"arrival": 8, "booked": 8},
        {"arrival": 20, "status": "?"},
    )
    actual = fell_through(books_of(bookings, inn), ZERO + 5).groupby("scope")["actual"].agg(list)
    assert actual.to_dict() == {"arrivals": [0, 3, 1, 0], "stays": [0, 3, 3, 0]}


def test_rates_count_the_rooms_still_on_the_books_and_only_past_arrivals(written, inn):
    many = 1000 * PRIOR_ROOMS
    bookings = written(
        {"arrival": 10, "rooms": 2 * many, "cancelled_on": 2},
        {"arrival": 10, "rooms": many, "cancelled_on": 8, "segment": "group"},
        {"arrival": 10, "rooms": 3 * many},
        {"arrival": 10, "rooms": 4 * many, "booked": 8},
        {"arrival": 30, "rooms": 50 * many, "cancelled_on": 9, "segment": "group"},
    )
    chances = rates(books_of(bookings, inn), ZERO + 11, 9).chances(np.full(4, 4), [1, 2, 3, 8])
    assert chances["overall_rate"] == pytest.approx([0.3] * 4)
    assert chances["horizon_rate"] == pytest.approx([0, 1 / 8, 1 / 4, 1 / 2])
    assert chances["segment_rate"] == pytest.approx([0, 1, 1, 1], abs=0.002)
