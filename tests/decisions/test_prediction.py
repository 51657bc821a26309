import shutil
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml

from innsight.entry.tracking.pyfunc import _load_pyfunc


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
    assert whole["probability"][test["row"]].tolist() == test["p"].tolist()
    assert whole["probability"].tolist() == _load_pyfunc(str(model[1])).predict(new).tolist()

    in_a_block = np.flatnonzero(new.duplicated())[-1]
    many = np.random.default_rng(0).integers(len(new), size=26_000)
    for rows in ([in_a_block], many):
        sheet, _ = predict(new.iloc[rows], *model)
        same = ["probability", "action", "reason_1", "reason_3", "key"]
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
assert served.tolist() == pd.read_csv("file.csv")["probability"].tolist()
"""
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
    store = f"sqlite:///{tmp_path / 'mlflow.db'}"
    shell(tmp_path, sys.executable, "-c", script, MLFLOW_TRACKING_URI=store, **quiet)
    assert Path("address.csv").read_text() == Path("file.csv").read_text()


def test_late_columns_change_no_probability_and_the_cancelled_need_no_action(
    predict, new, simulation
):
    early, printed = predict(new[:500], "costs=call")
    full, _ = predict(simulation.table[:500], "costs=call")
    cancelled = simulation.table["is_canceled"][:500] == 1
    assert "model_for_use.skops" in printed
    assert early["probability"].equals(full["probability"])
    assert (early["action"] == "call").equals(early["probability"] >= 0.2)
    assert full["action"].equals(early["action"].mask(cancelled, "none"))
    assert (full["note"] == "already cancelled").equals(cancelled)


def test_a_budget_calls_the_riskiest_of_each_day(predict, new):
    sheet, _ = predict(new[:3000], "costs.action=call", "costs.budget=1", "--reasons", "0")
    top = sheet.groupby(["property", "arrival"])["probability"].idxmax()
    expected = top[sheet["probability"][top].to_numpy() >= 0.2]
    assert sheet.index[sheet["action"] == "call"].tolist() == sorted(expected)


def test_the_studys_threshold_holds_only_for_its_own_costs(predict, new, study):
    folder = shutil.copytree(study, "copy")
    saved = Path(folder, "metrics/threshold.json")
    saved.write_text(
        saved.read_text()
        .replace('"rule": "theory"', '"rule": "cheapest"')
        .replace('"threshold": 0.75', '"threshold": 0.31')
    )
    assert "resell from 0.31" in predict(new[:5], folder=folder)[1]
    assert "resell from 0.60" in predict(new[:5], "costs.walk=150", folder=folder)[1]


def test_a_new_block_is_counted_in_the_file_unless_a_column_gives_its_size(predict, new):
    one = new[:1].assign(arrival_date_year=2019)
    sizes = dict.fromkeys(["@block size", "@party size", "@order size"], 12)
    alone, block, told = (
        predict(rows)[0]["probability"][0]
        for rows in (one, pd.concat([one] * 12), one.assign(**sizes))
    )
    assert alone != block == told


def test_unseen_categories_drift_and_impossible_dates_are_noted(predict, new):
    rows = new[:300].astype({"meal": str, "arrival_date_month": str}).assign(adr=400)
    rows.loc[3, "adr"] = 40_300
    rows.loc[1, "meal"] = "Brunch"
    rows.loc[2, ["arrival_date_month", "arrival_date_day_of_month"]] = "February", 30
    sheet, printed = predict(rows)
    assert sheet["note"].dropna().to_dict() == {
        1: "unseen meal",
        2: "no valid arrival date",
        3: "adr out of range",
    }
    assert sheet["probability"].between(0, 1).all()
    assert '"Brunch"' in printed
    assert "Out of range: adr is 40,300 to 40,300 in 1 of the rows, against " in printed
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
        (lambda rows: rows, ["reasons=2"], 'Unknown key "reasons"'),
        (lambda rows: rows, ["costs.walk=-1"], "walk"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(predict, new, change, words, message):
    Path("out.csv").write_text("earlier")
    assert message in predict(change(new[:5]), *words, status=2)
    assert Path("out.csv").read_text() == "earlier"
