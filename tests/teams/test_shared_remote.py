"""Two colleagues, a git repository and an S3 bucket."""

import json
import re
import secrets
import shutil

import pytest
import requests
import yaml

pytestmark = pytest.mark.server

KEY, SECRET = "front-office", secrets.token_hex(12)  # not a literal: a clone holds this file


@pytest.fixture(scope="module")
def bucket(lacking, free_ports, serving, until, tmp_path_factory):
    """The address of a SeaweedFS that takes only KEY and SECRET."""
    if not shutil.which("weed"):
        lacking("SeaweedFS's `weed` is not on PATH; conda-forge has it as seaweedfs")
    folder, ports = tmp_path_factory.mktemp("weed"), free_ports(8)
    login = {"accessKey": KEY, "secretKey": SECRET}
    user = {"name": "team", "credentials": [login], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    names = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    options = [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
    options += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-dir=.", "-s3"]
    options += ["-master.telemetry=false", "-s3.port.iceberg=0", "-s3.config=s3.json"]
    options += ["-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=100MiB"]
    options += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    address = f"http://127.0.0.1:{ports[0]}"
    with serving(address, folder, "weed", "server", *options):
        from s3fs import S3FileSystem

        until(lambda: requests.get(f"http://127.0.0.1:{ports[2]}/dir/assign").ok, "a volume")
        S3FileSystem(key=KEY, secret=SECRET, endpoint_url=address).mkdir("studies")
        yield address


@pytest.fixture(scope="module")
def work(shell):
    """Run a program, and check that it prints no secret."""

    def run(folder, *words, **options):
        done = shell(folder, *words, **options)
        assert SECRET not in done.stdout + done.stderr
        return done

    return run


def sign_in(work, folder):
    for name, value in (("access_key_id", KEY), ("secret_access_key", SECRET)):
        work(folder, "dvc", "remote", "modify", "--local", "team", name, value)


def commit(work, folder, message):
    work(folder, "git", "add", "--all")
    work(folder, "git", "commit", "--quiet", "--message", message)


@pytest.fixture(scope="module")
def first(bucket, hotel, work, tmp_path_factory):
    """The workspace that ran the pipeline and pushed it, with its table."""
    team = tmp_path_factory.mktemp("team")
    work(team, "git", "init", "--quiet", "--bare", "--initial-branch=main", "origin")
    folder = hotel(team / "first")
    work(folder, "git", "remote", "add", "origin", team / "origin")
    work(folder, "dvc", "remote", "add", "--default", "team", "s3://studies/innsight")
    work(folder, "dvc", "remote", "modify", "team", "endpointurl", bucket)
    sign_in(work, folder)
    work(folder, "dvc", "repro")
    commit(work, folder, "Run the study")
    work(folder, "dvc", "push", "--run-cache")
    work(folder, "git", "push", "--quiet", "origin", "main")
    return folder


@pytest.fixture(scope="module")
def second(first, work):
    work(first.parent, "git", "clone", "--quiet", "origin", "second")
    folder = first.parent / "second"
    work(folder, "git", "config", "user.name", "Tests")
    work(folder, "git", "config", "user.email", "tests@example.invalid")
    shutil.copytree(first / "data" / "raw", folder / "data" / "raw")
    sign_in(work, folder)
    work(folder, "dvc", "pull")
    return folder


@pytest.fixture(scope="module")
def queued(first, work):
    """Two experiments, queued on good code, and run by two workers after the code has broken."""
    work(first, "dvc", "exp", "run", "--queue", "--name", "try", "-S", "model=lda,naive_bayes")
    train = first / "src" / "innsight" / "study" / "fitting.py"
    train.write_text("raise SystemExit('not the code that was queued')")
    try:
        work(first, "dvc", "exp", "run", "--run-all", "--jobs", "2")
    finally:
        work(first, "git", "checkout", "--", train)
        work(first, "dvc", "queue", "stop", "--kill")
    status = work(first, "dvc", "queue", "status").stdout
    assert status.count("Success") == 2, status  # `--run-all` exits 0 whatever happened
    return ["try-1", "try-2"]


def test_pulled_results_are_published_as_the_same_runs(first, second, work, each_once):
    work(second, "innsight", "publish")
    keys = [{run.tags["innsight.key"] for run in each_once(folder)} for folder in (first, second)]
    assert keys[1] <= keys[0]
    assert any(run.models for run in each_once(second))


def test_a_second_clone_trains_nothing_and_has_the_same_metrics(first, second, work):
    printed = work(second, "dvc", "repro").stdout
    stages = yaml.safe_load((second / "dvc.yaml").read_text())["stages"]
    always = [name for name, stage in stages.items() if stage.get("always_changed")]
    assert re.findall(r"Running stage '(\w+)'", printed) == always
    for file in (first / "metrics").iterdir():
        assert (second / "metrics" / file.name).read_bytes() == file.read_bytes()
    assert work(second, "git", "status", "--porcelain").stdout == ""


def test_the_pipeline_finishes_with_the_tracking_server_down(second, work, free_ports):
    down = f"http://desk:{SECRET}@127.0.0.1:{free_ports(1)[0]}"
    assert "cannot be reached" in work(second, "dvc", "repro", MLFLOW_TRACKING_URI=down).stderr


def test_queued_experiments_land_in_the_main_store(first, queued, each_once):
    studies = [run for run in each_once(first) if run.models]
    assert {run.tags.get("dvc_experiment"): run.params["model"] for run in studies} == {
        None: "logistic",
        "try-1": "lda",
        "try-2": "naive_bayes",
    }
    assert len({run.tags["dataset_digest"] for run in studies}) == 1
    assert all(run.files.startswith((first / "mlartifacts").as_uri()) for run in studies)


def test_an_experiment_travels_and_compares_with_main(first, second, queued, work, runs):
    work(first, "dvc", "exp", "push", "origin", "try-1")
    work(second, "dvc", "exp", "pull", "--no-cache", "origin", "try-1")
    printed = work(second, "innsight", "compare", "main", "try-1").stdout  # read from the bucket
    auc = {run.params["model"]: run.metrics["roc_auc"] for run in runs(first) if run.models}
    assert "**Comparable:**" in printed
    assert "| `model` | `logistic` | `lda` |" in printed
    assert f"| ROC AUC | {auc['logistic']:.4f} | {auc['lda']:.4f} |" in printed
    assert "out of date" not in printed
    assert "code of these stages" not in printed


def test_a_change_that_was_not_run_is_called_out(second, work):
    params = second / "params.yaml"
    work(second, "git", "switch", "--quiet", "--create", "hurried")
    params.write_text(params.read_text().replace("logistic", "forest"))
    commit(work, second, "Use a forest")
    work(second, "git", "switch", "--quiet", "main")
    assert "**B is out of date:**" in work(second, "innsight", "compare", "main", "hurried").stdout
    refused = work(second, "innsight", "compare", "main~1", "main", check=False)
    assert refused.returncode == 2
    assert "main~1: dvc.lock is not at hand" in refused.stderr


def test_the_bucket_needs_the_secret_and_nothing_else_holds_it(bucket, first, queued, work):
    assert requests.get(f"{bucket}/studies", timeout=30).status_code == 403
    assert SECRET not in work(first, "git", "log", "--all", "--patch").stdout
    files = [file for file in first.rglob("*") if file.is_file()]
    holding = [file for file in files if SECRET.encode() in file.read_bytes()]
    assert holding == [first / ".dvc" / "config.local"]
