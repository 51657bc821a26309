import numpy as np
import pandas as pd
import pytest

from innsight.overbooking.books import books_of, day_number
from innsight.overbooking.nights import Window
from innsight.overbooking.today import IN_EXPORT, today
from innsight.table import schema

DAY = pd.Timestamp("2020-01-31")  # day 30
PAST = [{"arrival": 29, "booked": 29, "nights": 3}, {"arrival": 29, "cancelled_on": 20}]
OPEN = [{"arrival": 35, "status": "?"}] * 2
GONE = [{"arrival": 35, "cancelled_on": 25}]


def counted(stood):
    """Return the number of bookings by day of arrival and whether they have cancelled."""
    days = (stood.bookings[schema.ARRIVAL] - pd.Timestamp("2020-01-01")).dt.days
    return stood.bookings.groupby([days, schema.OUTCOME]).size().to_dict()


def test_no_booking_counts_twice_and_equal_rooms_all_count(written):
    whole, expected = written(*PAST, *OPEN, *GONE), {(29, 0): 1, (29, 1): 1, (35, 0): 2, (35, 1): 1}
    assert counted(today(whole, None, DAY)) == expected
    for export in (whole, written(*OPEN), written(PAST[0], *OPEN)):
        stood = today(export, whole, DAY)
        assert counted(stood) == expected


def test_the_export_alone_says_what_is_still_to_come(written):
    stood = today(written(OPEN[0] | {"property": " INN"}), written(*PAST, *OPEN), DAY)
    coming = stood.bookings[stood.bookings[schema.ARRIVAL] >= DAY]
    assert coming[IN_EXPORT].tolist() == [0]
    assert stood.bookings[schema.PROPERTY].nunique() == 1


def test_an_old_historys_open_bookings_are_not_taken_for_stays(written):
    history = written({"arrival": 5, "booked": 5}, {"arrival": 20, "status": "?"})
    stood = today(written(*OPEN), history, DAY)
    assert counted(stood) == {(5, 0): 1, (35, 0): 2}


def test_later_bookings_and_cancellations_are_undone(written):
    export = written(
        {"arrival": 40, "booked": 31},
        {"arrival": 41, "booked": 30, "cancelled_on": 30},
        {"arrival": 42, "cancelled_on": 29},
        {"arrival": 31, "status": "x"},  # a no-show still to come
        {"arrival": 43, "status": "x"},  # no no-show: the table ends before its arrival
    )
    assert counted(today(export, None, DAY)) == {(31, 0): 1, (41, 0): 1, (42, 1): 1, (43, 1): 1}


def test_a_booking_of_unknown_age_holds_its_room(written):
    stood = today(written({"arrival": 40, "booked": None}, *OPEN), None, DAY)
    assert stood.bookings[schema.BOOKED][0] == DAY


HOUSE = [{"arrival": 28, "nights": 4}] * 3
LATER = {"arrival": 50, "booked": 33, "status": "?"}


@pytest.fixture
def tonight(written, inn):
    def count(*rows, history=None):
        stood = today(written(*rows), history and written(*history), DAY)
        day = int(day_number(DAY.to_datetime64()))
        return len(
            Window(day, np.array([day]), np.ones(1, bool)).rooms(books_of(stood.bookings, inn))[0]
        )

    return count


@pytest.mark.parametrize(
    "freed",
    [
        {"arrival": 30, "cancelled_on": 30},
        {"arrival": 30, "status": "x"},
        {"arrival": 29, "nights": 3, "cancelled_on": 30},  # a no-show, entered this morning
        {"arrival": 28, "nights": 4, "status": "out"},
    ],
)
def test_a_room_freed_this_morning_is_free_but_not_in_a_replay(tonight, freed):
    assert tonight(*HOUSE, freed) == 3
    assert tonight(*HOUSE, freed, LATER) == 4


def test_a_status_that_cannot_mean_gone_by_now_frees_no_room(tonight):
    assert tonight(*HOUSE, HOUSE[0] | {"status": "out"}, {"arrival": 40, "status": "out"}) == 4
    assert tonight(HOUSE[0], *[HOUSE[0] | {"status": "out"}] * 3) == 4


def test_a_waiting_list_holds_no_room(tonight, written, inn):
    waiting = {"arrival": 30, "status": "Waitlist"}
    assert tonight(*HOUSE, waiting) == tonight(*HOUSE, waiting, LATER) == 3
    assert books_of(written(waiting, *HOUSE), inn).position.tolist() == [1, 2, 3]


def test_guests_whom_only_the_export_has_count_on_a_day_that_the_history_leads(tonight):
    history = [HOUSE[0] | {"booked": 28}, *[{"arrival": 28, "cancelled_on": 20}] * 5]
    assert tonight(*HOUSE, history=history) == 3
