"""Run, commit, push and pull, in the workspaces that users get, with a folder as the remote."""

import shutil

import pytest
import yaml

from innsight.base import workspace

pytestmark = pytest.mark.server

STUDY = {"model": "logistic", "set": {"dataset": {"simulate": {"rows": 3000}}}}
SEARCHES = {"model": "popular", "set": {"simulate": {"rows": 2500}, "forest": {"trees": 2}}}
RECOMMENDER = "recommend/dvc.yaml"


def choose(params, choices):
    params.write_text(yaml.safe_dump(yaml.safe_load(params.read_text()) | choices))


@pytest.fixture
def shared(shell, tmp_path):
    """Commit and push a workspace's results, and return it as a colleague has it after a pull."""

    def share(folder, *targets):
        shell(folder, "dvc", "remote", "add", "--force", "--default", "team", tmp_path / "remote")
        shell(folder, "git", "add", "--all")
        shell(folder, "git", "commit", "--quiet", "--message", "Run")
        shell(folder, "dvc", "push")
        shell(folder, "dvc", "checkout", *targets)
        top, inside = shell(
            folder, "git", "rev-parse", "--show-toplevel", "--show-prefix"
        ).stdout.split("\n")[:2]
        commit = shell(folder, "git", "rev-parse", "HEAD").stdout.strip()
        shell(tmp_path, "git", "clone", "--quiet", top, commit)
        shell(tmp_path / commit / inside, "dvc", "pull", *targets)
        return tmp_path / commit / inside

    return share


def assert_same(ours, theirs, file):
    assert (theirs / file).read_bytes() == (ours / file).read_bytes()


def test_a_new_workspace_is_shared_before_and_after_the_recommender_runs(shell, shared, tmp_path):
    shell(tmp_path, "innsight", "init", folder := tmp_path / "study")
    choose(folder / "params.yaml", STUDY)
    shell(folder, "dvc", "repro")
    assert not (folder / "data" / "recommend").exists()
    assert_same(folder, shared(folder), "data/model.skops")
    assert shell(folder, "dvc", "metrics", "diff").stderr == ""

    choose(folder / "recommend" / "params.yaml", {"data": "missing.csv"})
    assert "missing.csv" in shell(folder, "dvc", "repro", RECOMMENDER, check=False).stderr
    shell(folder, "dvc", "checkout")

    choose(folder / "recommend" / "params.yaml", SEARCHES | {"data": None})
    shell(folder, "dvc", "repro", RECOMMENDER)
    assert_same(folder, shared(folder), "data/recommendations.parquet")
    assert shell(folder, "dvc", "metrics", "diff").stderr == ""


def test_a_clone_in_a_subfolder_is_shared_and_compared(clone, shell, shared, tmp_path):
    (top := tmp_path / "company").mkdir()
    folder = clone(top / "study [1]")
    (folder / ".git").rename(top / ".git")
    choose(folder / "params.yaml", STUDY)
    shell(folder, "dvc", "repro")
    theirs = shared(folder)
    assert_same(folder, theirs, "data/model.skops")
    assert shell(folder, "dvc", "metrics", "diff").stderr == ""
    shutil.rmtree(theirs / ".dvc" / "cache")
    assert "**Comparable:**" in shell(theirs, "innsight", "compare", "main").stdout
    shutil.rmtree(tmp_path / "remote")
    assert "**Comparable:**" in shell(folder, "innsight", "compare", "main", "HEAD").stdout


def test_the_recommender_alone_is_shared_from_its_first_experiment(clone, shell, shared, tmp_path):
    folder = clone(tmp_path / "study")
    choose(folder / "recommend" / "params.yaml", SEARCHES)
    shell(folder, "dvc", "exp", "run", RECOMMENDER, "-S", "recommend/params.yaml:seed=1")
    assert "map_at_5" in shell(folder, "dvc", "exp", "show", "--csv").stdout
    assert_same(folder, shared(folder, RECOMMENDER), "data/recommendations.parquet")


def test_the_shipped_recommender_declares_no_output():
    folder = workspace.template() / "recommend"
    expected = "stages.yaml" if (folder / "dvc.lock").exists() else "start.yaml"
    assert (folder / "dvc.yaml").read_text() == (folder / expected).read_text()
