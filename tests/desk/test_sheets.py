"""No input is replaced, nor any file but a sheet of the same bookings."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from innsight.base.sections import Drawing
from innsight.desk.sheets import Sheet, first_sheet
from innsight.errors import UserError

CHART = Drawing.from_bytes(b"IEND\xaeB`\x82", "a chart")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def predict(innsight, study, new):
    for folder, rows in (("north", new[:5]), ("south", new[5:9])):
        Path(folder).mkdir()
        rows.to_csv(f"{folder}/today.csv", index=False)
    shutil.copytree(study, "study")
    return lambda *words: innsight("predict", *words, "out=study")


def test_two_files_of_one_name_keep_a_sheet_each(predict):
    for folder in ("north", "south", "north", "south"):
        assert predict(f"{folder}/today.csv").returncode == 0
    sheets = {p.stem.rpartition("today")[2]: len(pd.read_csv(p)) for p in Path().glob("*/*/desk/*")}
    assert sheets == {"": 5, "-2": 4}


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_named_sheet_of_other_bookings_moves_aside(predict, kind):
    for words in (["north/today.csv"], ["north/today.csv", "--reasons", "0"], ["south/today.csv"]):
        assert predict(*words, "--out", f"s.{kind}").returncode == 0
    assert {path.stem: len(first_sheet(path)) for path in Path().glob("s*.*")} == {"s": 4, "s-2": 5}


@pytest.mark.parametrize(
    "out", ["south/today.csv", "study/metrics/deciles.csv", "study/data/raw/new.csv", "notes.xlsx"]
)
def test_another_file_is_not_replaced(predict, out):
    Path("notes.xlsx").write_text("mine")
    before = files()
    done = predict("north/today.csv", "--out", out)
    assert (done.returncode, out in done.stderr, files()) == (2, True, before)


def nights(*on_books):
    days = pd.date_range("2024-03-01", periods=len(on_books)).date
    table = {"as_of": days[0], "night": days, "horizon": range(len(days)), "on_books": on_books}
    calls = pd.DataFrame({"row": [0], "room_nights_at_risk": [1.0]})
    return {"nights": pd.DataFrame(table).assign(forecast=1.5), "calls": calls}


@pytest.mark.parametrize("side", ["n.calls.csv", "n.png"])
def test_a_file_beside_the_sheet_is_not_replaced(side):
    Path(side).write_text("mine")
    with pytest.raises(UserError, match=side):
        Sheet(nights(7), chart=CHART).save("n.csv")
    assert files() == {Path(side): b"mine"}


def test_a_workbook_of_the_same_nights_is_renewed():
    for _ in range(2):
        Sheet(nights(7, 8)).save("n.xlsx")
    assert list(files()) == [Path("n.xlsx")]


def test_nights_of_other_books_or_with_remarks_are_kept_with_their_side_files():
    for tables in (nights(7, 8), nights(7), nights(9)):
        Sheet(tables, chart=CHART).save("n.csv")
    assert {path.name for path in files()} == {
        stem + ending for stem in ("n", "n-2") for ending in (".csv", ".calls.csv", ".png")
    }
    pd.read_csv("n.csv").assign(remark="fair").to_csv("n.csv", index=False)
    Sheet(nights(9)).save("n.csv")
    assert "remark" in pd.read_csv("n-3.csv")
