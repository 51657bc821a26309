"""`innsight run`, from the raw file to MLflow."""

import json

import numpy as np
import pandas as pd
import pytest

from innsight import Study
from innsight.decisions.report import threshold_line
from innsight.entry.pipelines import CANCELLATIONS
from innsight.study.answers import baseline_line
from innsight.study.stages import TWINS


@pytest.fixture(scope="module")
def finished(shell, export, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, shell(folder, "innsight", "run", "dataset=portugal", f"data={export}").stdout


@pytest.fixture(params=["simulated", pytest.param("portugal", marks=pytest.mark.real)])
def table(request, export):
    if request.param == "portugal":
        export = request.getfixturevalue("real_data") / "portugal" / "hotel_bookings.csv"
    return pd.read_csv(export, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("dedupe", ["keep", "drop"])
def test_neither_test_outcomes_nor_late_columns_reach_the_model(table, description, dedupe):
    rng, scrambled = np.random.default_rng(0), table.copy()
    tested = table["arrival_date_year"] == "2017"
    scrambled.loc[tested, "is_canceled"] = rng.permutation(table["is_canceled"][tested])
    for name, column in description.columns.items():
        if column.timing != "booking" and dedupe == "keep":
            scrambled[name] = rng.permutation(table[name])
    runs = []
    for name, rows in (("before.csv", table), ("after.csv", scrambled)):
        rows.to_csv(name, index=False)
        study = Study(dataset="portugal", data=name, dedupe=dedupe)
        runs.append((study.predictions, study.threshold.threshold))
    common = runs[0][0].merge(runs[1][0], on=["row", "part"])
    assert len(common) > 0.9 * len(runs[0][0])
    assert (common["y_x"] != common["y_y"]).mean() > 0.2
    assert (common["p_x"] == common["p_y"]).all()
    assert runs[0][1] == runs[1][1]


@pytest.mark.real
@pytest.mark.usefixtures("real_data")
def test_portugal():
    study = Study(dataset="portugal")
    scores, twins = study.scores, study.result(TWINS)
    assert [scores.rows.read, scores.rows.kept, scores.rows.test] == [119_390, 87_396, 31_692]
    assert scores.test.roc_auc >= 0.775
    assert scores.test.log_loss <= 0.518
    assert scores.baselines.constant.log_loss == pytest.approx(0.638, abs=0.001)
    assert not scores.leaky
    assert "country" not in scores.features
    assert twins.cancel_rate_with_a_copy == pytest.approx(0.584, abs=0.001)
    assert study.threshold.test.bookings == 40_687
    said = 'resell if deposit_type is "Non Refund", costs 28.64: it all but matches the model'
    assert said in threshold_line(study.threshold)


@pytest.mark.parametrize(
    ("words", "leaks"),
    [
        ({"boundary": "check_in"}, ["written after booking"]),
        ({"split": "random", "dedupe": "keep"}, ["have a twin", "arrivals later"]),
        ({"split": "random", "dedupe": "group"}, ["split=random trains on arrivals later"]),
        ({"split": "stratified", "dedupe": "group"}, ["arrivals later"]),
        ({"split": "grouped"}, ["arrivals later"]),
        ({"split": "as_of"}, []),
    ],
)
def test_leaky_runs_say_so(export, words, leaks):
    scores = Study(dataset="portugal", data=export, model="logistic", **words).scores
    assert scores.leaky == bool(leaks)
    for leak, reason in zip(leaks, scores.provenance.leaks, strict=True):
        assert leak in reason


def test_all_that_the_simulator_makes_says_simulated(tmp_path):
    Study(dataset={"simulate": {"rows": 3000}}, out=tmp_path).save()
    for path in tmp_path.glob("*/*"):
        if path.suffix == ".parquet":
            assert pd.read_parquet(path).attrs["about"]["simulated"], path
        elif path.suffix == ".json" or (path.suffix == ".csv" and len(pd.read_csv(path))):
            assert "simulated" in path.read_text(), path


def test_the_run_ends_in_plain_lines(finished):
    folder, printed = finished
    auc = json.loads((folder / "metrics" / "scores.json").read_text())["test"]["roc_auc"]
    for words in (f"AUC {auc:.3f}", "constant rate", "Withheld: ", "not money saved", "Next: "):
        assert words in printed


def test_mlflow_has_the_result_once_with_a_model_of_raw_rows(finished, shell, export, monkeypatch):
    import mlflow

    folder, _ = finished
    shell(folder, "innsight", "run", "dataset=portugal", f"data={export}", "out=again")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")
    [run] = mlflow.search_runs(experiment_names=["innsight"], output_format="list")
    scores = json.loads((folder / "metrics" / "scores.json").read_text())
    assert run.data.metrics["roc_auc"] == scores["test"]["roc_auc"]
    assert run.data.params["model"] == "lightgbm"
    assert run.data.tags["dataset_digest"] == scores["about"]["digest"]
    assert run.data.tags["leaky"] == "false"
    files = {file.path for file in mlflow.MlflowClient().list_artifacts(run.info.run_id)}
    assert files >= {"scores.png", "threshold.png"}
    test = pd.read_parquet(folder / "data" / "predictions.parquet").query("part == 'test'")[::9]
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert model.predict(pd.read_csv(export).take(test["row"])).tolist() == test["p"].tolist()


@pytest.mark.parametrize(
    ("edit", "words", "message"),
    [
        (None, ["data=absent.csv"], "absent.csv: no such file"),
        (lambda table: table.drop(columns="adr"), [], '"adr"'),
        (None, ["modle=forest"], 'Unknown key "modle"'),
        (lambda table: table.assign(is_canceled=0), [], "is_canceled"),
        (lambda table: table.query("arrival_date_year < 2017"), [], "test period is empty"),
    ],
)
def test_a_mistake_leaves_earlier_outputs_intact(
    finished, innsight, simulation, monkeypatch, tmp_path, edit, words, message
):
    folder, _ = finished
    (edit(simulation.table) if edit else simulation.table).to_csv("bad.csv", index=False)

    def outputs():
        return {
            p: p.read_bytes() for top in ("data", "metrics") for p in (folder / top).glob("*.*")
        }

    before = outputs()
    monkeypatch.chdir(folder)
    done = innsight("run", "dataset=portugal", f"data={tmp_path / 'bad.csv'}", *words)
    assert done.returncode == 2
    assert message in done.stderr
    assert outputs() == before


def test_a_model_that_loses_to_its_baseline_says_so_first():
    assert baseline_line(Study(dataset={"simulate": {"rows": 8000}}).scores) == ""
    study = Study(dataset={"simulate": {"rows": 2000}}, model="baseline").run()
    for text in (
        study.summary(),
        CANCELLATIONS.main_run(study.config, study._results).tags["mlflow.note.content"],
        study.report().partition("<nav")[0],
    ):
        assert "THE MODEL LOSES TO ITS BASELINE: its AUC is 0.500, against 0." in text
    test = study.scores.test.model_copy(update={"roc_auc": 0.99, "log_loss": 2.0})
    assert "its log loss is 2.000" in baseline_line(study.scores.model_copy(update={"test": test}))
