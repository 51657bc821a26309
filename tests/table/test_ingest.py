from itertools import product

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


def test_a_flag_of_0_on_future_arrivals_is_no_stay(simulation, description, bookings):
    assert bookings[schema.OUTCOME].notna().all()
    made = (bookings[schema.BOOKED] <= "2017-03-01").to_numpy()
    raw, future = simulation.table[made].copy(), bookings[schema.ARRIVAL][made] > "2017-03-01"
    raw.loc[(bookings[schema.CANCELLED_ON][made] > "2017-03-01").to_numpy(), "is_canceled"] = 0
    assert ingest(raw, description).bookings[schema.OUTCOME].isna().tolist() == future.tolist()


@pytest.mark.parametrize(
    ("ended", "exported"),
    [
        (["2020-02-12"], "2020-02-12"),
        (["2020-04-01", "2020-04-20", "2020-05-03"], "2020-05-03"),
        (["2020-05-03"], "2020-02-10"),  # a slip of the pen
        (["2020-06-01"] * 3, "2020-02-10"),  # the arrival, written as the day of cancelling
    ],
)
def test_the_export_does_not_precede_its_cancellations(ended, exported):
    later = table(",".join(LIVE), *(f"2020-01-15,2020-06-01,X,{day}" for day in ended))
    raw = pd.concat([LIVE, later], ignore_index=True)
    assert ingest(raw, described(raw, DATED)).exported.day == pd.Timestamp(exported)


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


def exports(**files):
    parts = [rows.assign(**{schema.FILE: name}) for name, rows in sorted(files.items())]
    return pd.concat(parts, ignore_index=True).astype({schema.FILE: "category"})


@pytest.mark.parametrize("names", ["ab", "ba"])
@pytest.mark.parametrize("roles", [DATED, {"arrival": "arrival"}])
def test_the_newer_export_decides_whatever_its_name(names, roles):
    header = "id,booked,arrival,status,ended"
    older = table(
        header,
        "1,2020-01-01,2020-02-01,open,", "2,2020-01-02,2020-02-02,out,",
        "3,2020-01-03,2020-02-03,X,2020-01-04", "4,2020-01-04,2020-02-04,open,",
    )  # fmt: skip
    newer = table(
        header,
        "1,2020-01-01,2020-02-01,out,", "2,2020-01-02,2020-02-02,X,2020-01-20",
        "3,2020-01-03,2020-02-03,open,",  # reinstated
        "4,2020-01-04,2020-02-09,X,2020-01-21",  # moved, then cancelled
    )  # fmt: skip
    raw = exports(**dict(zip(names, (older, newer), strict=True)))
    description = described(older, roles | {"booking_id": "id"}, exported="2021-01-01")
    assert labels(ingest(raw, description)) == [0, 1, -1, 1]


def test_ids_that_start_again_in_each_file_are_other_bookings():
    january = table("id,arrival,status", "1,2020-01-01,X", "2,2020-01-02,out")
    raw = exports(a=january, b=january.assign(arrival=["2020-02-01", "2020-02-02"]))
    roles = {"arrival": "arrival", "booking_id": "id"}
    assert labels(ingest(raw, described(january, roles, exported="2021-01-01"))) == [1, 0, 1, 0]


def a_year_of_bookings():
    arrival = pd.date_range("2020-01-01", "2020-12-31")
    days = {"arrival": 0, "booked": -20, "left": 2, "ended": -5}
    raw = pd.DataFrame({name: arrival + pd.Timedelta(days=n) for name, n in days.items()})
    raw = raw.astype("str").assign(status=["X", "out"] * 183, id=[f"B{n}" for n in range(366)])
    raw.loc[1::2, "ended"] = ""
    return raw, described(raw, DATED | {"departure": "left", "booking_id": "id"})


@pytest.mark.parametrize(
    ("name", "year"),
    [
        *product(["arrival", "booked", "ended"], ["0202", "2002", "2018", "2021", "2107", "2920"]),
        *product(["arrival", "ended"], ["2019"]),  # a booking may well be made a year earlier
    ],
)
def test_a_mistyped_year_moves_neither_the_period_nor_the_export(name, year):
    raw, description = a_year_of_bookings()
    clean, dates = ingest(raw, description), [schema.ARRIVAL, schema.BOOKED, schema.CANCELLED_ON]
    raw.loc[180, name] = year + raw[name][180][4:]
    typo = ingest(raw, description)
    assert typo.exported == clean.exported
    assert (
        typo.bookings[dates].agg(["min", "max"]).equals(clean.bookings[dates].agg(["min", "max"]))
    )
    reason = f'a mistyped year in "{name}"'
    if name == "ended":  # only a cancelled booking has this date, so its row must stay
        assert labels(typo) == labels(clean)
        assert (typo.oddities[0].what, typo.oddities[0].first_row) == (f"{reason}, left empty", 181)
    else:
        assert typo.set_aside.to_numpy().tolist() == [[180, reason]]


def test_a_real_booking_far_ahead_is_scored_and_a_mistyped_one_has_no_arrival():
    raw, description = a_year_of_bookings()
    raw.loc[1, ["arrival", "left"]], raw.loc[3, "arrival"] = (
        ["2023-05-01", "2023-05-03"],
        "2107-01-04",
    )
    arrivals = scorable(raw, description, ["arrival"]).bookings[schema.ARRIVAL]
    assert np.flatnonzero(arrivals.isna()).tolist() == [3]


def test_a_repeated_id_counts_once_unless_the_hotel_writes_a_row_for_each_room():
    raw, description = a_year_of_bookings()
    raw = raw.assign(status="open", ended="")

    def scored(*parts, rooms):
        return scorable(pd.concat(parts), description, [], row_per_room=lambda: rooms)

    assert labels(scored(raw, raw[:9], rooms=False)) == [-1] * 366
    assert labels(scored(raw, raw[:9], rooms=None)) == [-1] * 366
    assert labels(scored(raw[:1].assign(status="X"), raw[:2], rooms=False)) == [1, -1]
    moved = raw[:1].assign(status="X", arrival="2020-01-09")
    assert labels(scored(raw[:1], moved, rooms=False)) == [-1]
    for other_ids in ("", "n/a", raw["id"].str.lower()):
        assert len(scored(raw.assign(id=other_ids), raw[:9], rooms=False).bookings) == 375
    assert len(scored(raw, raw[:9], rooms=True).bookings) == 375
    assert len(scored(raw, raw[:9], raw, raw[:9], rooms=True).bookings) == 375
    assert len(scored(raw, *[raw[:9].assign(status="out")] * 2, rooms=None).bookings) == 384


def test_short_years_follow_the_files_other_dates_or_are_refused():
    _, description = a_year_of_bookings()
    new = table("booked,arrival", "20/11/24,24/12/24", "20/11/24,24/01/25")
    with pytest.raises(UserError, match=r"day-first or year-first .* like 2024-01-31"):
        scorable(new, description, ["arrival"])
    bookings = scorable(new.assign(booked="20/11/2024"), description, ["arrival"]).bookings
    assert bookings[schema.ARRIVAL].astype("str").tolist() == ["2024-12-24", "2025-01-24"]


def test_a_described_column_cannot_take_the_name_of_a_derived_one():
    raw = LIVE.assign(**{schema.OUTCOME: "1"})
    with pytest.raises(UserError, match='Call it "at cancelled"'):
        ingest(raw, described(raw, DATED))
