"""innsight as users get it: a wheel, a git address, and a zip. These reach a package index."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.server

CHECKOUT = Path(__file__).parents[2]


def small_study(folder):
    params = yaml.safe_load((folder / "params.yaml").read_text())
    params["set"] = {"dataset": {"simulate": {"rows": 3000}}}
    (folder / "params.yaml").write_text(yaml.safe_dump(params | {"model": "logistic"}))


def apart(*folders):
    """Return an environment with these folders on PATH, and nothing of the tests' own Python."""
    others = [p for p in os.get_exec_path() if Path(p) != Path(sys.executable).parent]
    path = os.pathsep.join([*map(str, folders), *others])
    return {"PATH": path, "PYTHONPATH": "", "VIRTUAL_ENV": "", "PYTHONDONTWRITEBYTECODE": ""}


@pytest.fixture(scope="module")
def source(clone, shell, lacking, tmp_path_factory):
    folder = clone(tmp_path_factory.mktemp("source"))
    ask = ("uv", "pip", "install", "--dry-run", "--no-cache", "--no-deps", "--upgrade", "hatchling")
    if shell(CHECKOUT, *ask, "--python", sys.executable, check=False).returncode:
        lacking("no package index can be reached")
    return folder


@pytest.fixture(scope="module")
def venv(source, shell, tmp_path_factory):
    """A clean environment with the wheel, and only what the wheel asks for."""
    folder = tmp_path_factory.mktemp("installed")
    shell(source, "uv", "build", "--quiet", "--wheel", "--out-dir", folder)
    shell(folder, "uv", "venv", "--quiet", "--python", sys.executable, "venv")
    pinned = ("--constraint", source / "requirements.lock")
    shell(folder, "uv", "pip", "install", "--python", "venv", *pinned, next(folder.glob("*.whl")))
    return folder / "venv"


@pytest.fixture(scope="module")
def user(venv, shell):
    return lambda folder, *words, **options: shell(folder, *words, **options, **apart(venv / "bin"))


@pytest.fixture(scope="module")
def workspace(user, tmp_path_factory):
    parent = tmp_path_factory.mktemp("hotel")
    user(parent, "innsight", "init", "study")
    small_study(parent / "study")
    user(parent / "study", "dvc", "repro")
    return parent / "study"


def scores(folder):
    return json.loads((folder / "metrics" / "scores.json").read_text())["test"]


def test_a_wheel_runs_anywhere_and_makes_a_working_pipeline(
    user, venv, workspace, each_once, tmp_path
):
    where = user(tmp_path, "python", "-c", "import innsight; print(innsight.__file__)").stdout
    assert Path(where).is_relative_to(venv)
    user(tmp_path, "innsight", "run", "dataset.simulate.rows=3000", "model=logistic")
    assert scores(tmp_path) == scores(workspace)
    assert (workspace / "metrics" / "report.html").is_file()
    [run] = each_once(tmp_path)
    assert run.metrics in [run.metrics for run in each_once(workspace)]


def test_a_cluster_sweep_names_the_extra_that_it_lacks(user, tmp_path):
    done = user(tmp_path, "innsight", "sweep", "hydra/launcher=submitit_slurm", check=False)
    assert done.returncode == 2
    assert "`cluster` extra" in done.stderr


def test_an_upgrade_from_git_reruns_the_stages_that_it_reaches(
    source, venv, user, shell, workspace, tmp_path
):
    with (source / "src" / "innsight" / "decisions" / "figures.py").open("a") as module:
        module.write("# A later release.\n")
    shell(source, "git", "commit", "--quiet", "--all", "--message", "Release")
    address = f"innsight @ git+{source.as_uri()}"
    shell(tmp_path, "uv", "pip", "install", "--python", venv, address)
    ran = re.findall(r"Running stage '(\w+)'", user(workspace, "dvc", "repro").stdout)
    assert "threshold" in ran
    assert not {"ingest", "train", "evaluate"} & set(ran)
    user(tmp_path, "innsight", "run", "dataset.simulate.rows=3000", "model=logistic")
    assert scores(tmp_path) == scores(workspace)
    user(tmp_path, "innsight", "init", "another")
    user(tmp_path / "another", "dvc", "repro", "configure")


def test_a_downloaded_zip_runs_with_make(source, shell, workspace, tmp_path):
    shell(source, "git", "archive", "--output", tmp_path / "main.zip", "HEAD")
    shutil.unpack_archive(tmp_path / "main.zip", folder := tmp_path / "innsight-main")
    small_study(folder)
    python = Path(sys.executable).resolve()
    shell(folder, "make", "run", f"PYTHON={python}", **apart(), MAKEFLAGS="")
    assert scores(folder) == scores(workspace)
