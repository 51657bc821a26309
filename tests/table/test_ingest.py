import numpy as np
import pandas as pd
import pytest

from innsight.errors import UserError
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.ingest import ingest, scorable
from innsight.table.roles import prepared

KINDS = {
    "arrival": "date",
    "booked": "date",
    "ended": "date",
    "night": "date",
    "left": "date",
    "id": "id",
}
TIMINGS = {"ended": "outcome", "requests": "lifetime"}
STATUS = {"column": "status", "cancelled": ["X", "no-show"], "stayed": ["out"], "open": ["open"]}
DATED = {"arrival": "arrival", "booked": "booked", "cancelled_on": "ended"}


def table(header, *lines):
    return pd.DataFrame([line.split(",") for line in lines], columns=header.split(","))


def described(names, roles, **more):
    columns = {
        name: {"kind": KINDS.get(name, "number"), "timing": TIMINGS.get(name, "booking")}
        for name in names
        if name not in ("status", "seen")
    }
    roles = {"outcome": STATUS, **roles}
    return Description.model_validate({"name": "t", "roles": roles, "columns": columns, **more})


def labels(ingested):
    return ingested.bookings[schema.OUTCOME].fillna(-1).tolist()


def test_roles_are_derived_from_their_columns():
    raw = table(
        "arrival,booked,rooms,total,status,Name",
        "2020-03-05 15:10,2020-03-01 23:59,2,600,X,Ada",
        "2020-03-01,2020-03-01,,90,out,Bo",
    )
    raw["left"] = ["2020-03-08 11:00", "2020-03-02"]
    roles = {
        "arrival": "arrival",
        "booked": "booked",
        "departure": "left",
        "rooms": "rooms",
        "guest_id": "name",
    }
    description = described(
        raw.columns.drop("Name"),
        roles | {"price": {"column": "total", "per": "stay"}},
        exported="2021-01-01",
    )
    bookings = ingest(raw, description).bookings
    derived = [schema.LEAD, schema.NIGHTS, schema.ROOMS, schema.PRICE, schema.GUEST]
    assert bookings[derived].to_numpy().tolist() == [[4, 3, 2, 100, 0], [0, 1, 1, 90, 1]]
    assert bookings["arrival"][0] == pd.Timestamp("2020-03-05")  # the hour would tell who came
    assert "Ada" not in bookings.to_csv()


def test_typed_rows_prepare_as_raw_ones_do(simulation, description):
    typed = prepared(simulation.table.head(500).astype("str"), description)
    pd.testing.assert_frame_equal(prepared(typed, description), typed, check_categorical=False)


def test_odd_rows_are_reported_and_stay(simulation, description):
    raw = simulation.table.astype("str")
    raw.loc[1, "adr"], raw.loc[2, "adr"], raw.loc[3, "adr"] = "-6.38", "5400", "ask Ada"
    raw.loc[4, ["adults", "children", "babies"]], raw.loc[5, "meal"] = "0", "NULL"
    ingested = ingest(raw, description)
    assert len(ingested.bookings) == len(raw)
    assert {odd.what: (odd.rows, odd.first_row) for odd in ingested.oddities} == {
        "a negative rate": (1, 2),
        "a rate far above all others (up to 5,400)": (1, 3),
        '"adr" holds no number, left empty': (1, 4),
        'empty "adr"': (1, 4),
        "no guests": (1, 5),
        'empty "meal"': (1, 6),
    }


def test_rows_without_an_arrival_are_set_aside_up_to_a_share(simulation, description):
    raw, day = simulation.table.astype("str"), ["arrival_date_month", "arrival_date_day_of_month"]
    raw.loc[[7, 9], day], raw.loc[9, "is_canceled"] = ["Februar", "30"], "total"
    ingested = ingest(raw, description)
    assert ingested.set_aside.to_numpy().tolist() == [
        [row, "no valid arrival date"] for row in (7, 9)
    ]
    assert ingested.bookings[schema.ROW].tolist() == raw.index.drop([7, 9]).tolist()
    raw.loc[:400, day] = ["April", "31"]
    with pytest.raises(
        UserError, match=r"^a\.csv: 401 of 8,000 rows .* 5%\. Row 1 has no valid arr"
    ):
        ingest(raw, description, "a.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda raw: raw.rename(columns={"meal": "meals"}),
            'no column "meal". Did you mean "meals"',
        ),
        (lambda raw: raw.assign(is_canceled=0), "0 cancelled and 8,000 stayed"),
        (lambda raw: raw.assign(is_canceled=[0, 1, 2, 1] * 2000), '"2" in row 3'),
        (
            lambda raw: raw.assign(adr=["1", "x"] * 4000),
            'numbers, but row 2 has "x", and 3,999 more',
        ),
    ],
)
def test_a_table_that_does_not_fit_its_description_is_refused(
    simulation, description, change, message
):
    with pytest.raises(UserError, match=message):
        ingest(change(simulation.table), description)


LIVE = table(
    "booked,arrival,status,ended",
    "2020-01-01 18:30,2020-02-01,X,2020-01-01",  # cancelled within hours: no fault
    "2020-01-05,2020-02-02,out,",
    "2020-02-09,2020-02-09,no-show,",
    "2020-02-10,2020-03-01,open,",
    "2020-01-20,2020-03-02,X,2020-02-03",
)


@pytest.mark.parametrize("outcome", [STATUS, {"column": "ended", "filled": True}])
def test_arrivals_after_the_export_are_no_labels_but_keep_their_cancellation(outcome):
    ingested = ingest(LIVE, described(LIVE, DATED | {"outcome": outcome}))
    assert labels(ingested) == [1, 0, int(outcome is STATUS), -1, -1]
    assert ingested.bookings[schema.CANCELLED_ON][4] == pd.Timestamp("2020-02-03")
    assert "date from 2020-02-10" in ingested.notes[0]
    assert "cancelled before it was booked" not in [odd.what for odd in ingested.oddities]


def test_a_declared_export_day_wins():
    assert labels(ingest(LIVE, described(LIVE, DATED, exported="2020-04-01"))) == [1, 0, 1, -1, 1]


def test_without_booking_dates_the_last_guest_to_arrive_dates_the_export():
    assert labels(ingest(LIVE, described(LIVE, {"arrival": "arrival"}))) == [1, 0, -1, -1, -1]


def test_a_flag_of_0_on_future_arrivals_is_no_stay_whatever_the_late_columns_hold(
    simulation, description, bookings
):
    assert bookings[schema.OUTCOME].notna().all()
    made = (bookings[schema.BOOKED] <= "2017-03-01").to_numpy()
    raw, future = simulation.table[made].copy(), bookings[schema.ARRIVAL][made] > "2017-03-01"
    for name in ("is_canceled", "reservation_status_date"):
        assert ingest(raw, description).bookings[schema.OUTCOME].isna().tolist() == future.tolist()
        raw[name] = np.random.default_rng(0).permutation(raw[name])


def test_nights_are_joined_into_stays():
    raw = table(
        "id,night,rate,status",
        "a,2020-01-02,120,X", "b,2020-01-05,80,X", "a,2020-01-01,100,out",
        "b,2020-01-05,80,X", "b,2020-01-06,80,X", "b,2020-01-06,80,X",
    )  # fmt: skip
    roles = {
        "booking_id": "id",
        "night": "night",
        "arrival": "night",
        "nights": ["nights"],
        "rooms": "rooms",
        "price": {"column": "rate"},
    }
    description = described([*raw, "nights", "rooms"], roles, exported="2021-01-01")
    ingested = ingest(raw, description)
    shown = [schema.ROW, schema.OUTCOME, schema.NIGHTS, schema.ROOMS, schema.PRICE]
    assert ingested.bookings[shown].to_numpy().tolist() == [[1, 1, 2, 2, 80], [2, 0, 2, 1, 110]]
    assert ingested.bookings[schema.ARRIVAL].dt.day.tolist() == [5, 1]
    assert ingested.joined == 4
    assert scorable(raw.drop(columns="status"), description, ["nights"]).bookings[
        "nights"
    ].tolist() == [2, 2]
    with pytest.raises(UserError, match="a spreadsheet has rounded"):
        ingest(raw.assign(id="1.2E+18"), description)


def test_snapshots_give_values_as_booked_and_the_last_outcome():
    raw = table(
        "id,seen,arrival,rate,requests,status",
        "a,2020-03-01,2020-02-20,0,2,X", "a,2020-01-01,2020-02-20,100,0,open",
        "b,2020-01-01,2020-02-10,80,0,open", "b,2020-03-01,2020-02-10,95,1,out",
        "c,2020-01-01,2020-02-15,70,0,out", "d,2020-03-01,2020-04-01,60,0,X",
    )  # fmt: skip
    ingested = ingest(
        raw, described(raw, {"booking_id": "id", "snapshot": "seen", "arrival": "arrival"})
    )
    assert ingested.bookings[["rate", "requests"]].to_numpy().tolist() == [
        [100, 2],
        [80, 1],
        [70, 0],
        [60, 0],
    ]
    assert labels(ingested) == [1, 0, -1, -1]
    assert {odd.what: odd.first_row for odd in ingested.oddities} == {
        "gone from the snapshots while open": 5,
        "cancelled before its first snapshot": 6,
    }


def test_new_bookings_need_no_outcome_and_no_late_column(simulation, description):
    early = [name for name, column in description.columns.items() if column.timing == "booking"]
    raw = simulation.table[early].head(3).assign(arrival_date_day_of_month=[1, 32, 2])
    bookings = scorable(raw, description, early).bookings
    assert bookings[schema.ARRIVAL].isna().tolist() == [False, True, False]
    assert bookings[schema.OUTCOME].isna().all()
    with pytest.raises(UserError, match=r'new\.csv: has no column "adr"'):
        scorable(raw.drop(columns="adr"), description, early, "new.csv")
