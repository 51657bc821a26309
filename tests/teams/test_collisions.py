"""A colleague's write lands between MLflow's look for a row and its insertion of that row."""

import shutil
import sqlite3
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import Engine, event

from innsight.base.runs import Record
from innsight.entry.tracking import client, journal, writing
from innsight.entry.tracking.client import connected
from innsight.entry.tracking.registry import registered
from innsight.entry.tracking.store import tracking_uri

MODEL = Path(__file__).parent / "stored" / "format-1" / "logistic.skops"
TABLE = {"dataset": "ours", "dataset_digest": "0123456789abcdef"}
MINE = Record("mine", "mine", {"seed": "0"}, {"roc_auc": 0.7}, TABLE, model=MODEL)


@pytest.fixture
def write(empty_store, tmp_path, monkeypatch):
    """Write a run as to a server, where no lock holds, and a slow colleague is not waited for."""
    shutil.copy(empty_store, tmp_path)
    monkeypatch.setattr(writing, "turn", lambda uri: nullcontext())
    for module in (writing, client):
        monkeypatch.setattr(module, "local_file", lambda uri: None)
    monkeypatch.setattr(writing.time, "sleep", lambda seconds: None)

    def run_id(record):
        journal.keep(record)
        return writing.Writer(tracking_uri()).run_id(record.key)

    return run_id


@pytest.fixture
def before_inserting():
    """Have a colleague act once, just before the insertion that holds this text."""
    waiting = []

    def intervene(connection, cursor, statement, values, *rest):
        if waiting and statement.startswith("INSERT") and waiting[0][1] in f"{statement} {values}":
            waiting.pop()[0]()

    event.listen(Engine, "before_cursor_execute", intervene)
    yield lambda text, act: waiting.append((act, text))
    event.remove(Engine, "before_cursor_execute", intervene)
    assert not waiting, "the statement never came"


def datasets_logged(folder):
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        return store.execute("select count(*) from inputs where source_type = 'DATASET'").fetchone()


@pytest.mark.parametrize("row", ["experiments", "datasets"])
def test_two_results_of_one_table_both_arrive(row, write, before_inserting, each_once, tmp_path):
    before_inserting(row, lambda: write(replace(MINE, key="theirs", name="theirs")))
    write(MINE)
    assert {run.name for run in each_once(tmp_path)} == {"mine", "theirs"}
    assert datasets_logged(tmp_path) == (2,)


@pytest.mark.parametrize(
    "row", ["INTO runs", "INTO params", "datasets", "logged_models", "MODEL_OUTPUT"]
)
def test_one_result_from_two_writers_arrives_once(
    row, write, before_inserting, each_once, tmp_path
):
    before_inserting(row, lambda: write(MINE))
    run_id = write(MINE)
    [run] = each_once(tmp_path)
    assert (run.id, run.params, run.metrics) == (run_id, MINE.params, MINE.metrics)
    assert datasets_logged(tmp_path) == (1,)
    [output] = connected(tracking_uri()).get_run(run_id).outputs.model_outputs
    assert run.models == [(output.model_id,)]


@pytest.mark.parametrize("row", ["registered_models", "registered_model_aliases"])
def test_two_who_register_one_model_get_one_version(row, write, before_inserting):
    address = f"runs:/{write(MINE)}/model"
    before_inserting(row, lambda: registered(address, None, "champion"))
    assert registered(address, None, "champion")[:2] == ("innsight", "1")
