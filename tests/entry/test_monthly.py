"""`innsight update` off the usual path, with the study rerun in this process.

teams/test_monthly.py has the usual one, through DVC.
"""

import json
import shutil
import sqlite3
from contextlib import chdir, closing
from pathlib import Path

import pandas as pd
import pytest
import yaml

import innsight as api
from innsight.base.files import PROTECTED
from innsight.desk.export import history
from innsight.entry import monthly
from tests.exports import as_it_stood

pytestmark = pytest.mark.slow

REPRO = monthly._repro


def edit(file, change):
    values = yaml.safe_load(Path(file).read_text())
    change(values)
    Path(file).write_text(yaml.safe_dump(values, sort_keys=False))


def rerun(root, verbose):
    PROTECTED.clear()  # as in DVC's own processes
    api.Study().save()


def in_use():
    return api.Study.open().desk().model.digest


@pytest.fixture(scope="module")
def first(simulation, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name, day in (("old", "2017-01-31"), ("new", "2017-06-30")):
        as_it_stood(simulation.table, day).to_csv(home / f"{name}.csv", index=False)
    api.init(home / "hotel")
    (home / "hotel/data/raw").mkdir(parents=True)
    shutil.copy(home / "old.csv", home / "hotel/data/raw/books.csv")
    with chdir(home / "hotel"):
        Path("conf/dataset/ours.yaml").write_text(
            "extends: portugal\nfile: data/raw/books.csv\ndownload: null\ntest_from: null\n"
            "features: {agent_rate: {past: rate, by: agent}}\n"
        )
        edit("params.yaml", lambda params: params.update(dataset="ours", model="logistic"))
        api.Study().save()
    return home


@pytest.fixture
def new(first, tmp_path, monkeypatch):
    """Enter a copy of the workspace, and return the newer export."""
    monkeypatch.chdir(shutil.copytree(first / "hotel", tmp_path / "hotel", symlinks=True))
    monkeypatch.setattr(monthly, "_repro", rerun)
    monkeypatch.setattr(monthly, "publish_now", lambda runs: None)
    return first / "new.csv"


def test_the_desk_keeps_its_model_and_gains_the_newer_history(new, innsight, simulation):
    before, books = in_use(), simulation.table[-200:]
    said = api.Study.open().predict(books, reasons=0, as_of="2030-01-01")
    result = api.update(new)
    assert (result.status, result.advice, result.promoted) == ("updated", "keep", False)
    assert abs(result.contest.scores["roc_auc"].change.value) < 0.03  # with its declared feature
    assert (
        in_use() == before != api.Study.open(model="data/model_for_use.skops").desk().model.digest
    )
    sheet = api.Study.open().predict(books, reasons=0, as_of="2030-01-01")
    assert sheet["model"].equals(said["model"])
    assert "has not been promoted" in sheet.attrs["notes"][0]

    assert len(history(None, api.Study.open().desk())) == result.changes.after.bookings

    shutil.rmtree("data/in_use")  # as in a clone
    for words in (("predict", new), ("update", new)):
        done = innsight(*words)
        assert (done.returncode, "dvc checkout data/in_use" in done.stderr) == (2, True)


def test_a_table_replaced_in_place_is_checked_all_the_same(new, innsight):
    lines = new.read_text().splitlines(True)
    Path("data/raw/books.csv").write_text("".join(lines[: len(lines) // 2]))
    done = innsight("update")
    assert done.returncode == 3
    assert "--accept bookings-lost" in done.stdout
    assert not Path("data/in_use").exists()
    done = innsight("update", "--accept", "bookings-lost", "--dry-run", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "checked")
    assert not Path("data/in_use").exists()


def test_a_model_whose_column_is_now_late_gives_way_without_a_contest(new):
    late = {"columns": {"deposit_type": {"timing": "check_in"}}}
    edit("conf/dataset/ours.yaml", lambda description: description.update(late))
    result = api.update(new)
    assert (result.advice, result.contest.rows) == ("promote", 0)
    with pytest.raises(api.UserError, match="`innsight update --promote`"):
        api.Study.open().predict(new)
    assert api.update(promote=True).promoted
    assert "deposit_type" not in api.Study.open().desk().inputs


def test_a_leaky_model_is_not_promoted_even_by_force(new):
    before = in_use()
    edit("params.yaml", lambda params: params.update(boundary="check_in"))
    result = api.update(new, promote=True, accept="written-late")
    assert (result.advice, result.promoted) == ("keep", False)
    assert "leaky" in result.contest.reason
    with pytest.raises(api.UserError, match="even with --force"):
        api.update(promote=True, force=True)
    assert in_use() == before


def test_a_failed_rerun_leaves_the_model_in_use(new, monkeypatch):
    before = in_use()
    monkeypatch.setattr(monthly, "_repro", REPRO)
    Path("stages/configure.py").write_text("raise SystemExit('out of order')")
    with pytest.raises(api.UserError, match=r"(?s)out of order.*run `innsight update` again"):
        api.update(new)
    assert in_use() == before


def test_an_interrupted_update_still_says_what_changed(new, monkeypatch):
    def interrupted(root, verbose):
        rerun(root, verbose)
        raise KeyboardInterrupt

    expected = api.update(new, dry_run=True).changes
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(monthly, "_repro", interrupted)
        api.update(new)
    assert api.update(new).changes.added == expected.added > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere.csv"], "nowhere.csv: no such file"),
        (["--accept", "cutoff"], 'Did you mean "cut-off"?'),
        (["--force"], "Give both"),
        (["--sheets", "nowhere"], "no such folder"),
        (["narrow.csv"], 'narrow.csv: has no column "lead_time"'),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(new, innsight, words, message):
    Path("narrow.csv").write_text(new.read_text().replace("lead_time", "wait", 1))
    done = innsight("update", *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert ".staging" not in done.stderr
    assert not Path("data/in_use").exists()


def test_without_a_file_the_query_is_run_again(first, monkeypatch):
    def fill(name):
        with closing(sqlite3.connect(database)) as tables:
            pd.read_csv(first / name).to_sql("books", tables, if_exists="replace", index=False)

    database = Path("pms.db").absolute()
    fill("old.csv")
    api.init("hotel", f"sqlite:///{database}", query="select * from books")
    monkeypatch.chdir("hotel")
    monkeypatch.setattr(monthly, "_repro", rerun)
    monkeypatch.setattr(monthly, "publish_now", lambda runs: None)
    rerun(None, False)
    fill("new.csv")
    lines = [len((first / name).read_text().splitlines()) for name in ("old.csv", "new.csv")]
    assert api.update().changes.added == lines[1] - lines[0]
    assert api.update().changes.added == 0


def test_it_needs_a_workspace_with_a_study(innsight):
    assert "no workspace" in innsight("update").stderr
    api.init("empty")
    with chdir("empty"):
        assert "Run `dvc repro` first" in innsight("update").stderr
