"""The pipeline under DVC itself. The tests share one clone, and each builds on the last."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from io import StringIO

import pandas as pd
import pytest
import yaml

from innsight.base import workspace
from innsight.entry import stage as dvc_stage
from innsight.entry.dvc_files import generated_files

pytestmark = pytest.mark.slow

ALWAYS = {"configure", "track"}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def scores(folder):
    return json.loads((folder / "metrics" / "scores.json").read_text())


def studies(folder):
    query = "select count(*) from runs where name like 'portugal %' and status = 'FINISHED'"
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        return store.execute(query).fetchone()[0]


def latest_study(folder):
    """Return the milliseconds that its MLflow run took, and the run's files by name."""
    query = "select end_time - start_time, run_uuid from runs where name like 'portugal %'"
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        took, run = store.execute(f"{query} order by start_time desc").fetchone()
    files = (folder / "mlartifacts" / run / "artifacts").glob("*.*")
    return took, {file.name: file.read_bytes() for file in files}


def assert_logged_whole(folder):
    took, logged = latest_study(folder)
    assert took > 0
    figures = [file.name for file in folder.glob("metrics/*.png")]
    assert len(figures) >= 8
    for name in ("report.html", "audit.json", *figures):
        assert logged[name] == (folder / "metrics" / name).read_bytes(), name


@pytest.fixture(scope="module")
def folder(clone, shell, export, tmp_path_factory):
    folder = clone(tmp_path_factory.mktemp("pipeline"))
    shutil.copy(export, folder / "mine.csv")
    edit(folder / "params.yaml", "dataset: simulated", "dataset: portugal")
    edit(folder / "params.yaml", "data: null", "data: mine.csv")
    shell(folder, "dvc", "repro")
    shell(folder, "git", "add", ".")
    shell(folder, "git", "commit", "--quiet", "--message", "Run")
    return folder


@pytest.fixture
def rerun(folder, shell):
    """Run `dvc repro`, and return the stages that ran, beyond those that always do."""

    def run(*targets):
        printed = shell(folder, "dvc", "repro", *targets).stdout
        return set(re.findall(r"Running stage '(\w+)'", printed)) - ALWAYS

    return run


WATCHER = """
import pathlib, lightgbm

def watched(*args, train=lightgbm.train, **kwargs):
    with pathlib.Path({log!r}).open("a") as log:
        log.write("fit ")
    return train(*args, **kwargs)

lightgbm.train = watched
"""


@pytest.fixture
def fits(folder, tmp_path):
    """Watch LightGBM itself in every stage, and return the function that counts its fits."""
    start, log = folder / "stages" / "_start.py", tmp_path / "fits"
    log.touch()
    unwatched = start.read_text()
    start.write_text(unwatched + WATCHER.format(log=str(log)))
    yield lambda: len(log.read_text().split())
    start.write_text(unwatched)


def test_the_committed_pipelines_are_those_that_are_declared():
    checkout, generated = workspace.template(), generated_files()
    committed = {path: (checkout / path).read_text() for path in generated}
    assert committed == generated, "run `python -m innsight.entry.stage`"
    assert {f"stages/{path.name}" for path in checkout.glob("stages/[!_]*.py")} <= {*generated}
    for name, stage in yaml.safe_load(generated["dvc.yaml"])["stages"].items():
        assert name == "configure" or f"data/settings/{name}.json" in stage["deps"]


def test_with_nothing_changed_nothing_runs_and_nothing_heavy_is_imported(folder, shell):
    done = shell(folder, "dvc", "repro", PYTHONPROFILEIMPORTTIME="1")
    assert set(re.findall(r"Running stage '(\w+)'", done.stdout)) == ALWAYS
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hydra" in imported
    assert not imported & {"mlflow", "pandas"}
    assert studies(folder) == 1
    assert "metrics/report.html is one page" in done.stdout


def test_no_output_is_an_empty_file_that_dvc_would_warn_of(folder):
    outputs = [out for stage in dvc_stage.DVC.stages.values() for out in stage.outputs]
    assert [out for out in outputs if not (folder / out).stat().st_size] == []


def test_one_process_gives_the_same_numbers_and_the_same_mlflow_run(folder, shell, tmp_path):
    shell(folder, "innsight", "run", f"out={tmp_path}")
    assert scores(tmp_path) == scores(folder)
    ours, theirs = (pd.read_parquet(f / "data" / "predictions.parquet") for f in (folder, tmp_path))
    assert ours.equals(theirs)
    assert studies(folder) == 1
    assert "Sent 0 of" in shell(folder, "innsight", "publish").stdout
    assert_logged_whole(folder)


def test_stages_that_share_a_process_or_fits_give_what_each_gives_alone(folder, shell, tmp_path):
    shell(folder, "innsight", "ablate", f"out={tmp_path}")
    shell(folder, "innsight", "run", f"out={tmp_path}")
    for name in ("metrics/ablation.json", "metrics/refit.json", "data/model_for_use.skops"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes(), name


def test_another_version_of_a_learner_reaches_the_stages_that_fit(monkeypatch):
    stages = dvc_stage.DVC.stages.values()
    before = dvc_stage.code_digests(stages)
    monkeypatch.setattr(dvc_stage, "version", lambda name: "0.0")
    monkeypatch.setattr(dvc_stage, "_module_digest", dvc_stage._module_digest.__wrapped__)
    reached = {name for name, _ in dvc_stage.code_digests(stages).items() - before.items()}
    assert {"train", "ablate", "forecast"} <= reached


def test_dvc_shows_metrics_and_plots(folder, shell):
    shown = shell(folder, "dvc", "metrics", "show").stdout
    assert str(round(scores(folder)["test"]["roc_auc"], 5)) in shown
    assert max(map(len, shown.splitlines())) < 140
    shell(folder, "dvc", "plots", "show")
    assert "Share of cancellations caught" in (folder / "dvc_plots" / "index.html").read_text()


def test_new_costs_refit_nothing(folder, rerun, fits):
    edit(folder / "params.yaml", "walk: 300", "walk: 150")
    assert rerun() == {"threshold", "backtest", "report"}
    assert fits() == 0
    assert json.loads((folder / "metrics" / "threshold.json").read_text())["theory"] == 0.6
    assert studies(folder) == 2


def test_the_quick_pipeline_stops_at_the_threshold_and_logs_the_run(folder, shell, rerun, fits):
    words = (
        "dvc",
        "exp",
        "run",
        "quick/dvc.yaml",
        "-n",
        "quick",
        "-S",
        "+set.features.min_count=99",
    )
    before, earlier = studies(folder), scores(folder)["test"]["roc_auc"]
    ran = set(re.findall(r"Running stage '(?:.*:)?(\w+)'", shell(folder, *words).stdout))
    assert ran - ALWAYS == {"train", "evaluate", "threshold"}
    assert (fits(), studies(folder)) == (2, before + 1)
    shown = pd.read_csv(StringIO(shell(folder, "dvc", "exp", "show", "--csv").stdout))
    auc = shown.set_index("Experiment").loc["quick", "test.roc_auc"]
    assert auc == pytest.approx(scores(folder)["test"]["roc_auc"], abs=1e-4) != earlier
    took, logged = latest_study(folder)
    assert took > 0
    assert "ablation.png" not in logged  # the one on disk is the earlier study's
    assert b"What the traps are worth" not in logged["report.html"]

    said = shell(folder, "innsight", "predict", "mine.csv", "--out", "data/quick.csv").stdout
    assert "STALE: since the study was made, its model has not been refitted" in said
    for command in ("register", "update"):
        refused = shell(folder, "innsight", command, check=False)
        assert (refused.returncode, "has not been refitted" in refused.stderr) == (2, True)
    assert not (folder / "data" / "in_use").exists()

    assert rerun() == {"ablate", "report"}
    assert_logged_whole(folder)
    assert studies(folder) == before + 1
    cells = json.loads((folder / "metrics" / "ablation.json").read_text())["cells"]
    honest = next(cell for cell in cells if cell["name"] == "no shuffling")
    assert honest["scores"]["test"] == scores(folder)["test"]


def test_an_edit_of_imported_code_reruns_the_stages_that_import_it(folder, rerun):
    edit(folder / "src/innsight/study/figures.py", "by tenth of the rows", "by tenth")
    assert rerun("evaluate", "threshold") == {"evaluate"}


def test_an_edit_in_conf_reruns_from_training_on(folder, rerun, fits):
    edit(folder / "conf/model/lightgbm.yaml", "num_leaves: 15", "num_leaves: 4")
    assert rerun("evaluate") == {"train", "evaluate"}
    assert fits() == 2  # without the validation rows, and with them


def test_an_edit_of_the_data_file_reruns(folder, rerun):
    lines = (folder / "mine.csv").read_text().splitlines(keepends=True)
    (folder / "mine.csv").write_text("".join(lines[:-100]))
    assert rerun("evaluate") >= {"ingest", "train", "evaluate"}
    assert scores(folder)["rows"]["read"] == 7900


def test_an_experiment_scores_as_the_sweep_cell_does(folder, shell, tmp_path):
    shell(
        folder,
        "dvc",
        "exp",
        "run",
        "evaluate",
        "-n",
        "trial",
        "-S",
        "model=logistic",
        "-S",
        "+set.model.C=0.1",
    )
    shell(folder, "innsight", "sweep", "model=logistic", "model.C=0.1,1", f"out={tmp_path}")
    cells = pd.read_csv(tmp_path / "metrics" / "sweep.csv")
    cell = cells.set_index("model.C").loc[0.1]
    assert {name: cell[name] for name in scores(folder)["test"]} == scores(folder)["test"]
    shown = shell(folder, "dvc", "exp", "show", "--csv", "--drop", ".*/").stdout
    assert "trial" in shown
    assert shown.splitlines()[0].count(",") < 30


def test_a_bad_file_stops_with_a_message_and_loses_nothing(folder, shell):
    def outputs():
        return {
            p: p.read_bytes() for top in ("data", "metrics") for p in (folder / top).glob("*.*")
        }

    before = outputs()
    edit(folder / "mine.csv", "lead_time", "something_else")
    done = shell(folder, "dvc", "repro", check=False)
    assert done.returncode != 0
    assert '"lead_time"' in done.stderr
    assert "Traceback" not in done.stderr
    assert outputs() == before
