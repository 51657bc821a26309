"""Days that a system wrote as moments in UTC."""

import pandas as pd
import pytest

import innsight
from innsight.errors import UserError
from innsight.table import schema
from innsight.table.description import Column, Description
from innsight.table.ingest import ingest, scorable
from innsight.table.roles import prepared

DAYS = pd.Series(pd.date_range("2023-01-01", periods=365, unit="s"))
SPELLINGS = {
    "Z": lambda moments: moments.dt.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
    "offset": lambda moments: moments.astype("str"),
    "unix": lambda moments: moments.dt.as_unit("s").astype("int64").astype("str"),
    "typed": lambda moments: moments,
}


def in_utc(zone, hour=0):
    return (DAYS + pd.Timedelta(hours=hour)).dt.tz_localize(zone).dt.tz_convert("UTC")


def table(arrivals):
    return pd.DataFrame({"Arrival": arrivals, "Status": ["Cancelled", *["Checked out"] * 4] * 73})


def described(**settings):
    return Description(
        name="t",
        roles={"outcome": {"column": "Status", "cancelled": ["Cancelled"]}, "arrival": "Arrival"},
        columns={"Arrival": {"kind": "date", "timing": "booking", **settings}},
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("zone", "hour"),
    [
        *(("Europe/Lisbon", 0), ("Europe/Berlin", 0), ("Asia/Kolkata", 0)),
        *(("Pacific/Auckland", 0), ("America/Los_Angeles", 16)),
    ],
)
def test_a_day_in_doubt_is_refused_until_the_zone_settles_it(zone, hour, spelling):
    raw = table(SPELLINGS[spelling](in_utc(zone, hour)))
    for read in (ingest, prepared):
        with pytest.raises(UserError, match=r'"Arrival" has times.*`timezone`'):
            read(raw, described())
    description = described(timezone=zone)
    bookings = ingest(raw, description).bookings
    assert bookings[schema.ARRIVAL].tolist() == DAYS.tolist()
    assert prepared(bookings, description)[schema.ARRIVAL].tolist() == DAYS.tolist()
    assert scorable(raw[200:201], description, []).bookings[schema.ARRIVAL][0] == DAYS[200]


def test_midnights_are_noticed_among_the_times_of_those_who_came():
    came = in_utc("Europe/Berlin", 14) + pd.to_timedelta(DAYS.index, "min")
    with pytest.raises(UserError, match="`timezone`"):
        ingest(table(came.where(DAYS.index % 3 > 0, in_utc("Europe/Berlin"))), described())


def test_midnights_that_are_not_marked_as_utc_cannot_be_converted():
    raw = table(in_utc("Europe/Berlin").dt.tz_localize(None).astype("str"))
    with pytest.raises(UserError, match="times that end in Z"):
        ingest(raw, described(timezone="Europe/Berlin"))


@pytest.mark.parametrize(
    "arrivals",
    [
        in_utc("UTC"),
        in_utc("America/New_York"),
        DAYS + pd.Timedelta(hours=15),
        DAYS.dt.tz_localize("Europe/Berlin"),
        (DAYS + pd.Timedelta(hours=15)).dt.tz_localize("Europe/London"),
    ],
)
def test_a_day_beyond_doubt_needs_no_zone(arrivals):
    bookings = ingest(table(arrivals.astype("str")), described()).bookings
    assert bookings[schema.ARRIVAL].tolist() == DAYS.tolist()


def test_the_draft_takes_the_zone_for_times_but_not_for_plain_dates():
    booked = in_utc("UTC") - pd.to_timedelta(DAYS.index % 7, "D")
    raw = table(in_utc("America/Los_Angeles", 16)).assign(Created=booked)
    with pytest.raises(UserError, match="--timezone"):
        innsight.describe(raw)
    bookings = ingest(raw, innsight.describe(raw, timezone="America/Los_Angeles")).bookings
    assert bookings[schema.ARRIVAL].tolist() == DAYS.tolist()
    assert bookings[schema.LEAD].tolist() == (DAYS.index % 7).tolist()
    with pytest.raises(UserError, match="no time zone"):
        innsight.describe(raw, timezone="Berlin")


def test_only_a_date_has_a_zone():
    with pytest.raises(ValueError, match="kind: date"):
        Column(kind="number", timing="booking", timezone="UTC")


def test_dates_in_another_order_are_refused_with_the_order_that_was_expected():
    with pytest.raises(
        UserError, match=r'should hold day-first dates, but row 13 has "01/13/2023"'
    ):
        scorable(table(DAYS.dt.strftime("%m/%d/%Y")), described(format="day-first"), [])
