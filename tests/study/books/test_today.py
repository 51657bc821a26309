import pandas as pd

from innsight.study.books.today import IN_EXPORT, today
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
        assert stood.knows_the_house


def test_the_export_alone_says_what_is_still_to_come(written):
    stood = today(written(OPEN[0] | {"property": " INN"}), written(*PAST, *OPEN), DAY)
    coming = stood.bookings[stood.bookings[schema.ARRIVAL] >= DAY]
    assert coming[IN_EXPORT].tolist() == [0]
    assert stood.bookings[schema.PROPERTY].nunique() == 1


def test_an_old_historys_open_bookings_are_not_taken_for_stays(written):
    history = written({"arrival": 5, "booked": 5}, {"arrival": 20, "status": "?"})
    stood = today(written(*OPEN), history, DAY)
    assert counted(stood) == {(5, 0): 1, (35, 0): 2}
    assert not stood.knows_the_house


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
