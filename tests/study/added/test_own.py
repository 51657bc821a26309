"""Own features from the workspace and from Python, in training and on new bookings."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import innsight as package
from innsight import Study, UserError
from innsight.study import stages
from innsight.study.added.kit import Kit
from innsight.table.description import Column
from innsight.table.simulate import simulate

IDEAS = """
from pathlib import Path

from helpers import DAYS

Path("imported").touch()


def pace(b):
    days = b.groupby(["hotel", "@booked"]).size().rename("n").reset_index()
    days["n"] = days.groupby("hotel").rolling(DAYS, on="@booked")["n"].sum().to_numpy()
    return b.merge(days, "left", ["hotel", "@booked"])["n"]
"""
SERVE = """
import sys, mlflow.pyfunc, pandas as pd
print(*mlflow.pyfunc.load_model(sys.argv[1]).predict(pd.read_csv(sys.argv[2])))
"""


def lost_before(b, key="market_segment"):
    """How many of the group's bookings were cancelled before the day of booking."""
    counts = pd.Series(0.0, b.index)
    for _, group in b.groupby(key):
        counts[group.index] = np.sort(group["@cancelled on"].dropna()).searchsorted(
            group["@booked"]
        )
    return counts


@pytest.fixture(scope="module")
def frame():
    return simulate(4000, seed=3).table


@pytest.fixture(scope="module")
def trained(frame):
    features = {
        "own": [lost_before, lambda b: b["market_segment"].astype(str) + b["hotel"].astype(str)]
    }
    return Study(dataset="portugal", data=frame, features=features, model="logistic").run()


def as_booked(rows, study):
    return rows[[n for n, c in study.config.dataset.columns.items() if c.timing == "booking"]]


def served(shell, folder, rows, tmp_path):
    """Return what the MLflow model under `folder` says, in a new process outside any workspace."""
    (away := tmp_path / "away").mkdir()
    rows.to_csv(away / "rows.csv", index=False)
    [model] = folder.rglob("artifacts/model/MLmodel")
    done = shell(away, sys.executable, "-c", SERVE, model.parent, "rows.csv")
    return np.array(done.stdout.split(), float)


def test_features_change_neither_copies_nor_test_rows(trained):
    plain = trained.vary(features={"own": []})
    assert trained.scores.features == [*plain.scores.features, "lost_before", "lambda"]
    assert trained.scores.scored_rows == plain.scores.scored_rows
    assert trained.scores.rows == plain.scores.rows


def test_a_booking_alone_gets_the_value_and_probability_of_training(trained, frame):
    test = trained.predictions.query("part == 'test'")
    for rows in (test, test[-1:]):
        new = as_booked(frame.take(rows["row"]), trained)
        np.testing.assert_allclose(trained.model.predict_proba(new)[:, 1], rows["p"], atol=1e-9)
    again = trained.model["rows"].transform(frame)["lost_before"]
    np.testing.assert_array_equal(again, trained.result(stages.ADDED)["lost_before"])


def test_new_bookings_and_their_outcomes_extend_a_refitted_models_history(trained, frame):
    early = (trained.result(stages.BOOKINGS)["@arrival"] < "2017-03-01").to_numpy()
    model = clone(trained.model).fit(frame[early], frame["is_canceled"][early])
    assert len(Kit(model["rows"].kit).history) == early.sum()
    values = model["rows"].transform(frame[~early])["lost_before"]
    np.testing.assert_array_equal(values, trained.result(stages.ADDED)["lost_before"][~early])


def test_a_category_that_is_rare_in_a_short_history_is_still_in_clear(trained, frame):
    study = trained.vary(features={"own": [lambda b: b["meal"] == "HB"]})
    kit, bookings = Kit(study.result(stages.KIT)), study.result(stages.BOOKINGS)
    short = bookings.groupby("meal").head(3)
    values = kit.values(["lambda"], bookings[-200:], study.config.dataset, short)["lambda"]
    assert values.any() and values.tolist() == (frame["meal"][-200:] == "HB").tolist()


def test_a_rare_category_gives_one_value_in_training_and_when_it_is_new(trained, frame):
    table = frame.astype({"meal": "str"})
    table.loc[table.index[-3:], "meal"] = "HB deluxe"
    study = trained.vary(data=table, features={"own": [lambda b: b["meal"].str.startswith("HB")]})
    taught = study.result(stages.ADDED)["lambda"]
    assert taught.tolist() == (table["meal"] == "HB").tolist()
    earlier = clone(study.model).fit(table[:-3], table["is_canceled"][:-3])
    for model in (study.model, earlier):
        np.testing.assert_array_equal(model["rows"].transform(table)["lambda"], taught)


def test_advice_ablation_and_importance_know_the_feature(trained, frame):
    sheet = trained.predict(as_booked(frame[-300:], trained), reasons=5)
    assert sheet.filter(like="reason").stack().str.startswith(("lost before", "lambda")).any()
    assert len(trained.overbook(frame, as_of="2017-06-01", nights=5).nights)
    assert "lost_before" in [column.column for column in trained.importance().columns]
    assert "lost_before taken out" in [cell.name for cell in trained.ablate().cells]
    assert trained.helps(lambda b: b["adr"] > 100).features == ["lambda"]


def test_a_guest_is_recognised_though_the_model_holds_no_address(trained, frame):
    table = frame.assign(email=[f"guest{n % 150}@example.invalid" for n in range(len(frame))])
    usual = trained.config.dataset
    description = usual.model_copy(
        update={
            "roles": usual.roles.model_copy(update={"guest_id": "email"}),
            "columns": usual.columns | {"email": Column(kind="id", timing="booking")},
        }
    )
    own = [lambda b: lost_before(b, "@guest"), lambda b: lost_before(b, "email")]
    study = Study(dataset=description, data=table, features={"own": own}, model="baseline")
    expected = study.result(stages.ADDED).iloc[-20:, :2]
    values = study.model["rows"].transform(as_booked(table[-20:], study))[expected.columns]
    assert expected.any().all()
    np.testing.assert_array_equal(values, expected)
    history = Kit(study.model["rows"].kit).history
    assert "example" not in history.to_csv() and "country" not in history


@pytest.mark.parametrize("edit", [{"adr": 1.5}, {"market_segment": "Corporate"}])
def test_an_edited_booking_is_found_by_its_id_and_counts_once(trained, frame, edit):
    table = frame.astype({"market_segment": "str"}).assign(number=np.arange(len(frame)) + 5000)
    usual = trained.config.dataset
    description = usual.model_copy(
        update={
            "roles": usual.roles.model_copy(update={"booking_id": "number"}),
            "columns": usual.columns | {"number": Column(kind="id", timing="booking")},
        }
    )
    study = Study(
        dataset=description, data=table, features={"own": [lost_before]}, model="baseline"
    )
    edited = table.copy()
    edited.loc[table.index[-1500:], list(edit)] = list(edit.values())
    expected = study.vary(data=edited).result(stages.ADDED)["lost_before"][-1500:]
    values = study.model["rows"].transform(edited[-1500:])["lost_before"]
    np.testing.assert_array_equal(values, expected)
    others = table[-1500:].assign(number=np.arange(1500), adr=1.5)  # which are further bookings
    more = study.model["rows"].transform(others)["lost_before"]
    assert (more > study.result(stages.ADDED)["lost_before"][-1500:]).any()


@pytest.mark.parametrize(
    "code",
    [
        "RATES = pd.read_csv('rates.csv')\ndef f(b): return b['adr'] / RATES.rate[0]",
        "def f(b): return b['adr'] / pd.read_csv('rates.csv').rate[0]",
        "def f(b): return b['adr'] / pd.read_parquet('rates.parquet').rate[0]",
        "@cache\ndef rate(): return float(open('rates.csv').read()[5:])\n"
        "def f(b): return b['adr'] / rate()",
        "def f(b): return b['adr'] / pd.read_sql('select * from t', connect('rates.db')).rate[0]",
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_function_that_reads_a_data_file_is_refused_every_time(code, frame):
    rates = pd.DataFrame({"rate": [1.1]})
    rates.to_csv("rates.csv", index=False)
    rates.to_parquet("rates.parquet")
    with closing(sqlite3.connect("rates.db")) as database:
        rates.to_sql("t", database)
    imports = "import pandas as pd\nfrom functools import cache\nfrom sqlite3 import connect\n"
    Path("rated.py").write_text(imports + code)
    for _ in range(2):
        with pytest.raises(UserError, match=r"rated\.f reads .*rates\..*side table"):
            Study(dataset="portugal", data=frame[:500], features={"own": ["rated.f"]}).run()


def test_a_function_may_use_a_librarys_data_and_a_file_that_it_wrote(trained):
    def local_hour(b):
        from babel import Locale

        with TemporaryDirectory() as folder:
            (file := Path(folder, "days")).write_text(str(Locale("fo").first_week_day))
            first = int(file.read_text())
        return b["@booked"].dt.tz_localize("UTC").dt.tz_convert("Atlantic/Faroe").dt.hour + first

    added = trained.vary(features={"own": [local_hour]}).result(stages.ADDED)
    assert set(added["local_hour"]) == {0, 1}


def test_a_notebooks_function_is_swept_and_served(trained, frame, tmp_path, shell):
    own = [[], [lambda b: lost_before(b)]]
    cells = package.sweep(dataset="portugal", data=frame, model="logistic", features={"own": own})
    assert cells["roc_auc"].nunique() == 2
    trained.log()
    new = as_booked(frame[-5:], trained)
    expected = trained.model.predict_proba(new)[:, 1]
    np.testing.assert_allclose(served(shell, tmp_path, new, tmp_path), expected)


def test_a_workspaces_function_is_followed_and_runs_only_where_it_is_named(
    frame, trained, tmp_path, shell
):
    package.init(home := tmp_path / "hotel")
    frame.to_csv(home / "bookings.csv", index=False)
    (new := as_booked(frame[-5:], trained)).to_csv(home / "new.csv", index=False)
    (home / "ideas.py").write_text(IDEAS)
    (home / "helpers.py").write_text('DAYS = "7D"\n')
    words = "dataset: portugal\ndata: bookings.csv\nset: {features: {own: [ideas.pace]}}\n"
    (home / "params.yaml").write_text(words)
    shell(home, "innsight", "run")
    expected = shell(home, "innsight", "predict", "new.csv")
    assert "STALE" not in expected.stdout
    assert len(served(shell, home, new, tmp_path)) == 5

    (tmp_path / "ideas.py").write_text(IDEAS)
    with pytest.raises(UserError, match="runs no code"):
        package.load(home / "data/model.skops").predict_proba(new)
    assert not Path("imported").exists()

    def settings():
        shell(home, sys.executable, "stages/configure.py")
        return {file.stem: json.loads(file.read_text()) for file in home.glob("data/settings/*")}

    before = settings()
    (home / "helpers.py").write_text('DAYS = "7D"  # a week\n')
    reached = {name for name, values in settings().items() if values != before[name]}
    assert "boundary" in reached and not reached & {"ingest", "dedupe", "audit"}
    harmless = shell(home, "innsight", "predict", "new.csv")
    assert "STALE" in harmless.stdout
    (home / "helpers.py").write_text('DAYS = "9D"\n')
    refused = shell(home, "innsight", "predict", "new.csv", check=False)
    assert refused.returncode == 2 and "has been edited" in refused.stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [("pace", "module.function"), ("os.system", "needs os.py"), ("broken.f", "SyntaxError")],
)
def test_a_name_that_leads_to_no_function_is_refused(name, message):
    Path("broken.py").write_text("def f(:\n")
    with pytest.raises(UserError, match=message):
        Study(**{"dataset.simulate.rows": 500}, features={"own": [name]}).run()
