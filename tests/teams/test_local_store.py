"""The workspace's own store: moved, deleted, damaged, and written by two runs at once."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from innsight.base.artifacts import Results
from innsight.base.runs import Record
from innsight.entry.tracking import journal
from innsight.entry.tracking.store import follow_move, redacted, shown, tracking_uri
from innsight.study.stages import FIT, SCORES

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def original(shell, small, tmp_path_factory):
    """A workspace with two studies, and the later one's model for use registered."""
    folder = tmp_path_factory.mktemp("original")
    for model in ("lda", "logistic"):
        shell(folder, "innsight", "run", *small, f"model={model}")
    shell(folder, "innsight", "register")
    return folder


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    copy = shutil.copytree(original, tmp_path / "Hôtel 100%25 #2?")
    monkeypatch.chdir(copy)
    return copy


def test_a_moved_workspace_points_at_its_own_files(folder, original, innsight, runs):
    assert "champion is version 1" in innsight("register", "models:/innsight/1").stdout
    assert all(run.files.startswith((folder / "mlartifacts").as_uri()) for run in runs(folder))
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        assert f"{original}/mlartifacts" not in "".join(store.iterdump())
    assert "**Comparable:**" in innsight("compare", *(run.id for run in runs(folder)[:2])).stdout


def test_a_copy_without_the_files_writes_nothing_into_the_original(
    folder, original, innsight, small, runs
):
    before = set(original.rglob("*"))
    shutil.rmtree(folder / "mlartifacts")
    assert innsight("run", *small, "model=baseline").returncode == 0
    assert len(runs(folder)) == len(runs(original)) + 1
    assert set(original.rglob("*")) == before
    assert "is version 1" in innsight("register", "models:/innsight@champion").stdout


@pytest.mark.parametrize("gone", [("mlflow.db", "mlartifacts"), ("mlartifacts",)])
def test_what_is_deleted_is_rebuilt(folder, original, gone, shell, each_once):
    follow_move(folder / "mlflow.db")  # or it would copy the original's files
    shell(folder, "rm", "-r", *gone)
    assert "Sent 3 of" in shell(folder, "innsight", "publish").stdout
    for run, was in zip(each_once(folder), each_once(original), strict=True):
        assert (run.name, run.params, run.metrics) == (was.name, was.params, was.metrics)
        for name in ("scores.png", "predictions.parquet") if was.metrics else ():
            old, new = (
                f / "mlartifacts" / r.id / "artifacts" / name
                for f, r in ((original, was), (folder, run))
            )
            assert new.read_bytes() == old.read_bytes()
    assert len(list(folder.glob("mlartifacts/models/*/artifacts/data/model.skops"))) == 3


def test_a_run_that_was_deleted_on_purpose_stays_deleted(folder, innsight, runs):
    from mlflow import MlflowClient

    MlflowClient(tracking_uri()).delete_run(runs(folder)[0].id)
    assert "Sent 0 of" in innsight("publish").stdout
    assert [run.params["model"] for run in runs(folder)] == ["logistic", "logistic"]


def test_a_damaged_store_costs_no_result_and_is_left_alone(folder, small, shell):
    (folder / "mlflow.db").write_bytes(b"no database" * 100)
    done = shell(folder, "innsight", "run", *small, "model=baseline")
    assert "file is not a database" in done.stderr
    assert "Traceback" not in done.stderr
    assert Results(folder)[FIT].model == "baseline"
    assert (folder / "mlflow.db").read_bytes() == b"no database" * 100
    assert len(journal.unsent(f"sqlite:///{folder}/mlflow.db")) == 1


def test_a_run_keeps_its_own_files_when_another_has_replaced_them(tmp_path):
    mine, other = Results(), Results()
    mine[SCORES], other[SCORES] = {"by": "me"}, {"by": "another"}
    mine.save(tmp_path)
    other.save(tmp_path)
    journal.keep(Record("k", "mine", artifacts=(SCORES,), results=mine))
    [kept] = journal.entry("k").record.artifacts
    assert json.loads(kept.read_text()) == {"by": "me"}


def test_a_run_that_waits_for_a_server_is_not_spent_on_the_local_store():
    journal.keep(Record("k", "waiting"))
    journal.mark_unsent("k", "http://127.0.0.1:1")
    assert journal.unsent("sqlite:///mlflow.db") == []
    journal.mark_sent("k", "sqlite:///mlflow.db")
    assert journal.unsent("http://127.0.0.1:2") == ["k"]


@pytest.mark.parametrize(
    ("uri", "place"),
    [
        ("https://desk:s3cr%2Ft@localhost/mlflow", "https://localhost/mlflow"),
        ("https://desk:s3cr/t@#?@localhost:5000", "https://localhost:5000"),
        ("https://s3cr@localhost", "https://localhost"),
        ("postgresql://desk:s3cr@localhost/runs", "postgresql://localhost/runs"),
        ("postgresql://localhost/runs?user=desk&password=s3cr", "postgresql://localhost/runs"),
        ("desk:s3cr@localhost:5000", "localhost:5000"),
    ],
)
def test_no_spelling_of_a_password_is_shown(uri, place):
    assert shown(uri) == place
    assert "s3cr" not in redacted(f"request to {uri}/api failed", uri)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["register", "models:/innsight@nobody"], "alias nobody not found"),
        (["register", "0" * 32], "not found"),
        (["register", "models:/innsight"], "Write models:/NAME@ALIAS"),
        (["register", "--alias", "latest"], "--alias latest"),
        (["register", "--name", "a/b"], "--name a/b"),
        (["compare", "nowhere"], "nowhere is no git revision"),
    ],
)
def test_a_mistake_gets_a_message(folder, innsight, words, said):
    done = innsight(*words)
    assert done.returncode == 2
    assert said in done.stderr


@pytest.mark.parametrize("words", [["publish"], ["register"], ["ui"], ["compare", "0" * 32]])
def test_an_empty_folder_is_left_empty(innsight, words, tmp_path):
    assert innsight(*words).returncode == 2
    assert not list(tmp_path.iterdir())
