"""Workspaces of 0.2.0 under this release, and this release's under a made-up later one."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import yaml

from innsight import init, upgrade
from innsight.entry import shipped

CHECKOUT, RELEASED = Path(__file__).parents[2], "d481c1a"
OLD, NEW = shipped.recorded(Path(__file__).parent), shipped.installed()
OWN_STAGE = ("dvc", "stage", "add", "-q", "-n", "my-count", "-d", "data/bookings.parquet")
FOREST = "conf/model/forest.yaml"


def files(folder="."):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path): path.read_bytes() for path in paths if ".git" not in path.parts}


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def append(path, text):
    Path(path).write_text(Path(path).read_text() + text)


def stages(path):
    return yaml.safe_load(Path(path).read_text())["stages"]


@pytest.fixture
def old():
    """The files of a 0.2.0 workspace, with no git history at all."""
    for path, text in (OLD.files | {"params.yaml": "dataset: simulated\n"}).items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


@pytest.fixture
def later(monkeypatch):
    """Make a workspace, and return a function that installs a release with these files changed."""
    init(".")
    Path(".venv").unlink(missing_ok=True)

    def install(changes, version=NEW.version):
        texts = {path: text for path, text in (NEW.files | changes).items() if text is not None}
        monkeypatch.setattr(shipped, "installed", lambda: shipped.Release(version, texts))

    return install


@pytest.fixture(scope="module")
def released(shell, lacking, tmp_path_factory):
    """The environment in which `python -m innsight` is 0.2.0."""
    folder = tmp_path_factory.mktemp("released")
    if shell(CHECKOUT, "git", "archive", "-o", folder / "a.tar", RELEASED, check=False).returncode:
        lacking(f"this clone lacks commit {RELEASED}")
    shell(folder, "tar", "xf", "a.tar")
    return {"PYTHONPATH": str(folder / "src")}


def test_the_stand_in_record_is_what_the_release_wrote(released, shell):
    shell(".", sys.executable, "-m", "innsight", "init", "old", **released)
    paths = shell("old", "git", "ls-files", ":!.dvc/", ":!*params.yaml").stdout.split()
    assert OLD.files == {path: Path("old", path).read_text() for path in paths}


def test_an_unedited_workspace_becomes_a_new_one_and_a_second_run_changes_nothing(old, innsight):
    assert innsight("upgrade").returncode == 0
    assert {path: Path(path).read_text() for path in NEW.files} == NEW.files
    assert list(stages("recommend/dvc.yaml")) == ["start"]
    assert shipped.recorded(Path()) == NEW
    before = files()
    assert "up to date" in innsight("upgrade").stdout
    assert files() == before


def test_edits_own_files_and_deletions_stay_in_a_subfolder_with_crlf(old, shell, monkeypatch):
    append(FOREST, "max_depth: 4 # ours\n")
    append(".gitignore", "keys.yaml\n")
    Path("conf/model/mine.yaml").write_text("name: logistic\n")
    Path("conf/model/lightgbm.yaml").unlink()
    shell(".", "dvc", "init", "--no-scm", "-q")
    shell(".", *OWN_STAGE, "wc -c data/bookings.parquet")
    for path in (FOREST, "dvc.yaml", "stages/train.py", ".gitignore"):
        Path(path).write_text(Path(path).read_text(), newline="\r\n")
    before, inside = files(), Path("team/study").absolute()
    shutil.copytree(".", inside, ignore=shutil.ignore_patterns("team"))
    shell("team", "git", "init", "-q")
    monkeypatch.chdir(inside / "conf")
    upgraded = upgrade()
    monkeypatch.chdir(inside)

    assert (upgraded.conflicts, upgraded.files["conf/model/lightgbm.yaml"]) == ({}, "left deleted")
    assert not Path("conf/model/lightgbm.yaml").exists()
    forest = yaml.safe_load(Path(FOREST).read_text())
    assert forest == yaml.safe_load(NEW.files[FOREST]) | {"max_depth": 4}
    assert Path(FOREST).read_bytes().count(b"\r\n") == Path(FOREST).read_text().count("\n")
    own = stages("dvc.yaml")
    assert own.pop("my-count")["cmd"] == "wc -c data/bookings.parquet"
    assert own == yaml.safe_load(NEW.files["dvc.yaml"])["stages"]
    Path("keys.yaml").touch()
    entering = shell(".", "git", "ls-files", "--others", "--exclude-standard").stdout.split()
    assert {"innsight.lock", "conf/model/mine.yaml"} <= set(entering)
    assert not [path for path in entering if path.startswith(("keys", ".innsight"))]
    after = files()
    for path, content in before.items():
        assert content == after.get(path) or content == (upgraded.backup / path).read_bytes()


@pytest.mark.parametrize(("has_run", "holder"), [(True, "dvc.yaml"), (False, "stages.yaml")])
def test_an_edit_of_the_recommenders_stages_stays_whether_or_not_it_has_run(old, has_run, holder):
    edit("recommend/dvc.yaml", "python3 recommend/train.py", "nice python3 recommend/train.py")
    if has_run:
        Path("recommend/dvc.lock").write_text("schema: '2.0'\n")
    assert not upgrade().conflicts
    expected = yaml.safe_load(NEW.files[shipped.STAGES])
    expected["stages"]["train"]["cmd"] = "nice python3 recommend/train.py"
    assert stages(f"recommend/{holder}") == expected["stages"]
    assert ("start" in stages("recommend/dvc.yaml")) != has_run


@pytest.mark.parametrize("copied", [shipped.START, shipped.STAGES])
def test_the_recommenders_pipeline_follows_the_file_that_it_is_a_copy_of(later, copied):
    shutil.copyfile(copied, shipped.IN_USE)
    later({path: NEW.files[path] + "# later\n" for path in (shipped.START, shipped.STAGES)})
    upgrade()
    assert Path(shipped.IN_USE).read_text() == NEW.files[copied] + "# later\n"


def test_a_deleted_recommender_does_not_come_back(old):
    shutil.rmtree("recommend")
    upgrade()
    assert not Path("recommend").exists()
    shipped.check_workspace(for_dvc=True)


def test_a_file_that_is_no_longer_shipped_goes_unless_it_was_edited(later):
    append("conf/model/knn.yaml", "# mine\n")
    later({"conf/model/knn.yaml": None, "conf/model/lda.yaml": None, "conf/new/a.yaml": "a: 1\n"})
    upgrade()
    assert Path("conf/model/knn.yaml").read_text().endswith("# mine\n")
    assert not Path("conf/model/lda.yaml").exists()
    assert Path("conf/new/a.yaml").read_text() == "a: 1\n"


def test_a_conflict_is_shown_and_named_until_it_is_settled(later, innsight):
    edit("conf/config.yaml", "min_count: 30", "min_count: 5")
    mine = Path("conf/config.yaml").read_text()
    later({"conf/config.yaml": NEW.files["conf/config.yaml"].replace("count: 30", "count: 40")})
    done = innsight("upgrade")
    assert done.returncode == 1
    assert all(text in done.stdout for text in ("min_count: 5", "min_count: 40", "config.yaml"))
    before = files()
    for command in ("upgrade", "run"):
        refused = innsight(command)
        assert (refused.returncode, "conflicts in conf/config.yaml" in refused.stderr) == (2, True)
    assert files() == before
    Path("conf/config.yaml").write_text(mine)
    assert "up to date" in innsight("upgrade").stdout
    assert Path("conf/config.yaml").read_text() == mine


def test_an_upgrade_that_stopped_before_its_record_is_finished_by_the_next(old):
    append(".gitignore", "keys.yaml\n")
    append(FOREST, "max_depth: 4\n")
    edit("recommend/dvc.yaml", "python3 recommend/train.py", "nice python3 recommend/train.py")
    upgrade()
    finished = files()
    Path("innsight.lock").unlink()
    upgrade()
    assert files() == finished


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (replace(OLD, version="0.10.0").as_record(), "Install 0.10.0 or later"),
        (json.dumps({"format": 2}), "Install a newer innsight"),
        (NEW.as_record()[:500], "git checkout HEAD -- innsight.lock"),
        (replace(OLD, files={"../other.yaml": ""}).as_record(), "is damaged"),
    ],
    ids=["newer release", "newer format", "cut short", "path outside"],
)
def test_a_newer_or_damaged_record_is_refused_and_nothing_changes(old, innsight, record, message):
    Path("innsight.lock").write_text(record)
    before = files()
    refused = innsight("upgrade")
    assert (refused.returncode, message in refused.stderr) == (2, True)
    assert message in innsight("report").stderr
    assert files() == before


def test_an_old_workspace_says_so_without_pandas(old, shell, innsight):
    for script in ("stages/configure.py", "stages/train.py", "recommend/configure.py"):
        stopped = shell(".", sys.executable, "-X", "importtime", script, check=False)
        assert (stopped.returncode, "Run `innsight upgrade`" in stopped.stderr) == (2, True)
        assert " pandas\n" not in stopped.stderr and "Traceback" not in stopped.stderr
    done = innsight("explore", "dataset.simulate.rows=300")
    assert (done.returncode, "Run `innsight upgrade`" in done.stderr) == (0, True)


def test_only_changed_files_call_for_it_and_only_changed_stages_stop_dvc(later, capsys):
    append("dvc.yaml", "# mine\n")
    later({}, version="9.0.0")
    shipped.check_workspace(for_dvc=True)
    assert not capsys.readouterr().err
    later({FOREST: "name: forest\n"})
    shipped.check_workspace(for_dvc=True)
    assert "innsight upgrade" in capsys.readouterr().err


def test_a_checkout_never_needs_it_and_elsewhere_there_is_nothing_to_upgrade(
    clone, innsight, monkeypatch
):
    assert innsight("upgrade").returncode == 2
    monkeypatch.chdir(clone(Path("clone")))
    append("dvc.yaml", "# mine\n")
    before = files()
    shipped.check_workspace(for_dvc=True)
    assert "up to date" in innsight("upgrade").stdout
    assert files() == before


@pytest.mark.server
def test_a_used_workspace_of_the_last_release_works_after_the_upgrade(released, simulation, shell):
    hotel, champion = Path("hotel"), "models:/innsight@champion"
    command = (sys.executable, "-m", "innsight")
    simulation.table.head(2500).to_csv("export.csv", index=False)
    simulation.table.tail(50).to_csv("new.csv", index=False)
    shell(".", *command, "init", hotel, "--from", "export.csv", **released)
    edit(hotel / "conf/config.yaml", "resamples: 200", "resamples: 40")
    edit(hotel / "conf/config.yaml", "[1, 7, 14, 30, 60]", "[7]")
    edit(hotel / "conf/model/lightgbm.yaml", "max_depth: -1", "max_depth: 3")
    shell(hotel, "dvc", "repro", **released)
    shell(hotel, *command, "register", **released)
    shell(hotel, "git", "add", "--all")
    shell(hotel, "git", "commit", "--quiet", "--no-gpg-sign", "--message", "Study")
    serve = (
        "import innsight, mlflow, pandas; mlflow.set_tracking_uri('sqlite:///mlflow.db'); "
        f"model = mlflow.pyfunc.load_model('{champion}'); "
        "print(hasattr(innsight, 'upgrade'), *model.predict(pandas.read_csv('../new.csv')))"
    )

    def served(**environment):
        is_new, *p = shell(hotel, sys.executable, "-c", serve, **environment).stdout.split()
        return is_new == "True", [*map(float, p)]

    def predicted(name, *options, **environment):
        shell(hotel, *command, "predict", "../new.csv", "--out", name, *options, **environment)
        sheet = pd.read_csv(hotel / name).sort_values("row")
        return sheet.get("probability_at_booking", sheet["probability"]).tolist()

    (is_new, p), scored = served(**released), predicted("before.csv", **released)
    auc = json.loads((hotel / "metrics/scores.json").read_text())["test"]["roc_auc"]
    assert not is_new and len(set(p)) > 10
    stopped = shell(hotel, "dvc", "repro", check=False)
    assert stopped.returncode and "Run `innsight upgrade`" in stopped.stderr
    assert "Traceback" not in stopped.stderr

    shell(hotel, *command, "upgrade")
    assert served() == (True, pytest.approx(p, abs=1e-12))
    assert predicted("after.csv") == predicted("champion.csv", "--model", champion) == scored
    shell(hotel, *command, "report")
    assert f"{auc:.3f}" in (hotel / "metrics/report.html").read_text()
    assert "innsight upgrade" not in shell(hotel, "dvc", "repro").stderr
    settings = json.loads((hotel / "data/settings/train.json").read_text())
    assert settings["model"]["max_depth"] == 3
    model = (hotel / "data/model.skops").read_bytes()
    (hotel / "data/model.skops").unlink()
    (hotel / "data/raw/export.csv").unlink()
    shell(hotel, "dvc", "checkout")
    assert (hotel / "data/raw/export.csv").read_bytes() == Path("export.csv").read_bytes()
    assert "data/raw/export.csv.dvc" in shell(hotel, "git", "add", "--all", "--dry-run").stdout
    assert (hotel / "data/model.skops").read_bytes() == model
    assert f"| ROC AUC | {auc:.4f} |" in shell(hotel, *command, "compare", "HEAD").stdout
