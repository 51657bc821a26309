import shutil
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml

from innsight import Study
from innsight.entry.tracking.pyfunc import _load_pyfunc
from innsight.table import schema

pytestmark = pytest.mark.slow

AT_BOOKING = "probability_at_booking"
DAY = pd.Timestamp("2017-03-10")
AS_OF = ("--as-of", DAY.date())


@pytest.fixture
def predict(innsight, study):
    """Score rows with a study's model, and return the sheet and what was printed."""

    def run(rows, *words, folder=study, status=0):
        rows.to_csv("new.csv", index=False)
        done = innsight("predict", "new.csv", "--out", "out.csv", f"out={folder}", *words)
        assert done.returncode == status, done.stderr
        return (pd.read_csv("out.csv"), done.stdout) if status == 0 else done.stderr

    return run


def test_the_evaluated_model_gives_the_evaluation_in_any_company(predict, new, study):
    model = ("--model", study / "data/model.skops")
    test = pd.read_parquet(study / "data/predictions.parquet").query("part == 'test'")
    whole, printed = predict(new, *model)
    assert "as evaluated" in printed
    assert whole["row"].tolist() == list(range(len(new)))
    assert whole[AT_BOOKING][test["row"]].tolist() == test["p"].tolist()
    assert whole[AT_BOOKING].tolist() == _load_pyfunc(str(model[1])).predict(new).tolist()

    in_a_block = np.flatnonzero(new.duplicated())[-1]
    many = np.random.default_rng(0).integers(len(new), size=26_000)
    for rows in ([in_a_block], many):
        sheet, _ = predict(new.iloc[rows], *model)
        same = [AT_BOOKING, "key"]
        assert sheet[same].equals(whole[same].iloc[rows].reset_index(drop=True))


def test_the_mlflow_model_agrees_and_a_file_needs_no_mlflow(shell, export, new, tmp_path):
    shell(tmp_path, "innsight", "run", "dataset=portugal", f"data={export}")
    new[:50].to_csv("new.csv", index=False)
    script = """
import sys
import pandas as pd
from innsight.entry.cli import main
main(["predict", "new.csv", "--model", "data/model.skops", "--out", "file.csv"])
assert "mlflow" not in sys.modules
import mlflow
model = mlflow.search_logged_models([mlflow.get_experiment_by_name("innsight").experiment_id])
address = f"models:/{model['model_id'][0]}"
main(["predict", "new.csv", "--model", address, "--out", "address.csv"])
served = mlflow.pyfunc.load_model(address).predict(pd.read_csv("new.csv"))
assert served.tolist() == pd.read_csv("file.csv")["probability_at_booking"].tolist()
"""
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
    store = f"sqlite:///{tmp_path / 'mlflow.db'}"
    shell(tmp_path, sys.executable, "-c", script, MLFLOW_TRACKING_URI=store, **quiet)
    assert Path("address.csv").read_text() == Path("file.csv").read_text()


@pytest.fixture(scope="module")
def is_open(bookings):
    held = (bookings[schema.BOOKED] <= DAY) & ~(bookings[schema.CANCELLED_ON] <= DAY)
    return held & (bookings[schema.ARRIVAL] >= DAY)


def test_todays_chances_add_up_to_the_nightly_forecast(study, new, is_open, simulation):
    opened, rows = Study.open(study), new[is_open]
    sheet = opened.predict(rows)
    nights = opened.overbook(rows).nights.query("scope == 'arrivals' and on_books > 0")
    totals = sheet.groupby(["property", "arrival"])["probability"].sum()
    totals = totals[list(zip(nights["property"], nights["night"], strict=True))]
    assert totals.tolist() == pytest.approx(nights["forecast"].tolist(), abs=0.001)
    assert set(sheet["as_of"]) == {DAY}
    rate = simulation.table["is_canceled"][is_open].mean()
    assert abs(sheet["probability"].mean() - rate) < 0.05 < sheet[AT_BOOKING].mean() - rate
    assert sheet["reason_1"].str.match(r"booked \d+ days ago with \d+ days to go").any()


def test_a_replayed_morning_counts_those_that_cancel_during_the_day(study, simulation):
    opened = Study.open(study)
    sheet = opened.predict(simulation.table, as_of=DAY, reasons=0).dropna(subset="as_of")
    nights = opened.overbook(simulation.table, DAY).nights.query("scope == 'arrivals'")
    leaving = sheet[sheet["note"].str.startswith("already cancelled")]
    assert set(leaving["action"]) == {"none"}
    assert len(sheet) == nights["on_books"].sum()
    assert sheet["probability"].sum() == pytest.approx(nights["forecast"].sum(), abs=0.05)


def test_only_open_bookings_get_an_action_and_the_future_changes_none(
    predict, simulation, bookings, is_open
):
    leaving = (bookings[schema.CANCELLED_ON] == DAY) & (bookings[schema.ARRIVAL] >= DAY)
    table, other = simulation.table, simulation.table.copy()
    other.loc[is_open, "is_canceled"] = 1 - table["is_canceled"]
    other.loc[is_open, "reservation_status_date"] = DAY + pd.Timedelta(days=1)
    other["total_of_special_requests"] = other["is_canceled"]
    other = other[bookings[schema.BOOKED] <= DAY + pd.Timedelta(days=9)]
    other.to_csv("other.csv", index=False)
    sheet, printed = predict(table, *AS_OF, "costs=call")
    changed, _ = predict(other, *AS_OF, "costs=call", "--history", "other.csv")
    advice = ["probability", "action", "reason_1", "reason_3", "as_of"]
    assert changed.set_axis(other.index)[advice][is_open[other.index]].equals(
        sheet[advice][is_open]
    )
    assert "model_for_use.skops" in printed
    assert sheet["as_of"].notna().equals(is_open | leaving)
    assert (sheet["action"] == "call").equals(is_open & (sheet["probability"] >= 0.2))
    assert set(sheet["note"][~is_open].str.partition(";")[0]) == {
        "already arrived",
        "already cancelled",
        "not yet booked",
    }


def test_a_guest_who_checked_in_this_morning_gets_no_action(predict, new, is_open, bookings):
    rows, today = new[is_open], bookings[schema.ARRIVAL][is_open] == DAY
    rows = rows.assign(is_canceled=np.where(today, "0", ""))
    sheet, _ = predict(rows, "costs.action=call", "costs.call=0.0001")
    assert today.any()
    assert (sheet["note"] == "already arrived").tolist() == today.tolist()


def test_a_budget_calls_the_riskiest_of_each_day(predict, new, is_open):
    sheet, _ = predict(new[is_open], "costs.action=call", "costs.budget=1", "--reasons", "0")
    top = sheet.groupby(["property", "arrival"])["probability"].idxmax()
    expected = top[sheet["probability"][top].to_numpy() >= 0.2]
    assert sheet.index[sheet["action"] == "call"].tolist() == sorted(expected)


def test_a_model_alone_acts_only_on_new_bookings(study, new, is_open, bookings, caplog):
    alone = Study.open(shutil.copy(study / "data/model_for_use.skops", "."))
    sheet = alone.predict(new[is_open], costs={"action": "call", "call": 0.0001})
    is_new = bookings[schema.BOOKED][is_open] >= DAY - pd.Timedelta(days=1)
    assert 0 < is_new.sum() < len(sheet)
    assert (sheet["action"] == "call").equals(is_new)
    assert sheet["note"].str.contains("not new").equals(~is_new)
    assert sheet["probability"].equals(sheet[AT_BOOKING])
    assert "--history" in "".join(sheet.attrs["notes"])
    assert "with history=" in caplog.text


def test_the_studys_threshold_holds_only_at_booking_and_for_its_own_costs(
    predict, new, study, is_open, bookings
):
    folder = shutil.copytree(study, "copy")
    saved = Path(folder, "metrics/threshold.json")
    saved.write_text(
        saved.read_text()
        .replace('"rule": "theory"', '"rule": "cheapest"')
        .replace('"threshold": 0.75', '"threshold": 0.31')
    )
    before_any_history = new[bookings[schema.BOOKED] < "2015-07-01"][:5]
    assert "resell from 0.31" in predict(before_any_history, folder=folder)[1]
    assert "resell from 0.60" in predict(before_any_history, "costs.walk=150", folder=folder)[1]
    assert "resell from 0.86" in predict(new[is_open][:5], folder=folder)[1]


def test_todays_chances_on_a_real_morning(real_data):
    path = real_data / "portugal/hotel_bookings.csv"
    table = pd.read_csv(path, usecols=["is_canceled"])
    study = Study(dataset="portugal", data=path, model="baseline")
    sheet = study.predict(path, as_of="2017-03-01", reasons=0).dropna(subset="as_of")
    y, p = table["is_canceled"][sheet["row"]].to_numpy(), sheet["probability"].to_numpy()
    assert abs(p.mean() - y.mean()) < 0.035
    assert -np.log(np.where(y, p, 1 - p)).mean() < 0.42
    assert y[sheet["action"] == "resell"].mean() > 0.75


def test_a_new_block_is_counted_in_the_file_unless_a_column_gives_its_size(predict, new):
    one = new[:1].assign(arrival_date_year=2019)
    sizes = dict.fromkeys(["@block size", "@party size", "@order size"], 12)
    alone, block, told = (
        predict(rows)[0][AT_BOOKING][0]
        for rows in (one, pd.concat([one] * 12), one.assign(**sizes))
    )
    assert alone != block == told


def test_unseen_categories_drift_and_impossible_dates_are_noted(predict, new):
    rows = new[:300].astype({"meal": str, "arrival_date_month": str}).assign(adr=400)
    rows.loc[3, "adr"] = 40_300
    rows.loc[1, "meal"] = "Brunch"
    rows.loc[2, ["arrival_date_month", "arrival_date_day_of_month"]] = "February", 30
    sheet, printed = predict(rows)
    notes = sheet["note"].str.replace("already arrived(; )?", "", regex=True)
    assert notes[notes > ""].to_dict() == {
        1: "unseen meal",
        2: "no valid arrival date",
        3: "adr out of range",
    }
    assert sheet["probability"].between(0, 1).all()
    assert "Unseen meal, scored like a rare one, in 1 of the rows" in printed
    assert "Brunch" not in printed + sheet.to_csv()
    assert "Out of range: adr is 40,300 in 1 of the rows, against " in printed
    assert "Drift: adr averages 533.0" in printed


def test_ids_are_kept_as_written_and_never_become_formulas(
    predict, innsight, studied, simulation, description
):
    ids = ["007", "=1+1", "{=2}", "ab", "AB", "http://example.invalid", "12345678901234567890"]
    values = description.model_dump(mode="json") | {"simulate": None, "name": "hotel"}
    values["roles"]["booking_id"] = "ref"
    Path("hotel.yaml").write_text(yaml.safe_dump(values))
    table = simulation.table.assign(ref=[*ids, *map(str, range(len(ids), 8000))])
    table.to_csv("history.csv", index=False)
    folder = studied(
        dataset=str(Path("hotel.yaml").resolve()), data=str(Path("history.csv").resolve())
    )
    sheet, _ = predict(table[: len(ids)], folder=folder)
    assert sheet["ref"].tolist() == [ids[0], "'=1+1", *ids[2:]]
    innsight("predict", "new.csv", "--out", "out.xlsx", f"out={folder}")
    cells = openpyxl.load_workbook("out.xlsx")["predictions"]["B"][1:]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(i, "s", None) for i in ids]
    table[::-1].assign(adr=1).to_csv("later.csv", index=False)  # found by id, whatever changed
    for saved in ("out.csv", "out.xlsx"):
        printed = innsight("review", saved, "later.csv", f"out={folder}").stdout
        assert "7 saved predictions" in printed
        assert "not in it" not in printed


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (
            {"dataset": "simulated", "data": None, "dataset.simulate.rows": "2000"},
            "simulated bookings",
        ),
        ({"boundary": "check_in"}, "is leaky"),
    ],
)
def test_a_simulated_or_leaky_model_is_refused_for_a_real_file(
    predict, studied, simulation, words, why
):
    folder, rows = studied("refit", **words), simulation.table[:5]
    for hotel in ("Seaview", ""):
        assert why in predict(rows.assign(hotel=hotel), folder=folder, status=2)
    assert not Path("out.csv").exists()
    assert len(predict(rows, folder=folder)[0]) == 5


def test_a_model_for_use_that_an_earlier_study_left_is_passed_over(predict, studied, study, new):
    folder = studied(model="logistic")
    shutil.copy(study / "data/model_for_use.skops", folder / "data")
    assert "(logistic, as evaluated" in predict(new[:5], folder=folder)[1]


@pytest.mark.parametrize(
    ("change", "words", "message"),
    [
        (lambda rows: rows.drop(columns="adr"), [], 'new.csv: has no column "adr"'),
        (lambda rows: rows.assign(adr="free"), [], 'column "adr" should hold numbers, but row 1'),
        (lambda rows: rows[:0], [], "no rows"),
        (lambda rows: rows, ["--out", "new.csv"], "would replace"),
        (lambda rows: rows, ["--out", "out.pdf"], ".csv or .xlsx"),
        (lambda rows: rows, ["--model", "new.csv"], "no innsight model"),
        (lambda rows: rows, ["out=empty"], "no such model"),
        (lambda rows: rows, ["costs.wlak=1"], 'Did you mean "costs.walk"'),
        (lambda rows: rows, ["--as-of", "10/03/2017"], "Write it as"),
        (lambda rows: rows, ["reasons=2"], 'Unknown key "reasons"'),
        (lambda rows: rows, ["costs.walk=-1"], "walk"),
        (lambda rows: rows, ["costs.budget=3"], "costs.budget would have no effect"),
        (lambda rows: rows, ["costs=call", "costs.walk=9"], "costs.walk would have no effect"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(predict, new, change, words, message):
    Path("out.csv").write_text("earlier")
    assert message in predict(change(new[:5]), *words, status=2)
    assert Path("out.csv").read_text() == "earlier"
