"""Files of the front desk that differ from the table that the study read."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import yaml

from innsight.desk.sheets import Sheet

DAY = "2017-03-01"
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
STATUS, ENDED = "reservation_status", "reservation_status_date"


@pytest.fixture(scope="module")
def past(simulation):
    table = simulation.table.drop(columns="is_canceled").astype({STATUS: "str"})
    ended = table[ENDED].where(table[STATUS] != "Check-Out")
    return table.assign(ref=[f"R{n}" for n in range(len(table))], **{ENDED: ended})


@pytest.fixture(scope="module")
def hotel(studied, past, description, tmp_path_factory):
    """A study of bookings with ids, whose statuses are words and include no open one."""
    folder, values = tmp_path_factory.mktemp("hotel"), description.model_dump(mode="json")
    values["columns"].pop("is_canceled", None)
    values["columns"]["ref"] = {"kind": "id", "timing": "booking"}
    outcome = {"column": STATUS, "cancelled": ["Canceled", "No-Show"], "stayed": ["Check-Out"]}
    values["roles"] |= {"booking_id": "ref", "outcome": outcome}
    (folder / "hotel.yaml").write_text(yaml.safe_dump(values | {"simulate": None, "name": "hotel"}))
    past.to_csv(folder / "past.csv", index=False)
    return studied("refit", dataset=str(folder / "hotel.yaml"), data=str(folder / "past.csv"))


@pytest.fixture
def desk(innsight, hotel):
    """Run a command on these rows, and return its sheet or its refusal."""

    def run(command, rows, *words, status=0):
        rows.to_csv("today.csv", index=False)
        Path("out.csv").unlink(missing_ok=True)
        day = ["--as-of", DAY, "--nights", "7"] if command == "overbook" else []
        done = innsight(command, "today.csv", "--out", "out.csv", f"out={hotel}", *day, *words)
        assert done.returncode == status, done.stderr
        return done.stderr if status else pd.read_csv("out.csv")

    return run


@pytest.mark.parametrize("command", ["predict", "overbook"])
@pytest.mark.parametrize(
    ("header", "cancelled", "other"),
    [("Zustand", "Canceled", "OK"), ("Lage", "Storniert", "OK"), ("Cancelled?", "yes", "no")],
)
def test_cancellations_under_another_header_are_refused(
    desk, past, command, header, cancelled, other
):
    rows = past[:40].drop(columns=[STATUS, ENDED]).assign(**{header: [cancelled, other] * 20})
    assert f'Rename "{header}" to "{STATUS}"' in desk(command, rows, status=2)


def test_days_of_cancelling_are_not_passed_over(desk, past):
    rows = past[:200].rename(columns={ENDED: "Cancelled on"})
    assert len(desk("predict", rows)) == 200
    assert f'Rename "Cancelled on" to "{ENDED}"' in desk("overbook", rows, status=2)
    assert '"Cancelled on" shows cancelled' in desk("predict", rows.drop(columns=STATUS), status=2)


def test_other_columns_of_a_file_without_statuses_are_no_cancellations(desk, past):
    more = {"VIP": [0, 1], "Terms": ["Free cancellation", ""], "Free cancellation until": [DAY, ""]}
    assert len(desk("predict", past[:2].drop(columns=[STATUS, ENDED]).assign(**more))) == 2


def test_a_status_that_the_study_never_saw_is_read_by_its_words(desk, past):
    sheet = desk("predict", past[:3].assign(**{STATUS: ["Confirmed", "Cancelled", "In house"]}))
    assert (sheet["note"] == "already cancelled").tolist() == [False, True, False]
    refusal = desk("predict", past[:2].assign(**{STATUS: ["Confirmed", "Q7"]}), status=2)
    assert '"Q7" in row 2' in refusal
    assert "empty the cell" in refusal
    assert len(desk("predict", past[:2].assign(**{STATUS: ["Confirmed", ""]}))) == 2


@pytest.mark.parametrize("command", ["predict", "overbook"])
def test_repeated_ids_change_nothing(desk, past, command):
    assert (
        desk(command, pd.concat([past[::3], past]))
        .drop(columns="row", errors="ignore")
        .equals(desk(command, past).drop(columns="row", errors="ignore"))
    )


def test_repeated_ids_are_rooms_where_the_history_has_a_row_for_each(desk, past):
    pd.concat([past, past[::10]]).to_csv("rooms.csv", index=False)
    assert len(desk("predict", past.iloc[[0, 0, 1]], "--history", "rooms.csv")) == 3


def test_accents_survive_an_ascii_locale(shell, past, hotel, tmp_path):
    past[:10].assign(meal="Petit déjeuner").to_csv("März.csv", index=False)
    done = shell(
        tmp_path, "innsight", "predict", "März.csv", "--out", "été.xlsx", f"out={hotel}", **ASCII
    )
    assert '"Petit déjeuner"' in done.stdout
    notes = openpyxl.load_workbook("été.xlsx")["notes"]["A"]
    assert any("Petit déjeuner" in cell.value for cell in notes)


def test_a_cell_too_long_for_a_workbook_is_cut_and_its_row_stays():
    Sheet({"rows": pd.DataFrame({"id": ["x" * 40_000], "p": [0.5]})}).save("long.xlsx")
    assert list(openpyxl.load_workbook("long.xlsx")["rows"].values)[1] == ("x" * 32_767, 0.5)
