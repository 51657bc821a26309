"""The pipeline under DVC itself. The tests share one clone, and each builds on the last."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
import yaml

from innsight.base import workspace
from innsight.entry.pipeline import NEEDS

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


def test_every_step_is_a_stage_that_depends_on_its_own_settings():
    stages = yaml.safe_load((workspace.template() / "dvc.yaml").read_text())["stages"]
    assert set(stages) == {"configure", *NEEDS}
    for step in NEEDS:
        assert f"data/settings/{step}.json" in stages[step]["deps"]


def test_with_nothing_changed_nothing_runs_and_nothing_heavy_is_imported(folder, shell):
    done = shell(folder, "dvc", "repro", PYTHONPROFILEIMPORTTIME="1")
    assert set(re.findall(r"Running stage '(\w+)'", done.stdout)) == ALWAYS
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hydra" in imported
    assert not imported & {"mlflow", "pandas"}
    assert studies(folder) == 1


def test_one_process_gives_the_same_numbers_and_the_same_mlflow_run(folder, shell, tmp_path):
    shell(folder, "innsight", "run", f"out={tmp_path}")
    assert scores(tmp_path) == scores(folder)
    ours, theirs = (pd.read_parquet(f / "data" / "predictions.parquet") for f in (folder, tmp_path))
    assert ours.equals(theirs)
    assert studies(folder) == 1


def test_dvc_shows_metrics_and_plots(folder, shell):
    shown = shell(folder, "dvc", "metrics", "show").stdout
    assert str(round(scores(folder)["test"]["roc_auc"], 5)) in shown
    assert max(map(len, shown.splitlines())) < 140
    shell(folder, "dvc", "plots", "show")
    assert "Share of cancellations caught" in (folder / "dvc_plots" / "index.html").read_text()


def test_new_costs_refit_nothing(folder, rerun):
    edit(folder / "params.yaml", "walk: 300", "walk: 150")
    assert rerun() == {step for step, keys in NEEDS.items() if "costs" in keys} - ALWAYS | {
        "report"
    }
    assert json.loads((folder / "metrics" / "threshold.json").read_text())["theory"] == 0.6
    assert studies(folder) == 2


def test_an_edit_of_imported_code_reruns_the_stages_that_import_it(folder, rerun):
    edit(folder / "src/innsight/entry/figures/scores.py", "by tenth of the rows", "by tenth")
    assert rerun("evaluate", "threshold") == {"evaluate"}


def test_an_edit_in_conf_reruns_from_training_on(folder, rerun):
    edit(folder / "conf/model/lightgbm.yaml", "num_leaves: 15", "num_leaves: 4")
    assert rerun("evaluate") == {"train", "evaluate"}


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
