import numpy as np
import pytest

from innsight.errors import NotApplicableError
from innsight.overbooking.books import books_of, day_number

ZERO = day_number("2020-01-01")


def test_a_booking_is_on_the_books_from_its_making_through_its_cancelling(written, inn):
    books = books_of(written({"booked": 3, "arrival": 9, "cancelled_on": 5}), inn)
    assert [d for d in range(9) if books.on_books(np.array([0]), ZERO + d)] == [3, 4, 5]


def test_a_few_undated_cancellations_are_no_shows_and_many_are_refused(written, inn):
    dated, undated = {"arrival": 5, "cancelled_on": 2}, {"arrival": 9, "status": "x"}
    assert books_of(written(*[dated] * 9, undated), inn).cancelled[-1] == ZERO + 9
    with pytest.raises(NotApplicableError, match="2 of 10 cancellations have no date"):
        books_of(written(*[dated] * 8, undated, undated), inn)


@pytest.mark.parametrize(
    ("days", "rooms", "busy"),
    [
        (range(365), 3, True),
        (range(365), 2, False),
        (range(0, 365, 7), 90, False),
        (range(120), 3, True),  # open for a season
        (range(345, 365), 3, True),  # newly opened
        (range(364, 400), 9, False),
    ],
)
def test_a_property_is_busy_by_its_past_nights(written, inn, days, rooms, busy):
    books = books_of(written(*({"arrival": day, "rooms": rooms} for day in days)), inn)
    assert books.busy(ZERO + 365, 3).tolist() == [busy]


def test_rooms_booked_on_the_day_make_no_property_busy(written, inn):
    bookings = written(*({"booked": day, "arrival": day, "rooms": 9} for day in range(99)))
    assert not books_of(bookings, inn).busy(ZERO + 99, 3).any()
