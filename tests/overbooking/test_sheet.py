from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from innsight import Study, UserError
from innsight.table import schema

DAY = pd.Timestamp("2017-03-10")
ONE_DAY = pd.Timedelta(days=1)
CITY = "Simulated City"
LATE = ["is_canceled", "reservation_status", "reservation_status_date", "assigned_room_type"]


@pytest.fixture(scope="module")
def study(studied):
    return studied()


@pytest.fixture(scope="module")
def held(bookings):
    return (bookings[schema.BOOKED] <= DAY) & ~(bookings[schema.CANCELLED_ON] < DAY)


@pytest.fixture
def coming(simulation, bookings, held):
    return simulation.table[held & (bookings[schema.ARRIVAL] >= DAY)].drop(columns=LATE)


@pytest.fixture
def overbook(innsight, study):
    def run(table, *words, out="sheet.csv"):
        table.to_csv("today.csv", index=False)
        quick = ["books.horizons=[1,30]", "books.refit_days=200", f"out={study}"]
        return innsight(
            "overbook", "today.csv", "--as-of", DAY.date(), "--out", out, *quick, *words
        )

    return run


def test_the_sheet_counts_the_books_and_names_whom_to_phone(overbook, coming, bookings, held):
    done = overbook(coming, "--capacity", "simulated city=7", "walk_cap=0.1", "costs.budget=2")
    assert done.returncode == 0
    assert "model.skops" in done.stdout
    assert Path("sheet.png").read_bytes().startswith(b"\x89PNG")

    nights = pd.read_csv("sheet.csv", parse_dates=["night"])
    city = nights[(nights["property"] == CITY) & (nights["scope"] == "stays")]
    own = bookings[held & (bookings[schema.PROPERTY] == CITY)]
    leaves = own[schema.ARRIVAL] + pd.to_timedelta(own[schema.NIGHTS], "D")
    assert city["night"].tolist() == pd.date_range(DAY, periods=len(city)).tolist()
    assert len(city) > 150  # every night with a booking
    assert city["on_books"].tolist() == [
        ((own[schema.ARRIVAL] <= night) & (night < leaves)).sum() for night in city["night"]
    ]
    assert (city["can_sell"] == 7 + city["overbook"] - city["on_books"]).all()
    assert (city["walk_chance_now"][city["can_sell"] < 0] > 0).all()
    assert (city["walk_chance_now"][city["on_books"] <= 7] == 0).all()
    assert (city["can_sell"] < 0).any()
    assert nights["can_sell"].drop(city.index).isna().all()
    assert (
        nights["walk_chance"][~(nights["can_sell"] < 0) & (nights["scope"] == "stays")].max() <= 0.1
    )
    assert (city["walk_chance"] >= city["walk_chance_now"]).all()
    assert city["occupancy"].between(city["occupancy_low"], city["occupancy_high"] + 0.5).all()
    assert city["occupancy_high"].max() == 7
    prices = (city["revenue_at_risk"] / city["forecast"])[city["forecast"] > 0.1]
    assert prices.between(own["adr"].min(), own["adr"].max()).all()

    calls = pd.read_csv("sheet.calls.csv", parse_dates=["arrival"])
    named = bookings.loc[coming.index[calls["row"]]]
    assert calls["arrival"].tolist() == named[schema.ARRIVAL].tolist()
    assert calls["property"].tolist() == named[schema.PROPERTY].tolist()
    assert calls["priority"].is_monotonic_decreasing
    assert calls.groupby(["property", "arrival"]).size().max() == 2


def test_open_bookings_a_full_export_and_another_future_give_one_forecast(
    overbook, simulation, bookings, held, coming
):
    rng, other = np.random.default_rng(0), simulation.table.copy()
    undecided = held & (other["reservation_status_date"] > DAY)
    other.loc[undecided, "is_canceled"] = rng.integers(0, 2, undecided.sum())
    other.loc[undecided, "reservation_status_date"] = DAY + pd.Timedelta(days=1)
    other["total_of_special_requests"] = other["is_canceled"]
    other = other[(bookings[schema.BOOKED] <= DAY) | (rng.random(len(other)) < 0.5)]
    other.to_csv("other.csv", index=False)
    sheets = []
    full = simulation.table.copy()  # those who cancel on the day itself are not phoned
    full.loc[bookings[schema.CANCELLED_ON] == DAY, "reservation_status_date"] = DAY + ONE_DAY
    for table, *words in ([coming], [full], [other[::-1], "--history", "other.csv"]):
        assert overbook(table, *words).returncode == 0
        sheets.append(
            (Path("sheet.csv").read_text(), sorted(pd.read_csv("sheet.calls.csv")["rooms"]))
        )
    assert sheets[0][0] == sheets[1][0] == sheets[2][0]
    assert sheets[0][1] == sheets[1][1]


def test_nobody_is_phoned_who_cancelled_on_the_day(overbook, simulation, bookings, held):
    table = simulation.table.copy()
    due = table.index[held & bookings[schema.ARRIVAL].between(DAY, DAY + pd.Timedelta(days=9))]
    table.loc[due, ["is_canceled", "reservation_status_date"]] = [1, DAY + pd.Timedelta(days=1)]
    table.loc[due[::2], "reservation_status_date"] = DAY
    assert overbook(table, "--nights", "10", "costs.budget=1000").returncode == 0
    calls = pd.read_csv("sheet.calls.csv")
    assert set(calls["row"]) <= set(due[1::2])
    assert calls["rooms"].sum() == len(due[1::2])
    assert pd.read_csv("sheet.csv").query("scope == 'arrivals'")["on_books"].sum() == len(due)


def test_no_rooms_are_offered_while_the_guests_in_the_house_are_unknown(
    overbook, simulation, bookings, coming
):
    simulation.table[bookings[schema.ARRIVAL] < "2017-01-01"].to_csv("old.csv", index=False)
    done = overbook(coming[coming["hotel"] == CITY], "--history", "old.csv", "--capacity", "30")
    stays = pd.read_csv("sheet.csv").query("scope == 'stays'")
    assert "Guests already in the house" in done.stdout
    assert "2015-07-01 to 2016-12-3" in done.stdout
    assert stays["can_sell"][:5].isna().all()
    assert stays["can_sell"][14:].notna().all()


def test_a_night_that_is_oversold_on_part_of_the_books_keeps_its_risk(overbook, coming):
    overbook(coming[coming["market_segment"] != "Online TA"], "--capacity", f"{CITY}=1")
    city = pd.read_csv("sheet.csv").query("property == @CITY and scope == 'stays'")
    oversold = city[city["on_books"] - city["high"] > 1]
    assert len(oversold) > 5
    assert oversold["can_sell"].isna().all()
    assert oversold["walk_chance"].min() > 0.9


def test_a_propertys_name_stays_text_in_a_workbook(overbook, simulation):
    name = "=1+1 $x^$"
    overbook(simulation.table.assign(hotel=name), "--nights", "3", out="sheet.xlsx")
    book = openpyxl.load_workbook("sheet.xlsx")
    assert (book["nights"]["A2"].value, book["nights"]["A2"].data_type) == (name, "s")
    assert book["nights"]["B2"].value == DAY
    assert book.sheetnames == ["This morning", "To call", "nights", "calls", "notes"]
    for page in book.sheetnames[:2]:
        kinds = {c.data_type for row in book[page] for c in row if c.value == name}
        assert kinds == {"s"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--capacity", "100"], "Name each"),
        (["--capacity", "Simulated Citty=9"], f'Did you mean "{CITY}"'),
        (["--capacity", "-3"], "not a number of rooms"),
        (["--as-of", "10/03/2017"], "Write it as"),
        (["--as-of", "2019-01-01"], "No booking is on the books on 2019-01-01"),
        (["--as-of", "2001-01-01"], "No booking is on the books on 2001-01-01"),
        (["walk_cap=5"], "walk_cap"),
        (["walkcap=0.1"], 'Did you mean "walk_cap"'),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(overbook, coming, words, message):
    done = overbook(coming, *words)
    assert done.returncode == 2
    assert message in done.stderr
    assert not Path("sheet.csv").exists()


def test_a_column_that_the_study_dropped_is_neither_needed_nor_used(overbook, coming, studied):
    blind = studied(**{"boundary.drop": "[deposit_type]"})
    sheets = []
    for table in (coming.assign(deposit_type="Non Refund"), coming.drop(columns="deposit_type")):
        assert overbook(table, f"out={blind}").returncode == 0
        sheets.append(Path("sheet.csv").read_text())
    assert sheets[0] == sheets[1]


def test_a_property_without_a_history_gets_no_forecast(overbook, coming):
    done = overbook(coming.assign(hotel="New Inn"))
    assert done.returncode == 2
    assert '"New Inn" has too few past bookings' in done.stderr


def test_a_simulated_model_is_refused_for_a_real_file(innsight, coming):
    Study(dataset="simulated", **{"dataset.simulate.rows": 2000}).save()
    coming.assign(hotel="Real Inn").to_csv("today.csv", index=False)
    done = innsight("overbook", "today.csv", "--as-of", DAY.date())
    assert done.returncode == 2
    assert "trained on simulated bookings" in done.stderr


@pytest.fixture(scope="module")
def in_memory(simulation):
    books = {"horizons": [1, 30], "refit_days": 200}
    return Study(dataset="portugal", data=simulation.table, model="logistic", books=books)


def test_a_dataframe_gives_the_commands_sheet_as_of_its_own_day(overbook, in_memory, coming):
    sheet = in_memory.overbook(coming, nights=20, capacity={CITY: 7}, costs={"walk": 150})
    assert not list(Path().iterdir())
    assert set(sheet.nights["as_of"]) == {DAY}
    assert sheet.calls["arrival"].between(DAY, DAY + 19 * ONE_DAY).all()
    assert "A walk costs 150 and an empty room 100." in sheet.notes
    assert (
        sheet.plot()
        .texts[0]
        .get_text()
        .startswith(
            "Rooms to sell beyond capacity" if sheet.nights["overbook"].any() else "No coming night"
        )
    )
    assert all(part in sheet._repr_html_() for part in ("<img", "Left to sell", "A walk costs"))

    done = overbook(coming, "--nights", "20", "--capacity", f"{CITY}=7", "costs.walk=150")
    assert done.stdout.startswith(repr(sheet).partition("Model:")[0])
    assert [path.read_text() for path in sheet.save("own.csv")[:2]] == [
        Path(name).read_text() for name in ("sheet.csv", "sheet.calls.csv")
    ]


GROUP = {"group": "domestic", "group_values": "no", "group_walk": 450}


def test_the_sheet_says_that_the_studys_group_walk_is_not_counted(in_memory, coming):
    notes = in_memory.vary(costs=GROUP).overbook(coming, nights=2).notes
    assert any(note.startswith("costs.group_walk is not counted") for note in notes)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"as_of": "10/03/2017"}, "Write it as"),
        ({"nights": 0}, "not a number of nights"),
        ({"nights": 366}, "not a number of nights"),
        ({"capacity": 0}, "not a number of rooms"),
        ({"capacity": {CITY: 7.5}}, "not a number of rooms"),
        ({"capacity": 120}, "Name each"),
        ({"costs": {"walk": -150}}, "walk"),
        ({"costs": GROUP}, "costs.group_walk would have no effect"),
        ({"walk_cap": 5}, "walk_cap"),
    ],
)
def test_python_values_are_validated_as_the_commands_are(in_memory, coming, values, message):
    with pytest.raises(UserError, match=message):
        in_memory.overbook(coming, **values)
