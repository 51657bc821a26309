"""The shell blocks of docs/teams.md, run by bash as written but for their placeholders."""

import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import requests

from tests.teams import test_cluster, test_installed, test_shared_remote

pytestmark = pytest.mark.server

bucket, slurm, source = test_shared_remote.bucket, test_cluster.slurm, test_installed.source


def blocks(page):
    """Return the lines of each shell block of a page, by the heading above it."""
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text().replace("\\\n", "")
    return {
        section.partition("\n")[0]: "".join(found).splitlines()
        for section in text.split("\n## ")
        if (found := re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
    }


# A new block stops this unpacking, so none goes untested.
INSTALL, REMOTE, QUEUE, SERVER, REGISTER, CLUSTER, REVIEW = blocks("teams").values()


def bash(lines, placeholders=None):
    """Return the words that run these lines, and stop at the first that fails."""
    script = "\n".join(f"{{ {line}\n}} || exit" for line in lines)
    for name, value in (placeholders or {}).items():
        script, count = re.subn(rf"(?<!\w){re.escape(name)}(?!\w)", str(value), script)
        assert count, name
    return "bash", "-c", script


@pytest.fixture(scope="module")
def shared(bucket, hotel, shell, tmp_path_factory):
    """A workspace that has run the study, and pushed it to a bucket and to `origin` beside it."""
    team = tmp_path_factory.mktemp("team")
    folder = hotel(team / "ours")
    shell(team, "git", "init", "--quiet", "--bare", "--initial-branch=main", "origin")
    shell(folder, "git", "remote", "add", "origin", team / "origin")
    shell(folder, "git", "push", "--quiet", "--set-upstream", "origin", "main")
    login = {"KEY": test_shared_remote.KEY, "SECRET": test_shared_remote.SECRET}
    shell(folder, *bash(REMOTE, {"BUCKET": "studies", "https://HOST": bucket, **login}))
    return folder


@pytest.fixture(scope="module")
def experiments(shared, shell, runs):
    """Each model's experiment, by name, after the queue has run and the forest's is pushed."""
    *running, push = QUEUE
    try:
        assert shell(shared, *bash(running)).stdout.count("Success") == 2
    finally:
        shell(shared, "dvc", "queue", "stop", "--kill")
    queued = [run for run in runs(shared) if run.models and "dvc_experiment" in run.tags]
    names = {run.params["model"]: run.tags["dvc_experiment"] for run in queued}
    shell(shared, *bash([push], {"NAME": names["forest"]}))
    return names


def test_installing(source, shell, tmp_path):
    shell(tmp_path, "uv", "venv", "--quiet", "--seed", "--python", sys.executable, "venv")
    # pip would take minutes to unpack what uv links from its cache.
    cached = ("--requirement", source / "pyproject.toml", "--extra=s3", "--extra=cluster")
    pinned = ("--constraint", source / "requirements.lock")
    shell(tmp_path, "uv", "pip", "install", "--python", "venv", *cached, *pinned)
    alone = test_installed.apart(tmp_path / "venv" / "bin")
    shell(tmp_path, *bash(INSTALL, {"/path/to/clone": source}), **alone)
    assert test_installed.scores(tmp_path / "study")["roc_auc"] > 0.6


def test_a_shared_remote(shared, shell, tmp_path):
    shell(tmp_path, "git", "clone", "--quiet", shared.parent / "origin", ".")
    shutil.copy(shared / ".dvc" / "config.local", tmp_path / ".dvc")
    shell(tmp_path, "dvc", "pull")
    assert test_installed.scores(tmp_path) == test_installed.scores(shared)


def test_queued_experiments(shared, experiments, shell):
    pushed = shell(shared, "dvc", "exp", "list", "--name-only", "origin").stdout
    assert [model for model, name in experiments.items() if name in pushed] == ["forest"]


def test_a_shared_server_and_registering(
    shared, experiments, shell, serving, free_ports, each_once, tmp_path
):
    tracking, model = free_ports(2)
    address, served = f"http://127.0.0.1:{tracking}", f"http://127.0.0.1:{model}"
    (start, export, publish), (*registering, serve) = SERVER, REGISTER
    light = {"MLFLOW_HOST": "127.0.0.1", "MLFLOW_WORKERS": "1"}
    light["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    there = {"https://HOST": address}
    with serving(f"{address}/health", tmp_path, *bash([start]), MLFLOW_PORT=f"{tracking}", **light):
        shell(shared, *bash([export, publish], there))
        keys = [{run.tags["innsight.key"] for run in each_once(f)} for f in (shared, tmp_path)]
        assert keys[0] == keys[1]

        [forest] = [r.id for r in each_once(tmp_path) if r.models and r.params["model"] == "forest"]
        pd.read_csv(shared / "data/raw/ours.csv").tail(40).to_csv(shared / "new.csv", index=False)
        printed = shell(shared, *bash([export, *registering], there | {"RUN_ID": forest})).stdout
        versions = [("champion", "1"), ("challenger", "2"), ("champion", "2"), ("champion", "1")]
        assert re.findall(r"@(\w+) is version (\d)", printed) == versions

        words = bash([export, serve], there)
        with serving(f"{served}/ping", shared, *words, MLFLOW_PORT=f"{model}", **light):
            rows, csv = (shared / "new.csv").read_bytes(), {"Content-Type": "text/csv"}
            reply = requests.post(f"{served}/invocations", rows, headers=csv, timeout=60)
    [scored] = shared.glob("data/desk/predict-*.csv")
    expected = pd.read_csv(scored)["probability_at_booking"].tolist()
    assert reply.json()["predictions"] == pytest.approx(expected, abs=1e-3)


def test_reviewing_a_change(shared, experiments, shell):
    shell(shared, "dvc", "exp", "branch", experiments["forest"], "my-branch")
    assert shell(shared, *bash(REVIEW)).stdout.count("| same |") == 4
    assert "| `model` | `logistic` | `forest` |" in (shared / "comment.md").read_text()


def test_the_dvc_experiments_of_the_sweeps_page(shared, shell, tmp_path):
    folder = shutil.copytree(shared, tmp_path / "copy")
    printed = shell(folder, *bash(blocks("sweeps")["DVC experiments"])).stdout
    assert "roc_auc" in printed
    assert "num_leaves: 31" in (folder / "params.yaml").read_text()
    assert (folder / "dvc_plots" / "index.html").is_file()


def test_cluster_sweeps(slurm, hotel, shell, tmp_path):
    shell(hotel(tmp_path), *slurm.inside, *bash(CLUSTER, {"PARTITION": "work"}))
    assert pd.read_csv(tmp_path / "metrics" / "sweep.csv")["roc_auc"].count() == 4
    assert slurm.ask("scontrol", "show", "jobs").count("CPUs/Task=2") == 4
