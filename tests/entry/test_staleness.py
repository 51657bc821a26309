"""Edits since a study, in the workspace that `init` gives."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from innsight import Study
from innsight.decisions.stages import groups, threshold
from innsight.entry.cli import main
from innsight.entry.staleness import COMMAND, edits_since
from innsight.overbooking.stages import backtest

pytestmark = pytest.mark.slow

TABLE, DESCRIPTION = "data/raw/ours.csv", "conf/dataset/portugal.yaml"
AGENT = "agent: {kind: category, timing: "
LATE = (DESCRIPTION, f"{AGENT}booking", f"{AGENT}check_in")
WALK = ("params.yaml", "walk: 300", "walk: 100")


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


@pytest.fixture(scope="module")
def unstudied(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits") / "hotel"
    main(["init", str(folder)])
    (folder / TABLE).parent.mkdir(parents=True)
    simulation.table[::4].to_csv(folder / TABLE, index=False)
    simulation.table[:20].to_csv(folder / "new.csv", index=False)
    edit(folder / "params.yaml", "simulated\ndata: null", f"portugal\ndata: {TABLE}")
    edit(folder / "params.yaml", "lightgbm", "logistic")
    return folder


@pytest.fixture(scope="module")
def made(unstudied, shell, tmp_path_factory):
    """Return the workspace in which this command has run. Each runs once."""
    folders = {}

    def make(command):
        if command not in folders:
            folders[command] = tmp_path_factory.mktemp("made") / "hotel"
            shutil.copytree(unstudied, folders[command], symlinks=True)
            shell(folders[command], *command.split())
        return folders[command]

    return make


@pytest.fixture
def enter(made, tmp_path, monkeypatch):
    return lambda command: monkeypatch.chdir(
        shutil.copytree(made(command), tmp_path / "copy", symlinks=True)
    )


@pytest.fixture(params=["innsight run", "dvc repro threshold ablate"])
def _studied(request, enter):
    enter(request.param)


NONE_OPEN = ("--as-of", "2030-01-01")  # so the rule shown is the study's threshold
TYPED = "innsight run costs.walk=150 seed=3 out=trial"


@pytest.mark.usefixtures("_studied")
def test_new_costs_apply_at_once_and_rewrite_no_result(innsight):
    saved = Path("metrics/threshold.json").read_bytes()
    edit(*WALK)
    printed = innsight("predict", "new.csv", *NONE_OPEN).stdout
    assert "resell from 0.50" in printed
    assert "stale" not in printed.lower()
    assert innsight("report").returncode == 0
    assert "resell from 0.50" in Path("metrics/report.html").read_text()
    assert Path("metrics/threshold.json").read_bytes() == saved


def test_the_threshold_for_new_costs_is_the_one_that_a_new_study_would_choose(enter, innsight):
    enter("innsight run")
    predictions = Path("data/predictions.parquet")
    rows = pd.read_parquet(predictions)
    rows.assign(p=0.1 + 0.105 * rows["y"]).to_parquet(predictions)  # break-even would miss all
    edit(*WALK)
    assert "resell from 0.11" in innsight("predict", "new.csv", *NONE_OPEN).stdout


@pytest.mark.usefixtures("_studied")
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ((TABLE, "Simulated", "simulated"), "the table has changed"),
        (("params.yaml", "seed: 0", "seed: 1"), "seed went from 0 to 1"),
        (("conf/config.yaml", "min_count: 30", "min_count: 9"), "min_count went from 30 to 9"),
        ((DESCRIPTION, "2017-01-01", "2017-02-01"), "test_from went from 2017-01-01 to 2017-02"),
    ],
)
def test_any_other_edit_is_named_and_not_registered(innsight, change, named):
    assert edits_since(Path()).notes() == []
    edit(*change)
    assert named in innsight("predict", "new.csv").stdout
    refused = innsight("register")
    assert (refused.returncode, named in refused.stderr) == (2, True)


def test_the_report_prices_groups_and_nights_as_a_new_study_would(enter, innsight):
    def priced():
        nonlocal study
        study = study.vary()  # which reads params.yaml again
        study.save(*study.pipeline.needed([threshold, groups, backtest]))

    def findings():
        assert innsight("report").returncode == 0
        return re.sub('<p class="notice">.*', "", Path("metrics/report.html").read_text()).split()

    enter("innsight run")
    study = Study(books={"horizons": [7], "refit_days": 300})
    priced()
    edit(*WALK)
    at_once = findings()
    assert "Left out, as" not in Path("metrics/report.html").read_text()
    priced()
    assert findings() == at_once


def test_an_opened_study_applies_new_costs_and_names_other_edits(enter, caplog):
    enter("innsight run")
    edit(*WALK)
    edit("params.yaml", "seed: 0", "seed: 1")
    study = Study.open()
    assert (study.threshold.costs.walk, study.threshold.theory) == (100, 0.5)
    assert "seed went from 0 to 1" in caplog.text
    assert study.summary().startswith(
        "Can the score be trusted? Not for today's data and settings."
    )
    assert "seed went from 0 to 1" in study.report().notes[0]
    assert "seed went from 0 to 1" in study.predict("new.csv").attrs["notes"][0]


def test_the_report_names_an_edit(enter, innsight):
    enter("innsight run")
    edit(*LATE)
    named = "agent.timing went from booking to check_in"
    assert named in innsight("report").stderr
    assert named in Path("metrics/report.html").read_text()


@pytest.mark.usefixtures("_studied")
def test_a_remark_or_an_absent_table_is_no_edit():
    edit(DESCRIPTION, "reason: made the booking", "reason: placed the booking")
    edit("params.yaml", "# a room left empty", "")
    Path(TABLE).unlink()
    assert edits_since(Path()).notes() == []


def test_a_column_since_declared_late_stops_advice_and_registering(made, innsight, monkeypatch):
    monkeypatch.chdir(made("innsight run model=lda"))  # MLflow's store knows its own place
    run_id = innsight("register", "--alias", "first").stdout.split("/")[2]
    edit(*LATE)
    for words in (
        ["predict", "new.csv"],
        ["predict", "new.csv", "--model", "models:/innsight@first"],
        ["overbook", "new.csv", "--as-of", "2017-03-10"],
        ["register"],
        ["register", run_id],
        ["register", "models:/innsight/1"],
    ):
        done = innsight(*words)
        assert (done.returncode, 'uses "agent" (check_in)' in done.stderr) == (2, True), words
    assert not Path("data/desk").exists()


def test_typed_words_hold_until_their_own_key_is_edited(enter):
    enter(TYPED)
    edits = edits_since(Path("trial"))
    assert (edits.changes, edits.costs.walk) == ([], 150)
    edit("params.yaml", "empty: 100", "empty: 50")
    edit("params.yaml", "seed: 0", "seed: 3")
    edits = edits_since(Path("trial"))
    assert (edits.changes, edits.costs.walk, edits.costs.empty) == ([], 150, 50)
    edit(*WALK)
    edit("params.yaml", "seed: 3", "seed: 4")
    edits = edits_since(Path("trial"))
    assert (edits.changes, edits.costs.walk) == (["seed went from 3 to 4"], 100)
    assert edits.remedy.endswith("out=trial")


def test_a_study_that_kept_no_command_keeps_its_costs_and_says_so(enter, innsight):
    enter("innsight run")
    Path(COMMAND).unlink()
    assert edits_since(Path()).notes() == []
    edit(*WALK)
    printed = innsight("predict", "new.csv", *NONE_OPEN).stdout
    assert "costs.walk went from 300.0 to 100.0" in printed
    assert "resell from 0.75" in printed
    edit(*LATE)
    assert innsight("predict", "new.csv").returncode == 2


def test_a_pipeline_that_stopped_after_an_edit_is_still_stale(enter, shell):
    enter("dvc repro threshold ablate")
    edit("params.yaml", "seed: 0", "seed: 1")
    shell(Path(), "dvc", "repro", "configure")
    assert json.loads(Path("data/settings/track.json").read_text())["seed"] == 1
    assert "did not finish" in edits_since(Path()).notes()[0]


def test_the_pipeline_leaves_git_only_its_lock(enter, shell):
    enter("dvc repro threshold ablate")
    assert shell(Path(), "git", "ls-files", "--others", "--exclude-standard").stdout == "dvc.lock\n"


def test_an_edit_that_came_by_git_with_its_lock_is_named(enter):
    enter("dvc repro threshold ablate")
    edit("params.yaml", "seed: 0", "seed: 1")
    Path("dvc.lock").write_text(Path("dvc.lock").read_text().replace("md5: ", "md5: x"))
    assert edits_since(Path()).changes == ["seed went from 0 to 1"]
