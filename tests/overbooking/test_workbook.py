"""The morning's workbook and its call list, on two mornings in a row."""

import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from innsight import Study, UserError
from innsight.desk.sheets import Sheet
from innsight.overbooking.workbook import actions, earlier_mornings

CITY = "Simulated City"
QUICK = {"nights": 30, "books": {"horizons": [7], "refit_days": 200}, "capacity": {CITY: 9}}
CLOSED = [(CITY, 2, "2017-03-12", "2017-03-13"), (CITY, 1, "2017-03-13", "2017-03-13")]


@pytest.fixture(scope="module")
def mornings(study, simulation, tmp_path_factory):
    opened, folder = Study.open(study), tmp_path_factory.mktemp("desk")
    yesterday = opened.overbook(simulation.table, "2017-03-09", **QUICK)
    yesterday.save(folder / "yesterday.xlsx")
    (folder / "mine.xlsx").write_text("no workbook")
    today = opened.overbook(
        simulation.table, "2017-03-10", out_of_order=CLOSED, previous=folder, **QUICK
    )
    return yesterday, today


def page(path, name):
    rows = list(openpyxl.load_workbook(path)[name].values)
    top = next(at for at, row in enumerate(rows) if "Property" in row)
    return rows[0][0], pd.DataFrame(rows[top + 1 :], columns=rows[top])


def test_the_first_page_has_a_line_a_night_with_what_to_do_and_what_changed(mornings):
    before, now = (m.nights.query("scope == 'stays' and property == @CITY") for m in mornings)
    title, lines = page(mornings[1].save("today.xlsx")[0], "This morning")
    city = lines[lines["Property"] == CITY]
    assert city["Night"].tolist() == now["night"].tolist()
    assert city["Day"].tolist()[:2] == ["Fri", "Sat"]
    assert title == f"Friday 10 March 2017: {lines['What to do'].count()} nights need action"
    stops = city["What to do"].str.contains("Stop selling")
    assert stops.any() and stops.tolist() == (now["can_sell"] <= 0).tolist()
    change = now["on_books"].to_numpy()[:-1] - before["on_books"].to_numpy()[1:]
    assert change.any() and city["Change in the books"].tolist()[:-1] == change.tolist()


def test_each_kind_of_night_has_its_own_words():
    nights = pd.DataFrame({"on_books": [105, 103, 100, 60, 99], "can_sell": [-2, 0, 3, 43, 1]})
    assert actions(nights.assign(capacity=100)).tolist() == [
        "!! Stop selling: 2 over the limit",
        "! Stop selling: at the limit",
        "+ Keep selling: 3 more",
        "",
        "",
    ]


def test_rooms_out_of_order_lower_the_capacity_of_their_nights(mornings):
    nights = mornings[1].nights.query("scope == 'stays' and property == @CITY")
    assert nights["capacity"].tolist()[:5] == [9, 9, 7, 6, 9]
    assert (nights["can_sell"] == nights.eval("capacity + overbook - on_books")).all()


@pytest.mark.parametrize(
    ("spell", "message"),
    [
        ((CITY, 10, "2017-03-12", "2017-03-13"), "needs a --capacity of at least"),
        ((CITY, 1, "2017-03-13", "2017-03-12"), "Swap the two"),
        ((1, "2017-03-12", "2017-03-13"), "as in --out-of-order"),
        (3, "Give a list of"),
    ],
)
def test_a_mistake_in_the_rooms_out_of_order_is_named(study, simulation, spell, message):
    with pytest.raises(UserError, match=message):
        Study.open(study).overbook(simulation.table, "2017-03-10", out_of_order=[spell], **QUICK)


def test_calls_are_timely_explained_and_not_repeated(mornings, simulation):
    before, now = (morning.calls for morning in mornings)
    assert len(now) and set(before["row"]).isdisjoint(now["row"])
    days_left = (before["arrival"] - pd.Timestamp("2017-03-09")).dt.days
    assert days_left[:10].between(1, 21).all()
    assert before.groupby("property").size().max() == 20
    named = simulation.table.iloc[now["row"]].reset_index(drop=True)
    assert now["channel"].tolist() == named["market_segment"].tolist()
    alone = now["rooms"] == 1
    value = named["adr"] * now["nights"].clip(lower=1)
    assert now["value"][alone].tolist() == pytest.approx(value[alone].tolist(), abs=0.01)
    assert now["reason"].str.endswith(("raises the risk", "at stake")).all()


def test_yesterday_is_the_same_in_memory_as_csv_and_in_a_workbook_without_pages(mornings):
    yesterday, nights = mornings[0], mornings[1].nights.query("scope == 'stays'")
    plain = Sheet(yesterday.tables).save("plain.xlsx")[0]
    known = earlier_mornings(yesterday, nights)
    for file in (yesterday.save("y.csv")[0], plain):
        read = earlier_mornings(file, nights)
        assert read.nights.equals(known.nights)
        assert list(read.calls["key"]) == list(known.calls["key"])
    assert pd.isna(earlier_mornings(mornings[1], nights).day)
    with pytest.raises(UserError, match="is no sheet of"):
        earlier_mornings("y.calls.csv", nights)


def test_a_workbook_is_renewed_unless_someone_wrote_beside_the_calls(mornings):
    Sheet(mornings[1].tables).save("desk.xlsx")
    for _ in range(2):
        mornings[1].save("desk.xlsx")
    assert [path.name for path in Path().iterdir()] == ["desk.xlsx"]
    book = openpyxl.load_workbook(shutil.move("desk.xlsx", "read.xlsx"))
    book["To call"]["M6"] = "confirmed"
    book.save("desk.xlsx")
    mornings[1].save("desk.xlsx")
    assert openpyxl.load_workbook("desk-2.xlsx")["To call"]["M6"].value == "confirmed"
