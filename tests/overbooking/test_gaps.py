import numpy as np
import pandas as pd
import pytest

from innsight.overbooking.books import books_of
from innsight.overbooking.gaps import gaps, whole_house
from innsight.overbooking.today import today

DAY, NIGHTS = 200, 40
MORNING = pd.Timestamp("2020-01-01") + pd.Timedelta(days=DAY)
EVERY_NIGHT, FIRST_NIGHTS = list(range(NIGHTS)), list(range(6))


@pytest.fixture(scope="module")
def hotel():
    """Twelve arrivals a day, who stay up to a week, in a house of about fifty rooms."""
    rng, arrival = np.random.default_rng(0), np.arange(300).repeat(12)
    lead = rng.exponential(30, len(arrival)).astype(int)
    cancelled = arrival - (rng.random(len(arrival)) * lead).astype(int)
    return pd.DataFrame(
        {
            "arrival": arrival,
            "booked": arrival - lead,
            "nights": rng.integers(1, 8, len(arrival)),
            "segment": rng.choice(["web", "agent", "desk"], len(arrival), p=[0.6, 0.3, 0.1]),
            "cancelled_on": np.where(rng.random(len(arrival)) < 0.2, cancelled, np.nan),
        }
    )


@pytest.fixture(scope="module")
def drawn(hotel):
    """Call with a morning, for the rows of that day's full export."""

    def export(day):
        rows = hotel[hotel["booked"] < day]
        gone = rows["cancelled_on"] < day
        status = np.select([gone, rows["arrival"] < day], ["x", "ok"], "?")
        return rows.assign(status=status, cancelled_on=rows["cancelled_on"].where(gone))

    return export


@pytest.fixture(scope="module")
def judged(written, inn):
    """Call with an export and a history, for the nights without a capacity and the reasons."""

    def judge(export, history, capacity=55):
        tables = [t if t is None else written(*t.to_dict("records")) for t in (export, history)]
        stood = today(*tables, MORNING)
        books, sizes = books_of(stood.bookings, inn), np.array([float(capacity)])
        nights = pd.DataFrame({"property": "Inn", "scope": "stays", "horizon": EVERY_NIGHT})
        nights = nights.astype({"property": "category"})
        lacking = gaps(books, stood, nights, sizes)
        blank = ~whole_house(nights, lacking)
        return np.flatnonzero(blank).tolist(), " ".join(gap.reason for gap in lacking)

    return judge


@pytest.mark.parametrize(
    ("rows", "history_of"),
    [
        ("arrival >= 0", None),
        ("arrival >= 0", DAY - 45),
        ("status == '?'", DAY),
        ("status == '?'", DAY + 60),
        ("status != 'x' and arrival + nights > @DAY", DAY - 45),
        ("arrival + nights >= @DAY", DAY - 3),
    ],
)
def test_a_complete_export_has_no_gap(judged, drawn, rows, history_of):
    assert judged(drawn(DAY).query(rows), history_of and drawn(history_of)) == ([], "")


@pytest.mark.parametrize("history_of", [DAY - 45, DAY - 5])
@pytest.mark.parametrize(
    "rows",
    [
        "status == '?'",
        "arrival >= @DAY - 1",
        "arrival >= @DAY - 3",
        "status != 'ok' or arrival + nights <= @DAY",
    ],
)
def test_missing_guests_are_noticed_whatever_a_stray_row_says(judged, drawn, rows, history_of):
    export = drawn(DAY)
    stray = export[:1].assign(arrival=DAY - 30, booked=DAY - 40, status="?", cancelled_on=np.nan)
    blank, reason = judged(pd.concat([stray, export.query(rows)]), drawn(history_of))
    assert blank == FIRST_NIGHTS
    assert "Guests already in the house" in reason


@pytest.mark.parametrize("age", [3, 7])
def test_an_old_export_does_not_pass_for_todays(judged, drawn, age):
    old = drawn(DAY - age)
    fresh = drawn(DAY).query("booked == @DAY - 1 and status == '?'")[:1]
    blank, reason = judged(pd.concat([old, fresh]), old)
    assert blank == EVERY_NIGHT
    assert "an old export" in reason


def test_an_export_that_lacks_a_channel_is_not_the_whole_house(judged, drawn):
    blank, reason = judged(drawn(DAY).query("status == '?' and segment != 'desk'"), drawn(DAY))
    assert blank == EVERY_NIGHT
    assert '0 bookings to come with "desk" under "segment"' in reason


def test_an_export_cut_by_an_unknown_column_is_held_against_the_history(judged, drawn):
    coming = drawn(DAY).query("status == '?'")
    blank, reason = judged(coming.sample(frac=0.65, random_state=0), drawn(DAY))
    assert blank == EVERY_NIGHT
    assert "the history expects" in reason


def test_nights_beyond_the_exports_last_arrival_are_not_offered(judged, drawn):
    blank, _ = judged(drawn(DAY).query("status == '?' and arrival < @DAY + 14"), drawn(DAY))
    assert blank == EVERY_NIGHT[14:]


def test_a_table_that_never_came_near_the_capacity_offers_nothing(judged, drawn):
    blank, reason = judged(drawn(DAY), None, capacity=120)
    assert blank == EVERY_NIGHT
    assert "of 120 rooms" in reason
