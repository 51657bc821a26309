import numpy as np
import pytest

from innsight.errors import NotApplicableError
from innsight.overbooking.books import day_number, ledger_of
from innsight.overbooking.nights import PRIOR_ROOMS, fell_through, rates

ZERO = day_number("2020-01-01")


def test_a_booking_is_on_the_books_from_its_making_through_its_cancelling(written, inn):
    ledger = ledger_of(written({"booked": 3, "arrival": 9, "cancelled_on": 5}), inn)
    assert [d for d in range(9) if ledger.on_books(np.array([0]), ZERO + d)] == [3, 4, 5]


def test_a_few_undated_cancellations_are_no_shows_and_many_are_refused(written, inn):
    dated, undated = {"arrival": 5, "cancelled_on": 2}, {"arrival": 9, "status": "x"}
    assert ledger_of(written(*[dated] * 9, undated), inn).cancelled[-1] == ZERO + 9
    with pytest.raises(NotApplicableError, match="2 of 10 cancellations have no date"):
        ledger_of(written(*[dated] * 8, undated, undated), inn)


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
    ledger = ledger_of(written(*({"arrival": day, "rooms": rooms} for day in days)), inn)
    assert ledger.busy(ZERO + 365, 3).tolist() == [busy]


def test_rooms_booked_on_the_day_make_no_property_busy(written, inn):
    bookings = written(*({"booked": day, "arrival": day, "rooms": 9} for day in range(99)))
    assert not ledger_of(bookings, inn).busy(ZERO + 99, 3).any()


def test_what_fell_through_counts_every_room_and_night_that_was_on_the_books(written, inn):
    bookings = written(
        {"arrival": 6, "nights": 2, "rooms": 3, "cancelled_on": 5},
        {"arrival": 7, "nights": 0, "cancelled_on": 7},  # a day room
        {"arrival": 6, "cancelled_on": 4},  # gone already
        {"arrival": 7, "booked": 6, "cancelled_on": 7},  # not booked yet
        {"arrival": 8, "booked": 8},
        {"arrival": 20, "status": "?"},
    )
    actual = fell_through(ledger_of(bookings, inn), ZERO + 5).groupby("scope")["actual"].agg(list)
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
    found = rates(ledger_of(bookings, inn), ZERO + 11, 9).chances(np.full(4, 4), [1, 2, 3, 8])
    assert found["overall_rate"] == pytest.approx([0.3] * 4)
    assert found["horizon_rate"] == pytest.approx([0, 1 / 8, 1 / 4, 1 / 2])
    assert found["segment_rate"] == pytest.approx([0, 1, 1, 1], abs=0.002)
