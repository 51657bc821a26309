"""Workspaces that share an `mlflow server`, which is up, down or silent."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import requests

pytestmark = pytest.mark.server

PASSWORD = "never%2Fto-be-seen"


def address(port):
    return {"MLFLOW_TRACKING_URI": f"http://desk:{PASSWORD}@127.0.0.1:{port}"}


@pytest.fixture(scope="module")
def ports(free_ports):
    return dict(zip(("up", "down", "model"), free_ports(3), strict=True))


@pytest.fixture(scope="module")
def server(ports, serving, tmp_path_factory):
    """The server's folder, with its database and the artifacts that it is sent."""
    folder = tmp_path_factory.mktemp("server")
    words = ["--host=127.0.0.1", f"--port={ports['up']}", "--workers=1", "--serve-artifacts"]
    words += ["--backend-store-uri=sqlite:///mlflow.db", "--artifacts-destination=files"]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    health = f"http://127.0.0.1:{ports['up']}/health"
    with serving(health, folder, "mlflow", "server", *words, **quiet):
        yield folder


@pytest.fixture(scope="module")
def work(shell, ports):
    """Run innsight against the server at a port, and check that it prints no password."""

    def run(folder, *words, port=ports["up"], check=True):
        done = shell(folder, "innsight", *words, check=check, **address(port))
        assert "to-be-seen" not in done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def two(server, work, small, tmp_path_factory):
    """Two workspaces, each with a study, by its model."""
    folders = {model: tmp_path_factory.mktemp(model) for model in ("logistic", "lightgbm")}
    with ThreadPoolExecutor() as pool:  # at once, on a server that has no experiment yet
        ran = pool.map(lambda m: work(folders[m], "run", *small, f"model={m}"), folders)
        for done in ran:
            assert "MLflow at" not in done.stderr, done.stderr
    return folders


@pytest.fixture(scope="module")
def ids(two, server, each_once):
    return {run.params["model"]: run.id for run in each_once(server) if run.params["seed"] == "0"}


def with_seed(found, *seeds):
    return [run for run in found if run.params.get("seed") in map(str, seeds)]


def test_runs_of_two_workspaces_compare_from_a_third(two, ids, server, work, runs, tmp_path):
    printed = work(tmp_path, "compare", ids["logistic"], ids["lightgbm"]).stdout
    auc = {run.id: run.metrics["roc_auc"] for run in runs(server)}
    assert f"| ROC AUC | {auc[ids['logistic']]:.4f} | {auc[ids['lightgbm']]:.4f} |" in printed
    assert "**Comparable:**" in printed
    assert not any((folder / "mlflow.db").exists() for folder in (*two.values(), tmp_path))


def test_a_champion_is_promoted_taken_and_rolled_back(
    two, ids, work, small, ports, serving, tmp_path
):
    assert "champion is version 1" in work(two["logistic"], "register").stdout
    promoted = work(tmp_path, "register", ids["lightgbm"]).stdout
    assert re.search(r"champion is version 2, .* It was version 1", promoted)

    new, champion = tmp_path / "new.csv", "models:/innsight@champion"
    rows = pd.read_csv(small[1].removeprefix("data=")).tail(40)
    rows.to_csv(new, index=False)
    work(tmp_path, "predict", new, "--model", champion, "--out", "registered.csv")
    work(
        tmp_path,
        "predict",
        new,
        "--model",
        two["lightgbm"] / "data/model.skops",
        "--out",
        "own.csv",
    )
    own = pd.read_csv(tmp_path / "own.csv")["probability_at_booking"].tolist()
    assert pd.read_csv(tmp_path / "registered.csv")["probability_at_booking"].tolist() == own

    served = f"http://127.0.0.1:{ports['model']}"
    serve = ["-m", champion, "--env-manager=local", "--host=127.0.0.1", f"--port={ports['model']}"]
    with serving(
        f"{served}/ping", tmp_path, "mlflow", "models", "serve", *serve, **address(ports["up"])
    ):
        csv = {"Content-Type": "text/csv"}
        reply = requests.post(f"{served}/invocations", new.read_bytes(), headers=csv, timeout=60)
        short = rows.drop(columns="lead_time").to_csv(index=False)
        refusal = requests.post(f"{served}/invocations", short, headers=csv, timeout=60)
    assert reply.json()["predictions"] == pytest.approx(own, abs=1e-3)
    assert refusal.status_code == 400
    assert "lead_time" in refusal.json()["message"]

    back = work(tmp_path, "register", "models:/innsight/1").stdout
    assert re.search(r"champion is version 1, .* It was version 2", back)


def test_a_leaky_model_is_refused(server, work, small, ports, tmp_path):
    work(tmp_path, "run", *small, "model=lda", "boundary=check_in", "seed=1")
    refused = work(tmp_path, "register", "--name", "leaky", check=False)
    assert refused.returncode == 2
    assert "is leaky: it uses columns written after booking" in refused.stderr
    missing = work(tmp_path, "register", "models:/leaky/1", check=False)
    assert missing.returncode == 2
    assert "not found" in missing.stderr


def test_what_a_server_missed_is_sent_once(server, work, small, ports, each_once, tmp_path):
    study = ("run", *small, "model=lda")
    down = work(tmp_path, *study, "seed=2", "costs.walk=150", port=ports["down"])
    assert f"MLflow at http://127.0.0.1:{ports['down']} cannot be reached" in down.stderr
    missed = (tmp_path / "metrics" / "threshold.json").read_bytes()
    assert work(tmp_path, "publish", port=ports["down"], check=False).returncode == 2

    work(tmp_path, *study, "seed=3")
    assert (tmp_path / "metrics" / "threshold.json").read_bytes() != missed
    late, _ = with_seed(each_once(server), 2, 3)
    assert next(server.glob(f"files/*/{late.id}/artifacts/threshold.json")).read_bytes() == missed
    assert "Sent 0 of" in work(tmp_path, "publish").stdout


def test_a_silent_server_holds_up_no_sweep(server, work, small, each_once, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        swept = work(tmp_path, "sweep", *small, "model=lda", "seed=4,5", port=port)
    assert swept.stderr.count("no answer in 5 seconds") == 1
    assert (tmp_path / "metrics" / "sweep.csv").is_file()
    assert "Sent 3 of" in work(tmp_path, "publish").stdout
    assert len(with_seed(each_once(server), 4, 5)) == 2


def test_two_workspaces_that_send_one_result_at_once_make_one_run(
    server, work, small, ports, each_once, shell, tmp_path
):
    (tmp_path / "one").mkdir()
    work(tmp_path / "one", "sweep", *small, "model=lda", "seed=6,7,8", port=ports["down"])
    shell(tmp_path, "cp", "-a", "one", "two")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: work(tmp_path / name, "publish"), ("one", "two")))
    cells = with_seed(each_once(server), 6, 7, 8)
    assert len(cells) == 3
    assert len({run.tags["mlflow.parentRunId"] for run in cells}) == 1


def test_the_password_is_stored_nowhere(two, server):
    files = [file for folder in (server, *two.values()) for file in folder.rglob("*")]
    assert any(file.name == "MLmodel" for file in files)
    assert not [f for f in filter(Path.is_file, files) if b"to-be-seen" in f.read_bytes()]
